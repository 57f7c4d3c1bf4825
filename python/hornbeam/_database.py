"""The tables that examples are joined to."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from html import escape
from typing import Any, Self

import pyarrow as pa

from hornbeam import _native
from hornbeam._frames import to_arrow


class Database:
    """Tables by name. They are read once, and shared by every estimator that is given them.

    Parameters
    ----------
    tables
        Frames of pandas, Polars, Arrow or DuckDB, anything else with the Arrow C stream
        interface, or dictionaries of columns. The types of their columns are believed.

    Examples
    --------
    >>> db = Database({"orders": pd.read_parquet("orders.parquet"), "products": products})
    """

    def __init__(self, tables: Mapping[str, Any]) -> None:
        if not isinstance(tables, Mapping) or not all(isinstance(it, str) for it in tables):
            raise TypeError('give the tables by name, as in Database({"orders": orders})')
        self._frames = {name: to_arrow(frame, name) for name, frame in tables.items()}
        # Faults are reported now, and later changes to the frames are not seen.
        _ = self._tables

    @cached_property
    def _tables(self) -> _native.Tables:
        tables = _native.Tables()
        for name, frame in self._frames.items():
            tables = tables.with_columns(name, frame)
        return tables

    def __getitem__(self, name: str) -> pa.Table:
        return self._frames[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._frames)

    def keys(self) -> list[str]:
        """Give the tables' names, so that ``Database({**db, "orders": newer})`` replaces one."""
        return list(self._frames)

    def __getstate__(self) -> dict[str, Any]:
        return {"_frames": self._frames}

    def __deepcopy__(self, memo: object) -> Self:
        # It never changes, so scikit-learn's clone need not copy it.
        return self

    def __repr__(self) -> str:
        tables = (f"{name}: {frame.num_rows:,} rows" for name, frame in self._frames.items())
        return f"Database({', '.join(tables)})"

    def _repr_html_(self) -> str:
        rows = (
            f"<tr><td>{escape(name)}</td><td>{frame.num_rows:,}</td>"
            f'<td style="text-align: left">{escape(", ".join(frame.column_names))}</td></tr>'
            for name, frame in self._frames.items()
        )
        return f"<table><tr><th>Table</th><th>Rows</th><th>Columns</th></tr>{''.join(rows)}</table>"
