"""stats and show."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from result_files import REFERENCE, tampered
from support import refusal, solve, solved_file, succeeds, write


@pytest.mark.slow
def test_stats_agree_with_a_plain_count():
    solved = solved_file(REFERENCE, "--engine", "inline").to_pylist()
    stats = json.loads(succeeds("stats", "solved.parquet", "--json", "--plot", "plot.png").out)
    rows = [row for row in solved if len(row["board"]) == 14 * 15 - 1]
    (group,) = [group for group in stats["groups"] if group["rows"] == 14]
    lengths, times = [row["length"] for row in rows], sorted(row["solve_ns"] for row in rows)
    assert group["optimal_lengths"] == {str(length): lengths.count(length) for length in lengths}
    assert group["solve_ns"]["median"] == pytest.approx(times[99], rel=0.01)
    assert [row["solve_ns"] for row in group["slowest"]] == times[:-6:-1]
    assert (len(stats["groups"]), stats["counts"]["unsolvable"], stats["workers"][0]["boards"]) == (
        8,
        28,
        1000,
    )
    assert Image.open("plot.png").width > 500
    assert "flood 14x14: 200 optimal" in succeeds("stats", REFERENCE).out


@pytest.mark.parametrize("rows_a_group", [7, 100, 1000])
def test_the_first_of_equally_slow_rows_are_listed(rows_a_group):
    table = solve(["010/111/010"] * 1000, "lights-out")
    times = pa.array([None] * 3 + [52] * 996 + [53], pa.int64())
    table = table.set_column(table.column_names.index("solve_ns"), "solve_ns", times)
    pq.write_table(table, "tied.parquet", row_group_size=rows_a_group)
    (group,) = json.loads(succeeds("stats", "tied.parquet", "--json").out)["groups"]
    assert [row["row"] for row in group["slowest"]] == [999, 3, 4, 5, 6]


def test_show_is_legible_without_colour(results):
    text = succeeds("show", "solved.parquet", "--row", 1).out
    assert text == succeeds("show", "010/111/010", "--puzzle", "lights-out").out
    assert [line.split() for line in text.splitlines()[2:6]] == [
        ["start", "1.", "press", "1,1"],
        list("010000"),
        ["1", "1", "1", "0", "[0]", "0"],
        list("010000"),
    ]
    reason = succeeds("show", "solved.parquet", "--row", 2).out
    assert "[+][-][-]" in reason
    assert "even number of the marked cells" in reason
    assert "there is no row 4" in refusal("show", "solved.parquet", "--row", 4)
    assert "does not hold up" in refusal("show", tampered(results, 1, moves=[3]), "--row", 1)


def test_show_draws_every_step(results):
    for name in ("steps.gif", "steps.png"):
        succeeds("show", "solved.parquet", "--row", 3, "-o", name)
    assert Image.open("steps.gif").n_frames == 5
    assert Image.open("steps.png").width > 5 * 140


@pytest.mark.parametrize(("board", "is_light"), [("ww/ww", True), ("bb/bb", False)])
def test_flip_is_drawn_in_the_colours_that_it_names(board, is_light):
    succeeds("show", board, "--puzzle", "flip", "-o", "board.png")
    with Image.open("board.png") as picture:
        counts = sorted(picture.convert("L").getcolors(), reverse=True)
    paper, cells = (shade for _, shade in counts[:2])
    assert (paper, cells > 128) == (255, is_light)


def test_the_slowest_and_the_hardest_are_named_by_id():
    table = solve({"id": ["quick", "slow", "hard"], "board": ["01/10", "01/12", "01/22"]}, "flood")
    figures = {"solve_ns": [1000, 9000, 2000], "nodes": [1, 2, 700]}
    for name, values in figures.items():
        table = table.set_column(table.column_names.index(name), name, [values])
    printed = succeeds("stats", write("out.parquet", table)).out
    assert "slowest: id slow (9 " in printed
    assert "hardest: id hard (700 nodes), id slow" in printed
