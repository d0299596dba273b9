"""Comparing a printed condition with the true one."""

import pytest
import sympy
from models import GRIM, PD, TFT, dilemma

import qrep_theory as qt

TIT_FOR_TAT = qt.Profile(dilemma("R", "S", "T", "P"), [TFT] * 2, assume="T > R > P > S")


@pytest.mark.parametrize(
    "printed",
    [
        "delta >= (T-R)/(T-P) and delta >= (T-R)/(R-S)",
        "(T-R)/(T-P) <= delta < 1, (T-R)/(R-S) ≤ delta",
        "delta >= max((T-R)/(T-P), (T-R)/(R-S))",
        "min(delta*(T-P), delta*(R-S)) >= T - R",
        "(T-P <= R-S & delta >= (T-R)/(T-P)) | ((T-P > R-S) and (delta >= (T-R)/(R-S)))",
        qt.region(TIT_FOR_TAT, "nash").condition,
    ],
)
def test_equivalent(printed):
    assert qt.region(TIT_FOR_TAT, "nash", compare=printed).verdict == "equivalent"


@pytest.mark.parametrize(
    ("printed", "holds"),
    [
        ("delta >= (T-R)/(T-P)", False),
        ("delta >= min((T-R)/(T-P), (T-R)/(R-S))", False),
        ("delta > max((T-R)/(T-P), (T-R)/(R-S))", True),
        ("delta >= max((T-R)/(T-P), (T-R)/(R-S)) and (R != 1/3 or T != 10/27)", True),
        ("delta >= max((T-R)/(T-P), (T-R)/(R-S)) and 1/R^2 > 0", True),
        ("false", True),
    ],
)
def test_different_at_a_point_that_verify_confirms(printed, holds):
    result = qt.region(TIT_FOR_TAT, "nash", compare=printed)
    assert (result.verdict, result.holds, bool(result)) == ("different", holds, False)
    assert qt.verify(TIT_FOR_TAT.substitute(**result.point)).verdicts["nash"] is holds


def test_any_name_is_a_plain_symbol():
    profile = qt.Profile(dilemma("E", "S", "I", "N"), [GRIM] * 2, "lambda", "I > E > gamma > N > S")
    assert qt.region(profile, "perfect", compare="lambda >= (I - E)/(I - N)")
    assert not qt.region(profile, "perfect", compare="lambda >= (I - gamma)/(I - N)")


def test_an_irrational_boundary():
    late = qt.Rule(2, lambda history: "CD"[len(history) == 2 and history[0] != ("C", "C")])
    profile = qt.Profile(PD, [late] * 2)
    assert qt.region(profile, "strict_perfect", compare="2*delta^2 > 1")
    result = qt.region(profile, "strict_perfect", compare="2*delta^2 >= 1")
    assert result.verdict == "undecided"
    with pytest.raises(qt.Undecided):
        bool(result)
    free = qt.Profile(dilemma(T="T"), [late] * 2, assume="T > 3")
    point = qt.region(free, "strict_perfect", compare="delta^2*(T - 1) >= T - 3").point
    assert point["delta"] ** 2 * (point["T"] - 1) == point["T"] - 3


def test_an_undecided_region_is_never_called_equivalent():
    game = qt.Game([["H", "T"]] * 2, lambda a, b: (1, -1) if a == b else (-1, 1))
    profile = qt.Profile(game, [qt.Mix([("p", "H"), ("1 - p", "T")])] * 2)
    verdicts = [
        qt.region(profile, "equilibrium", behavioural=True, compare=printed).verdict
        for printed in ("p = 1/2", "false", "p >= 1/2")
    ]
    assert verdicts == ["undecided", "different", "different"]


@pytest.mark.parametrize(
    ("printed", "message"),
    [
        ("", "not an inequality"),
        ("delta", "not an inequality"),
        ("delta > 1/2 and", "not an inequality"),
        ("(delta > 1/2", "bracket"),
        ("d > 1/2", 'no symbol "d"'),
        ("delta > sqrt(2)/2", "function"),
        ("print(1) > 0", "function"),
        ("(" * 100 + "R > 0" + ")" * 100, "nesting"),
        (sympy.Symbol("R"), "not an inequality"),
        (3, "must be text"),
    ],
)
def test_unreadable(printed, message):
    with pytest.raises(qt.QrepError, match=message):
        qt.region(TIT_FOR_TAT, "nash", compare=printed)
