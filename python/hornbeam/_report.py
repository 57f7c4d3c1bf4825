"""Text for people, with the same as data."""

import json
from html import escape
from typing import Any, Self

# Notebooks align a table's cells to the right, which does not suit sentences.
_STYLE = (
    "<style>.hornbeam td, .hornbeam th { text-align: left !important }"
    " .hornbeam .number { text-align: right !important; white-space: nowrap }</style>"
)


class Report(str):
    """What a command would print. It shows as that in a console or a notebook.

    Attributes
    ----------
    data
        The same as dictionaries and lists, with the keys of the command's ``--json``.
    """

    data: Any = None
    _html: str | None = None

    @classmethod
    def _of(cls, text: str, data: str) -> Self:
        report = cls(text)
        report.data = json.loads(data)
        return report

    @classmethod
    def _of_model(cls, text: str, data: str) -> Self:
        report = cls(text)
        report._html = json.loads(data)["html"]
        return report

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        text = f"<pre>{escape(self)}</pre>"
        if self._html is None:
            return text
        details = f"<details><summary>The report as text</summary>{text}</details>"
        return f'{_STYLE}<div class="hornbeam">{self._html}{details}</div>'
