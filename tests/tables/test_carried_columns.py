"""The user's own columns come through unchanged, at a cost in proportion."""

import json
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import refusal, solve, solved_file, succeeds, write

FLOOD = ("--puzzle", "flood")
LAST_DAY = datetime(9999, 12, 31)
VALUES = [
    (None, pa.null()),
    (True, pa.bool_()),
    *((2**n - 1, getattr(pa, f"uint{n}")()) for n in (8, 16, 32, 64)),
    *((-(2 ** (n - 1)), getattr(pa, f"int{n}")()) for n in (8, 16, 32, 64)),
    *((-0.1, kind) for kind in (pa.float16(), pa.float32(), pa.float64())),
    *((Decimal("1.25"), getattr(pa, f"decimal{n}")(9, 2)) for n in (32, 64, 128, 256)),
    *(
        (LAST_DAY, pa.timestamp(unit, zone))
        for unit in ("s", "ms", "us")
        for zone in (None, "+05:30")
    ),
    *((2**63 - 1, kind) for kind in (pa.timestamp("ns"), pa.duration("ns"))),
    *((date(1, 1, 1), kind) for kind in (pa.date32(), pa.date64())),
    *((time(23, 59), kind) for kind in (pa.time32("s"), pa.time32("ms"), pa.time64("ns"))),
    (timedelta(days=-3), pa.duration("s")),
    *(("é\0", kind) for kind in (pa.string(), pa.large_string(), pa.string_view())),
    *(
        (b"\xff\0", kind)
        for kind in (pa.binary(), pa.large_binary(), pa.binary_view(), pa.binary(2))
    ),
    *(([1, None], make(pa.int8())) for make in (pa.list_, pa.large_list, pa.list_view)),
    ([1, 2], pa.list_(pa.int8(), 2)),
    ([("a", 1)], pa.map_(pa.string(), pa.int8())),
    ({"at": [LAST_DAY]}, pa.struct({"at": pa.list_(pa.timestamp("us"))})),
    ("a", pa.dictionary(pa.int8(), pa.string(), ordered=True)),
    (UUID(int=5).bytes, pa.uuid()),
    ("{}", pa.json_()),
    ([1, 2], pa.fixed_shape_tensor(pa.int8(), [2, 1])),
]


def test_every_type_comes_through():
    columns = {f"c{at}": pa.array([value] * 2, kind) for at, (value, kind) in enumerate(VALUES)}
    table = pa.table({"Board": ["01/10", "0"]} | columns)
    table = table.append_column(pa.field("tagged", pa.int64(), metadata={"unit": "m"}), [[1, 2]])
    stored = pq.read_table(write("b.parquet", table))
    for given, found in (
        (stored, solved_file("b.parquet", *FLOOD)),
        (table, solve(table, "flood")),
    ):
        assert [name for name in columns if not found[name].equals(given[name])] == []
        assert found.schema.field("tagged").metadata[b"unit"] == b"m"


def as_spark_writes(name, **columns):
    table = pa.table({"board": ["0"]} | columns)
    pq.write_table(table, write(name, ""), use_deprecated_int96_timestamps=True, store_schema=False)
    return name


def test_int96_timestamps_keep_their_years_and_their_nanoseconds():
    as_spark_writes("set/a.parquet", at=[LAST_DAY], nested=[{"at": [datetime(1, 1, 1)]}])
    as_spark_writes("set/b.parquet", at=[datetime(2020, 1, 1)])
    table = solved_file("set", *FLOOD)
    assert table["at"].to_pylist() == [LAST_DAY, datetime(2020, 1, 1)]
    assert table["nested"][0].as_py() == {"at": [datetime(1, 1, 1)]}
    assert "9999-12-31" in succeeds("solve", "set/a.parquet", *FLOOD, "-o", "-").out
    fine = pa.array([1_600_000_000_123_456_789], pa.timestamp("ns"))
    assert solved_file(as_spark_writes("c.parquet", at=fine), *FLOOD)["at"].chunk(0) == fine
    both = as_spark_writes("d.parquet", at=fine, until=[LAST_DAY])
    assert "no Arrow type holds" in refusal("solve", both, *FLOOD, "-o", "-")


def test_decimals_are_not_rounded_to_fit_another_files_floats():
    write("set/a.parquet", {"board": ["0"], "price": [Decimal("0.12345678901234567890123")]})
    write("set/b.parquet", {"board": ["0"], "price": [0.5]})
    assert solved_file("set", *FLOOD)["price"].to_pylist() == ["0.12345678901234567890123", "0.5"]


@pytest.mark.slow
def test_a_sheet_with_thousands_of_empty_columns():
    table = solved_file(write("b.csv", f"board{',' * 10_000}\n01/10{',' * 10_000}\n"), *FLOOD)
    assert (table.num_columns, table["length"].to_pylist()) == (10_011, [2])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("b.csv", lambda: "board" + "," * 20_000, "over 20,000 columns"),
        (
            "b.jsonl",
            lambda: "\n".join(json.dumps({"board": "0", f"k{n}": 1}) for n in range(1100)),
            "line 1002: the objects have over 1,000 more keys",
        ),
        ("b.parquet", lambda: {"board": ["0" * 33_000_000]}, "'board' has a cell of over 32 MB"),
        (
            "b.parquet",
            lambda: {"board": ["0"] * 9, "note": ["a"] * 8 + ["a" * 33_000_000]},
            "row 8 (from 0) of 'note' has a cell of over 32 MB",
        ),
    ],
)
def test_what_is_too_wide_is_refused(name, content, cause):
    assert cause in refusal("solve", write(name, content()), *FLOOD, "-o", "out.parquet")
