"""Phase diagrams, LaTeX and the command's options."""

import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure
from models import TFT, dilemma

import qrep_theory as qt
from qrep_theory.cli import main

FILE = str(Path(__file__).parents[2] / "examples" / "symbolic_tit_for_tat.toml")


def region(*options):
    return CliRunner().invoke(main, ["region", FILE, "--concept", "nash", *options])


def drawn(game, concept, **options):
    result = qt.region(qt.Profile(game, [TFT] * 2), concept)
    return result.plot(Figure().subplots(), **options)


def test_the_painted_area_is_the_region():
    ax = drawn(dilemma(T="T"), "nash", ranges={"T": (3, 7)})
    image = ax.images[0].get_array()
    centres = (np.arange(len(image)) + 0.5) / len(image)
    T, delta = np.meshgrid(3 + 4 * centres, centres)
    margin = delta - np.maximum((T - 3) / (T - 1), (T - 3) / 3)
    assert ((image == 0) == (margin > 0))[abs(margin) > 1e-3].all()
    assert (ax.get_xlabel(), ax.get_ylabel(), ax.get_ylim()) == ("T", "delta", (0, 1))


def test_a_single_point_is_marked():
    (dots,) = drawn(dilemma(S="S"), "perfect", ranges={"S": (-4, 2)}).lines
    assert np.allclose(dots.get_xydata(), [-1, 0.5], atol=0.02)


def test_latex_escapes_names():
    game = qt.Game([["50%_$", "b"]], {"50%_$": ["pay_off_a"], "b": ["y"]})
    text = qt.region(qt.Profile(game, ["b"]), "strict_perfect").latex()
    assert all(part in text for part in (r"50\%\_\$", r"strict\_perfect", r"pay\_off\_a"))


def test_json():
    answer = json.loads(region("--json").output)
    assert answer["symbols"] == ["P", "R", "S", "T", "delta"]
    assert answer["inequalities"][0].items() >= {"player": 0, "history": "", "action": "D"}.items()
    assert json.loads(region("--json", "--compare", answer["condition"]).output)["equivalent"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--plot", "x.png"], "exactly two symbols"),
        (["--plot", "x.png", "--range", "T"], "NAME=LOW:HIGH"),
        (
            ["--plot", "x.png", "--limit", "--set", "S=0", "--set", "P=1", "--range", "T=2:1"],
            "lower",
        ),
        (
            ["--plot", "x.png", "--limit", "--set", "S=0", "--set", "P=1", "--range", "Q=1:2"],
            "axes",
        ),
        (["--range", "T=1:2"], "needs --plot"),
        (["--latex", "--json"], "not both"),
        (["--latex", "--compare", "true"], "neither"),
    ],
)
def test_refusals(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = region(*options)
    assert result.exit_code == 2 and message in result.output
    assert not list(tmp_path.iterdir())
