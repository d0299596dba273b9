import random
from fractions import Fraction
from itertools import product

import pytest
import sympy
from models import GRIM, PD, STFT, TFT, WSLS, dilemma, memory_one, random_rule

import qrep_theory as qt
from qrep_theory import catalog


def machines(game, strategy):
    profile = qt.Profile(game, [strategy] * game.players)
    return [s.machines[0] for s in profile.strategies]


def rule(recall, cooperates):
    return qt.Rule(recall, lambda history: "C" if cooperates(history) else "D")


@pytest.mark.parametrize(
    ("named", "plain"),
    [
        (catalog.grim(), GRIM),
        (catalog.tit_for_tat(), TFT),
        (catalog.tit_for_tat(opening=0), STFT),
        (catalog.tit_for_tat(opening="D"), STFT),
        (catalog.memory_one(["C", "D", "D", "C"]), WSLS),
        (catalog.win_stay_lose_shift(), WSLS),
        (catalog.all_or_none(), WSLS),
        (catalog.always_cooperate(), "C"),
        (catalog.always_defect(), "D"),
        (catalog.generous_tit_for_tat("g"), memory_one(1, 1, "g", 1, "g")),
        (catalog.reactive("p", "q", "y"), memory_one("y", "p", "q", "p", "q")),
        (catalog.memory_one(["p", "q", "r", "s"], 0), memory_one(0, "p", "q", "r", "s")),
        (catalog.zero_determinant(PD, 3), memory_one(0, "11/13", "1/2", "7/26", 0)),
        (
            catalog.zero_determinant(PD, 3, phi="1/26", discount="9/10"),
            memory_one(0, "110/117", "5/9", "35/117", 0),
        ),
    ],
)
def test_the_classics_in_both_seats(named, plain):
    assert machines(PD, named) == machines(PD, plain)


@pytest.mark.parametrize("game", [PD, catalog.public_goods()])
def test_longer_recall_against_the_definitions(game):
    grim = rule(3, lambda history: all(set(period) == {"C"} for period in history))
    alike = rule(3, lambda history: all(len(set(period)) == 1 for period in history))
    assert machines(game, catalog.grim(3)) == machines(game, grim)
    assert machines(game, catalog.all_or_none(3)) == machines(game, alike)


def test_memory_n_lists_the_oldest_period_slowest():
    periods = ["C C", "C D", "D C", "D D"]
    histories = [", ".join(h) for k in range(3) for h in product(periods, repeat=k)]
    chances = [Fraction(k, 21) for k in range(21)]
    table = {h: {"C": p, "D": 1 - p} for h, p in zip(histories, chances, strict=True)}
    named = catalog.memory_n(chances[5:], chances[:5])
    assert machines(PD, named) == machines(PD, qt.Table(2, table))


def test_large_recall_needs_few_states():
    market = catalog.logit_bertrand()
    for named in [catalog.grim, catalog.all_or_none]:
        for machine in machines(market, named(30, cooperate="p14", defect="p2")):
            assert (len(machine.plays), machine.least_recall, machine.recall) == (31, 30, 30)
    assert machines(PD, catalog.grim(None))[0].recall is None
    assert machines(PD, catalog.tit_for_tat().with_recall(4))[1].recall == 4


@pytest.mark.parametrize(
    ("game", "strategy", "lower", "upper"),
    [
        (dilemma(3, 0, 4, 1), catalog.all_or_none(1), "1/2", "1"),
        (PD, catalog.all_or_none(2), "(sqrt(5) - 1)/2", "1"),
        (PD, catalog.grim(None), "1/2", "1"),
        # The stick pays 10 and the carrot 18; the best deviations from them pay 12 and 20.
        (catalog.cournot(), catalog.stick_and_carrot(cooperate=3, defect=5), "1/4", "1"),
        (
            catalog.good_or_bad(dilemma(2, -1, 3, 0), ["9/10", "1/2", "1/5"]),
            catalog.tit_for_tat(),
            "2/3",
            "10/13",
        ),
        (
            catalog.good_or_bad(dilemma(2, -1, 3, 0), ["9/10", "1/2", "1/5"]),
            catalog.trigger(),
            "10/17",
            "1",
        ),
    ],
)
def test_known_thresholds(game, strategy, lower, upper):
    (interval,) = qt.region(qt.Profile(game, [strategy] * 2), "perfect").intervals
    for found, known in [(interval.lower, lower), (interval.upper, upper)]:
        assert abs(sympy.N(found - sympy.sympify(known), 40)) < 1e-30


def test_a_timed_trigger_ignores_what_happens_during_the_punishment():
    d = sympy.Symbol("delta")
    _, exploiter = qt.value(qt.Profile(PD, [catalog.trigger(2), "D"]))
    assert sympy.cancel(exploiter - (5 + d + d**2) / (1 + d + d**2)) == 0


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize("baseline", [None, 3])
def test_zero_determinant_enforces_its_line_in_an_asymmetric_game(seat, baseline):
    game = qt.Game.from_arrays([[3, 0], [5, 1]], [[3, 7], [-1, 2]])
    base = [1, 2] if baseline is None else [baseline] * 2
    slope = "7/2"
    strategy = catalog.zero_determinant(game, slope, baseline, discount="99/100")
    for seed in range(3):
        rival = qt.Profile(PD, [random_rule(random.Random(seed), 2, lotteries=True)] * 2)
        strategies = [s.machines[0] for s in rival.strategies]
        strategies[seat] = strategy
        values = qt.value(qt.Profile(game, strategies, "99/100"))
        gaps = [v - b for v, b in zip(values, base, strict=True)]
        assert gaps[seat] == sympy.Rational(slope) * gaps[1 - seat]


def test_zero_determinant_with_symbols():
    game = catalog.donation("b", "c")
    strategy = catalog.zero_determinant(game, "chi", phi="phi", discount="delta")
    other, own = qt.value(qt.Profile(game, [catalog.reactive("1/2", "1/3"), strategy]))
    assert sympy.cancel(own / other) == sympy.Symbol("chi")


def test_a_constant_strategy_needs_only_its_own_action():
    constant = [catalog.always_cooperate(cooperate=3), catalog.always_defect(defect=4)]
    assert qt.value(qt.Profile(catalog.cournot(), constant)) == (15, 20)


def test_roles_in_a_non_square_game():
    game = qt.Game([["U", "D"], ["L", "M", "R"]], lambda a, b: (0, 0))
    named = catalog.grim(cooperate=["D", "M"], defect=["U", "R"])
    row, column = machines(game, named)
    assert row == qt.Table(1, {"": "D", "D M": "D"}, "U").bind(game.seats[0]).machines[0]
    assert column == qt.Table(1, {"": "M", "M D": "M"}, "R").bind(game.seats[1]).machines[0]
    noisy = catalog.noisy_private(game, "e")
    column = qt.Table(1, {"": "M", "M D": "M"}, "R").bind(noisy.seats[1]).machines[0]
    assert machines(noisy, named)[1] == column


@pytest.mark.parametrize("actions", [["D", "C"], ["Defect", "Cooperate"]])
def test_names_come_before_positions(actions):
    game = qt.Game([actions] * 2, lambda a, b: (actions.index(a), 0))
    assert qt.value(qt.Profile(game, [catalog.tit_for_tat()] * 2))[0] == 1


@pytest.mark.parametrize("game", [PD, catalog.public_goods()])
@pytest.mark.parametrize("noise", [catalog.noisy_public, catalog.noisy_private])
def test_noise_vanishes_with_its_error(game, noise):
    named = [catalog.win_stay_lose_shift(), catalog.tit_for_tat(0), catalog.all_or_none(2)]
    named = named[: game.players]
    clear = qt.value(qt.Profile(game, named, "1/2"))
    assert qt.value(qt.Profile(noise(game, 0), named, "1/2")) == clear


def test_a_public_report_gives_public_strategies():
    profile = qt.Profile(catalog.noisy_public(PD, "e"), [catalog.grim()] * 2)
    assert machines(profile.game, qt.Table(1, {"": "C", "* C+C": "C"}, "D")) == [
        strategy.machines[0] for strategy in profile.strategies
    ]


def test_signals_are_never_guessed_by_position():
    law = {a: {"low": "1/2", "high": "1/2"} for a in ["C C", "C D", "D C", "D D"]}
    game = dilemma(monitoring=qt.Public(["low", "high"], law))
    with pytest.raises(qt.ModelError, match="good: say which of the signals low, high"):
        machines(game, catalog.tit_for_tat())
    plain = qt.Table(1, {"* low": "D"}, "C")
    assert machines(game, catalog.tit_for_tat(good="high")) == machines(game, plain)


@pytest.mark.parametrize(
    ("game", "make", "message"),
    [
        (catalog.cournot(), catalog.grim, 'say with "cooperate"'),
        (catalog.cournot(), lambda: catalog.grim(cooperate=3), 'say with "defect"'),
        (PD, lambda: catalog.grim(cooperate="D", defect="D"), "both"),
        (PD, lambda: catalog.grim(cooperat="C"), 'did you mean "cooperate"'),
        (PD, lambda: catalog.grim(10**9), "too many"),
        (PD, lambda: catalog.memory_n([1] * 8), "power of 4"),
        (PD, lambda: catalog.memory_n([]), "power of 4"),
        (PD, lambda: catalog.memory_one([1, 2, 0, 0]), "chance 2"),
        (PD, lambda: catalog.tit_for_tat().with_recall(0), "needs recall 1"),
        (PD, lambda: catalog.zero_determinant(PD, 3, discount="1/10"), "no strategy"),
        (PD, lambda: catalog.zero_determinant(PD, 3, phi=1), "phi = 1"),
        (PD, lambda: catalog.zero_determinant(PD, "chi"), 'give "phi"'),
    ],
)
def test_refusals(game, make, message):
    with pytest.raises(qt.QrepError, match=message):
        machines(game, make())
