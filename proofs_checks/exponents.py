"""The exponents of the steps ``gamma / (n + m)^p``, the bias ``n^-l_b`` and the noise ``n^l_s``."""

from collections.abc import Iterator
from typing import Any

import sympy
import z3

from proofs_checks import Status, claim, require

n = sympy.Symbol("n", positive=True)


def _always(fact: Any) -> bool:
    solver = z3.Solver()
    solver.add(z3.Not(fact))
    return solver.check() == z3.unsat


def _usable(p: Any, bias: Any, noise: Any) -> Any:
    """The steps sum to infinity, but not times the bias, nor times the noise and squared."""
    return z3.And(p <= 1, p + bias > 1, 2 * (p - noise) > 1)


@claim(
    Status.PROVED,
    "The sums in the proof behave as it needs exactly if p <= 1, p + l_b > 1 and p - l_s > 1/2.",
)
def summable(least: Any = "1/2") -> Iterator[str]:
    s = sympy.Symbol("s", positive=True)
    areas = [sympy.integrate(n**-power, (n, 1, sympy.oo)) for power in (1 + s, 1)]
    require(sympy.simplify(areas[0] - 1 / s) == 0 and areas[1] == sympy.oo, "the integral test")
    yield "By the integral test and comparison, the sum of n^-s is finite exactly if s > 1."
    p, noise = z3.Reals("p noise")
    some_noise = z3.Exists([noise], z3.And(noise >= 0, _usable(p, 1, noise)))
    require(_always(some_noise == z3.And(p > z3.RealVal(least), p <= 1)), "the range of p")
    yield f"Some l_s >= 0 meets these conditions exactly if {least} < p <= 1, as the theorem says."


@claim(Status.REFUTED, "The closing slide's range 0 < p <= 1/2 suits the proof too.")
def closing_slide(p: Any = "1/2") -> Iterator[str]:
    squares = sympy.Sum(n ** (-2 * sympy.Rational(p)), (n, 1, sympy.oo))
    require(squares.doit() == sympy.oo, "the squared steps sum to infinity")
    yield f"At p = {p}, and so below it, the squared steps sum to infinity. (1/2, 1] is meant."


@claim(
    Status.PROVED,
    "If exploration n^-r gives l_b = r at q = 0 and r min(1, q) above, and "
    "l_s = r max(0, 1/2 - q), then some r meets the conditions exactly in these ranges of p.",
)
def exploration(least: Any = "2/3") -> Iterator[str]:
    p, q, r = z3.Reals("p q r")
    half = z3.RealVal("1/2")
    for text, case, bias, noise, bound in [
        (f"q = 0: p > {least}", q == 0, r, r / 2, z3.RealVal(least)),
        ("0 < q < 1/2: p > 1 - q", z3.And(q > 0, q < half), q * r, (half - q) * r, 1 - q),
        ("1/2 <= q <= 1: p > 1/2", z3.And(q >= half, q <= 1), q * r, 0, half),
        ("q > 1: p > 1/2", q > 1, r, 0, half),
    ]:
        possible = z3.Exists([r], z3.And(r > 0, _usable(p, bias, noise)))
        require(_always(z3.Implies(z3.And(case, p <= 1), possible == (p > bound))), text)
        yield f"{text}."
