"""The transformer."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from hornbeam import _native
from hornbeam._base import PerDatabase, RelationalEstimator, documented
from hornbeam._dask import over_partitions
from hornbeam._database import Database
from hornbeam._frames import is_dask, is_frame, to_arrow
from hornbeam._running import thread_count


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class RelationalFeatures(TransformerMixin, RelationalEstimator):
    """Sums up the rows that join each row of a table, as numbers for any other learner.

    A feature that a row has no value for is NaN.

    Parameters
    ----------
    {parameters}
    max_features : int, optional
        The most features to give, besides rules. The simplest come first.
    rules : int
        The most rules to add as features. Only these are fitted to the labels.

    Attributes
    ----------
    definitions_ : str
        Each feature as a Prolog clause.
    schema_ : Report
        How the tables were understood: their types, keys, joins and times.

    Examples
    --------
    >>> make_pipeline(RelationalFeatures(db, table="loan"), HistGradientBoostingClassifier())
    """

    max_features: int | None = None
    rules: int = 0

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "definitions_")

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the features of some rows. With ``y``, columns that give it away are left out."""
        vars(self).pop("definitions_", None)
        if y is None and (self.rules or self.known_labels):
            raise ValueError("rules and known_labels need y")
        if y is None:
            # A task needs a target, and noise is one that no column gives away.
            X = to_arrow(X, self.table) if is_frame(X) else X
            y = np.random.default_rng(0).random(self._rows(X, is_training=True).num_rows)
        engine = self._import(self._examples(X, y, pa.array))
        if self.max_features is not None:
            engine.set("max_features", self.max_features)
        self._names, self.definitions_ = engine.features(self.rules, thread_count(self.n_jobs))
        self._extractors: PerDatabase[_native.FeatureExtractor] = PerDatabase()
        return self

    def transform(self, X: Any, *, database: Database | None = None) -> Any:
        """Give the features of each row. ``database`` replaces the estimator's.

        A Dask frame gives a Dask frame.
        """
        if is_dask(X):
            return over_partitions(self, "transform", X, database)
        check_is_fitted(self)
        rows, chosen = self._rows(X, is_training=False), self._chosen(database)
        if rows.num_rows == 0:
            return np.empty((0, len(self._names)))
        extractor = self._extractors.get(
            chosen,
            lambda: _native.FeatureExtractor(
                self.definitions_, self._tables(chosen), thread_count(self.n_jobs)
            ),
        )
        values = np.frombuffer(extractor.extract(*self._batch(rows)))
        return values.reshape(rows.num_rows, len(self._names))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Give the name of each feature. ``input_features`` must be the columns of ``X``."""
        check_is_fitted(self)
        if input_features is not None:
            if list(input_features) != list(getattr(self, "feature_names_in_", input_features)):
                raise ValueError("input_features is not equal to feature_names_in_")
            if len(input_features) != self.n_features_in_:
                raise ValueError(
                    f"input_features should have length equal to {self.n_features_in_}"
                )
        return np.array(self._names, dtype=object)
