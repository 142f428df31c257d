"""Writing boards or results in any format that can hold them."""

import logging
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, starmap
from typing import IO

import pyarrow as pa

from minmoves.errors import InputError, UsageError
from minmoves.formats import board_text, parquet
from minmoves.formats.as_text import as_text
from minmoves.formats.batches import without_rows
from minmoves.formats.column_names import find_column
from minmoves.formats.format import TableWriter
from minmoves.formats.judge_inputs import LAST_NAME, breach_of_statement, input_text
from minmoves.formats.judge_problems import PROBLEMS, Case, Framing, Problem
from minmoves.formats.registry import FORMATS, format_of_output, table_writer
from minmoves.tables.boards import for_workers, has_results
from minmoves.tables.results import with_typed_results
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.codec.group import Group

log = logging.getLogger(__name__)
Blocks = Iterable[tuple[int, pa.RecordBatch]]
Writer = Callable[[Blocks, pa.Schema, IO[bytes]], None]


def board_writer(path: str, to: str | None, where: str) -> Writer:
    """A writer for the format that `to` names, or else that the path's suffix does."""
    name = to.lower() if to else format_of_output(path)
    writable = [n for n, f in FORMATS.items() if f.write_table or f.write_boards or n in PROBLEMS]
    if name not in writable:
        cause = f"cannot write {to!r}" if to else f"{path}: the suffix does not say what to write"
        raise UsageError(f"{cause}; --to takes {', '.join(writable)}")

    def write(blocks: Blocks, schema: pa.Schema, file: IO[bytes]) -> None:
        if name in PROBLEMS:
            cases = _judge_cases(PROBLEMS[name], blocks, where)
            file.write(input_text(PROBLEMS[name], cases).encode())
        elif write_boards := FORMATS[name].write_boards:
            parts = (groups for _, _, groups in _bare_boards(blocks, where))
            texts = chain.from_iterable(map(board_text.texts_in_order, parts))
            write_boards(texts, file)
        else:
            _write_table(table_writer(path, name), blocks, schema, file, where)

    return write


def _write_table(
    write: TableWriter, blocks: Blocks, schema: pa.Schema, file: IO[bytes], where: str
) -> None:
    def prepared(first: int, block: pa.RecordBatch) -> pa.RecordBatch:
        return with_typed_results(block, where, first) if has_results(schema.names) else block

    typed = prepared(0, without_rows(schema)).schema
    write(starmap(prepared, blocks), parquet.with_metadata(typed), file)


def _bare_boards(blocks: Blocks, where: str) -> Iterator[tuple[int, pa.RecordBatch, list[Group]]]:
    """Give for formats that hold nothing but boards, and so only valid ones of a single kind."""
    kinds, has_starts = set(), False
    for first, block in blocks:
        decoded = decode(for_workers(block))
        if decoded.problems:
            position, problem = min(decoded.problems.items())
            raise InputError(f"{where}: row {first + position} (from 0) is not a board: {problem}")
        for group in decoded.groups:
            kinds.add(group.puzzle.name)
            if len(kinds) > 1:
                names = " and ".join(sorted(kinds))
                raise InputError(f"{where} mixes {names}, which only a table can hold")
            if group.puzzle.has_wiring:
                raise InputError(f"{where} has buttons, which only a table can hold")
            has_starts |= bool(group.starts.any())
        yield first, block, decoded.groups
    if has_starts:
        log.warning("this format cannot hold start cells; give --start when you read it")


def _judge_cases(problem: Problem, blocks: Blocks, where: str) -> list[Case]:
    cases: dict[int, Case] = {}
    most = 1 if problem.framing is Framing.SINGLE else problem.most_boards
    is_named = problem.framing is Framing.NAMED
    for first, block, groups in _bare_boards(blocks, where):
        id_column = find_column(block.schema.names, "id") if is_named else None
        ids = as_text(block[id_column]).to_pylist() if id_column else [None] * len(block)
        for group in groups:
            for index, position in enumerate(group.positions.tolist()):
                row = first + position
                name = (ids[position] or "").strip() or f"case{row + 1}"
                cases[row] = case = Case(group.cells[index], name)
                if misfit := _misfit(problem, case, group.puzzle.name, group.starts[index]):
                    place = f"{where}: row {row} (from 0)"
                    raise InputError(f"{place} does not suit {problem.name}: {misfit}")
        if most is not None and len(cases) > most:
            limit = f"a {problem.name} file holds {most} at most"
            raise InputError(f"{where} has too many boards: {limit}")
    if not cases:
        raise InputError(f"{where} has no boards")
    return [cases[row] for row in sorted(cases)]


def _misfit(problem: Problem, case: Case, puzzle: str, start: int) -> str | None:
    if case.name.lower() == LAST_NAME:
        return f"the name {LAST_NAME!r} would close the file"
    if puzzle != problem.puzzle:
        return f"it takes {problem.puzzle} boards"
    return "its boards start top left" if start else breach_of_statement(problem, case)
