"""Lemma 2: the variational conditions at the equilibria of a repeated game."""

from collections import Counter
from collections.abc import Iterator
from itertools import product
from typing import Any

import sympy
from sympy import Rational

import qrep_theory as qt
from proofs_checks import Status, claim, require
from proofs_checks.instances import (
    ALL_C,
    ALL_D,
    GRIM,
    TFT,
    dilemma,
    face,
    holds,
    strict_equilibria,
)
from qrep_theory.variational import inner_product

MIXED = {GRIM: Rational(1, 2), TFT: Rational(1, 2)}


@claim(
    Status.VERIFIED,
    "(a) At q = 0, C'(i) says that the profile is an equilibrium. At q > 0 it says that no "
    "strategy of a support earns more than its player does.",
)
def a(zero: int = 0) -> Iterator[str]:
    pairs = list(product([GRIM, ALL_C, MIXED, {GRIM: "1/2", ALL_D: "1/2"}], [GRIM, ALL_D]))
    resting = 0
    for profile in (dilemma(*pair) for pair in pairs):
        is_equilibrium, values = holds("equilibrium", profile), qt.value(profile)
        require(is_equilibrium == qt.conditions(profile, zero).C1, "C'(i) is equilibrium at q = 0")
        content = all(
            qt.value(profile.with_strategy(i, machine))[i] <= values[i]
            for i, strategy in enumerate(profile.strategies)
            for _, machine in strategy.support
        )
        require(content == qt.conditions(profile, 1).C1, "C'(i) concerns the support at q > 0")
        resting += content and not is_equilibrium
    yield f"{len(pairs)} pure and mixed profiles of the dilemma, at q = 0 and 1."
    yield f"At q = 1, C'(i) holds at {resting} of them that are no equilibria."


@claim(Status.VERIFIED, "(b) At q = 0, a strict equilibrium satisfies C'(ii).")
def b_at_zero(q: int = 0) -> Iterator[str]:
    radii = []
    for pair in [*strict_equilibria(), (MIXED, GRIM)]:
        found = qt.conditions(dilemma(*pair), q)
        require(found.C2, f"C'(ii) at {pair}")
        radii.append(found.radius)
    yield f"The dilemma's {len(radii) - 1} strict pure equilibria of recall 1, and a mixed one."
    yield f"The certified radii run from {min(radii)} to {max(radii)}."  # type: ignore[type-var]


@claim(Status.REFUTED, "(b) At q > 0, a strict equilibrium satisfies C'(ii).")
def b_above_zero(curves: Any = ((1, 3), (2, 2))) -> Iterator[str]:
    centre, t = dilemma(GRIM, GRIM), sympy.Symbol("t")
    require(holds("strict", centre), "grim is strict")
    require(face(t, t) not in qt.equivalence_class(centre), "the face lies outside S")
    yield "Grim is strict. Player 1 puts a on CCCCC, and player 2 puts e on DCDCD."
    for q, k in curves:
        product = sympy.factor(inner_product(face(t, t**k), centre, q))
        roots = [r for side in sympy.fraction(product) for r in sympy.Poly(side, t).real_roots()]
        value = product.subs(t, Rational(1, 10))
        require(
            value > 0 and not any(0 < r < 1 for r in roots), f"positive on e = a^{k} at q = {q}"
        )
        formula = f", {product}," if q == 1 else ""
        yield f"q = {q}, a = t, e = t^{k}: the inner product{formula} is positive on all of (0, 1)."
        yield f"At t = 1/10 it is {value}."


@claim(Status.VERIFIED, "At q > 0, no strict recall-1 equilibrium of the dilemma satisfies C'(ii).")
def b_in_the_dilemma(q: Any = 1, impatient: str = "1/4") -> Iterator[str]:
    paths: Counter[str] = Counter()
    for pair in strict_equilibria():
        require(qt.conditions(dilemma(*pair), q).C2 is False, f"C'(ii) fails at {pair}")
        ends = {(3, 3): "cooperate", (1, 1): "defect"}
        late = qt.value(dilemma(*pair, discount=None))
        paths[ends.get(tuple(v.subs("delta", 1) for v in late), "alternate")] += 1
    kinds = ", ".join(f"{n} {path}" for path, n in paths.most_common())
    yield f"All {paths.total()} pure ones fail at discount 9/10; in the long run {kinds}."
    verdicts = [qt.conditions(dilemma(ALL_D, ALL_D, discount=d), q).C2 for d in (impatient, "1/2")]
    require(verdicts == [True, False], "always defecting passes only when players are impatient")
    yield f"The test can pass: always defecting does at discount {impatient}, though not at 1/2."


@claim(Status.REFUTED, "(b) At q > 0, a strict equilibrium that mixes satisfies C'(ii).")
def b_when_mixed(weight: Any = "1/1000") -> Iterator[str]:
    centre, e = dilemma(MIXED, GRIM), Rational(weight)
    near = dilemma({GRIM: Rational(3, 5), TFT: Rational(2, 5) - e, ALL_D: e}, GRIM)
    value, found = inner_product(near, centre, 1), qt.conditions(centre, 1)
    require(found.strict and found.C2 is False and value > 0, "a strict mix breaks C'(ii)")
    assert found.curve is not None
    yield "Half grim and half tit for tat, against grim, is strict."
    yield f"At q = 1, with 3/5 on grim and {e} on always defecting, the inner product is {value}."
    yield f"It is not negative on a whole curve into the profile, for t <= {found.curve.t_max}."


@claim(Status.VERIFIED, "With three players, whether C'(ii) holds can depend on q > 0.")
def b_with_three_players(threshold: Any = 1) -> Iterator[str]:
    def payoffs(*actions: str) -> list[int]:
        first, *rest = (int(action == "0") for action in actions)
        return [first if any(rest) else 1 - first, *rest]

    game = qt.Game([["0", "1"]] * 3, payoffs)
    profile = qt.Profile(game, [qt.Table(1, {}, "0"), "0", "0"], "9/10")
    exponents = [Rational(1, 2), 1, Rational(11, 10), 2]
    for q in exponents:
        require(bool(q <= threshold) == qt.conditions(profile, q).C2, f"the verdict at q = {q}")
    yield "Action 0 pays 1 and action 1 pays 0; for player 1 the reverse if both others take 1."
    yield f"With recalls 1, 0, 0 and q in {exponents}, always 0 passes iff q <= {threshold}."
