"""Exceptions and warnings."""

import re
import sys
import warnings
from types import FrameType
from typing import Any

_OPTIONS = (
    "as-of|date-order|decimal|horizon|ignore|join|key|known-labels|missing|no-join|positive"
    "|target|time|type"
)
# A word after a flag is its value, unless it is one of those with which the sentences go on.
_FLAG = re.compile(
    rf"(?<![\w'\"-])--({_OPTIONS})(?![\w-])"
    r"(?: (?!(?:adds|has|in|leaves|needs|or)\b)('[^']*'|\S*[^\s,;:]))?"
)


def reworded(message: str) -> str:
    """Name options as Python does, and leave out the place of tables that have no file."""

    def option(match: re.Match[str]) -> str:
        name, value = match[1].replace("-", "_"), match[2]
        if value is None:
            return name
        return name + "=" + repr(value.strip("'"))

    message = re.sub(r"<memory>[,:] ", "", message).replace("name its file too", "add it too")
    return _FLAG.sub(option, message)


class HornbeamError(Exception):
    """The base of Hornbeam's exceptions."""

    def __init__(self, message: str) -> None:
        super().__init__(reworded(message))


class TablesError(HornbeamError, ValueError):
    """Tables could not be read, or do not fit the options or the model."""


class TaskError(HornbeamError, ValueError):
    """A task cannot be learnt from, or does not fit a model."""


class SourceError(HornbeamError, ValueError):
    """Prolog text or a model's file could not be read or loaded."""


class PrologError(HornbeamError):
    """A goal raised an exception that nothing caught. ``term`` is what was thrown."""

    term: Any


class BudgetError(HornbeamError):
    """A query did not end within its limit of inferences."""


class InternalError(HornbeamError):
    """Hornbeam met a fault of its own."""


class HornbeamWarning(UserWarning):
    """Something that the command line would have warned of."""


def warn(message: str) -> None:
    """Warn at the line that called the package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(reworded(message), HornbeamWarning, stacklevel=level)
