"""Any game, spelling, format and carried column, through every command, against the plain rules."""

import json
import tempfile
from contextlib import chdir
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import minmoves
from crossing.games import Game, boards_of, games
from crossing.spellings import TABLE_FORMATS, WRITTEN, Spelling, saved, spellings
from minmoves.formats.judge_problems import PROBLEMS
from minmoves.formats.registry import FORMATS
from minmoves_solvers.codec.pieces import RUN_FIGURES
from support import cli, succeeds, write

AWKWARD_NAMES = [
    *("known length", "row", "input_row", "step", "source_id", "file", "pass", "key0"),
    *("solutions", "best_moves", "status", "length", "grade", "change", "a,b", "é ü"),
]
OUTPUTS = [
    *(f"out{FORMATS[name].suffixes[0]}" for name in WRITTEN),
    "out.csv --reference",
    "out/",
    "out/ --reference",
    "out/ --partition-by status",
]
LABELS = st.sampled_from([(), ("best_moves",), ("solutions",), ("best_moves", "solutions")])


@dataclass
class Case:
    game: Game
    spelling: Spelling
    boards: list
    carried: list
    labels: tuple
    by_flags: bool  # or else by columns
    input_format: str
    output: str

    @property
    def settings(self):
        game, spelling = self.game, self.spelling
        settings = {"symbols": spelling.symbols, "palette": ",".join(spelling.palette)}
        settings["size"] = "{}x{}".format(*game.shape) * (spelling.style == "flat")
        settings["start"] = "{},{}".format(*divmod(game.start, game.shape[1])) * bool(game.start)
        return {"puzzle": game.name} | {name: value for name, value in settings.items() if value}

    @property
    def has_a_goal_without_a_symbol(self):
        return bool(self.spelling.symbols) and max(self.game.goal, default=0) >= self.game.values

    @property
    def stored_as(self):
        is_storable = self.spelling.is_text or self.input_format != "xlsx"
        return self.input_format if is_storable else "arrow"

    def table(self):
        game, count = self.game, len(self.boards)
        columns = {"id": [f"b{row}" for row in range(count)]}
        columns["board"] = self.spelling.column(game, self.boards)
        columns |= {name: [row + 7 for row in range(count)] for name in self.carried}
        if game.buttons:
            columns["buttons"] = [list(map(list, game.buttons))] * count
        for name, value in ({} if self.by_flags else self.settings).items():
            pair = {"size": ("rows", "cols"), "start": ("start_row", "start_col")}.get(name)
            values = (
                zip(pair, map(int, value.replace("x", ",").split(",")), strict=True)
                if pair
                else [(name, value)]
            )
            columns |= {column: [own] * count for column, own in values}
        return pa.table(columns)

    def flags(self):
        flags = [f"--{name}={value}" for name, value in self.settings.items()] * self.by_flags
        return [*flags, *[f"--with={','.join(self.labels)}"] * bool(self.labels)]


@st.composite
def cases(draw):
    game = draw(games())
    return Case(
        game,
        draw(spellings(game)),
        draw(st.lists(boards_of(game), min_size=2, max_size=3)),
        draw(st.lists(st.sampled_from(AWKWARD_NAMES), max_size=3, unique=True)),
        draw(LABELS),
        draw(st.booleans()),
        draw(st.sampled_from(TABLE_FORMATS)),
        draw(st.sampled_from(OUTPUTS)),
    )


def rows_of(path):
    succeeds("convert", path, "-o", "read.parquet", "--overwrite")
    return pq.read_table("read.parquet").to_pylist()


def check_answers(case, rows, boards):
    assert len(rows) == len(boards)
    for row, board in zip(rows, boards, strict=True):
        length, solutions, best_moves = case.game.labels(board)
        status = "unsolvable" if length is None else "optimal"
        assert (row["status"], row["length"]) == (status, length), "a wrong answer"
        assert length is None or case.game.is_won(case.game.after(board, row["moves"]))
        expected = {"solutions": solutions, "best_moves": best_moves}
        assert all(row[name] == expected[name] for name in case.labels), "a wrong label"


def check_carried(case, rows):
    ours = ("status", "length", *case.labels)
    for name in case.carried:
        values = [row[f"input_{name}" if name in ours else name] for row in rows]
        assert values == [number + 7 for number in range(len(rows))]


def check_verify(case, path):
    for flags in ([], ["--minimal"]):
        succeeds("verify", path, *flags)
    if "solutions" in case.labels:
        table = pq.read_table("read.parquet")
        wrong = table.set_column(table.num_columns - 1, "solutions", pa.array([-5] * len(table)))
        assert cli("verify", write("wrong.parquet", wrong)).code == 1, "a wrong label is passed"


def check_solving_again(case):
    """The boards of the result change places, and whatever was said of them must follow."""
    table = pq.read_table("read.parquet")
    edited = table.set_column(1, "board", table["board"].take(list(reversed(range(len(table))))))
    succeeds("solve", write("edited.parquet", edited), "-o", "again.parquet")
    check_answers(case, rows_of("again.parquet"), case.boards[::-1])


def check_updating(case, boards, path, rows):
    """The output is current, and its rows follow their boards when those change places."""
    assert cli("solve", boards, "-o", path, "--check", *case.flags()).code == 0
    assert cli("diff", path, "reused.csv").code == 0
    assert minmoves.status(path)["done"] == len(rows)
    backwards = case.table().take(list(reversed(range(len(rows)))))
    turned = saved(backwards, case.stored_as, "turned")
    assert cli("solve", turned, "-o", path, "--check", *case.flags()).code == 1
    succeeds("solve", turned, "-o", path, "--update", *case.flags())
    # Copies of one board pair in order, so their figures stay where they were.
    staying = dict.fromkeys(RUN_FIGURES if len(set(case.boards)) < len(rows) else ())
    found, expected = ([row | staying for row in each] for each in (rows_of(path), rows[::-1]))
    assert found == expected, "an update changed a row"
    assert cli("diff", path, "reused.csv").code == 0


def check_steps(case, path, rows):
    succeeds("steps", path, "-o", "steps.parquet", *case.flags()[-1:] * bool(case.labels))
    steps = rows_of("steps.parquet")
    expected = [
        case.game.after(board, row["moves"][:made])
        for row, board in zip(rows, case.boards, strict=True)
        if row["status"] == "optimal"
        for made in range(row["length"] + 1)
    ]
    assert [case.spelling.read(case.game, step["board"]) for step in steps] == expected
    check_answers(case, steps, expected)
    succeeds("verify", "steps.parquet")


def written_moves(case, style, moves):
    (rows, cols), pairs = case.game.shape, [divmod(move, case.game.shape[1]) for move in moves]
    return {
        "cell": str(moves),
        "row-col": str(pairs),
        "triples": str([(*divmod(move // 36, cols), move % 36) for move in moves]),
        "column-major": str([col * rows + row for row, col in pairs]),
        "grid": str(case.game.rows([moves.count(cell) for cell in range(rows * cols)])),
    }[style]


def check_grade(case, path, rows, style):
    style = "cell" if case.game.is_flood or case.game.buttons else style
    written_as = "triples" if case.game.is_free and len(rows) % 2 else style
    replies = [
        "This board is unsolvable."
        if row["moves"] is None
        else f"Answer: {written_moves(case, written_as, row['moves'])}"
        for row in rows
    ]
    answers = {"id": [row["id"] for row in rows][::-1], "moves": replies[::-1]}
    graded = cli(
        "grade", path, write("a.parquet", answers), "--extract", "--moves", style, "--json"
    )
    assert json.loads(graded.out)["score"] == 1, "a right answer fails"


def check_play_and_show(case, path, row):
    game, board, moves = case.game, case.boards[0], row["moves"] or []
    options = case.settings | ({"buttons": game.buttons} if game.buttons else {})
    played = minmoves.play(case.spelling.text(game, board), moves, **options)
    assert case.spelling.read(game, played) == game.after(board, moves)
    headline = succeeds("show", path, "--row", 0).out.splitlines()[0]
    assert ("unsolvable" if row["moves"] is None else f": {len(moves)} move") in headline


def check_training_calls(case, path, rows):
    game, board, moves = case.game, case.boards[0], rows[0]["moves"]
    cells = minmoves.to_numpy(path)
    assert cells.tolist() == [game.rows(each) for each in case.boards]
    wiring = {"buttons": game.buttons} if game.buttons else {}
    answer = "unsolvable" if moves is None else moves[:1]
    text = case.spelling.text(game, board)
    grade = minmoves.grade_answer(text, answer, **case.settings, **wiring)
    assert grade.grade == ("optimal" if moves is None or len(moves) < 2 else "not_solved")
    assert grade.distance_left == (moves and len(moves) - 1 if moves != [] else 0)
    if moves:
        start = {"start": case.settings["start"]} if game.start else {}
        played, is_won = minmoves.play_batch(cells[:1], moves[:1], game.name, **start, **wiring)
        assert played.tolist() == [game.rows(game.after(board, moves[:1]))]
        assert is_won.tolist() == [len(moves) == 1]
    succeeds("report", path, "-o", "report.html")
    assert succeeds("show", path, "--id", "b0").out == succeeds("show", path, "--row", 0).out


@pytest.mark.slow
@given(cases(), st.sampled_from(["cell", "row-col", "column-major", "grid"]))
@example(
    Case(
        Game("flood", (), (3, 2)),
        Spelling("turned tensor", "", ()),
        [(2, 2, 0, 1, 1, 1), (0, 2, 2, 2, 1, 1)],
        [],
        (),
        False,
        "parquet",
        "out/",
    ),
    "cell",
)
@example(
    Case(
        Game("flood", (), (2, 3)),
        Spelling("tensor", "", ()),
        [(0, 1, 2, 0, 0, 1)] * 2,
        [],
        (),
        True,
        "arrow",
        "out/",
    ),
    "cell",
)
def test_every_command_agrees_with_the_rules(case, style):
    with tempfile.TemporaryDirectory(dir=".") as folder, chdir(folder):
        boards = saved(case.table(), case.stored_as, "boards")
        path, *layout = case.output.split()
        solved = cli("solve", boards, "-o", path, *layout, *case.flags())
        if "--partition-by" in layout and "input_row" in case.carried and solved.code == 2:
            assert "needs the name 'input_row'" in solved.err or "cannot spell" in solved.err
            return
        if case.has_a_goal_without_a_symbol:
            assert "cannot spell" in solved.err, "it aims at a colour that has no symbol"
            return
        assert solved.code == 0, solved.err
        rows = rows_of(path)
        check_answers(case, rows, case.boards)
        check_carried(case, rows)
        check_verify(case, path)
        check_solving_again(case)
        succeeds("solve", boards, "-o", "reused.csv", "--reuse", path, *case.flags())
        check_answers(case, rows_of("reused.csv"), case.boards)
        check_steps(case, path, rows)
        check_play_and_show(case, path, rows[0])
        check_grade(case, path, rows, style)
        check_training_calls(case, path, rows)
        check_updating(case, boards, path, rows)


def test_every_format_that_holds_a_table_is_crossed():
    holding_boards_alone = {"npy", "lines", "grids", "sized", "sized-start", "99problems", "tatham"}
    assert set(FORMATS) == {*TABLE_FORMATS, *holding_boards_alone, *PROBLEMS}
