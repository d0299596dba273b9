"""Values and verdicts as the discount factor tends to 1."""

import random

import pytest
import sympy
from models import ALLC, GRIM, PD, TFT, WSLS, dilemma, memory_one
from symbolic_models import checked, random_model

import qrep_theory as qt
from qrep_theory.regions import limit_value

R, S, T, P, e, delta = sympy.symbols("R S T P e delta")
GENERAL = dilemma("R", "S", "T", "P")


def absorbed(chance):
    """Payoff 3 until an absorption, and then 1."""
    law = {"work": {"on": f"1 - ({chance})", "off": chance}, "rest": "off"}
    game = qt.Game([["work", "rest"]], {"work": [3], "rest": [1]}, qt.Public(["on", "off"], law))
    return qt.Profile(game, [qt.Table(1, {"* off": "rest"}, otherwise="work")])


def limits_at(result, point):
    point = {sympy.Symbol(name): x for name, x in point.items()}
    values = next((x.values for x in result.exceptions if x.where.subs(point)), result.values)
    return [x.subs(point) for x in values]


def test_absorption():
    result = limit_value(absorbed("e"))
    assert result.values == (1,)
    assert [(x.where, x.values) for x in result.exceptions] == [(sympy.Eq(e, 0), (3,))]
    assert result.to_json()["exceptions"] == [{"where": "Eq(e, 0)", "values": ["3"]}]


def test_an_exception_that_is_assumed_is_the_answer():
    model = absorbed("e")
    result = limit_value(qt.Profile(model.game, model.strategies, assume="e = 0"))
    assert (result.values, result.exceptions) == ((3,), ())


def test_a_probability_that_moves_with_the_discount_factor():
    result = limit_value(absorbed("e*(1 - delta)"))
    assert (result.values, result.exceptions) == (((3 + e) / (1 + e),), ())


def test_extortion():
    extortion = memory_one(1, "11/13", "1/2", "7/26", 0)
    values = limit_value(qt.Profile(PD, [extortion, ALLC], discount="9/10")).values
    assert values == (sympy.Rational(41, 11), sympy.Rational(21, 11))
    first, second = limit_value(qt.Profile(PD, [extortion, memory_one(1, *"abab")])).values
    assert sympy.cancel(first - 1 - 3 * (second - 1)) == 0


def test_every_corner_matches_the_limit_of_its_own_value():
    profile = qt.Profile(PD, [memory_one(1, *"pqpq"), memory_one(0, "r", 0, 1, "r")])
    result = limit_value(profile)
    assert result.exceptions
    for p, q, r in sympy.utilities.iterables.cartes(*[[0, sympy.Rational(1, 3), 1]] * 3):
        point = {"p": p, "q": q, "r": r}
        expected = [x.subs(delta, 1) for x in qt.value(profile.substitute(**point))]
        assert limits_at(result, point) == expected


def test_too_many_exceptions_are_undecided():
    (exception,) = limit_value(absorbed("e"), budget=0).exceptions
    assert (exception.where, exception.values) == (sympy.Eq(e, 0), None)


def test_no_limit():
    with pytest.raises(qt.ModelError, match="without bound"):
        limit_value(qt.Profile(dilemma(R="1/(1 - delta)"), [ALLC] * 2))
    with pytest.raises(qt.ModelError, match="one symbol as discount factor"):
        limit_value(qt.Profile(PD, [ALLC] * 2, "1/(1 + r)"))


@pytest.mark.parametrize(
    ("strategy", "concept", "expected"),
    [(TFT, "nash", 2 * R > S + T), (WSLS, "perfect", 2 * R > P + T)],
)
def test_patient_verdicts(strategy, concept, expected):
    profile = qt.Profile(GENERAL, [strategy] * 2, assume="T > R > P > S")
    assert qt.region(profile, concept, limit=True).condition in (expected, expected.reversed)


def test_a_tie_in_the_limit_is_broken_by_the_next_order():
    profile = qt.Profile(GENERAL, [GRIM] * 2, assume="P > S")
    assert qt.region(profile, "perfect", limit=True, assume="R > P").condition == sympy.true
    assert qt.region(profile, "perfect", limit=True, compare="R > P or R = P and T <= R")
    point = qt.region(profile, "perfect", limit=True, compare="R >= P").point
    assert point["R"] == point["P"] < point["T"]


def test_a_bounded_interval_is_not_patient():
    profile = qt.Profile(dilemma(1, "-1/5", "3/2", 0), [GRIM] * 2, tremble="1/20")
    assert qt.region(profile, "perfect", limit=True).at() is False


@pytest.mark.parametrize("kind", ["tables", "public", "lotteries"])
def test_agrees_with_the_intervals(kind):
    rng = random.Random(kind)
    assert None not in checked(rng, random_model(rng, kind), "nash", 8, limit=True)
