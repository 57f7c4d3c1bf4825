"""Runs the ``pycon`` blocks of the tutorial, in order, in a folder with a copy of examples/."""

import doctest
import re
import shutil

from conftest import ROOT


def test_the_tutorial_shows_what_it_prints(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    page = ROOT / "docs" / "tutorials" / "python.md"
    text = re.sub("^```.*", "", page.read_text(), flags=re.MULTILINE)
    test = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    results = doctest.DocTestRunner(
        optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    ).run(test)
    assert results.attempted > 20
    assert results.failed == 0
