"""Verdicts, regions and values that are known from the literature or from working by hand."""

from fractions import Fraction
from itertools import product

import pytest
import sympy
from models import (
    ALLC,
    ALLD,
    GRIM,
    NOISY_GRIM,
    PD,
    SHORT_RECALL,
    STFT,
    TFT,
    WSLS,
    dilemma,
    good_or_bad,
    memory_one,
    trigger,
    word,
)
from sympy import Interval, Rational, S, sqrt

import qrep_theory as qt

d = sympy.Symbol("delta")
HALF = Rational(1, 2)


def both(strategy, game=PD, discount=None):
    return qt.Profile(game, [strategy, strategy], discount)


def holds_on(profile, concept, **options):
    region = qt.region(profile, concept, **options)
    assert not region.undecided
    return region.as_set()


def same(a, b):
    return sympy.cancel(a - b) == 0


@pytest.mark.parametrize("payoffs", [(3, 0, 5, 1), (4, -2, 7, 0), (10, 3, 11, 4)])
def test_grim(payoffs):
    R, _, T, P = payoffs
    profile, threshold = both(GRIM, dilemma(*payoffs)), Rational(T - R, T - P)
    for concept in ("equilibrium", "nash", "perfect"):
        assert holds_on(profile, concept) == Interval.Ropen(threshold, 1)
    assert holds_on(profile, "strict") == Interval.open(threshold, 1)


@pytest.mark.parametrize("payoffs", [(3, 0, 5, 1), (4, 0, 6, 1), (10, 3, 11, 4)])
def test_win_stay_lose_shift(payoffs):
    R, _, T, P = payoffs
    expected = Interval.open(Rational(T - R, R - P), 1)
    assert holds_on(both(WSLS, dilemma(*payoffs)), "strict_perfect") == expected


def test_tit_for_tat():
    assert holds_on(both(TFT), "equilibrium") == Interval.Ropen(Rational(2, 3), 1)
    assert holds_on(both(TFT), "strict") == Interval.open(Rational(2, 3), 1)
    assert holds_on(both(TFT), "perfect") == S.EmptySet


def test_tit_for_tat_is_perfect_at_one_point_of_a_donation_game():
    assert holds_on(both(TFT, dilemma(2, -1, 3, 0)), "perfect") == {Rational(1, 3)}


def test_a_period_names_the_own_action_first():
    first, second = qt.value(qt.Profile(PD, [TFT, STFT]))
    assert same(first, 5 * d / (1 + d))
    assert same(second, 5 / (1 + d))


def test_an_irrational_end():
    older = qt.Rule(2, lambda h: "C" if len(h) < 2 or h[0] == ("C", "C") else "D")
    assert holds_on(both(older), "strict_perfect") == Interval.open(sqrt(2) / 2, 1)
    assert holds_on(both(older), "perfect") == Interval.Ropen(sqrt(2) / 2, 1)


@pytest.mark.parametrize("k", [2, 3, 4])
def test_all_or_none(k):
    rule = qt.Rule(k, lambda h: "C" if all(a == b for a, b in h) else "D")
    (interval,) = qt.region(both(rule), "nash").intervals
    assert interval.lower_closed
    assert interval.upper == 1
    expected = sympy.Poly(sum(d**t for t in range(1, k + 1)) - 1).real_roots()[-1]
    assert sympy.minimal_polynomial(interval.lower, d) == sympy.minimal_polynomial(expected, d)
    assert abs(interval.lower.evalf(30) - expected.evalf(30)) < 1e-25


def test_public_trigger():
    p, q = Rational(9, 10), HALF
    profile = both(trigger("* good"), good_or_bad(p, q, "1/5"))
    assert profile.recalls == (None, None)
    assert holds_on(profile, "perfect") == Interval.Ropen(1 / (3 * p - 2 * q), 1)
    assert qt.verify(profile, discount="9/10")["perfect"].name == "perfect public equilibrium"
    p = sympy.Symbol("p")
    assert same(
        qt.value(both(trigger("* good"), good_or_bad("p", "q", "r")))[0], 2 * (1 - d) / (1 - d * p)
    )


def test_public_forgiveness():
    forgiving, (p, r) = qt.Table(1, {"* bad": "D"}, "C"), sympy.symbols("p r")
    value, _ = qt.value(both(forgiving, good_or_bad("p", "q", "r")))
    assert same(value, 2 * (1 - d + d * r) / (1 - d * (p - r)))
    profile = both(forgiving, good_or_bad("9/10", "1/2", "1/5"))
    assert holds_on(profile, "perfect") == Interval(Rational(2, 3), Rational(10, 13))


def test_simple_penal_code():
    rows = [[10, 3, 0], [15, 7, -4], [7, 5, -15]]
    game = qt.Game.from_arrays(rows, [*zip(*rows, strict=True)], actions=[["L", "M", "H"]] * 2)
    plays = {"path": "LL", "mine": "MH", "mine2": "LM", "theirs": "HM", "theirs2": "ML"}

    def state(name):
        own, other = plays[name]
        moves = {f"{a} {other}": "mine" for a in "LMH" if a != own}
        moves |= {f"{own} {b}": "theirs" for b in "LMH" if b != other}
        later = name if name == "path" else name.rstrip("2") + "2"
        return {"play": own, "next": moves, "otherwise": later}

    profile = both(qt.Automaton("path", {name: state(name) for name in plays}), game)
    assert profile.recalls == (None, None)
    assert holds_on(profile, "perfect") == Interval.Ropen(Rational(4, 7), 1)


def test_trembles():
    game = dilemma(1, "-1/5", "3/2", 0)
    grim, wsls = (qt.Profile(game, [s, s], tremble="1/20") for s in (GRIM, WSLS))
    expected = Interval.open(Rational(970, 2583), Rational(430, 477))
    assert holds_on(grim, "strict_perfect") == expected
    assert holds_on(wsls, "strict_perfect") == Interval.open(Rational(97, 162), 1)


def test_extortion():
    extortioner = memory_one(1, "11/13", "1/2", "7/26", 0)
    values = qt.value(qt.Profile(PD, [extortioner, ALLC]))
    assert [v.subs(d, 1) for v in values] == [Rational(41, 11), Rational(21, 11)]
    discounted = memory_one(0, "110/117", "5/9", "35/117", 0)
    first, second = qt.value(qt.Profile(PD, [discounted, memory_one(*"abcde")], "9/10"))
    assert same(first - 1, 3 * (second - 1))


def test_absorption():
    law = {"on": {"go": "1 - e", "stop": "e"}, "off": "stop"}
    game = qt.Game([["on", "off"]], {"on": [3], "off": [1]}, qt.Public(["go", "stop"], law))
    profile, e = qt.Profile(game, [qt.Table(1, {"* stop": "off"}, "on")]), sympy.Symbol("e")
    assert same(qt.value(profile)[0], (3 * (1 - d) + d * e) / (1 - d + d * e))
    assert qt.value(profile.substitute(e=0)) == (3,)


def test_the_dilemma_has_22_equilibria_of_recall_one():
    words = [word(letters) for letters in product("CD", repeat=5)]
    verdicts = [qt.verify(qt.Profile(PD, pair, "9/10")).verdicts for pair in product(words, words)]
    counts = {concept: sum(v[concept] for v in verdicts) for concept in verdicts[0]}
    assert counts == {
        "equilibrium": 22,
        "strict": 22,
        "nash": 22,
        "perfect": 3,
        "strict_perfect": 3,
    }


def test_short_recall():
    result = qt.verify(SHORT_RECALL)
    assert (result.verdicts["strict"], result.verdicts["nash"]) == (True, False)
    assert qt.value(SHORT_RECALL.with_strategy(0, "D"))[0] == Rational(13, 5)
    reply = qt.best_response(SHORT_RECALL, 0, deviations="any")
    assert reply.value == qt.value(reply.profile)[0] == Rational(25, 8)
    assert result["nash"].witness.gain == Rational(1, 8)


def test_a_lottery_beats_every_pure_strategy_of_short_recall():
    x = sympy.Symbol("x")
    value, _ = qt.value(SHORT_RECALL.with_strategy(0, {"C": "1 - x", "D": "x"}))
    assert same(value, 3 + x / 5 - 3 * x**2 / 5)
    reply = qt.best_response(SHORT_RECALL, 0, behavioural=True)
    assert reply.value == qt.value(reply.profile)[0] == Rational(181, 60)
    assert qt.verify(SHORT_RECALL, behavioural=True)["equilibrium"].witness.gain == Rational(1, 60)
    own = qt.verify(reply.profile, concepts=["equilibrium", "strict"])
    assert all(v.witness is None or v.witness.player == 1 for v in own.details.values())


def test_a_mix_can_be_learned_by_watching():
    pennies = qt.Game([["H", "T"]] * 2, lambda a, b: (1, -1) if a == b else (-1, 1))
    mix = qt.Mix([("1/2", "H"), ("1/2", "T")])
    verdicts = qt.verify(both(mix, pennies, "3/7")).verdicts
    assert [*verdicts.values()] == [True, False, False, False, False]
    assert qt.best_response(both(mix, pennies, "3/7"), 0, deviations="any").value == Rational(3, 7)
    for one_shot in (mix, {"H": "1/2", "T": "1/2"}):
        verdicts = qt.verify(both(one_shot, pennies, 0)).verdicts
        assert [*verdicts.values()] == [True, False, True, True, False]


def test_private_signals():
    result = qt.verify(NOISY_GRIM)
    assert qt.value(NOISY_GRIM) == (Rational(45291, 24661),) * 2
    assert [*result.verdicts.values()] == [True, True, False, False, False]
    assert result["perfect"].name == "belief-free equilibrium"
    copying = qt.Table(1, {"* d": "D"}, "C")
    assert qt.value(NOISY_GRIM.with_strategy(0, copying))[0] == Rational(29046, 16375)
    states = {
        "first": {"play": "C", "next": {"C d": "second", "C c": "trust"}, "otherwise": "punish"},
        "second": {"play": "C", "next": {"C c": "trust"}, "otherwise": "punish"},
        "trust": {"play": "C", "next": {"C c": "trust"}, "otherwise": "punish"},
        "punish": {"play": "D", "next": {"C c": "trust"}, "otherwise": "punish"},
    }
    patient = qt.value(NOISY_GRIM.with_strategy(0, qt.Automaton("first", states)))[0]
    gain = Rational(9, 100) * (Rational(42957, 24661) - Rational(127, 91))
    assert patient - Rational(45291, 24661) == gain
    assert result["nash"].witness.gain >= gain


def test_decimals_tie_exactly():
    game = qt.Game.from_arrays([[0.1, 0.2], [0.3, 0]], [[0, 0], [0, 0]])
    for row in "12":
        profile = qt.Profile(game, [row, {"1": 0.5, "2": 0.5}], 0)
        assert qt.value(profile)[0] == Rational(3, 20)
        assert qt.verify(profile)["strict"].witness.player == 0
        assert qt.verify(profile).verdicts["equilibrium"]
    close = qt.Game([["a", "b"]], {"a": [1], "b": ["1 + 1e-9"]})
    assert qt.verify(qt.Profile(close, ["a"], 0))["nash"].witness.gain == Rational(1, 10**9)


def test_machine_integers_do_not_overflow():
    import numpy as np

    big = np.full((2, 2), 2**32, dtype=np.int64)
    game = qt.Game.from_arrays(big * [[1, 0], [0, 0]], big)
    lottery = {"1": Fraction(2**32 - 1, 2**32), "2": Fraction(1, 2**32)}
    assert qt.value(both(lottery, game, 0)) == (Rational((2**32 - 1) ** 2, 2**32), 2**32)


def test_a_non_square_game_is_not_transposed():
    game = qt.Game.from_arrays([[1, 3, 5], [2, 4, 6]], [[7, 9, 11], [8, 10, 12]])
    worths = [qt.value(qt.Profile(game, [{"1": "1/3", "2": "2/3"}, b], 0))[1] for b in "123"]
    assert worths == [Rational(23, 3), Rational(29, 3), Rational(35, 3)]


def test_trivial_shapes():
    row = qt.Game.from_arrays([[4, 1, 2]], [[0, 3, 1]])
    strict = [qt.verify(qt.Profile(row, ["1", b], 0)).verdicts["strict"] for b in "123"]
    assert strict == [False, True, False]
    zero = qt.Game([["a", "b"]] * 2, lambda a, b: (0, 0))
    for pair, discount in product(product("ab", repeat=2), (0, "1/2")):
        verdicts = qt.verify(qt.Profile(zero, pair, discount)).verdicts
        assert [*verdicts.values()] == [True, False, True, True, False]


@pytest.mark.parametrize(
    ("gain", "point"),
    [("(2*delta - 1)**2/(1 - delta**2)", HALF), ("(2*delta**2 - 1)**2", sqrt(2) / 2)],
)
def test_a_region_can_be_one_point(gain, point):
    profile = qt.Profile(qt.Game([["a", "b"]], {"a": [0], "b": [gain]}), ["a"])
    assert holds_on(profile, "equilibrium") == {point}
    assert holds_on(profile, "strict") == S.EmptySet


def test_with_no_patience_later_deviations_cost_nothing():
    verdicts = qt.verify(both(ALLD, discount=0)).verdicts
    assert (verdicts["strict_perfect"], verdicts["strict"]) == (True, False)
