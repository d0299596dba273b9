"""Files in format 1 must open, whole, in every later version. Never regenerate them."""

from pathlib import Path

import pytest
from test_model import SAVED

import qrep_theory as qt

FOLDER = Path(__file__).parents[1] / "format_1"


@pytest.mark.parametrize(("name", "k"), [("private.toml", 0), ("symbols.toml", 3), ("mix.json", 4)])
def test_models(name, k):
    assert qt.load(FOLDER / name) == SAVED[k]


@pytest.mark.parametrize("name", ["tit_for_tat", "tree", "curve", "beliefs"])
def test_certificates(name):
    assert qt.check(FOLDER / f"{name}.certificate.json").verdicts["equilibrium"] is True
