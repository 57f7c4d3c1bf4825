"""Models that an engine has learnt."""

from collections.abc import Iterable
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hornbeam import _native
from hornbeam._report import Report

if TYPE_CHECKING:
    from hornbeam._engine import Engine


class Outputs(NamedTuple):
    """What a model says of some examples."""

    classes: list[str]
    chosen: NDArray[np.int64]
    values: NDArray[np.float64]

    @classmethod
    def of(cls, native: tuple[list[str], bytearray, bytearray], rows: int) -> "Outputs":
        """Read those of so many examples."""
        classes, chosen, values = native
        return cls(
            classes, np.frombuffer(chosen, np.int64), np.frombuffer(values).reshape(rows, -1)
        )


class Model:
    """A model with the background that it runs on, from ``Engine.learn`` or ``hornbeam.load``.

    It prints as the Prolog program that ``save`` writes. An example is a ``Term``, which may leave
    out its label, or just its one key.
    """

    def __init__(self, native: _native.Model) -> None:
        self._native = native

    def summary(self) -> Report:
        """Give what ``hornbeam learn`` prints, or the model's clauses if it was loaded."""
        return Report._of_model(*self._native.summary(1))

    def _outputs(self, examples: Iterable[Any]) -> Outputs:
        if isinstance(examples, str):
            raise TypeError(f"give a list of examples, as in [{examples!r}]")
        examples = list(examples)
        if not examples:
            return Outputs([], np.empty(0, np.int64), np.empty((0, 1)))
        return Outputs.of(self._native.predict_each(examples), len(examples))

    def predict(self, examples: Iterable[Any]) -> list[Any]:
        """Give each example's class or number. A theory's classes are ``"pos"`` and ``"neg"``."""
        classes, chosen, values = self._outputs(examples)
        if classes:
            return [classes[at] for at in chosen]
        return [row[0] if len(row) == 1 else row for row in values.tolist()]

    def predict_proba(self, examples: Iterable[Any]) -> list[dict[str, float]]:
        """Give each example's probability of each class."""
        classes, _, values = self._outputs(examples)
        if len(values) and not classes:
            raise ValueError("the model predicts numbers, so it has no probabilities")
        return [dict(zip(classes, row, strict=True)) for row in values.tolist()]

    def explain(self, example: Any) -> Report:
        """Give the reasons for one prediction, and the facts behind them."""
        return Report._of(*self._native.explain(example))

    def test(self, *files: str | PathLike[str]) -> Report:
        """Score it on labelled examples, as ``hornbeam test`` does. By default, on its task's."""
        return Report._of(*self._native.test(files))

    def engine(self) -> "Engine":
        """Make an engine with the background and this model, whose queries are predictions."""
        from hornbeam._engine import Engine

        return Engine._of(self._native.engine())

    def save(self, path: str | PathLike[str]) -> None:
        """Save it as ``hornbeam learn -o`` does."""
        self._native.save(path)

    def __str__(self) -> str:
        return self._native.text()

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()
