"""Prolog's compound terms."""

from dataclasses import dataclass
from typing import Any

from hornbeam import _native


@dataclass(frozen=True, slots=True)
class Term:
    """The compound term ``name(args...)``.

    Other terms are plain values. An atom or a string is a ``str``, a number an ``int`` or a
    ``float``, and a list a ``list``. An unbound variable in an answer is ``None``.

    >>> print(Term("parent", ("ann", "Bob")))
    parent(ann,'Bob')
    """

    name: str
    args: tuple[Any, ...]

    def __post_init__(self) -> None:
        if not isinstance(self.args, tuple):
            raise TypeError(f"a term's arguments must be a tuple, as in ({self.args!r},)")

    def __str__(self) -> str:
        try:
            return _native.written(self)
        except TypeError:
            # It has a variable, or something else that is no term.
            return repr(self)
