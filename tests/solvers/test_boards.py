"""Every way of writing a board, and every way of getting it wrong."""

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minmoves_solvers.codec.decoding import decode

GRID = [[0, 1, 2], [1, 10, 35]]


def read(board, puzzle="flood", **columns):
    boards = board if isinstance(board, pa.Array) else pa.array([board])
    others = {name: [value] * len(boards) for name, value in ({"puzzle": puzzle} | columns).items()}
    decoded = decode(pa.record_batch({"board": boards} | others))
    found = dict(decoded.problems)
    for group in decoded.groups:
        found.update(zip(group.positions.tolist(), group.cells.tolist(), strict=True))
    assert sorted(found) == list(range(len(boards)))
    return [found[row] for row in sorted(found)] if isinstance(board, pa.Array) else found[0]


@pytest.mark.parametrize(
    "board",
    [
        *("012/1az", "012|1AZ|", "012\n1az\n", "012\r\n1az\r\n", "012\r1az", " 012 / 1az "),
        *("0 1 2/1 a z", "012/\n1az/\n", "[[0,1,2],[1,10,35]]", "[[ 0  1  2]\n [ 1 10 35]]"),
        *(GRID, [[float(cell) for cell in row] for row in GRID], ["012", "1az"], b"012/1az"),
    ],
)
def test_ways_of_writing_one_board(board):
    assert read(board) == GRID


@pytest.mark.parametrize("size", [{"rows": 2, "cols": 3}, {"rows": 2.0}, {"cols": " 3"}])
@pytest.mark.parametrize(
    "board", ["0121az", "0121az\n", [0, 1, 2, 1, 10, 35], "[0, 1, 2, 1, 10, 35]"]
)
def test_flat_boards_take_their_size_from_the_columns(board, size):
    assert read(board, **size) == GRID


def test_a_closing_separator_makes_one_row():
    assert (read("0101"), read("0101/"), read("010\n")) == (
        [[0, 1], [0, 1]],
        [[0, 1, 0, 1]],
        [[0, 1, 0]],
    )


@pytest.mark.parametrize(
    ("board", "puzzle", "symbols"),
    [
        *(
            ("wB/Bb", "flip", None),
            ("01/11", "Lights Out", None),
            ("\N{MINUS SIGN}+/++", "fridge", ""),
        ),
        *(("-x/XX", "lights_out", "-x"), ("aA/AA", "flip", "aA"), ("⬜⬛/⬛⬛", "flood", "⬜⬛")),
    ],
)
def test_symbols(board, puzzle, symbols):
    assert read(board, puzzle, symbols=symbols) == [[0, 1], [1, 1]]


@pytest.mark.parametrize(
    "kind",
    [
        pa.list_(pa.list_(pa.int8())),
        pa.large_list(pa.large_list(pa.uint64())),
        pa.list_(pa.list_(pa.int32(), 2), 2),
        pa.list_view(pa.list_(pa.int16())),
    ],
)
def test_slices_and_nulls_keep_boards_on_their_rows(kind):
    boards = [[[0, 0], [0, 0]], [[1, 1], [1, 2]], None, [[3, 3], [3, 4]]]
    assert read(pa.array(boards, kind).slice(1)) == [boards[1], "the board is empty", boards[3]]


@pytest.mark.parametrize(
    "kind", [pa.large_string(), pa.string_view(), pa.dictionary(pa.int8(), pa.string())]
)
def test_text_types(kind):
    assert read(pa.array(["9", "1", None, "2"], kind).slice(1)) == [
        [[1]],
        "the board is empty",
        [[2]],
    ]


@pytest.mark.parametrize(
    ("board", "columns", "cause"),
    [
        ("012/12", {}, "row 1 (from 0) is empty or not as long"),
        ("01//10", {}, "row 1 (from 0) is empty"),
        ("01\n\n10", {}, "row 1 (from 0) is empty"),
        ([[0, 1], []], {}, "row 1 (from 0) is empty"),
        ("01/1?", {}, "'?' in row 1"),
        ("02/10", {"puzzle": "flip"}, "'2' in row 0"),
        ("⬜\x01", {"symbols": "⬜⬛"}, "in row 0"),
        ([[0, 36]], {}, "whole number from 0 to 35"),
        ([[0, 256]], {}, "whole number from 0 to 35"),
        ([[0, None]], {}, "whole number from 0 to 35"),
        ([[0, 0.5]], {}, "whole number from 0 to 35"),
        ("1 10 10 2", {}, "some cells are spaced"),
        ("0101\n", {}, "closing line break"),
        ("1.21E+08", {}, "turned into a number"),
        ("12112221", {}, "lost leading zeros"),
        ("1211", {"rows": 3, "cols": 3}, "does not fit the size 3x3"),
        ("012/112", {"rows": 3, "cols": 2}, "is 2x3, but its size is given as 3x2"),
        ("0110", {"rows": 0}, "does not fit"),
        ("0110", {"rows": "two"}, "rows is 'two'"),
        ("0" * 65 + "/", {}, "1x65; the largest is 64x64"),
        ("0" * 10**6, {}, "over 32,768 bytes"),
        ("0110", {"start_row": 2, "start_col": 0}, "outside the 2x2 board"),
        ("0110", {"start_row": -1, "start_col": 0}, "start_row is -1"),
        ("0110", {"start_row": 1}, "only one of"),
        ("0110", {"puzzle": "chess"}, "unknown puzzle 'chess'"),
        ("0110", {"symbols": "aa"}, "repeat"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_not_a_board_says_why(board, columns, cause):
    assert cause in read(board, **columns)


@settings(max_examples=300)
@given(
    st.lists(
        st.none() | st.text("01a/| \n\r[],é", max_size=12) | st.text(max_size=5),
        min_size=1,
        max_size=6,
    )
)
def test_any_text_is_read_the_same_alone_as_among_others(texts):
    together = read(pa.array(texts, pa.string()))
    assert together == [read(pa.array([text], pa.string()))[0] for text in texts]


@pytest.mark.parametrize(
    "board", ["10/00", ["10", "00"], [[1, 0], [0, 0]], "[[1, 0], [0, 0]]", [1, 0, 0, 0]]
)
def test_symbols_apply_to_every_spelling(board):
    assert read(board, "lights-out", symbols="10") == [[0, 1], [1, 1]]


def test_listed_numbers_are_values_unless_the_symbols_move_a_digit():
    assert read([[0, 1, 2]], symbols="RGB") == read([[1, 2, 3]], symbols="123") == [[0, 1, 2]]
    assert "from 0 to 2" in read([[0, 3]], symbols="RGB")
    assert "not among the symbols (123)" in read([[0, 1]], symbols="123")
