"""The payoffs of two players' pure subgame-perfect equilibria, with public randomisation.

The set is caught between two polygons. The outer one is the limit of Abreu and Sannikov's iteration
with every constraint eased by more than its rounding error. The inner one holds the exact payoffs
of an automaton, read off the iteration, whose incentives are checked in rationals.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import cached_property
from math import ceil, floor, log10
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from qrep_theory.construction.generation import iterate, iterate_compiled
from qrep_theory.construction.stage import Array, Stage
from qrep_theory.exact.hulls import Vector, turn, vertices
from qrep_theory.exact.scalars import ZERO

FLOAT_WORK = 1_500_000_000  # visits of a profile to an edge, in one run of the iteration
DECIMAL_WORK = 3_000_000  # the same, at high precision
MOST_DIGITS = 400  # of that precision
_TURN = 50_000_000  # the work between chances for Ctrl-C to act
_SIMPLE = 10**6  # the largest denominator of a probability that is guessed to be exact


@dataclass(frozen=True)
class Enclosed:
    """A polygon within `error` of the set in each payoff; if that is None, one that holds it."""

    vertices: list[Vector]
    error: fmpq | None


def perfect_payoffs(stage: Stage, delta: fmpq, error: fmpq) -> Enclosed:
    """The set, to within `error` times each player's payoff range if the work allows."""
    problem, found = _Problem(stage, delta, float(error)), []
    for attempt in problem.attempts():
        found.append(attempt)
        if attempt.error is not None and attempt.error <= error:
            break
    best = min(reversed(found), key=lambda x: 2 if x.error is None else x.error)
    corners = [
        tuple(low + span * x for low, span, x in zip(stage.lows, stage.spans, point, strict=True))
        for point in best.vertices
    ]
    return Enclosed(corners, best.error and best.error * max(stage.spans))


@dataclass(frozen=True)
class _Problem:
    """All in scaled payoffs. `goal` is the error wanted."""

    stage: Stage
    delta: fmpq
    goal: float

    @cached_property
    def payoffs(self) -> Array:
        return self.stage.exact

    @cached_property
    def gains(self) -> Array:
        return self.stage.exact_replies - self.payoffs

    def attempts(self) -> Iterator[Enclosed]:
        """Ever more costly answers. High precision tells near ties apart."""
        if not (yield from self._attempts(iterate_compiled, float, 2.0**-52, FLOAT_WORK)):
            return
        bits = max(x.height_bits() for x in (*self.payoffs.flat, self.delta))
        digits = min(30 + bits, MOST_DIGITS)
        with localcontext(prec=digits):
            found = list(
                self._attempts(iterate, _decimal, Decimal(10) ** (1 - digits), DECIMAL_WORK)
            )
        yield from found

    def _attempts(
        self, run: Callable[..., Any], rounded: Callable[[fmpq], Any], noise: Any, work: int
    ) -> Generator[Enclosed, None, bool]:
        """Answers at one precision; then whether the iteration came to rest."""

        def table(rows: Any) -> Array:
            return np.array([[*map(rounded, row)] for row in rows])

        delta, two = self.delta, fmpq(2)  # a need of 2 can never be met
        needs = [
            [g and (min(g * (1 - delta) / delta, two) if delta else two) for g in row]
            for row in self.gains
        ]
        game = table(self.payoffs), table(needs), rounded(delta)
        start = table([(*point, ZERO, ZERO, ZERO) for point in vertices(map(tuple, self.payoffs))])
        threats = table([self.stage.exact_replies.min(axis=0)])[0]

        def limit(polygon: Array, threats: Array, margin: Any) -> tuple[Array, bool]:
            for _ in range(0, work, _TURN):
                polygon, is_still = run(polygon, threats, *game, margin, noise, min(work, _TURN))
                if is_still:
                    break
            return polygon, is_still

        outer, is_still = limit(start, threats, -16 * noise)
        if not len(outer):
            yield Enclosed([], ZERO)
            return True
        bound = outer[:, :2].astype(float)
        yield Enclosed(self._tidied(bound), None)
        if inner := self._sustained(outer, noise, simple=True):
            yield self._between(inner, bound)
        for margin in (2**7 * noise, 2**12 * noise) if is_still else ():
            tightened, _ = limit(outer, threats.copy(), margin)
            if len(tightened) and (inner := self._sustained(tightened, noise, simple=False)):
                yield self._between(inner, bound)
        return is_still

    def _sustained(self, polygon: Array, noise: Any, simple: bool) -> list[Vector] | None:
        """The exact payoffs of the automaton with a state for each vertex, if it is perfect.

        A state plays the vertex's profile, and a public lottery then draws the next. A deviation
        leads to the state that is worst for the deviator.
        """
        delta, size, rows = self.delta, len(polygon), polygon.tolist()
        law, profiles = fmpq_mat(size, size), [int(row[4]) for row in rows]
        for k, row in enumerate(rows):
            weights = {k: 1} if row[:2] == row[2:4] else _lottery(rows, row[2:4], 64 * noise)
            exact = {m: Fraction(max(weight, 0)) for m, weight in weights.items()}
            if simple:
                exact = {m: weight.limit_denominator(_SIMPLE) for m, weight in exact.items()}
            mass = sum(exact.values())
            for m, weight in exact.items():
                law[k, m] = fmpq(*(weight / mass).as_integer_ratio())
        system = law * -delta
        for k in range(size):
            system[k, k] += 1
        values = system.solve(fmpq_mat(self.payoffs[profiles].tolist()) * (1 - delta))
        points = np.array(values.tolist(), dtype=object)
        promised = np.array((law * values).tolist(), dtype=object) - points.min(axis=0)
        deterred = (promised * delta >= self.gains[profiles] * (1 - delta)).all()
        return vertices(map(tuple, points)) if deterred else None

    def _tidied(self, points: Array) -> list[Vector]:
        """A polygon in short numbers, without the vertices that the goal cannot tell from none."""
        scale = 10 ** ceil(2 - log10(self.goal))

        def shortened(x: float) -> fmpq:
            simple = Fraction(x).limit_denominator(10**4)
            if abs(simple - x) < self.goal / 10:
                return fmpq(*simple.as_integer_ratio())
            return fmpq(round(x * scale), scale)

        rounded = vertices(tuple(map(shortened, row)) for row in points.tolist())
        return _pruned(rounded, self.goal / 10)

    def _between(self, inner: list[Vector], outer: Array) -> Enclosed:
        """The polygon to show, and its greatest distance from a set between these two."""
        floats = np.array(inner).astype(float)
        is_short = all(x.height_bits() <= 64 for point in inner for x in point)
        shown = _pruned(inner, self.goal / 10) if is_short else self._tidied(floats)
        corners = np.array(shown).astype(float)
        gap = max(_distance(outer, corners), _distance(corners, floats)) + 1e-15
        unit = fmpq(10) ** floor(log10(gap))
        return Enclosed(shown, unit * ceil(gap / float(unit)))


def _decimal(x: fmpq) -> Decimal:
    return Decimal(str(x.p)) / Decimal(str(x.q))


def _lottery(polygon: Sequence[Any], point: Sequence[Any], near: Any) -> dict[int, Any]:
    """Weights on up to three vertices whose mean is the point, or the nearest to it on an edge."""
    edges = []
    for k, (a, b) in enumerate(zip(polygon, [*polygon[1:], polygon[0]], strict=True)):
        dx, dy, x, y = b[0] - a[0], b[1] - a[1], point[0] - a[0], point[1] - a[1]
        share = min(max((x * dx + y * dy) / (dx * dx + dy * dy), 0), 1) if dx or dy else 0
        edges.append((abs(x - share * dx) + abs(y - share * dy), k, share))
    distance, k, share = min(edges)
    for m in range(1, len(polygon) - 1) if distance > near else ():
        a, b, c = polygon[0], polygon[m], polygon[m + 1]
        areas = {0: turn(b, c, point), m: turn(c, a, point), m + 1: turn(a, b, point)}
        if (
            min(areas.values()) >= -near * near - near * (whole := sum(areas.values()))
            and whole > 0
        ):
            return {corner: area / whole for corner, area in areas.items()}
    return {(k + 1) % len(polygon): share, k: 1 - share}


def _distance(points: Array, polygon: Array) -> float:
    """The greatest distance of some points from a convex polygon, which may be flat."""
    edges = np.roll(polygon, -1, axis=0) - polygon
    offsets = points[:, None] - polygon
    shares = (offsets * edges).sum(-1) / np.maximum(np.square(edges).sum(-1), 1e-300)
    nearest = np.linalg.norm(offsets - shares.clip(0, 1)[..., None] * edges, axis=-1).min(axis=1)
    inside = (edges[:, 0] * offsets[..., 1] - edges[:, 1] * offsets[..., 0] > 0).all(axis=1)
    return float(np.where(inside & (len(polygon) > 2), 0, nearest).max())


def _pruned(polygon: list[Vector], near: float) -> list[Vector]:
    """A polygon without the vertices that lie this near the chord between their neighbours."""
    kept, floats = list(range(len(polygon))), np.array(polygon).astype(float)
    for k in reversed(range(len(polygon))):
        neighbours = [kept[k - 1], kept[(k + 1) % len(kept)]]
        if len(kept) > 1 and _distance(floats[[kept[k]]], floats[neighbours]) <= near:
            del kept[k]
    return [polygon[k] for k in kept]
