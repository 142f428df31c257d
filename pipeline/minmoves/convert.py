"""Rewriting boards in another format."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO

import pyarrow as pa

from minmoves.board_table import for_workers, has_results, read_boards
from minmoves.errors import InputError, UsageError
from minmoves.formats import board_text, parquet
from minmoves.formats.catalog import FORMATS, format_of_output, table_writer
from minmoves.formats.sources import open_sources
from minmoves.formats.tables import as_text, find_column, without_rows
from minmoves.job import Reading
from minmoves.judges.inputs import LAST_NAME, breach_of_statement, input_text
from minmoves.judges.problems import PROBLEMS, Case, Framing, Problem
from minmoves.output import claim_output
from minmoves.result_table import with_typed_results
from minmoves.spool import spooled
from minmoves_solvers.boards import Group, decode

log = logging.getLogger(__name__)

Blocks = Iterable[tuple[int, pa.RecordBatch]]
Writer = Callable[[Blocks, pa.Schema, IO[bytes]], None]


def convert(
    inputs: Sequence[Path], path: Path, reading: Reading, to: str | None, *, overwrite: bool
) -> int:
    """Returns the number of rows."""
    where = str(inputs[0]) if len(inputs) == 1 else "the input"
    write = board_writer(path, to, where)
    with (
        claim_output(path, inputs, overwrite=overwrite) as output,
        open_sources(inputs) as sources,
        spooled(read_boards(sources, reading), reading, output.folder) as spool,
        output.writing() as file,
    ):
        write(spool.blocks(), spool.schema, file)
        return spool.rows


def board_writer(path: Path, to: str | None, where: str) -> Writer:
    """A writer for the format that `to` names, or else that the path's suffix does."""
    name = to.lower() if to else format_of_output(path)
    tables = [name for name, known in FORMATS.items() if known.write_table]
    writable = [*tables, "lines", "grids", *PROBLEMS]
    if name not in writable:
        cause = f"cannot write {to!r}" if to else f"{path}: the suffix does not say what to write"
        raise UsageError(f"{cause}; --to takes {', '.join(writable)}")

    def write(blocks: Blocks, schema: pa.Schema, file: IO[bytes]) -> None:
        if name in PROBLEMS:
            file.write(
                input_text(PROBLEMS[name], _judge_cases(PROBLEMS[name], blocks, where)).encode()
            )
        elif name in ("lines", "grids"):
            texts = (
                text
                for _, _, groups in _bare_boards(blocks, where)
                for text in board_text.texts_in_order(groups)
            )
            (board_text.write_lines if name == "lines" else board_text.write_grids)(texts, file)
        else:
            _write_table(path, name, blocks, schema, file, where)

    return write


def _write_table(
    path: Path, name: str, blocks: Blocks, schema: pa.Schema, file: IO[bytes], where: str
) -> None:
    def prepared(first: int, block: pa.RecordBatch) -> pa.RecordBatch:
        return with_typed_results(block, where, first) if has_results(schema.names) else block

    typed = prepared(0, without_rows(schema)).schema
    try:
        table_writer(path, name)(
            (prepared(*block) for block in blocks), parquet.with_metadata(typed), file
        )
    except pa.ArrowException as error:
        raise InputError(f"{path} cannot hold the input's columns: {error}") from None


def _bare_boards(blocks: Blocks, where: str) -> Iterator[tuple[int, pa.RecordBatch, list[Group]]]:
    """For formats that hold nothing but boards, and so only valid ones of a single kind."""
    kinds, has_starts = set(), False
    for first, block in blocks:
        decoded = decode(for_workers(block))
        if decoded.problems:
            position, problem = min(decoded.problems.items())
            raise InputError(f"{where}: row {first + position} (from 0) is not a board: {problem}")
        for group in decoded.groups:
            kinds.add(group.puzzle.name)
            if len(kinds) > 1:
                raise InputError(
                    f"{where} mixes {' and '.join(sorted(kinds))}, which only a table can hold"
                )
            has_starts |= bool(group.starts.any())
        yield first, block, decoded.groups
    if has_starts:
        log.warning("this format cannot hold start cells; give --start when you read it")


def _judge_cases(problem: Problem, blocks: Blocks, where: str) -> list[Case]:
    cases: dict[int, Case] = {}
    most = 1 if problem.framing is Framing.SINGLE else problem.most_boards
    for first, block, groups in _bare_boards(blocks, where):
        id_column = (
            find_column(block.schema.names, "id") if problem.framing is Framing.NAMED else None
        )
        ids = as_text(block[id_column]).to_pylist() if id_column else [None] * len(block)
        for group in groups:
            for position, cells, start in zip(
                group.positions.tolist(), group.cells, group.starts, strict=True
            ):
                row = first + position
                cases[row] = case = Case(cells, (ids[position] or "").strip() or f"case{row + 1}")
                breach = breach_of_statement(problem, case)
                if start:
                    breach = "its boards start top left"
                if group.puzzle.name != problem.puzzle:
                    breach = f"it takes {problem.puzzle} boards"
                if case.name.lower() == LAST_NAME:
                    breach = f"the name {LAST_NAME!r} would close the file"
                if breach:
                    raise InputError(
                        f"{where}: row {row} (from 0) does not suit {problem.name}: {breach}"
                    )
        if most is not None and len(cases) > most:
            raise InputError(
                f"{where} has too many boards: a {problem.name} file holds {most} at most"
            )
    if not cases:
        raise InputError(f"{where} has no boards")
    return [cases[row] for row in sorted(cases)]
