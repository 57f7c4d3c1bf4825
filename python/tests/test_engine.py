"""The engine: terms, queries, predicates in Python, and learning."""

import itertools
import math
import re

import numpy as np
import pytest
from conftest import ROOT, command

import hornbeam
from hornbeam import Engine, Term

EXAMPLES = ROOT / "examples"


@pytest.fixture
def engine():
    return Engine()


@pytest.mark.parametrize(
    "value",
    [
        0,
        -(2**63),
        -(7**6000),
        1.5,
        "it's",
        "X",
        "",
        "é\n",
        [],
        [1, ["a"]],
        Term("f", (Term("-", (1, "b")), [])),
    ],
    ids=lambda value: type(value).__name__,
)
def test_values_come_back_as_they_went(engine, value):
    assert list(engine.query("Y = X", X=value)) == [{"X": value, "Y": value}]


def test_other_values(engine):
    values = [True, np.int32(2), np.float32(0.5), np.bool_(False), ("a",)]
    assert next(engine.query("X = X", X=values))["X"] == ["true", 2, 0.5, "false", ["a"]]
    assert list(engine.query('X = "text", Y = f(_), _Z = 1')) == [
        {"X": "text", "Y": Term("f", (None,))}
    ]
    assert str(Term("+", (1, Term("f", ("A",))))) == "1+f('A')"
    with pytest.raises(TypeError, match="None is no Prolog term"):
        engine.add_fact("p", None)
    with pytest.raises(ValueError, match="NaN"):
        engine.add_fact("p", math.nan)
    with pytest.raises(TypeError, match="tuple of arguments"):
        engine.add_facts("p", ["ab"])


def test_deep_terms_are_errors_and_long_lists_are_not(engine):
    engine.consult_text("nest(0, z) :- !. nest(N, s(T)) :- M is N - 1, nest(M, T).")
    with pytest.raises(RecursionError):
        next(engine.query("nest(5000, T)"))
    cycle = []
    cycle.append(cycle)
    with pytest.raises(RecursionError):
        engine.add_fact("p", cycle)
    assert next(engine.query("numlist(1, 50000, L)"))["L"] == list(range(1, 50001))


def test_queries_are_lazy_and_nest(engine):
    engine.consult_text(":- dynamic seen/1.")
    for answer in itertools.islice(engine.query("between(1, inf, N)"), 3):
        for inner in engine.query("between(1, N, M)", N=answer["N"]):
            engine.add_fact("seen", inner["M"])
    assert [it["M"] for it in engine.query("seen(M)")] == [1, 1, 2, 1, 2, 3]
    with pytest.raises(ValueError, match="must nest"):
        list(zip(engine.query("seen(A)"), engine.query("seen(B)"), strict=True))
    assert len(list(zip(engine.query("seen(A)"), engine.copy().query("seen(B)"), strict=True))) == 6
    assert engine.holds("setup_call_cleanup(true, seen(_), assertz(seen(9)))")
    assert engine.holds("seen(9)")


def test_errors_leave_the_engine_usable(engine, tmp_path):
    with pytest.raises(hornbeam.PrologError) as caught:
        engine.holds("throw(oops(1))")
    assert caught.value.term == Term("oops", (1,))
    with pytest.raises(hornbeam.SourceError):
        engine.holds("foo(")
    with pytest.raises(hornbeam.HornbeamError, match=r"none\.pl"):
        engine.consult(tmp_path / "none.pl")
    with pytest.raises(hornbeam.HornbeamError, match="halt"):
        engine.holds("halt")
    with pytest.warns(hornbeam.HornbeamWarning, match="text 1:1"):
        engine.consult_text("loop :- loop. p(1). :- fail.")
    engine.set_limits(inferences=1000)
    with pytest.raises(hornbeam.BudgetError):
        engine.holds("loop")
    assert engine.holds("p(1)")


def test_functions_as_predicates(engine):
    engine.register(lambda a, b: math.hypot(a, b), name="hypotenuse")
    engine.register(lambda x: x == int(x), name="whole", outputs=0)
    engine.register(lambda a, b: divmod(a, b) if b else None, name="split", outputs=2)

    @engine.register
    def upward(low):
        yield from itertools.count(low)

    goal = "upward(1, B), between(1, B, A), hypotenuse(A, B, C), whole(C)"
    assert next(engine.query(goal)) == {"A": 3, "B": 4, "C": 5.0}
    assert engine.holds(r"split(7, 2, 3, 1), \+ split(7, 0, _, _), hypotenuse(0, 0, 0.0)")
    with pytest.raises(hornbeam.PrologError, match="unbound"):
        engine.holds("whole(_)")


def test_a_functions_exception_is_raised_unless_prolog_catches_it(engine):
    @engine.register
    def inverses(n):
        yield from (1 / it for it in range(n, -1, -1))

    answers = engine.query("inverses(2, X)")
    assert [next(answers), next(answers)] == [{"X": 0.5}, {"X": 1.0}]
    with pytest.raises(ZeroDivisionError):
        next(answers)
    assert engine.holds("catch(inverses(0, _), error(system_error, _), true)")
    engine.register(lambda: {}["it's \\ \n"], name="lookup")
    with pytest.raises(KeyError):
        engine.holds("lookup(_)")
    engine.register(lambda: engine.holds("true"), name="again", outputs=0)
    with pytest.raises(RuntimeError, match="busy"):
        engine.holds("again")
    engine.register(lambda: (1, 2, 3), name="pair", outputs=2)
    with pytest.raises(hornbeam.PrologError, match="expected 2 outputs"):
        engine.holds("pair(_, _)")


def test_learning_from_functions_on_several_threads(engine):
    engine.register(lambda n: (d for d in [2, 3, 5] if n % d == 0), name="multiple")
    engine.consult_text(
        ":- modeh(1, t(+n)), modeb(*, multiple(+n, #d)), determination(t/1, multiple/2)."
    )
    for n in range(1, 61):
        engine.add_example("t", n, positive=n % 6 == 0)
    assert engine.check() == []
    model = engine.learn(n_jobs=2)
    assert "multiple(A,2), multiple(A,3)" in str(model)
    assert model.predict([600, Term("t", (604,))]) == ["pos", "neg"]
    assert model.predict_proba([600])[0]["pos"] > 0.8
    assert model.engine().holds("t(66)")
    engine.register(lambda n: 1 // 0, name="multiple")
    with pytest.raises(ZeroDivisionError):
        engine.learn()


@pytest.mark.parametrize("task", ["trains/trains", "loans/loans.s"])
def test_alephs_and_aces_tasks_give_the_commands_models(engine, tmp_path, task):
    command("learn", EXAMPLES / task, "-o", "expected.pl", cwd=tmp_path)
    engine.load_task(EXAMPLES / task)
    model = engine.learn()
    model.save(tmp_path / "model.pl")
    assert (tmp_path / "model.pl").read_text() == (tmp_path / "expected.pl").read_text()
    loaded = hornbeam.load(tmp_path / "model.pl")
    assert loaded.test().data["accuracy"] == model.test().data["accuracy"] > 0.8
    assert re.search("<(table|code)", loaded._repr_html_())
