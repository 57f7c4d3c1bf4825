"""A cluster of two worker processes on loopback."""

import os

import dask.dataframe as dd
import joblib
import pytest
from dask.distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_validate

from hornbeam import Database, RelationalFeatures, RelationalRegressor


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as it:
        yield it


def test_folds_and_searches_run_on_the_workers(client, model, X, y):
    base, grid = clone(model).set_params(n_jobs=1), {"learner": ["tree", "foil"]}
    scoring = {"accuracy": "accuracy", "process": lambda *_: os.getpid()}
    with joblib.parallel_config(backend="dask"):
        folds = cross_validate(base, X, y, cv=4, scoring=scoring, n_jobs=-1)
        search = GridSearchCV(base, grid, cv=2, n_jobs=-1).fit(X, y)
    assert set(folds["test_process"]) <= set(client.run(os.getpid).values())
    assert_array_equal(folds["test_accuracy"], cross_validate(base, X, y, cv=4)["test_score"])
    local = GridSearchCV(base, grid, cv=2).fit(X, y)
    assert_array_equal(search.cv_results_["mean_test_score"], local.cv_results_["mean_test_score"])


def test_predictions_map_over_partitions(client, model, db, X):
    frame = dd.from_pandas(X, npartitions=5)
    # The first partition is left empty.
    frame, X = frame[frame["id"] > "0100"], X[X["id"] > "0100"]
    probabilities = model.predict_proba(frame, database=Database({**db}))
    assert probabilities.npartitions == 5
    probabilities = probabilities.compute()
    assert list(probabilities) == ["no", "yes"]
    assert_array_equal(probabilities.index, X.index)
    assert_array_equal(probabilities, model.predict_proba(X))
    assert_array_equal(model.predict(frame.set_index("id")).compute(), model.predict(X))
    with pytest.raises(TypeError, match=r"compute\(\)"):
        clone(model).fit(frame, X["plan"])


def test_numbers_and_features_do_too(client, db, X):
    X, ages = X.drop(columns="age"), X["age"].fillna(40)
    frame = dd.from_pandas(X, npartitions=3)
    regressor = RelationalRegressor(db, table="customers", learner="tree").fit(X, ages)
    assert_array_equal(regressor.predict(frame).compute(), regressor.predict(X))
    features = RelationalFeatures(db, table="customers", max_features=10).fit(X)
    assert_array_equal(features.transform(frame).compute(), features.transform(X))
