"""The Prolog engine."""

import inspect
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from os import PathLike
from typing import Any, Self, TypeVar, overload

from hornbeam import _native
from hornbeam._model import Model
from hornbeam._running import progress_bar, thread_count

F = TypeVar("F", bound=Callable[..., Any])


class Engine:
    """A Prolog program, and the machine that runs it. It serves one thread at a time.

    Examples
    --------
    >>> engine = Engine()
    >>> engine.consult_text("grandparent(X, Z) :- parent(X, Y), parent(Y, Z).")
    >>> engine.add_facts("parent", [("ann", "bob"), ("bob", "cy")])
    >>> list(engine.query("grandparent(ann, Who)"))
    [{'Who': 'cy'}]
    """

    def __init__(self) -> None:
        self._native = _native.Engine()

    @classmethod
    def _of(cls, native: _native.Engine) -> Self:
        engine = cls.__new__(cls)
        engine._native = native
        return engine

    def copy(self) -> Self:
        """Make an independent engine, which shares the clauses until one side changes them."""
        return self._of(self._native.copy())

    __copy__ = copy

    def consult(self, path: str | PathLike[str]) -> None:
        """Load a file, in place of an earlier load of it."""
        self._native.consult(path)

    def consult_text(self, text: str) -> None:
        """Load clauses and directives, after those that are there."""
        self._native.consult_text(text)

    def add_fact(self, name: str, /, *args: Any) -> None:
        """Add the fact ``name(args...)``."""
        self._native.add_fact(name, args)

    def add_facts(self, name: str, rows: Iterable[Iterable[Any]]) -> None:
        """Add a fact for each row, such as those of ``frame.itertuples(index=False)``."""
        for row in rows:
            self._native.add_fact(name, _arguments(row))

    def query(self, goal: str, /, **values: Any) -> Generator[dict[str, Any], None, None]:
        """Find the answers to a goal as they are asked for, each with its variables' values.

        Keywords give values to variables. Pass data in that way, since it is never read as Prolog.
        Queries may nest, but going on with one closes those that were started after it.
        """
        cursor = self._native.open(goal, list(values.items()))
        try:
            while (answer := self._native.advance(cursor)) is not None:
                yield answer
        finally:
            self._native.close(cursor)

    def holds(self, goal: str, /, **values: Any) -> bool:
        """Say whether a goal has an answer."""
        with closing(self.query(goal, **values)) as answers:
            return next(answers, None) is not None

    def set_limits(self, *, inferences: int | None = None, depth: int | None = None) -> None:
        """Bound the inferences, or the depth of calls, of each later query."""
        self._native.set_limits(inferences, depth)

    @overload
    def register(
        self, function: F, /, *, name: str | None = None, outputs: int = 1, pure: bool = True
    ) -> F: ...

    @overload
    def register(
        self, /, *, name: str | None = None, outputs: int = 1, pure: bool = True
    ) -> Callable[[F], F]: ...

    def register(
        self,
        function: F | None = None,
        /,
        *,
        name: str | None = None,
        outputs: int = 1,
        pure: bool = True,
    ) -> F | Callable[[F], F]:
        """Make a function a predicate, whose first arguments are its required parameters.

        It serves as a decorator too. The function may be called on any thread.

        Parameters
        ----------
        function
            It returns its output, or a tuple of several, or ``None`` to fail. With no outputs it
            returns whether the goal holds. A generator yields the outputs of each answer.
        name
            The predicate's name. By default it is the function's.
        outputs
            The number of the predicate's other arguments.
        pure
            Whether the answers depend on nothing but the inputs, so that learners may cache them.
        """

        def register(function: F) -> F:
            def answers(*inputs: Any) -> Iterable[Iterable[Any]]:
                result = function(*inputs)
                if isinstance(result, Iterator):
                    return (_outputs(it, outputs) for it in result)
                holds = result is not None if outputs else result
                return [_outputs(result, outputs)] if holds else []

            parameters = inspect.signature(function).parameters.values()
            placed = (it for it in parameters if it.kind <= it.POSITIONAL_OR_KEYWORD)
            inputs = sum(it.default is it.empty for it in placed)
            self._native.register(name or function.__name__, inputs, outputs, pure, answers)
            return function

        return register if function is None else register(function)

    def load_task(self, path: str | PathLike[str]) -> None:
        """Read an Aleph or ACE task, as ``hornbeam learn`` does, in place of the last one."""
        self._native.load_task(path)

    def add_example(self, name: str, /, *args: Any, positive: bool = True) -> None:
        """Add the training example ``name(args...)``."""
        self._native.add_example(positive, name, args)

    def set(self, **settings: Any) -> None:
        """Change settings of the learners, as in ``engine.set(clauselength=5, noise=2)``."""
        for name, value in settings.items():
            self._native.set(name, value)

    def check(self) -> list[str]:
        """List the faults in the task, as ``hornbeam check`` does."""
        return self._native.check()

    def learn(
        self,
        learner: str | None = None,
        *,
        random_state: int = 0,
        n_jobs: int | None = None,
        time_limit: float | None = None,
        progress: bool | None = None,
    ) -> Model:
        """Learn from the examples, with the program as the background. The engine does not change.

        Parameters
        ----------
        learner
            One of those of ``hornbeam learn --learner``. By default it is the task's usual one.
        random_state
            The seed.
        n_jobs
            The number of threads. By default, one for each core.
        time_limit
            The seconds after which learning stops, and gives the model so far.
        progress
            Whether to show a progress bar. By default, on a terminal and in a notebook.
        """
        engine, threads = self._native.copy(), thread_count(n_jobs)
        engine.set_seed(random_state)
        if n_jobs is not None:
            engine.set("threads", threads)
        with progress_bar(progress) as show:
            return Model(engine.learn(learner, time_limit, threads, show))


def _arguments(row: Any) -> Any:
    if isinstance(row, str) or not isinstance(row, Iterable):
        raise TypeError(f"expected a tuple of arguments, found {row!r}")
    return row


def _outputs(result: Any, count: int) -> Any:
    return _arguments(result) if count > 1 else [result] * count
