"""Living in a Python process: the GIL, Ctrl-C, progress, forks, memory and the command."""

import multiprocessing
import os
import signal
import subprocess
import sys
import sysconfig
import threading
from pathlib import Path

import psutil
import pytest
from sklearn.base import clone

import hornbeam

# Each example's proof takes for ever, so only an interrupt ends learning.
ENDLESS = """
    :- modeh(1, t(+n)), modeb(1, slow(+n)), determination(t/1, slow/1).
    :- set(inferences, 1000000000000000).
    slow(_) :- started, repeat, fail.
"""


@pytest.fixture
def endless():
    engine, started = hornbeam.Engine(), threading.Event()
    engine.register(lambda: started.set() or True, name="started", outputs=0)
    engine.consult_text(ENDLESS)
    engine.add_example("t", 1)
    engine.add_example("t", 2, positive=False)
    return engine, started


@pytest.mark.parametrize("work", [lambda it: it.learn(), lambda it: it.holds("slow(1)")])
def test_another_thread_runs_meanwhile_and_ctrl_c_stops_the_work(endless, work):
    engine, started = endless
    # A shell starts its background jobs with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=lambda: started.wait() and os.kill(os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        work(engine)
    assert engine.holds("between(1, 100000, 100000), numlist(1, 100000, _)")


def test_a_time_limit_gives_the_model_so_far_with_progress(endless, capsys):
    with pytest.warns(hornbeam.HornbeamWarning) as caught:
        endless[0].learn(time_limit=0.3, progress=True)
    assert any("time limit" in str(it.message) for it in caught)
    assert "Learning:" in capsys.readouterr().err


def test_no_progress_is_written_to_a_file(model, X, y, capsys):
    clone(model).fit(X, y)
    assert capsys.readouterr() == ("", "")


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_can_learn_and_predict(model, X, y):
    expected = list(model.predict(X))
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(list(clone(model).fit(X, y).predict(X)) != expected), daemon=True
    )
    child.start()
    child.join(300)
    assert child.exitcode == 0


@pytest.mark.parametrize("key", ["id", {"customers": ["id", "reviewed"]}], ids=["one", "two"])
def test_new_keys_are_not_kept(model, X, y, key):
    model, row = clone(model).set_params(key=key).fit(X, y), X[:1].to_dict("list")

    def memory_after(numbers):
        for number in numbers:
            # Keys this long would add 20 MB, which is far more than an allocator's noise.
            model.predict({**row, "id": [f"k{number}".ljust(100_000, "x")]})
        return psutil.Process().memory_info().rss

    before = memory_after(range(20))
    assert memory_after(range(20, 220)) - before < 10e6


def test_the_command_is_installed_and_starts_without_the_estimators():
    script = Path(sysconfig.get_path("scripts")) / "hornbeam"
    run = subprocess.run([script, "--version"], capture_output=True, text=True, check=True)
    assert run.stdout == f"hornbeam {hornbeam.__version__}\n"
    assert subprocess.run([script, "-g", "fail"], capture_output=True, check=False).returncode == 1
    code = "import hornbeam, sys; hornbeam.Engine().holds('write(a)')\n"
    code += "sys.exit('sklearn' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code]) == b"a"
