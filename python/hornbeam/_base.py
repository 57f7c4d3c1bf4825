"""What the estimators share: the options of ``import``, and reading ``X``."""

import numbers
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Generic, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_consistent_length, column_or_1d, validate_data

from hornbeam import _native
from hornbeam._database import Database
from hornbeam._errors import reworded
from hornbeam._frames import is_frame, to_arrow
from hornbeam._report import Report
from hornbeam._running import thread_count

T = TypeVar("T")
Texts = str | Sequence[str] | None

_NO_TABLES = Database({})
# Fewer rows than this are not worth the time that it takes to start more threads.
_FEWEST_SHARED = 256

PARAMETERS = """
    database : Database, optional
        The tables that the rows of ``X`` are joined to. If one is named as ``table`` is, its other
        rows are there for tests on an example's siblings, such as a customer's earlier loans.
    table : str
        The name of the table whose rows ``X`` holds.
    target : str, optional
        The name of the column that ``y`` holds. By default it is the name of ``y``.
    as_of : str, optional
        The column of ``X`` with each row's moment, or ``"none"``. A row sees only what was known
        before then. By default it is inferred.
    time : dict, optional
        The column that says when each table's rows became known, as in ``{"orders": "placed"}``.
        With ``None`` they always were.
    key : str or dict, optional
        The key of ``X``, or of each table, as in ``{"lines": ["order_id", "number"]}``.
    join : dict, optional
        Joins to add, as in ``{"orders.buyer": "customers.id"}``.
    no_join : str or list of str, optional
        Columns to make no join from, as in ``"orders.code"``.
    type : dict, optional
        The types of columns, as in ``{"customers.zip": "category"}``. The others are ``number``,
        ``date``, ``identifier`` and ``text``.
    ignore : str or list of str, optional
        Columns or tables to leave out.
    known_labels : bool
        Whether tests may read the labels of other rows.
    horizon : str, optional
        How long after its moment a label is known, such as ``"30d"``.
    missing : str or list of str, optional
        Texts that stand for an empty cell.
    decimal, date_order : str, optional
        How numbers and dates are written in columns of text, if their values leave that open.
    settings : dict, optional
        Settings of the learners, by name.
    random_state : int or RandomState, optional
        The seed. By default it is 0, as on the command line, so fitting is repeatable.
    n_jobs : int, optional
        The number of threads, which never changes the result. By default, one for each core.
"""


def documented(cls: type[T]) -> type[T]:
    """Put the shared parameters in a class's docstring."""
    cls.__doc__ = (cls.__doc__ or "").replace("{parameters}", PARAMETERS.strip())
    return cls


class PerDatabase(Generic[T]):
    """What has been loaded for each database that is still in use. It is not pickled."""

    def __init__(self) -> None:
        self._loaded: WeakKeyDictionary[Database, T] = WeakKeyDictionary()

    def get(self, database: Database, load: Callable[[], T]) -> T:
        """Give what is kept for a database, or else load it."""
        if database not in self._loaded:
            self._loaded[database] = load()
        return self._loaded[database]

    def __reduce__(self) -> tuple[Any, ...]:
        return PerDatabase, ()


@dataclass(frozen=True)
class Examples:
    """Rows of the target's table, with their labels as a table of one column."""

    table: str
    rows: pa.Table
    labels: pa.Table

    def among(self, database: Database) -> _native.Tables:
        """Add them to a database. No other row of their table has a label."""
        rows = _native.Tables().with_columns(self.table, self.rows)
        return database._tables.with_rows(rows).with_columns(self.table, self.labels)


def _each(value: Any, written: Callable[[Any, Any], str] | None = None) -> Iterator[str]:
    """Give each value of an option as the command line takes it."""
    if isinstance(value, Mapping) and written:
        yield from (written(*item) for item in value.items())
    elif isinstance(value, list | tuple | set):
        yield from map(str, value)
    elif value is not None:
        yield str(value)


def _key(table: str, columns: Texts) -> str:
    return f"{table}.{','.join(_each(columns))}" if columns else table


def _time(table: str, column: str | None) -> str:
    return f"{table}=none" if column is None else f"{table}.{column}"


@dataclass(eq=False, repr=False)
class RelationalEstimator(BaseEstimator):
    """An estimator whose ``X`` holds rows of one table of a database."""

    database: Database | None = None
    _: KW_ONLY
    table: str = "examples"
    target: str | None = None
    as_of: str | None = None
    time: Mapping[str, str | None] | Texts = None
    key: Mapping[str, Texts] | Texts = None
    join: Mapping[str, str] | Texts = None
    no_join: Texts = None
    type: Mapping[str, str] | Texts = None
    ignore: Texts = None
    known_labels: bool = False
    horizon: str | float | None = None
    missing: Texts = None
    decimal: str | None = None
    date_order: str | None = None
    settings: Mapping[str, Any] | None = None
    random_state: int | np.random.RandomState | None = None
    n_jobs: int | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def _chosen(self, database: Database | None) -> Database:
        chosen = self.database if database is None else database
        if not isinstance(chosen, Database | None):
            raise TypeError("database must be a hornbeam.Database, as in Database({name: frame})")
        return _NO_TABLES if chosen is None else chosen

    def _rows(self, X: Any, *, is_training: bool) -> pa.Table:
        """Read ``X``. A frame's columns are found by name, and an array's by their places."""
        is_by_place = hasattr(self, "n_features_in_") and not hasattr(self, "feature_names_in_")
        if is_frame(X) and (is_training or not is_by_place):
            rows = to_arrow(X, self.table)
            if is_training:
                self.feature_names_in_ = np.array(rows.column_names, dtype=object)
                self.n_features_in_ = rows.num_columns
            return rows
        array = validate_data(self, X, reset=is_training, dtype=None, ensure_all_finite="allow-nan")
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(array.shape[1])])
        return to_arrow(dict(zip(names, array.T, strict=True)), self.table)

    def _examples(self, X: Any, y: Any, encode: Callable[[Any], Any]) -> Examples:
        """Read the training data. ``encode`` makes an Arrow array of the labels."""
        rows = self._rows(X, is_training=True)
        if y is None:
            name = self.__class__.__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None")
        labels = column_or_1d(y, warn=True)
        check_consistent_length(range(rows.num_rows), labels)
        if len(labels) < 2:
            raise ValueError(f"X has {len(labels)} sample(s), so there is nothing to learn")
        own_name = getattr(y, "name", None)
        name = self.target or (own_name if isinstance(own_name, str) else "")
        if not name:
            name = "target"
            while name in rows.column_names:
                name += "_"
        if name in rows.column_names:
            rows = rows.drop_columns(name)
        return Examples(self.table, rows, pa.table({name: encode(labels)}))

    def _options(self, examples: Examples) -> Iterator[tuple[str, str]]:
        def in_table(column: Any) -> Any:
            is_own = isinstance(column, str) and column in examples.rows.column_names
            return f"{self.table}.{column}" if is_own else column

        # An array's columns have no names, so one that counts up is no sign of a key.
        is_array = not hasattr(self, "feature_names_in_")
        options = {
            "target": _each(f"{self.table}.{examples.labels.column_names[0]}"),
            "as-of": _each(in_table(self.as_of)),
            "time": _each(self.time, _time),
            "key": _each(in_table(self.key) or (self.table if is_array else None), _key),
            "join": _each(self.join, "{}={}".format),
            "no-join": _each(self.no_join),
            "type": _each(self.type, "{}={}".format),
            "ignore": _each(self.ignore),
            "known-labels": _each("" if self.known_labels else None),
            "horizon": _each(self.horizon),
            "missing": _each(self.missing),
            "decimal": _each(self.decimal),
            "date-order": _each(self.date_order),
        }
        return ((name, text) for name, texts in options.items() for text in texts)

    def _import(self, examples: Examples, *more: tuple[str, str]) -> _native.Engine:
        """Make an engine whose task is the examples in their database."""
        engine, threads = _native.Engine(), thread_count(self.n_jobs)
        if isinstance(self.random_state, numbers.Integral | None):
            engine.set_seed(int(self.random_state or 0))
        else:
            engine.set_seed(check_random_state(self.random_state).randint(2**31 - 1))
        options = [*self._options(examples), *more]
        text, data = engine.load_tables(examples.among(self._chosen(None)), options, threads)
        self.schema_ = Report._of(reworded(text), data)
        for name, value in {"threads": threads, **(self.settings or {})}.items():
            engine.set(name, value)
        self._known = examples if self.known_labels else None
        return engine

    def _tables(self, database: Database) -> _native.Tables:
        """Give the tables to predict on.

        The labels that are known are those that ``fit`` was given, so that a held-out fold's are
        not. Only another database that has the target's table brings its own.
        """
        if self._known is None or (database is not self.database and self.table in database):
            return database._tables
        return self._known.among(database)

    def _batch(self, rows: pa.Table) -> tuple[_native.Tables, int]:
        """Give some rows to be predicted, and the threads for that."""
        threads = thread_count(self.n_jobs) if rows.num_rows >= _FEWEST_SHARED else 1
        return _native.Tables().with_columns(self.table, rows), threads
