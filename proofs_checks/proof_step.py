"""Step 1 of the proof, for ``D(pi) = |pi - pi*|^2 / 2``."""

from collections.abc import Iterator
from typing import Any

import sympy
from sympy import Rational

import qrep_theory as qt
from proofs_checks import Status, claim, require
from proofs_checks.instances import one_simplex, vanishes

gamma = sympy.Symbol("gamma", positive=True)


@claim(
    Status.REFUTED,
    "Step 1 as on the slide: D(next) <= D + <v, pi - pi*> + error, with an error of order gamma^2.",
)
def without_the_step_size(factor: Any = 1) -> Iterator[str]:
    here = one_simplex([Rational(3, 4), Rational(1, 4)], [1, 0])
    v = qt.q_gradient(here, 1, space="mixed").gradient[0]
    change = (Rational(1, 4) + gamma * v["1"]) ** 2 - Rational(1, 4) ** 2
    product = qt.variational.inner_product(here, here.with_strategies(["0"]), 1)
    error = sympy.expand(change - factor * product)
    require(error.subs(gamma, 0) > 0, "the error does not vanish with the step")
    yield f"With payoffs 1, 0, weights 3/4, 1/4 and q = 1, the error would have to be {error}."


@claim(Status.PROVED, "Step 1, corrected: D(next) <= D + gamma <v, pi - pi*> + gamma^2 |v|^2 / 2.")
def corrected(factor: Any = gamma) -> Iterator[str]:
    # Each side is a sum over coordinates, so one coordinate is the general case.
    x, centre, v, projected = sympy.symbols("x centre v projected")
    y = x + gamma * v
    bound = (x - centre) ** 2 / 2 + factor * v * (x - centre) + gamma**2 * v**2 / 2
    slack = (y - projected) ** 2 / 2 - (y - projected) * (centre - projected)
    require(vanishes(bound - (projected - centre) ** 2 / 2 - slack), "the slack is as stated")
    yield "With y = pi + gamma v, the slack is |y - next|^2 / 2 - <y - next, pi* - next>."
    yield "A projection on a convex set makes that inner product at most 0."
