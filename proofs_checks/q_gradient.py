"""The q-gradient's identities, and the dynamics that q = 0, 1 and 2 give.

An entry depends on the other actions only through sum(w) and sum(w u). So in three actions whose
weights w and worths u are free symbols, the third stands for any number of others.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import sympy

import qrep_theory as qt
from proofs_checks import Status, claim, require
from proofs_checks.instances import one_simplex, vanishes

x, y, c, q = sympy.symbols("x y c q")
p, u = (x, y, 1 - x - y), sympy.symbols("u0:3")


def gradient(exponent: Any, worths: Any = u) -> list[sympy.Expr]:
    found = qt.q_gradient(one_simplex(p, worths), exponent, space="mixed")
    return list(found.gradient[0].values())


@claim(
    Status.PROVED, "The q-gradient sums to zero, ignores a common shift of payoffs, and ascends."
)
def identities(shift: Any = (c, c, c)) -> Iterator[str]:
    v, w = gradient(q), [chance**q for chance in p]
    require(vanishes(sum(v)), "the entries sum to 0")
    yield "sum(v) = 0, for symbolic weights, worths and q."
    shifted = gradient(q, [a + b for a, b in zip(u, shift, strict=True)])
    require(
        all(vanishes(a - b) for a, b in zip(v, shifted, strict=True)), "a shift changes nothing"
    )
    yield "v(u + c) = v(u)."
    squares = sum(w[k] * w[j] * (u[k] - u[j]) ** 2 for k, j in combinations(range(3), 2))
    ascent = sum(a * b for a, b in zip(v, u, strict=True))
    require(vanishes(ascent - squares / sum(w)), "<v, u> is a sum of squares")
    yield "<v, u> = the sum over pairs of w_k w_l (u_k - u_l)^2 / sum(w), which is not negative."


@claim(
    Status.PROVED, "q = 0, 1 and 2 give the projected gradient, replicator and log-barrier fields."
)
def special_cases(projected: int = 0, replicator: int = 1, barrier: int = 2) -> Iterator[str]:
    centred = [worth - sum(u) / 3 for worth in u]
    require(
        all(vanishes(a - b) for a, b in zip(gradient(projected), centred, strict=True)), "q = 0"
    )
    yield "q = 0: v is u less its plain mean, the projection of u on the simplex's plane."
    mean = sum(a * b for a, b in zip(p, u, strict=True))
    v = gradient(replicator)
    require(all(vanishes(v[k] - p[k] * (u[k] - mean)) for k in range(3)), "q = 1")
    yield "q = 1: v_k = p_k (u_k - <p, u>)."
    v = gradient(barrier)
    normal = [v[k] * sympy.diff(-sympy.log(c), c, 2).subs(c, p[k]) - u[k] for k in range(3)]
    require(all(vanishes(entry - normal[0]) for entry in normal), "q = 2")
    yield "q = 2: H v - u is normal to the simplex, where H is the Hessian of -sum(log p)."
