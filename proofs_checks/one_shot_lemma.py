"""In a one-shot game, a profile is a strict equilibrium exactly if C(i) and C(ii) hold."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import sympy
from sympy import Rational

import qrep_theory as qt
from proofs_checks import Status, claim, require
from proofs_checks.instances import holds, one_simplex, vanishes

COORDINATION = qt.Game.from_arrays([[4, 0], [3, 2]], [[3, 1], [0, 2]])
THREE_WAYS = qt.Game.from_arrays(
    [[4, 0, 1], [2, 3, 0], [1, 1, 2]], [[4, 2, 0], [0, 3, 1], [1, 0, 2]]
)
TIES = qt.Game.from_arrays([[1, 0, 2], [1, 3, 0]], [[2, 0, 1], [0, 1, 1]])


@claim(
    Status.PROVED,
    "At a pure profile, the inner product is minus the sum of x_k^q g_k (x_k + theta) over the "
    "other actions k, where g_k is what k loses and "
    "theta = (s (1 - s)^q - sum(x_k^(q+1))) / sum(x^q).",
)
def identity(sign: int = 1) -> Iterator[str]:
    # Both sides are linear in the gaps, so one gap g suffices, with sums for the remaining actions.
    x, s, g, w, w_star, rest, rest_moment = sympy.symbols("x s g w w_star rest rest_moment")
    mass = w_star + w + rest
    mean = -w * g / mass
    product = w * (-g - mean) * x + w_star * mean * s - mean * rest_moment
    theta = (s * w_star - w * x - rest_moment) / mass
    require(
        vanishes(product + w * g * (x + sign * theta)), "the identity, for any number of actions"
    )
    yield "It holds for any number of actions, with the weights x^q as free symbols."
    y, q = sympy.symbols("y q")
    near = one_simplex([1 - x - y, x, y], [0, -g, 0])
    computed = qt.variational.inner_product(near, near.with_strategies(["0"]), q)
    values = {s: x + y, w: x**q, w_star: (1 - x - y) ** q, rest: y**q, rest_moment: y * y**q}
    require(vanishes(computed - product.xreplace(values)), "the toolkit's inner product agrees")
    yield "The toolkit's inner product agrees, for three actions and symbolic q."
    yield "theta >= 0 while s <= 1/2, so positive gaps make each term negative: strict gives C(ii)."


@claim(
    Status.VERIFIED, "A one-shot profile is a strict equilibrium exactly if C(i) and C(ii) hold."
)
def equivalence(concept: str = "strict") -> Iterator[str]:
    profiles = [
        qt.Profile(g, list(a), 0) for g in (COORDINATION, TIES) for a in product(*g.actions)
    ]
    profiles.append(
        qt.Profile(COORDINATION, [{"1": "1/2", "2": "1/2"}, {"1": "2/3", "2": "1/3"}], 0)
    )
    for profile, q in product(profiles, (0, "1/2", 2)):
        found, expected = qt.conditions(profile, q), holds(concept, profile)
        require(expected == (found.C1 and found.C2), f"{concept} is C(i) and C(ii)")
        require(expected == found.C2, "C(ii) alone is enough")
    strict = sum(bool(holds("strict", profile)) for profile in profiles)
    yield f"{len(profiles)} profiles, one mixed and {strict} strict, at q = 0, 1/2, 2."
    yield "In each, C(ii) alone decides: C(i) adds nothing."


@claim(Status.VERIFIED, "C(ii) holds until a best reply changes, or up to 1/2; the 1/2 is needed.")
def radius(exponents: Any = (1, 2)) -> Iterator[str]:
    for game in COORDINATION, THREE_WAYS:
        profile, size = qt.Profile(game, ["1", "1"], 0), " x ".join(map(str, game.shape))
        linear = qt.conditions(profile, 0, width="1/100")
        root = linear.largest_radius
        require(
            root and root.lower == linear.radius == root.upper, "the radius at q = 0 is largest"
        )
        yield f"{size}, q = 0: the linear program and the vertex roots both give {linear.radius}."
        for q in exponents:
            found = qt.conditions(profile, q, width="1/100")
            ends = found.largest_radius
            require(
                ends and ends.is_narrow and ends.witness, "a witness within 1/100 of the radius"
            )
            assert ends is not None
            yield f"{size}, q = {q}: radius {found.radius}, largest [{ends.lower}, {ends.upper}]."
    near = one_simplex([Rational(2, 5), Rational(59, 100), Rational(1, 100)], [0, -1, -1000])
    value = qt.variational.inner_product(near, near.with_strategies(["0"]), exponents[0])
    require(value > 0, "the inner product is positive beyond 1/2")
    yield f"With payoffs 0, -1, -1000 and weights 0.4, 0.59, 0.01 the inner product is {value} > 0."
