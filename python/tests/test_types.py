"""The types of columns are believed."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import hornbeam
from hornbeam import Database, RelationalClassifier, RelationalFeatures

ROWS = 60
SMALL = [at * at % 7 for at in range(ROWS)]
DAYS = [dt.date(2024, 1, 1 + it) for it in SMALL]


def imported(name, column):
    rows = pa.table({"id": range(ROWS), name: column})
    return rows, RelationalFeatures(table="t", as_of="none").fit(rows)


@pytest.mark.parametrize(
    ("name", "column", "kind"),
    [
        ("size", pa.array(SMALL, pa.uint8()), "number"),
        ("size", pa.array([2**62 + it for it in SMALL]), "number"),
        ("size", pa.array(SMALL).dictionary_encode(), "category"),
        ("size", pa.array(map(str, SMALL)), "category"),
        ("size", pa.array(f"${it}" for it in SMALL), "number"),
        ("zip", pa.array(SMALL), "category"),
        ("zip", pa.array([None, *map(float, SMALL[1:])]), "category"),
        ("type", pa.array(map(Decimal, SMALL)), "number"),
        ("name", pa.array(f"n{at}" for at in range(ROWS)).dictionary_encode(), "category"),
        ("day", pa.array(map(str, DAYS), pa.large_string()).dictionary_encode(), "category"),
        ("day", pa.array(map(str, DAYS), pa.string_view()), "date"),
        ("day_id", pa.array(DAYS), "date"),
        ("flag", pa.array([None, *(it > 1 for it in SMALL[1:])]), "category"),
        ("blank", pa.nulls(ROWS), "ignored"),
        ("blank", pa.nulls(ROWS, pa.string()).dictionary_encode(), "ignored"),
    ],
)
def test_kinds(name, column, kind):
    columns = imported(name, column)[1].schema_.data["tables"][0]["columns"]
    assert columns[1]["type"] == kind


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pa.array(Decimal(f"{it}.234") for it in SMALL), [it + 0.234 for it in SMALL]),
        (
            pa.array([Decimal(-10 * it) for it in SMALL], pa.decimal256(50, 3)),
            np.multiply(SMALL, -10),
        ),
        (pa.array(np.float16(SMALL) / 4), np.divide(SMALL, 4)),
        (
            pa.array([2**63 + 2**50 * it for it in SMALL], pa.uint64()),
            2.0**63 + np.multiply(SMALL, 2**50),
        ),
        (
            pa.array([None, np.nan, np.inf, *(it / 2 for it in SMALL[3:])]),
            [np.nan] * 3 + [it / 2 for it in SMALL[3:]],
        ),
        (pa.array(dt.timedelta(hours=6 * it) for it in SMALL), np.divide(SMALL, 4)),
        (pa.array(dt.time(it, 30) for it in SMALL), np.add(SMALL, 0.5)),
        (pa.array(DAYS, pa.date64()), np.add(SMALL, 19723)),
        (
            pa.array(pd.to_datetime(DAYS).tz_localize("Etc/GMT-6") + pd.Timedelta("0.5s")),
            np.add(SMALL, 19722.75),
        ),
        (pa.chunked_array([SMALL[:9], [], SMALL[9:]], pa.int16()), SMALL),
    ],
)
def test_values(column, expected):
    rows, features = imported("v", column)
    columns = features.transform(rows).T
    assert any(np.allclose(it, expected, rtol=1e-15, atol=0, equal_nan=True) for it in columns)


@pytest.mark.parametrize(
    "convert",
    [
        lambda keys: pa.array([2**62 + it for it in keys]),
        lambda keys: pa.array([it.to_bytes(16) for it in keys], pa.binary(16)),
        lambda keys: pa.array([Decimal(10**30 + it) for it in keys]),
        lambda keys: pa.array([f"k{it}" for it in keys]).dictionary_encode(),
    ],
    ids=["int64", "uuid", "decimal", "categorical"],
)
def test_keys_lose_nothing(convert):
    owners = [key for key, count in enumerate(SMALL) for _ in range(count + 1)]
    db = Database({"orders": {"customer_id": convert(owners)}})
    rows, many = {"id": convert(range(ROWS))}, np.greater(SMALL, 1)
    assert RelationalClassifier(db, table="customers").fit(rows, many).score(rows, many) == 1


def test_zones_are_honoured_when_rows_are_hidden():
    # Each clock in Tokyo is ahead of its case's in London, but half of the events came before.
    noon, is_before = pd.Timestamp("2024-01-10 12:00", tz="Europe/London"), np.greater(SMALL, 1)
    times = [noon + pd.Timedelta(hours=-1 if it else 1) for it in is_before]
    events = pd.DataFrame(
        {"case_id": range(ROWS), "at": pd.Series(times).dt.tz_convert("Asia/Tokyo")}
    )
    cases = pd.DataFrame({"id": range(ROWS), "at": noon})
    features = RelationalFeatures(Database({"events": events}), table="cases", as_of="at").fit(
        cases
    )
    assert "hides 26 of the 60 rows" in features.schema_
    assert any(np.array_equal(column, is_before) for column in features.transform(cases).T)


def test_what_cannot_be_read_is_named():
    with pytest.warns(
        hornbeam.HornbeamWarning, match=r"t\.tags is left out, as it has the type List"
    ):
        Database({"t": {"id": [1], "tags": [["a"]]}})
    with pytest.raises(hornbeam.TablesError, match=r"t\.mixed cannot be read"):
        Database({"t": pd.DataFrame({"mixed": [1, "a"]})})
    with pytest.raises(hornbeam.TablesError, match="t has no column"):
        Database({"t": pd.DataFrame()})
    with pytest.raises(TypeError, match="t is a str"):
        Database({"t": "orders.csv"})
    with pytest.raises(hornbeam.TablesError, match=r"row 1 of t: .*beyond the calendar"):
        imported("v", pa.array([2**62, *SMALL[1:]], pa.timestamp("s")))
