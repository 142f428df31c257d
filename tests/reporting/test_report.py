"""The report, driven in a real browser."""

import json
import random
import re
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import minmoves
from support import ROOT, as_texts, pressed, random_cells, refusal, solve, succeeds, write

pytestmark = pytest.mark.slow

WIRING = [[0, 1], [1, 3], [2, 3], [4]]
NAMES = [
    *("flood", "flood:near=hex,goal=1", "flood:near=square,wrap", "flood:near=triangle,wrap"),
    *("flood:holes=#,goal=7", "flood:free", "flood:free,near=triangle,holes=#,goal=2"),
    *("lights-out", "lights-out:press=hex,states=3", "lights-out:press=knight,wrap,holes=#"),
    *("lights-out:states=3,goal=any", "lights-out:goal=0110/0000/1111/0001", "flip"),
    *("flip:press=x,states=3", "fridge", "fridge:goal=1,holes=#", "buttons", "buttons:states=4"),
]


@pytest.fixture(scope="module")
def browser():
    """No name resolves, so the browser's own services reach nobody either."""
    if not (program := shutil.which("chromium")):
        pytest.skip("no chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=["--host-resolver-rules=MAP * ~NOTFOUND"]
        )


@pytest.fixture
def opened(browser):
    """Whatever a test does, the page must make no request and log no error."""
    page, faults = browser.new_page(), []
    page.set_default_timeout(20_000)
    page.on("request", lambda sent: sent.url.endswith("/report.html") or faults.append(sent.url))
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)

    def open_report(results, *flags):
        path = results if isinstance(results, Path) else write("results.parquet", results)
        succeeds("report", path, "-o", "report.html", "--overwrite", *flags)
        page.goto(Path("report.html").resolve().as_uri())
        return page

    yield open_report
    page.close()
    assert faults == []


def open_row(page, row):
    page.click(f'[data-row="{row}"]')
    page.wait_for_selector("dialog[open]")


def rows_shown(page):
    return page.eval_on_selector_all("[data-row]", "all => all.map((one) => +one.dataset.row)")


def click_move(page, name, move):
    if name.startswith("buttons"):
        page.click(f'[data-button="{move}"]')
    elif not name.startswith("flood"):
        page.click(f'[data-cell="{move}"]')
    else:
        page.click(f'[data-colour="{move % 36}"]')
        if "free" in name:
            page.click(f'[data-cell="{move // 36}"]')


def cells_shown(page):
    return page.eval_on_selector_all("[data-cell]", "all => all.map((one) => +one.dataset.value)")


def a_game_to_play(name):
    """Give the row of a board that takes a few moves."""
    states = 4 if "flood" in name else int(re.search(r"states=(.)|$", name)[1] or 2)
    boards = random_cells(1, 3000 if states < 4 else 100, 4, 4, states).astype(int)
    if "holes" in name:
        boards[:, 1, 2] = -1
    options = {"buttons": WIRING} if "buttons" in name else {}
    options |= {"start": (2, 1)} if "flood" in name else {}
    rows = solve(
        boards[:, :1, :].repeat(2, 2)[..., 1:6] if "buttons" in name else boards, name, **options
    )
    row = next(row for row in rows.to_pylist() if (row["length"] or 0) > 1)
    return pa.Table.from_pylist([row], rows.schema), options


@pytest.mark.parametrize("name", NAMES)
def test_every_game_is_played_by_its_rules(opened, name):
    table, options = a_game_to_play(name)
    (row,), page = table.to_pylist(), opened(table)
    open_row(page, 0)
    assert page.locator("#solution li").count() == 0, "the solution is shown unasked"
    for move in row["moves"]:
        assert "Won" not in page.inner_text("#progress")
        click_move(page, name, move)
    assert page.inner_text("#progress") == f"Won in {row['length']} moves, the fewest."

    page.click("#restart")
    flat, dice, made = np.ravel(row["board"]), random.Random(1), []
    cells, colours = np.flatnonzero(flat >= 0).tolist(), np.unique(flat[flat >= 0]).tolist()
    legal = colours if "flood" in name else range(len(WIRING)) if "buttons" in name else cells
    for _ in range(5):
        made.append(dice.choice(legal) + 36 * dice.choice(cells) * ("free" in name))
        click_move(page, name, made[-1])
        expected = np.ravel(minmoves.play(row["board"], made, name, **options))
        assert cells_shown(page) == expected[expected >= 0].tolist()


def test_undo_stepping_and_the_keyboard(opened):
    page = opened(solve(pressed("lights-out", [[[1, 0, 0], [0, 1, 0], [0, 0, 0]]]), "lights-out"))
    page.focus('[data-row="0"]')
    page.keyboard.press("Enter")
    page.wait_for_selector("dialog[open]")
    first = cells_shown(page)
    for key in ("Tab", "Enter", "ArrowRight", "Space"):
        page.keyboard.press(key)
    assert page.inner_text("#progress") == "2 moves made; the fewest is 2."
    page.click("#undo")
    page.focus('[data-cell="1"]')
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text("#progress") == "Won in 2 moves, the fewest."
    page.click("#reveal")
    assert cells_shown(page) == first
    assert page.locator("#solution li").all_inner_texts() == ["Press 0,0", "Press 1,1"]
    for _ in range(2):
        page.click("#next")
    assert page.inner_text("#progress").startswith("Won")
    page.keyboard.press("Escape")
    assert page.evaluate("document.activeElement.dataset.row") == "0"


def test_filtering_searching_and_sorting(opened):
    boards = ["0/1", "012/120", "01/1", "1000/0000/0000/0000", "00/00"]
    puzzles = ["flood", "flood", "flood", "lights-out", "flip"]
    page = opened(solve({"id": ["a10", "a9", "B", "c", "d"], "board": boards, "puzzle": puzzles}))
    assert page.locator("#statuses li").all_text_contents() == [
        "3optimal",
        "1unsolvable",
        "1invalid",
    ]
    for control, value, rows in [
        ("#puzzle", "flood", [0, 1]),
        ("#status", "unsolvable", [3]),
        ("#length", "0", [4]),
    ]:
        page.select_option(control, value)
        assert rows_shown(page) == rows
        page.select_option(control, "")
    page.select_option("#order", "Most moves")
    assert rows_shown(page)[:3] == [1, 0, 4]
    page.select_option("#order", "Id")
    page.fill("#search", "A")
    assert rows_shown(page) == [1, 0]
    page.fill("#search", "")
    open_row(page, 3)
    page.click("#reveal")
    assert "Every press toggles an even number" in page.inner_text("#verdict")
    page.click("#close")
    open_row(page, 2)
    assert page.inner_text("#verdict").startswith("invalid; ")


def test_users_text_stays_text_and_a_phone_needs_no_sideways_scrolling(opened):
    text = '</script><img src=x onerror="alert(1)"><!-- $data ' + "w" * 90
    columns = {"id": [text, "b"], "board": ["<>/><", text], "symbols": ["<>", None]}
    table = solve(columns, "flood")
    page = opened(table.set_column(table.column_names.index("worker"), "worker", [[text] * 2]))
    page.set_viewport_size({"width": 340, "height": 700})
    assert page.text_content('[data-row="0"] strong') == text
    assert text in page.inner_text("#workers")
    open_row(page, 0)
    assert page.locator("img").count() == 0
    assert page.locator("#board text").all_text_contents() == list("<>><")
    assert page.evaluate("document.documentElement.scrollWidth") <= 340


def test_what_a_reference_does_not_have_is_left_out(opened):
    page = opened(ROOT / "data" / "sample-answers.parquet", "--boards", 40)
    assert not any(page.is_visible(part) for part in ("#slowest", "#workers", ".times"))
    assert page.inner_text("#shown") == "40 of 40 boards, chosen from the file's 1,000"
    assert page.locator("#kinds article").count() == 8


def test_a_row_that_does_not_hold_up_shows_no_solution(opened):
    table = solve(["012/120"], "flood")
    page = opened(table.set_column(table.column_names.index("moves"), "moves", [[[1, 1, 1]]]))
    open_row(page, 0)
    assert page.inner_text("#verdict") == "This row does not hold up: its moves do not win"
    assert not page.is_visible("#reveal")


def data_of(*arguments):
    succeeds("report", *arguments, "-o", "report.html", "--overwrite")
    page = Path("report.html").read_text()
    return json.loads(re.search('application/json">(.*?)</script>', page)[1])


def test_the_choice_has_every_kind_the_slowest_and_the_unproven_however_the_file_is_cut():
    boards = [*as_texts(random_cells(1, 70_000, 3, 3, 3)), "01/", "0/1", "no board", "012/"]
    table = solve(boards[::-1], "flood")
    times = np.where(np.arange(len(table)) == 54_321, 10**9, 5)
    table = table.set_column(table.column_names.index("solve_ns"), "solve_ns", [times])
    found = []
    for size in (9000, 80_000):
        pq.write_table(table, "results.parquet", row_group_size=size)
        found.append(
            [board["row"] for board in data_of("results.parquet", "--boards", 20)["boards"]]
        )
    assert found[0] == found[1] == sorted(set(found[0]))
    assert (len(found[0]), {0, 1, 2, 3, 54_321} <= set(found[0])) == (20, True)
    assert data_of("results.parquet", "--boards", 0)["boards"] == []


def test_the_largest_boards_fit_five_megabytes():
    boards = pressed("fridge", random_cells(1, 500, 64, 64, 2))
    assert len(data_of(write("results.parquet", solve(boards, "fridge")))["boards"]) == 500
    assert Path("report.html").stat().st_size < 5_000_000


def test_an_empty_file_and_what_is_refused(opened):
    assert opened(solve(["0"], "flood").slice(0, 0)).inner_text("#total") == "0 rows"
    before = Path("report.html").read_bytes()
    assert "exists" in refusal("report", "results.parquet", "-o", "report.html")
    assert "must end in .html" in refusal("report", "results.parquet", "-o", "results.parquet")
    boards = write("boards.parquet", {"board": ["0"]})
    assert "not a result file" in refusal("report", boards, "-o", "report.html", "--overwrite")
    assert Path("report.html").read_bytes() == before


def test_show_by_id_and_without_the_solution():
    write("r.parquet", solve({"id": [7, 8, 8], "board": ["012/112", "0/1", "1/0"]}, "flood"))
    assert "play" in succeeds("show", "r.parquet", "--id", 7).out
    shown = succeeds("show", "r.parquet", "--id", 7, "--no-solution").out
    assert ("2 moves" in shown, "play" in shown) == (True, False)
    assert "rows 1 and 2 both have the id '8'" in refusal("show", "r.parquet", "--id", 8)
    assert "no row with the id '9'" in refusal("show", "r.parquet", "--id", 9)
