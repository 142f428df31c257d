"""Whatever we write we read back, and no bytes can crash a parser."""

import csv
import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minmoves.formats.judge_problems import PROBLEMS, Framing
from minmoves.formats.registry import FORMATS
from support import as_texts, cli, random_cells, refusal, solved_file, succeeds, write

AWKWARD = st.text("=+-@'\t\r\n\" ,;|#x1é\ufeff\xa0\x1a", max_size=6)
NOTES = (
    st.none() | AWKWARD | st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=5)
)
BOARDS = st.sampled_from(
    [("flood", "0120"), ("fridge", "+-/--"), ("fridge", "-+-/"), ("flip", "bw/"), ("flood", "?")]
)
SEEDS = st.integers(0, 10**6)


def through(name, source, *flags, back=()):
    succeeds("convert", source, "-o", name, "--overwrite", *flags)
    succeeds("convert", name, "-o", "back.parquet", "--overwrite", *back)
    return pq.read_table("back.parquet")


@pytest.mark.parametrize("suffix", ["parquet", "csv", "tsv", "jsonl"])
@settings(max_examples=60)
@given(
    rows=st.lists(st.tuples(BOARDS, NOTES, st.none() | st.integers(-(10**17), 10**17)), max_size=5)
)
def test_results_round_trip(suffix, rows):
    records = [{"puzzle": p, "board": b, "=note": note, "id": n} for (p, b), note, n in rows]
    records.append({"puzzle": "flood", "board": "0", "=note": "text", "id": 0})
    results = solved_file(write("b.parquet", pa.Table.from_pylist(records)))
    back = through(f"out.{suffix}", "solved.parquet")
    assert (back.schema.types, back.to_pydict()) == (results.schema.types, results.to_pydict())


@settings(max_examples=60)
@given(st.lists(AWKWARD, min_size=1, max_size=5))
def test_no_csv_cell_opens_as_a_formula(notes):
    table = {"@note": notes, "puzzle": ["fridge"] * len(notes), "board": ["+--+/----"] * len(notes)}
    text = succeeds("solve", write("b.parquet", table), "-o", "-").out
    cells = [cell for row in csv.reader(io.StringIO(text, newline="")) for cell in row]
    assert "'+--+/----" in cells
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@\t\r"))]


@pytest.mark.parametrize("layout", ["lines", "grids"])
@settings(max_examples=40)
@given(
    shapes=st.lists(
        st.tuples(SEEDS, st.integers(1, 64), st.integers(1, 64)), min_size=1, max_size=4
    )
)
def test_boards_round_trip_as_text(layout, shapes):
    texts = [as_texts(random_cells(seed, 1, rows, cols, 36))[0] for seed, rows, cols in shapes]
    path = write("b.parquet", {"board": texts, "puzzle": ["flood"] * len(texts)})
    back = through("out.txt", path, "--to", layout, back=("--format", layout, "--puzzle", "flood"))
    assert back["board"].to_pylist() == [
        text if text.count("/") == 1 else text[:-1] for text in texts
    ]


@pytest.mark.parametrize("problem", PROBLEMS.values(), ids=PROBLEMS)
@settings(max_examples=10)
@given(data=st.data())
def test_boards_round_trip_as_a_judges_input(problem, data):
    most = 1 if problem.framing is Framing.SINGLE else 4
    drawn = data.draw(
        st.lists(st.tuples(SEEDS, st.sampled_from(problem.shapes())), min_size=1, max_size=most)
    )
    texts = [
        as_texts(random_cells(seed, 1, *shape, len(problem.symbols)))[0] for seed, shape in drawn
    ]
    path = write("b.parquet", {"board": texts, "puzzle": [problem.puzzle] * len(texts)})
    through("1.in", path, "--to", problem.name, back=("--format", problem.name))
    succeeds("judge", "validate", problem.name, "1.in")
    original, back = (
        succeeds("convert", name, "-o", "-", "--to", "lines").out for name in (path, "back.parquet")
    )
    assert back == original


@pytest.mark.parametrize(
    ("table", "layout", "cause"),
    [
        ({"puzzle": ["flood", "flip"], "board": ["0", "0"]}, "lines", "mixes flip and flood"),
        ({"puzzle": ["flood"] * 2, "board": ["0", "00"]}, "grids", "row 1 (from 0) is not a board"),
        ({"puzzle": ["flood"], "board": ["0" * 16]}, "poj1753", "it takes flip boards"),
        ({"puzzle": ["flip"] * 2, "board": ["0" * 16] * 2}, "poj1753", "holds 1 at most"),
        (
            {"puzzle": ["flood"], "board": ["0110"], "start_row": [1], "start_col": [1]},
            "poj4007",
            "top left",
        ),
        ({"puzzle": ["flood"], "board": ["0"]}, "tatham", "cannot write 'tatham'"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(table, layout, cause):
    assert cause in refusal("convert", write("b.parquet", table), "-o", "-", "--to", layout)


@st.composite
def damaged(draw, original):
    """Arbitrary bytes, or a good file with a few of them spliced in."""
    content = bytearray(draw(st.sampled_from([original, original, b""])))
    tokens = st.sampled_from(
        [b"\n", b'"', b",", b"0", b"9" * 30, b"[", b"{}", b"-", b" ", b"null", b"\xff\xfe"]
    )
    for _ in range(draw(st.integers(1, 4))):
        at, patch = draw(st.integers(0, len(content))), draw(tokens | st.binary(max_size=12))
        content[at : at + draw(st.sampled_from([0, 1, len(patch)]))] = patch
    return bytes(content)


def parquet_bytes():
    pq.write_table(
        pa.table({"board": [[[0, 1]], None], "puzzle": ["flood"] * 2}), sink := io.BytesIO()
    )
    return sink.getvalue()


@pytest.mark.parametrize("layout", FORMATS)
@settings(max_examples=60)
@given(data=st.data())
def test_any_bytes_give_a_result_or_a_clear_error(layout, data):
    original = parquet_bytes() if layout == "parquet" else FORMATS[layout].example.encode()
    path = write("input", data.draw(damaged(original)))
    puzzle = PROBLEMS[layout].puzzle if layout in PROBLEMS else "flood"
    named = data.draw(st.sampled_from([("--format", layout), ()]))
    outcome = cli("solve", path, *named, "--puzzle", puzzle, "-o", "-", "--node-limit", 1000)
    assert outcome.code in (0, 1) or ("error: " in outcome.err and "input" in outcome.err)


@settings(max_examples=150)
@given(
    damaged(
        b'input = ["b.lines"]\npuzzle = "flood"\nsize = "2x2"\n'
        b'start = [1, 1]\nmemory_limit = "1GB"\n'
    )
)
def test_any_job_file_gives_a_result_or_a_clear_error(content):
    write("b.lines", "0110")
    outcome = cli("solve", "--config", write("job.toml", content), "-o", "-")
    assert outcome.code in (0, 1) or "error: " in outcome.err


@pytest.mark.parametrize(
    "command", [["verify"], ["stats"], ["show", "--row", "0"], ["grade", "good.csv"]]
)
@settings(max_examples=60)
@given(data=st.data())
def test_any_result_or_answer_file_gives_a_result_or_a_clear_error(command, data):
    good = (
        b"id,puzzle,board,status,length,lower_bound,moves,message,nodes,solve_ns,cached,worker\n"
        b'1,flood,0120,optimal,3,3,"[1,2,0]",,4,5,false,w\n2,fridge,100/,unsolvable,,,,,0,5,false,w\n'
    )
    write("good.csv", good)
    outcome = cli(*command, write("damaged.csv", data.draw(damaged(good))))
    assert outcome.code in (0, 1) or "error: " in outcome.err
