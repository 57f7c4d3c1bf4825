"""The threads that a job gets, and its progress bar."""

import operator
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

_MOST_THREADS = 256


def thread_count(n_jobs: int | None) -> int:
    """Count threads as scikit-learn does, but with one for each core by default."""
    if n_jobs is not None and operator.index(n_jobs) > 0:
        return min(n_jobs, _MOST_THREADS)
    if n_jobs == 0:
        raise ValueError("n_jobs cannot be 0; give a number of threads, or -1 for all the cores")
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return max(cores + 1 + (n_jobs or -1), 1)


@contextmanager
def progress_bar(is_wanted: bool | None) -> Iterator[Callable[[int, int], None]]:
    """Give what shows progress: by default on a terminal or in a notebook, after a second."""
    is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    with tqdm(
        desc="Learning",
        total=1,
        bar_format="{l_bar}{bar:30}| {elapsed}",
        leave=False,
        miniters=0,
        delay=0 if is_wanted else 1,
        disable=not (is_watched if is_wanted is None else is_wanted),
    ) as bar:

        def show(done: int, total: int) -> None:
            bar.total = max(total, 1)
            bar.update(done - bar.n)

        yield show
