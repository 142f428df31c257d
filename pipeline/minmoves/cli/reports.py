"""Results laid out for people."""

from typing import Any

import typer
from rich.color import Color
from rich.columns import Columns
from rich.console import Console
from rich.style import Style
from rich.table import Column, Table
from rich.text import Text

from minmoves.checking.verify import Findings
from minmoves.cli.progress import duration, listed
from minmoves.cli.session import say
from minmoves.formats.as_text import json_text
from minmoves.formats.judge_problems import PROBLEMS
from minmoves.formats.registry import FORMATS
from minmoves.grading.judging import GRADES
from minmoves.reporting.frames import Frame, Storyboard
from minmoves_solvers.core.wording import by_count, counted, printable, without_secrets
from minmoves_solvers.puzzles.options import HOLE
from minmoves_solvers.puzzles.registry import PUZZLES

_BAR_WIDTH = 40
_MOST_BARS = 30
_TRIANGLE_SIDES = ("/\\", "\\/")
_VARIANTS = [
    (
        "press=P",
        "plus, x, square, hex, knight, or a stencil of 0 and 1",
        "lights-out:press=010/101/010",
    ),
    ("free", "Flood-It in which a move recolours any area, as in KAMI", "flood:free"),
    ("near=P", "Which cells touch: plus, square, hex or triangle", "flood:near=hex"),
    ("wrap", "Opposite edges meet", "flip:wrap"),
    ("states=K", "A press adds 1 modulo K, from 2 to 10", "lights-out:states=3,wrap"),
    (
        "goal=G",
        "The value or the whole board to end on, or any for all cells equal",
        "fridge:goal=1",
    ),
    ("holes=C", "The symbol of what is no cell", "flood:holes=#"),
]


def _console() -> Console:
    return Console(markup=False, highlight=False, emoji=False)


def _table(*headers: str, numbers_from: int = 1) -> Table:
    columns = (
        Column(header, justify="right" if place >= numbers_from else "left", overflow="fold")
        for place, header in enumerate(headers)
    )
    return Table(*columns, box=None, pad_edge=False)


def print_json(value: dict[str, Any]) -> None:
    typer.echo(json_text(_with_safe_texts(value)))


def _with_safe_texts(value: Any) -> Any:
    """Each text is cleaned alone, since in finished JSON a colon after a URL looks like a login."""
    if isinstance(value, dict):
        return {_with_safe_texts(key): _with_safe_texts(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_safe_texts(item) for item in value]
    return without_secrets(value) if isinstance(value, str) else value


def print_catalog() -> None:
    def on_one_line(example: str) -> str:
        lines = example.replace("\t", "\\t").split("\n")
        return "\\n".join(lines if len(lines) <= 6 else [*lines[:3], "...", lines[-1]])

    sections = {
        "Puzzle": [(puzzle.name, puzzle.rule, puzzle.example) for puzzle in PUZZLES.values()],
        "Variant": _VARIANTS,
        "Format": [
            (name, known.about, known.example)
            for name, known in FORMATS.items()
            if name not in PROBLEMS
        ],
        "Judge": [
            (name, f"{judge.title} ({judge.puzzle})", judge.example)
            for name, judge in PROBLEMS.items()
        ],
    }
    console = _console()
    for heading, rows in sections.items():
        console.print(f"{heading}s", style="bold")
        for name, about, example in rows:
            console.print(Text.assemble((f"  {name:<12}", "cyan"), about), soft_wrap=True)
            console.print(f"{'':14}{on_one_line(example)}", style="dim", soft_wrap=True)
    console.print("A judge's name is also a --format. In the examples, \\n is a line break.")


def say_findings(findings: Findings, against: str | None, expect: str | None) -> None:
    statuses = findings.statuses
    say(f"Checked {counted(statuses.total(), 'row')}: {listed(dict(statuses))}.")
    if against:
        differ = by_count(findings.open_in_one, "more differs", "more differ")
        more = f"; {differ} without contradiction"
        agree = by_count(findings.agreed, "agrees", "agree")
        say(f"{agree} with {against}{more if findings.open_in_one else ''}.")
    if expect:
        say(f"{by_count(findings.met, 'has', 'have')} exactly the length that {expect} gives.")
    if findings.failures:
        say(f"FAILED: {counted(findings.failures, 'check')} did not hold.")
        return
    wins = statuses["optimal"] + statuses["bounded"]
    won = by_count(wins, "board is won by its moves", "boards are won by their moves")
    say(f"Proven by the rules alone: {won}, and {statuses['unsolvable']:,} cannot be won.")
    if findings.asked is None:
        say("Not proven here: that a solution is the shortest. --minimal proves that too.")
    else:
        say(f"A second proof finds no shorter solution for {counted(findings.confirmed, 'row')}.")
    if findings.has_labels and findings.asked is None:
        say("The labels were only held to each row's own moves. --minimal works them out again.")
    elif findings.has_labels:
        say(f"The labels of {counted(findings.labels_confirmed, 'row')} came out the same again.")
    if findings.labels_unchecked:
        say(f"Not checked within the limits: those of {counted(findings.labels_unchecked, 'row')}.")


def print_score(score: dict[str, Any]) -> None:
    console, grades = _console(), score["grades"]
    console.print(
        f"{grades['optimal']:,} of {score['graded']:,} optimal ({score['score'] or 0:.1%})",
        style="bold",
    )
    table = _table("optimal length", "graded", *GRADES, "score")
    for length, counts in (score["by_optimal_length"] | {"all": grades}).items():
        boards = sum(counts.values())
        figures = (f"{count:,}" for count in (boards, *counts.values()))
        table.add_row(length, *figures, f"{counts['optimal'] / max(boards, 1):.1%}")
    console.print(table)
    if score.get("groups"):
        _print_groups(console, score["groups"])
    if score["mean_gap"] is not None:
        console.print(f"The longer answers waste {score['mean_gap']:.2f} moves on average.")
    if score["ungraded"]:
        rows = counted(score["ungraded"], "row")
        told = score["unproven_grades"]
        of_these = f" Of these, {listed(told)}." * any(told.values())
        console.print(f"Left out of the score, for want of a proven reference: {rows}.{of_these}")
    if score["first_failing"]:
        ids = ", ".join(printable(str(name))[:40] for name in score["first_failing"])
        console.print(f"The first ids that fail: {ids}", soft_wrap=True)


def _print_groups(console: Console, groups: list[dict[str, Any]]) -> None:
    ks = list(groups[0]["pass_at"])
    table = _table(
        *map(printable, groups[0]["by"]), "boards", "samples", "optimal", *(f"pass@{k}" for k in ks)
    )
    for group in groups:
        table.add_row(
            *(
                Text("-" if value is None else printable(str(value)))
                for value in group["by"].values()
            ),
            *(f"{group[name]:,}" for name in ("boards", "samples", "optimal")),
            *("-" if rate is None else f"{rate:.1%}" for rate in group["pass_at"].values()),
        )
    console.print()
    console.print(table)
    for k in ks:
        if left_out := sum(group["left_out"][k] for group in groups):
            console.print(f"pass@{k} leaves out {counted(left_out, 'board')} with fewer samples.")


def print_stats(stats: dict[str, Any]) -> None:
    console = _console()
    console.print(f"{counted(stats['boards'], 'row')}: {listed(stats['counts'])}", style="bold")
    for group in stats["groups"]:
        _print_kind(console, group)
    if not any(worker["worker"] for worker in stats["workers"]):
        return
    workers = _table("worker", "boards", "solver time")
    for worker in stats["workers"]:
        workers.add_row(
            printable(worker["worker"]), f"{worker['boards']:,}", duration(worker["solve_ns"])
        )
    console.print()
    console.print(workers)


def _print_kind(console: Console, group: dict[str, Any]) -> None:
    name = "{puzzle} {rows}x{cols}".format(**group) if group["puzzle"] else "not boards"
    console.print(Text.assemble("\n", (name, "bold cyan"), f": {listed(group['counts'])}"))
    if group["optimal_lengths"]:
        block = "#" if console.options.ascii_only else "\N{FULL BLOCK}"
        console.print(_histogram(group["optimal_lengths"], block))
    if group["slowest"]:
        times = (f"{name} {duration(ns)}" for name, ns in group["solve_ns"].items())
        slowest = (
            f"{_row_name(row)} ({duration(row['solve_ns'])})" for row in group["slowest"][:3]
        )
        console.print(f"solve time: {', '.join(times)}\nslowest: {', '.join(slowest)}")
    if group["hardest"]:
        hardest = (f"{_row_name(r)} ({counted(r['nodes'], 'node')})" for r in group["hardest"][:3])
        console.print(f"hardest: {', '.join(hardest)}")


def _row_name(row: dict[str, Any]) -> str:
    return f"row {row['row']}" if row.get("id") is None else printable(f"id {row['id']}"[:60])


def _histogram(lengths: dict[str, int], block: str) -> Table:
    counts = {int(length): count for length, count in lengths.items()}
    step, bars = (max(counts) - min(counts)) // _MOST_BARS + 1, {}
    for low in range(min(counts), max(counts) + 1, step):
        label = f"{low}-{low + step - 1}" if step > 1 else str(low)
        bars[label] = sum(counts.get(length, 0) for length in range(low, low + step))
    table = _table("moves", "boards", numbers_from=0)
    table.add_column(style="cyan")
    for label, count in bars.items():
        table.add_row(label, f"{count:,}", block * -(-count * _BAR_WIDTH // max(bars.values())))
    return table


def print_story(story: Storyboard) -> None:
    console = _console()
    console.print(printable(story.headline), style="bold")
    console.print()
    frames = [_frame_text(story, frame) for frame in story.frames]
    if 3 * story.frames[0].cells.shape[1] < console.width:
        console.print(Columns(frames, padding=(1, 2), equal=True))
    else:  # wrapping would scramble the board
        console.print(*frames, sep="\n\n", soft_wrap=True)
    words = [f"{story.symbols[value]} is {word}" for value, word in story.legend.items() if word]
    console.print("\n" + printable(story.note + f" {', '.join(words)}." * bool(words)))


def _frame_text(story: Storyboard, frame: Frame) -> Text:
    """Each cell shows its symbol, and a marked one brackets, so that colour is never needed."""
    text = Text(printable(frame.caption), no_wrap=True)
    for row, (values, marks) in enumerate(
        zip(frame.cells.tolist(), frame.marked.tolist(), strict=True)
    ):
        text.append("\n" + " " * (3 * row // 2 * (story.tiling == "hex")))
        for col, (value, is_marked) in enumerate(zip(values, marks, strict=True)):
            ink, paper = Color.from_rgb(*story.ink_on(value)), Color.from_rgb(*story.colours[value])
            style = Style(color=ink, bgcolor=paper)
            is_triangle = story.tiling == "triangle" and value != HOLE
            sides = "[]" if is_marked else _TRIANGLE_SIDES[(row + col) % 2] if is_triangle else "  "
            symbol = printable(story.symbols[value])
            text.append(sides[0] + symbol + sides[1], None if value == HOLE else style)
    return text
