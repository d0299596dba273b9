from fractions import Fraction
from itertools import product

import mpmath
import pytest
from flint import fmpq
from models import PD, dilemma

import qrep_theory as qt
from qrep_theory import catalog
from qrep_theory.exact.reading import number


def at(game, label):
    return game.described()[1][label]


def pure_equilibria(game):
    def is_best(a, i):
        others = ((*a[:i], b, *a[i + 1 :]) for b in range(game.shape[i]))
        return all(game.payoffs[game.index(b)][i] <= game.payoffs[game.index(a)][i] for b in others)

    stable = [a for a in game.profiles if all(is_best(a, i) for i in range(game.players))]
    return [game.label(game.index(a)) for a in stable]


@pytest.mark.parametrize(
    ("game", "equilibria"),
    [
        (catalog.prisoners_dilemma(), ["D D"]),
        (catalog.stag_hunt(), ["C C", "D D"]),
        (catalog.chicken(), ["C D", "D C"]),
        (catalog.battle_of_the_sexes(), ["A A", "B B"]),
        (catalog.matching_pennies(), []),
        (catalog.rock_paper_scissors(), []),
        (catalog.public_goods(4, 3), ["D D D D"]),
        (catalog.public_goods(3, 4), ["C C C"]),
        (catalog.cournot([0, 2, 4, 7]), ["4 4"]),
        (catalog.cournot([1, 3, 5], cost=[0, 3], intercept=13, slope=1), ["5 3"]),
    ],
)
def test_pure_equilibria(game, equilibria):
    assert pure_equilibria(game) == equilibria


def test_payoffs():
    assert catalog.prisoners_dilemma() == PD
    assert catalog.donation("b", "c") == dilemma("b - c", "-c", "b", 0)
    hands = catalog.rock_paper_scissors(2, -1, "e")
    assert at(hands, "P R") == at(hands, "S P") == at(hands, "R S") == [2, -1]
    assert at(hands, "S S") == [number("e")] * 2
    assert at(catalog.cournot(["1/2", 20], 3, cost=1), "1/2 20 1/2") == [
        -fmpq(1, 2),
        -20,
        -fmpq(1, 2),
    ]
    assert at(catalog.cournot(3, intercept="a"), "1 2") == [number("a - 3"), number("2*a - 6")]


@pytest.mark.parametrize(
    ("prices", "costs", "qualities", "outside", "places"),
    [(15, [1, 1], [2, 2], 0, 9), ([1, "3/2"], [1, "1/2", 0], [2, 1, "3/2"], "-1/3", 30)],
)
def test_logit_profits_are_rounded_correctly(prices, costs, qualities, outside, places):
    game = catalog.logit_bertrand(prices, len(costs), costs, qualities, outside, places=places)
    grid = catalog.price_grid() if prices == 15 else prices

    def real(x):
        x = Fraction(str(x))
        return mpmath.mpf(x.numerator) / x.denominator

    with mpmath.workdps(80):
        for chosen, row in zip(product(grid, repeat=len(costs)), game.payoffs, strict=True):
            weights = [
                mpmath.exp(4 * (real(a) - real(p))) for a, p in zip(qualities, chosen, strict=True)
            ]
            size = mpmath.exp(4 * real(outside)) + sum(weights)
            for p, c, w, u in zip(chosen, costs, weights, row, strict=True):
                assert (
                    int(mpmath.nint((real(p) - real(c)) * w / size * 10**places)) == u * 10**places
                )


def test_logit_defaults_have_the_published_nash_and_monopoly_profits():
    game = catalog.logit_bertrand(["1.472927", "1.924981"], places=6)
    assert at(game, "p1 p1") == [number("0.222927")] * 2
    assert at(game, "p2 p2") == [number("0.337490")] * 2


def test_noise():
    game = qt.Game.from_arrays([[1, 2, 3], [4, 5, 6]], [[0, 1, 0], [2, 0, 7]])
    public, private = catalog.noisy_public(game, "e"), catalog.noisy_private(game, "e")
    assert public.payoffs == private.payoffs == game.payoffs
    assert public.described()[2].law["2 3"]["2+1"] == number("(1 - e) * e/2")
    assert private.described()[2].law["2 3"]["3 1"] == number("(1 - e) * e")
    three = catalog.noisy_private(catalog.public_goods(), "e").described()[2].law["C C D"]
    assert three["C+D+D C+C+D C+C+D"] == number("e * (1 - e)**5")
    assert len(three) == 64


def test_good_or_bad():
    law = catalog.good_or_bad(PD, ["p", "q", "r"], private=True).described()[2].law
    assert law["D C"]["good bad"] == number("q * (1 - q)")
    market = catalog.good_or_bad(catalog.cournot(4), ["p", "q", "r"], cooperate=[3, 1])
    law = market.described()[2].law
    assert [str(law[a]["good"]) for a in ["3 1", "3 3", "1 3"]] == ["p", "q", "r"]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: catalog.prisoners_dilemma(T="5,5"), "T: cannot read"),
        (lambda: catalog.public_goods(30), "too many action profiles"),
        (lambda: catalog.cournot(10**12), "too many quantities"),
        (lambda: catalog.cournot([1, -1]), "negative"),
        (lambda: catalog.cournot([1, "1.0"]), "listed twice"),
        (lambda: catalog.cournot(cost=[1, 2, 3]), "each of 2 firms"),
        (lambda: catalog.logit_bertrand(mu=0), "positive"),
        (lambda: catalog.logit_bertrand(mu="1e-30"), "overflow"),
        (lambda: catalog.logit_bertrand(cost="c"), "without symbols"),
        (lambda: catalog.logit_bertrand(players=9), "too many"),
        (lambda: catalog.noisy_public(PD, 2), "from 0 to 1"),
        (lambda: catalog.noisy_private(catalog.public_goods(8), "e"), "too many"),
        (lambda: catalog.good_or_bad(PD, [1, 0]), "give 3 chances"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(qt.QrepError, match=message):
        make()
