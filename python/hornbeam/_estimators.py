"""The classifier and the regressor."""

import re
from dataclasses import dataclass
from os import PathLike
from typing import Any, Literal, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted

from hornbeam import _native
from hornbeam._base import Examples, PerDatabase, RelationalEstimator, documented
from hornbeam._dask import over_partitions
from hornbeam._database import Database
from hornbeam._errors import TaskError
from hornbeam._frames import is_dask
from hornbeam._model import Model, Outputs
from hornbeam._report import Report
from hornbeam._running import progress_bar, thread_count


class _TableModel:
    """A model over tables. It is pickled as the text of its file."""

    def __init__(self, native: _native.Model, summary: Report) -> None:
        self.native, self.summary = native, summary
        self.scorers: PerDatabase[_native.Scorer] = PerDatabase()

    def __reduce__(self) -> tuple[Any, ...]:
        return _parse, (self.native.text(), self.summary)


def _parse(text: str, summary: Report) -> _TableModel:
    return _TableModel(_native.Model.parse(text), summary)


@dataclass(eq=False, repr=False, kw_only=True)
class _RelationalPredictor(RelationalEstimator):
    learner: str | None = None
    time_limit: float | None = None
    progress: bool | None = None

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _learn(self, examples: Examples, *options: tuple[str, str]) -> list[str]:
        """Learn the model, and give its classes."""
        engine, threads = self._import(examples, *options), thread_count(self.n_jobs)
        with progress_bar(self.progress) as show:
            learnt = engine.learn(self.learner, self.time_limit, threads, show)
        # Read back from its text, the model lets go of the training facts.
        model = _parse(learnt.text(), Report._of_model(*learnt.summary(threads)))
        if (target := model.native.target()) is None:
            raise TaskError(
                f"{self.learner} gives no prediction for each row; choose another learner"
            )
        self._model = model
        return target[2]

    def _forget(self) -> None:
        """Drop the last model, so that a fit which fails leaves none that is half replaced."""
        vars(self).pop("_model", None)

    def _scorer(self, database: Database | None) -> _native.Scorer:
        model, chosen = self._model, self._chosen(database)
        return model.scorers.get(
            chosen, lambda: model.native.scorer(self._tables(chosen), thread_count(self.n_jobs))
        )

    def _outputs(self, X: Any, database: Database | None, width: int) -> Outputs:
        check_is_fitted(self)
        rows = self._rows(X, is_training=False)
        if rows.num_rows == 0:
            return Outputs([], np.empty(0, np.int64), np.empty((0, width)))
        return Outputs.of(self._scorer(database).predict(*self._batch(rows)), rows.num_rows)

    def summary(self) -> Report:
        """Give the model in the tables' words, with its scores if it was fitted and not loaded."""
        check_is_fitted(self)
        return self._model.summary

    def explain(self, X: Any, *, database: Database | None = None) -> Report:
        """Give the reasons for the prediction for each row, and the rows behind them.

        The report's ``data`` is a list with an item for each row.
        """
        check_is_fitted(self)
        rows, _ = self._batch(self._rows(X, is_training=False))
        reports = self._scorer(database).explain(rows)
        texts, data = [it[0] for it in reports], [it[1] for it in reports]
        return Report._of("\n".join(texts), f"[{','.join(data)}]")

    def to_sql(self, dialect: Literal["sqlite", "postgresql", "duckdb"] = "sqlite") -> str:
        """Give a query that makes the model's predictions in a database with its tables."""
        check_is_fitted(self)
        return self._model.native.to_sql(dialect)

    def to_prolog(self) -> str:
        """Give the model as the Prolog program that ``save`` writes."""
        check_is_fitted(self)
        return self._model.native.text()

    def save(self, path: str | PathLike[str]) -> None:
        """Save the model, without its tables, for ``hornbeam.load`` or the command line."""
        check_is_fitted(self)
        self._model.native.save(path)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if not self.__sklearn_is_fitted__():
            diagram: dict[str, str] = super()._repr_mimebundle_(**options)  # type: ignore[no-untyped-call]
            return diagram
        return {"text/plain": repr(self), "text/html": self.summary()._repr_html_()}


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class RelationalClassifier(ClassifierMixin, _RelationalPredictor):
    """Predicts a class for each row of a table, from all the rows that join it.

    Parameters
    ----------
    {parameters}
    learner : str, optional
        By default, about ten rules that a person can read. ``"auto"`` gives the most accurate
        model. The others are those of ``hornbeam learn --learner``.
    positive : optional
        Of two classes, the one that rules describe. By default it is yes, true or 1, or the rarer.
    time_limit : float, optional
        The seconds after which learning stops, and gives the model so far.
    progress : bool, optional
        Whether to show a progress bar. By default, on a terminal and in a notebook.

    Attributes
    ----------
    classes_ : ndarray
        The classes, in the order of the columns of ``predict_proba``.
    schema_ : Report
        How the tables were understood: their types, keys, joins and times.

    Examples
    --------
    >>> model = RelationalClassifier(db, table="loan", as_of="date")
    >>> model.fit(loans.drop(columns="default"), loans["default"])
    >>> model.predict_proba(new_loans)
    """

    positive: Any = None

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from some rows of the table, and their classes."""
        self._forget()
        examples = self._examples(X, y, self._encode)
        options = []
        if self.positive is not None:
            classes = self.classes_.tolist()
            if len(classes) != 2 or self.positive not in classes:
                raise ValueError(f"positive must be one of two classes, but y has {classes}")
            options.append(("positive", self._names[classes.index(self.positive)]))
        if not set(self._learn(examples, *options)) <= set(self._names):
            self._forget()
            raise TaskError("the model's classes are not those of y; leave its type as it is")
        return self

    def _encode(self, labels: NDArray[Any]) -> Any:
        if labels.dtype == object and pa.array(labels, from_pandas=True).null_count:
            raise ValueError(
                "y has missing values; leave those rows out, or put them in the database"
            )
        check_classification_targets(labels)
        self.classes_, places = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(f"y has {len(self.classes_)} class, so there is nothing to learn")
        self._names = _native.texts(pa.table({"class": self.classes_}))
        if len(set(self._names) - {""}) < len(self.classes_):
            raise ValueError(f"classes must differ in more than blanks: {self.classes_.tolist()}")
        return pa.DictionaryArray.from_arrays(places, self._names)

    def _places(self, outputs: Outputs) -> NDArray[np.intp]:
        """Give the place in ``classes_`` of each of the model's classes."""
        return np.array([self._names.index(name) for name in outputs.classes], dtype=np.intp)

    def predict(self, X: Any, *, database: Database | None = None) -> Any:
        """Give the class of each row. ``database`` replaces the estimator's, as newer tables would.

        A Dask frame gives a Dask series.
        """
        if is_dask(X):
            return over_partitions(self, "predict", X, database)
        outputs = self._outputs(X, database, 0)
        return self.classes_[self._places(outputs)[outputs.chosen]]

    def predict_proba(self, X: Any, *, database: Database | None = None) -> Any:
        """Give each row's probability of each of ``classes_``. A Dask frame gives a Dask frame."""
        if is_dask(X):
            return over_partitions(self, "predict_proba", X, database)
        outputs = self._outputs(X, database, 0)
        probabilities = np.zeros((len(outputs.values), len(self.classes_)))
        probabilities[:, self._places(outputs)] = outputs.values
        return probabilities


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class RelationalRegressor(RegressorMixin, _RelationalPredictor):
    """Predicts a number for each row of a table, from all the rows that join it.

    Parameters
    ----------
    {parameters}
    learner, time_limit, progress
        As for ``RelationalClassifier``.

    Attributes
    ----------
    schema_ : Report
        How the tables were understood: their types, keys, joins and times.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from some rows of the table, and their numbers."""
        self._forget()
        self._learn(self._examples(X, y, _amounts))
        return self

    def predict(self, X: Any, *, database: Database | None = None) -> Any:
        """Give the number for each row. ``database`` replaces the estimator's.

        A Dask frame gives a Dask series.
        """
        if is_dask(X):
            return over_partitions(self, "predict", X, database)
        return self._outputs(X, database, 1).values[:, 0]


def _amounts(labels: NDArray[Any]) -> Any:
    return pa.array(check_array(labels, ensure_2d=False, dtype=np.float64, input_name="y"))


def _classes(names: list[str]) -> NDArray[Any]:
    """Give the values that some classes stood for. A model's file has only their text."""
    if {name.lower() for name in names} == {"true", "false"}:
        return np.array([name.lower() == "true" for name in names])
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in names):
        return np.array([int(name) for name in names])
    return np.array(names, dtype=object)


def load(
    path: str | PathLike[str], database: Database | None = None
) -> RelationalClassifier | RelationalRegressor | Model:
    """Read a model that ``save`` or ``hornbeam learn -o`` wrote.

    A model over tables gives a fitted estimator. It needs a ``database``, here or in each call of
    ``predict``, unless it reads only ``X``. Any other model gives a ``Model``, on its task's files.
    """
    native = _native.Model.open(path)
    if (target := native.target()) is None:
        return Model(native)
    table, column, names = target
    estimator: RelationalClassifier | RelationalRegressor
    if names:
        estimator = RelationalClassifier(database, table=table, target=column)
        classes = _classes(names)
        order = np.argsort(classes)
        estimator.classes_, estimator._names = classes[order], [names[at] for at in order]
    else:
        estimator = RelationalRegressor(database, table=table, target=column)
    estimator._model = _TableModel(native, Report._of_model(*native.summary(1)))
    estimator._known = None
    return estimator
