"""Running a fitted estimator over the partitions of a Dask frame."""

from typing import Any


def over_partitions(estimator: Any, method: str, frame: Any, database: object) -> Any:
    """Give the lazy result of one of an estimator's methods, with the frame's index."""
    import dask

    # As one task of their own, the model and its tables go to each worker only once.
    shared = dask.delayed((estimator, database), traverse=False)  # type: ignore[attr-defined]
    empty = _apply(frame._meta, (estimator, database), method)
    return frame.map_partitions(_apply, shared, method, meta=empty)


def _apply(rows: Any, shared: tuple[Any, object], method: str) -> Any:
    import pandas as pd

    estimator, database = shared
    result = getattr(estimator, method)(rows, database=database)
    if method == "predict":
        return pd.Series(result, index=rows.index, name="prediction")
    names = estimator.get_feature_names_out() if method == "transform" else estimator.classes_
    return pd.DataFrame(result, index=rows.index, columns=names)
