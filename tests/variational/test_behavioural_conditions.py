"""The conditions for the continuation gradient, checked on the gradient itself."""

import random
from fractions import Fraction

import pytest
import sympy
from brute import random_game
from models import ALLD, GRIM, PD, TFT, WSLS, dilemma, memory_one

import qrep_theory as qt


def tables(profile):
    return qt.q_gradient(profile, 1, space="behavioural").weights


def played(profile, weights):
    return profile.with_strategies(
        [qt.Table(recall, w) for recall, w in zip(profile.recalls, weights, strict=True)]
    )


def inner_product(profile, centre, q):
    found, old = qt.q_gradient(profile, q, space="behavioural"), tables(centre)
    return sum(
        v * (found.weights[i][h][a] - old[i][h][a])
        for i, rows in enumerate(found.gradient)
        for h, row in rows.items()
        for a, v in row.items()
    )


def near(rng, centre, radius):
    weights = tables(centre)
    for row in (row for table in weights for row in table.values() if len(row) > 1):
        source = max(row, key=row.get)
        size = radius * sympy.Rational(99, 100) / 10 ** rng.choice([0, 0, 1, 5])
        row[source] -= size
        row[rng.choice([a for a in row if a != source])] += size
    return played(centre, weights)


def improved(profile, rounds):
    """Each player takes the best action at each history, which often ends at a rest point."""
    for i in [*range(profile.game.players)] * rounds:
        worths = qt.q_gradient(profile, 0, space="behavioural").worths[i]
        best = {h: max(row, key=row.get) for h, row in worths.items()}
        profile = profile.with_strategy(i, qt.Table(profile.recalls[i], best))
    return profile


def audit(profile, q, rng):
    result = qt.conditions(profile, q, space="behavioural", within="1/50")
    found = qt.q_gradient(profile, sympy.ceiling(q), space="behavioural")
    assert (
        all(
            max(row.values()) <= sum(v * found.weights[i][h][a] for a, v in row.items())
            for i, rows in enumerate(found.gradient)
            for h, row in rows.items()
        )
        == result.C1
    )
    if result.C2:
        for _ in range(3):
            assert inner_product(near(rng, profile, result.radius), profile, q) < 0
    elif result.C2 is False:
        assert result.witness.distance <= Fraction(1, 50)
        for other in result.witness.profile, result.curve.at(result.curve.t_max):
            assert sympy.N(inner_product(other, profile, q), maxn=2000) >= 0
            assert other not in qt.equivalence_class(profile)
    return result


def random_profile(rng):
    shape, recalls, monitoring = rng.choice(
        [
            ((2, 2), (1, 1), "perfect"),
            ((2, 3), (1, 1), "perfect"),
            ((2, 2), (1, 0), "perfect"),
            ((2, 2), (1, 1), "public"),
            ((2, 2), (1, 1), "private"),
            ((2, 1, 2), (1, 1, 1), "perfect"),
        ]
    )
    game = random_game(rng, shape, monitoring, rng.choice([1, 2, 9]))
    plays = ["a", "b", {"a": "1/3", "b": "2/3"}]
    rules = [
        qt.Rule(recall, lambda _, n=n: rng.choice(plays) if n > 1 else "a")
        for n, recall in zip(shape, recalls, strict=True)
    ]
    tremble = rng.choice([None] * 5 + ["1/10"])
    profile = qt.Profile(game, rules, rng.choice([0, "1/5", "1/2", "9/10"]), tremble=tremble)
    return improved(profile, rng.choice([0, 3, 3]))


def test_random_profiles():
    rng, verdicts = random.Random(1), set()
    for _ in range(24):
        q = rng.choice([0, 1, 2, sympy.Rational(1, 2)])
        verdicts.add(audit(random_profile(rng), q, rng).C2)
    assert verdicts >= {True, False}


@pytest.mark.parametrize("q", [0, 1, 3])
def test_strict_perfection_is_enough(q):
    for strategy in GRIM, ALLD:
        assert audit(qt.Profile(PD, [strategy] * 2, "9/10"), q, random.Random(q)).C2
    assert audit(qt.Profile(dilemma(4, 0, 6, 1), [WSLS] * 2, "9/10"), q, random.Random(q)).C2


def test_a_better_action_off_the_path_breaks_it():
    result = audit(qt.Profile(PD, [TFT] * 2, "9/10"), 1, random.Random(0))
    assert (result.C1, result.C2, result.strict) == (True, False, True)
    assert len(result.curve.transfers) == 2


def test_a_tie_on_the_path_breaks_it():
    assert audit(qt.Profile(PD, [GRIM] * 2, "1/2"), 2, random.Random(0)).witness.inner_product == 0


def test_a_tie_off_the_path_is_broken_by_a_rarer_move():
    grim = qt.Profile(dilemma(3, 1, 5, 1), [GRIM] * 2, "9/10")
    assert audit(grim, 1, random.Random(0)).C2 is False


def test_lotteries_choose_the_space():
    result = qt.conditions(qt.Profile(PD, [memory_one(1, "1/2", 0, 0, 0), GRIM], "9/10"), 1)
    assert (result.space, result.C1, result.C2) == ("behavioural", False, False)
