"""Every example in the README and docs/ runs, in a folder that holds a copy of examples/.

A ``pycon`` block is a doctest, and a page's blocks share their names. In a ``console`` block each
``$ qrep`` line runs, and what it prints must match; ``...`` stands for anything. A ``toml`` block
whose first line is ``# NAME.toml`` is saved under that name, and must load.
"""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import qrep_theory as qt
from qrep_theory.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_console(block):
    for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
        program, *arguments = shlex.split(command)
        assert program == "qrep", f"{command}: put other programs in an sh block"
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code != 2 or expected.startswith("error"), result.output
        if expected.strip():
            matches = doctest.OutputChecker().check_output(expected, result.output, FLAGS)
            assert matches, f"{command} printed\n{result.output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text(encoding="utf-8"), {}
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", text, re.M | re.S):
        assert language != "python", "write Python examples as pycon, so that they run"
        if language == "pycon":
            example = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            assert (
                not doctest.DocTestRunner(optionflags=FLAGS).run(example, clear_globs=False).failed
            )
            names = example.globs
        elif language == "console":
            run_console(block)
        elif language == "toml" and (named := re.match(r"# (\S+\.toml)\n", block)):
            Path(named[1]).write_text(block, encoding="utf-8")
            qt.load(named[1])
    for link in re.findall(r"\]\((?!https?:|#)([^)#\s]+)", text):
        assert (page.parent / link).exists(), f"broken link to {link}"
