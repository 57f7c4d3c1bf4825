"""Data frames of any library, as Arrow tables."""

import sys
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from hornbeam._errors import TablesError


def is_dask(frame: object) -> bool:
    """Say whether something is a Dask frame."""
    return hasattr(frame, "__dask_graph__") and hasattr(frame, "map_partitions")


def is_frame(frame: object) -> bool:
    """Say whether something has named columns."""
    # Some sparse matrices are mappings too.
    is_columns = isinstance(frame, Mapping) and not hasattr(frame, "toarray")
    return is_columns or hasattr(frame, "__arrow_c_stream__") or is_dask(frame)


def to_arrow(frame: Any, name: str) -> pa.Table:
    """Read a frame, which is the table with this name. A pandas index counts if it has a name."""
    if is_dask(frame):
        raise TypeError(f"{name} is a Dask frame, which can only be predicted; call its compute()")
    if not is_frame(frame):
        raise TypeError(
            f"{name} is a {type(frame).__name__}; give a frame of pandas, Polars, Arrow or DuckDB,"
            " or a dictionary of columns"
        )
    pandas = sys.modules.get("pandas")
    try:
        if pandas and isinstance(frame, pandas.DataFrame):
            # Column by column is several times quicker for a few rows.
            levels = [it for it in frame.index.names if it is not None and it not in frame.columns]
            columns = [*((it, frame.index.get_level_values(it)) for it in levels), *frame.items()]
            arrays = [_array(column, f"{name}.{label}") for label, column in columns]
            return pa.table(arrays, names=[str(label) for label, _ in columns])
        return pa.table(dict(frame) if isinstance(frame, Mapping) else frame)
    except pa.ArrowException as error:
        raise TablesError(f"{name} cannot be read: {error}") from error


def _array(column: Any, name: str) -> Any:
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError) as error:
        raise TablesError(f"{name} cannot be read: {error}; give it one type") from error
