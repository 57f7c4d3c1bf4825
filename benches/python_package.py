"""Times the Python package against the command line, on a folder of CSV files.

python benches/python_package.py FOLDER TABLE.COLUMN --as-of COLUMN --key COLUMN
"""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import hornbeam


def seconds(work: Callable[[], object]) -> float:
    """Give the wall time of some work."""
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def main() -> None:
    """Print the times of fitting and of predicting single rows, and the memory that those take."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("target", metavar="TABLE.COLUMN")
    parser.add_argument("--as-of", required=True, help="the column with each row's moment")
    parser.add_argument("--key", required=True, help="the column that gets a new key in each call")
    parser.add_argument("--learner", default="scorecard")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--calls", type=int, default=100_000)
    options = parser.parse_args()
    table, column = options.target.split(".")
    files = sorted(options.folder.resolve().glob("*.csv*"))
    frames = {file.name.split(".")[0]: pd.read_csv(file) for file in files}
    X, y = frames[table].drop(columns=column), frames[table][column]
    model = hornbeam.RelationalClassifier(table=table, as_of=options.as_of, learner=options.learner)

    with tempfile.TemporaryDirectory() as folder:

        def run_commands() -> None:
            flags = ["--target", options.target, "--as-of", f"{table}.{options.as_of}"]
            importing = ["import", *map(str, files), *flags, "--output", "task"]
            for words in importing, ["learn", "task", "--learner", options.learner]:
                subprocess.run(["hornbeam", *words], cwd=folder, check=True, capture_output=True)

        def fit() -> None:
            model.database = hornbeam.Database(frames)
            model.fit(X, y)

        times = [[seconds(run_commands), seconds(fit)] for _ in range(options.repeats)]
        print("import and learn: {:.2f} s; Database and fit: {:.2f} s".format(*np.median(times, 0)))
        model.save(Path(folder) / "model.pl")
        loaded = hornbeam.load(Path(folder) / "model.pl", model.database)

    assert isinstance(loaded, hornbeam.RelationalClassifier)
    print(f"all {len(X)} rows, loading the tables: {seconds(lambda: loaded.predict(X)):.2f} s")
    calls, random = np.ones(options.calls), np.random.default_rng(0)
    for call in range(options.calls):
        row = X.iloc[[int(random.integers(len(X)))]].assign(**{options.key: f"new key {call}"})
        started = time.perf_counter()
        loaded.predict_proba(row)
        calls[call] = 1000 * (time.perf_counter() - started)
        if (call + 1) % max(options.calls // 5, 1) == 0:
            print(f"after {call + 1} calls: {psutil.Process().memory_info().rss / 1e6:.0f} MB")
    shown = "one row: mean {:.2f} ms, median {:.2f} ms, 99th percentile {:.2f} ms"
    print(shown.format(calls.mean(), *np.percentile(calls, [50, 99])))


if __name__ == "__main__":
    main()
