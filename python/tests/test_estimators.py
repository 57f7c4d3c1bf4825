"""The estimators on the shop's tables."""

import io
import pickle
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import SHOP, command, read
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

import hornbeam
from hornbeam import Database, RelationalClassifier, RelationalFeatures, RelationalRegressor

TABLES = ["orders", "products", "customers"]


def clauses(text):
    """Give a model's file without its header and its checksum."""
    return text.split("]).\n", 1)[1].split("hornbeam_end")[0]


@pytest.mark.parametrize(
    ("target", "learner"), [("churned", None), ("churned", "foil"), ("plan", "tree"), ("age", None)]
)
def test_models_and_predictions_are_those_of_the_command(db, tmp_path, target, learner):
    files = [SHOP / f"{name}.csv" for name in TABLES]
    options = ["--target", f"customers.{target}", "--as-of", "customers.reviewed"]
    command("import", *files, *options, "-o", "task", cwd=tmp_path)
    chosen = ["--learner", learner] if learner else []
    command("learn", "task", *chosen, "--seed", "3", "-o", "model.pl", cwd=tmp_path)
    expected = pd.read_csv(io.StringIO(command("predict", "model.pl", *files, cwd=tmp_path)))

    customers = read("customers")
    labelled = customers.dropna(subset=target)
    kind = RelationalRegressor if target == "age" else RelationalClassifier
    model = kind(Database({**db, "customers": customers}), table="customers", as_of="reviewed")
    model.set_params(learner=learner, random_state=3)
    model.fit(labelled.drop(columns=target), labelled[target])
    assert clauses(model.to_prolog()) == clauses((tmp_path / "model.pl").read_text())
    for each in model, hornbeam.load(tmp_path / "model.pl", db):
        if target == "age":
            assert_allclose(each.predict(customers), expected["prediction"], rtol=1e-14)
        else:
            assert_array_equal(each.predict(customers), expected["prediction"])
            columns = [f"p_{name}" for name in each.classes_]
            assert_allclose(each.predict_proba(customers), expected[columns], atol=1e-15)


def test_each_row_alone_is_predicted_as_it_is_among_all(model, X):
    rows, expected = range(0, len(X), 13), model.predict_proba(X)
    with ThreadPoolExecutor(3) as pool:
        alone = list(pool.map(lambda row: model.predict_proba(X.iloc[[row]])[0], rows))
    assert_array_equal(alone, expected[rows])
    assert model.predict_proba(X.iloc[:0]).shape == (0, 2)
    assert model.predict(X.iloc[:0]).shape == (0,)


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        pa.Table.from_pandas,
        duckdb.from_df,
        lambda frame: frame.set_index(frame.columns[0]),
        lambda frame: frame.convert_dtypes().to_dict("list"),
    ],
    ids=["polars", "arrow", "duckdb", "index", "dict"],
)
def test_any_frame_gives_the_same_model(model, X, y, convert):
    db = Database({name: convert(read(name)) for name in ["orders", "products"]})
    other = clone(model).set_params(database=db).fit(convert(X), pl.Series("churned", y))
    assert clauses(other.to_prolog()) == clauses(model.to_prolog())
    assert_array_equal(other.predict_proba(convert(X)), model.predict_proba(X))


def test_a_newer_database_is_used_for_that_call_only(model, X):
    before = model.predict_proba(X)
    newer = Database({name: read(name, SHOP / "new") for name in ["orders", "products"]})
    predicted = model.predict(read("customers", SHOP / "new"), database=newer)
    assert list(predicted[:4]) == ["yes", "no", "no", "yes"]
    assert_array_equal(model.predict_proba(X), before)


def test_a_model_survives_its_file_and_a_pickle(model, db, X, tmp_path):
    model.save(tmp_path / "model.pl")
    loaded, unpickled = hornbeam.load(tmp_path / "model.pl"), pickle.loads(pickle.dumps(model))
    assert_array_equal(loaded.predict_proba(X, database=db), model.predict_proba(X))
    assert_array_equal(unpickled.predict_proba(X), model.predict_proba(X))
    assert unpickled.summary() == model.summary()
    assert unpickled.schema_.data == model.schema_.data
    assert '"garden"' in loaded.summary()
    with pytest.raises(hornbeam.TablesError, match="needs the table orders"):
        loaded.predict(X)
    with pytest.raises(FileNotFoundError):
        hornbeam.load(tmp_path / "none.pl")
    with pytest.raises(hornbeam.SourceError):
        hornbeam.load(SHOP / "orders.csv")


@pytest.mark.parametrize(
    "classes", [[False, True], [10, 2], [1.0, 0.0], ["a", "A"], ["NA", "it's"], ["007", "7"]]
)
def test_classes_come_back_as_they_were_given(db, X, y, classes, tmp_path):
    labels = np.array(classes)[(y == "yes").astype(int)]
    model = RelationalClassifier(db, table="customers", learner="tree").fit(X, labels)
    assert_array_equal(model.classes_, sorted(classes))
    assert model.score(X, labels) > 0.9
    model.save(tmp_path / "model.pl")
    assert_array_equal(hornbeam.load(tmp_path / "model.pl", db).predict(X), model.predict(X))


def test_explanations_are_in_the_order_of_the_rows(model, X):
    why = model.explain(X.iloc[[5, 2]])
    assert why.index("for id 0006") < why.index("for id 0003")
    assert [it["prediction"] for it in why.data] == list(model.predict(X.iloc[[5, 2]]))


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
def test_sql_makes_the_same_predictions(model, X, dialect):
    connection = sqlite3.connect(":memory:") if dialect == "sqlite" else duckdb.connect()
    for name in TABLES:
        if dialect == "sqlite":
            read(name).to_sql(name, connection)
        else:
            connection.register(name, read(name))
    found = {row[0]: row[1] for row in connection.execute(model.to_sql(dialect)).fetchall()}
    connection.close()
    assert [found[key] for key in X["id"]] == list(model.predict(X))
    with pytest.raises(ValueError, match="oracle is no dialect"):
        model.to_sql("oracle")


def test_clones_share_the_tables(model, X):
    other = clone(model)
    assert other.database is model.database
    assert other.get_params() == model.get_params()
    with pytest.raises(NotFittedError):
        other.predict(X)


def test_searches_and_pipelines(db, X, y):
    base = RelationalClassifier(db, table="customers", n_jobs=1)
    search = GridSearchCV(base, {"learner": ["tree", "foil"]}, cv=2, scoring="roc_auc", n_jobs=2)
    assert search.fit(X, y).best_score_ > 0.85
    features = RelationalFeatures(db, table="customers")
    pipeline = make_pipeline(features, HistGradientBoostingClassifier(max_iter=20))
    assert cross_val_score(pipeline, X, y, cv=2).mean() > 0.85


def test_features_have_names_and_need_no_labels(db, X, y):
    features = RelationalFeatures(db, table="customers", max_features=25)
    table = features.set_output(transform="pandas").fit_transform(X[::-1], y[::-1])
    assert table.shape == (len(X), 25)
    assert_array_equal(table.index, X.index[::-1])
    ages = [name for name in table if table[name].sort_index().equals(X["age"])]
    assert len(ages) == 1
    assert "age" in ages[0]
    assert pickle.loads(pickle.dumps(features)).transform(X[::-1]).equals(table)
    assert clone(features).fit_transform(X[::-1]).equals(table)
    ruled = clone(features).set_params(rules=2).fit(X, y)
    assert ruled.get_feature_names_out()[0].startswith("rule_")
    assert set(ruled.transform(X).iloc[:, 0]) == {0, 1}


@pytest.fixture
def papers():
    """Papers in cliques of six that cite each other. Only the cliques tell the topics."""
    topics = np.random.default_rng(0).choice(["a", "b"], 40).repeat(6)
    pairs = [(a, b) for a in range(240) for b in range(240) if a != b and a // 6 == b // 6]
    cites = pd.DataFrame(pairs, columns=["citing", "cited"])
    return pd.DataFrame({"id": range(240), "topic": topics}), cites


def test_only_the_labels_that_fit_was_given_are_known(papers):
    papers, cites = papers
    joins = {"cites.citing": "papers.id", "cites.cited": "papers.id"}
    db = Database({"cites": cites, "papers": papers})
    model = RelationalClassifier(db, table="papers", join=joins, known_labels=True)
    known = (papers["id"] % 6 < 4) & (papers["id"] < 180)
    model.fit(papers.loc[known, ["id"]], papers.loc[known, "topic"])
    near, far = papers[~known & (papers["id"] < 180)], papers[papers["id"] >= 180]
    assert model.score(near[["id"]], near["topic"]) == 1
    assert len(set(model.predict(far))) == 1
    assert_array_equal(model.predict(far[["id"]], database=Database({**db})), far["topic"])


def test_a_fold_has_the_joins_of_the_whole_table(X, y):
    orders = read("orders").rename(columns={"customer_id": "placed_by"})
    db = Database({"orders": orders.assign(placed_by="C" + orders["placed_by"])})
    model = RelationalClassifier(db, table="customers", learner="tree")
    model.fit(X.assign(id="C" + X["id"])[:200], y[:200])
    assert "Join orders.placed_by = customers.id" in model.schema_


def test_siblings_come_from_the_database():
    sizes = np.random.default_rng(0).integers(1, 6, 80)
    loans = pd.DataFrame({"id": range(sizes.sum()), "client_id": np.arange(80).repeat(sizes)})
    many, clients = sizes.repeat(sizes) > 3, {"clients": {"id": range(80)}}
    model = RelationalClassifier(Database({**clients, "loans": loans}), table="loans")
    model.fit(loans[::2], many[::2])
    assert [model.predict(loans[at : at + 1])[0] for at in range(30)] == list(many[:30])
    with pytest.warns(hornbeam.HornbeamWarning, match="the tables have no loans"):
        model.predict(loans, database=Database(clients))


def test_options_reach_the_import(db, X, y):
    model = RelationalClassifier(
        db,
        table="customers",
        target="left",
        learner="tree",
        positive="no",
        key={"orders": None},
        time={"orders": "placed"},
        type={"customers.age": "category"},
        ignore=["customers.joined", "products"],
        missing="on time",
        horizon="90d",
        settings={"tilde_maxdepth": 1},
    )
    schema = " ".join(model.fit(X, y).schema_.split())
    for piece in "age category", "joined ignored", "305 no (positive)", "Target customers.left":
        assert piece in schema
    assert "Table products" not in schema
    assert "on time" not in schema
    assert len(np.unique(model.predict_proba(X), axis=0)) <= 2


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"as_of": "when"}, hornbeam.TablesError, "as_of='when': there is no such table or column"),
        ({"known_labels": True}, hornbeam.TablesError, "known_labels needs horizon in a dated"),
        ({"learner": "magic"}, ValueError, "magic is no learner"),
        ({"type": {"age": "big"}}, ValueError, "type cannot be .*category, number"),
        ({"settings": {"nodez": 1}}, hornbeam.SourceError, "nodez"),
        ({"positive": "maybe"}, ValueError, "positive must be one of two classes"),
        ({"database": {"orders": {}}}, TypeError, "must be a hornbeam.Database"),
        ({"n_jobs": 0}, ValueError, "n_jobs cannot be 0"),
        ({"time_limit": -1}, ValueError, "time_limit"),
    ],
)
def test_bad_options_are_named_and_leave_no_model(model, X, y, options, error, message):
    other = pickle.loads(pickle.dumps(model)).set_params(**{"as_of": None, **options})
    with pytest.raises(error, match=message):
        other.fit(X, y)
    with pytest.raises(NotFittedError):
        other.predict(X)


def test_bad_rows_are_named(model, X, y):
    with pytest.raises(hornbeam.TablesError, match=r"^customers has no column plan"):
        model.predict(X.drop(columns="plan"))
    with pytest.raises(hornbeam.TablesError, match=r"^row 2 of customers: .* is repeated"):
        model.predict(X.iloc[[0, 0]])
    with pytest.raises(hornbeam.TablesError, match="leading zeros"):
        model.predict(X.astype({"id": int}))
    with pytest.raises(ValueError, match="y has missing values"):
        clone(model).fit(X, y.where(y.index > 0))
    with pytest.raises(ValueError, match="inconsistent numbers of samples"):
        clone(model).fit(X, y[1:])
    with pytest.warns(hornbeam.HornbeamWarning, match='the first is "gold"') as caught:
        model.predict(X[:1].assign(plan="gold"))
    assert caught[0].filename == __file__


def test_a_notebook_shows_rules_as_a_table_and_names_as_text():
    rows = {"<i>": ["<script>", "b"] * 30, "n": np.arange(60) % 7 / 2}
    model = RelationalClassifier(table="<b>", type={"<i>": "category"})
    assert "RelationalClassifier" in model._repr_mimebundle_()["text/html"]
    page = model.fit(rows, [True, False] * 30)._repr_mimebundle_()["text/html"]
    assert '<table class="rules">' in page
    assert "&lt;i&gt;" in page
    for html in page, model.schema_._repr_html_(), Database({"<b>": rows})._repr_html_():
        assert not any(tag in html for tag in ["<script>", "<i>", "<b>"])
