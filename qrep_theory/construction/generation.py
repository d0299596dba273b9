"""Abreu and Sannikov's iteration, for two players whose payoffs are scaled to [0, 1].

The same source runs compiled on floats, and interpreted on arrays of decimals of any precision. A
polygon is an array with a row for each vertex, anticlockwise: the payoffs, the continuation payoffs
that support them, and the number of the profile played first.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable

from qrep_theory.construction.stage import Array

_BAND = 1000  # a vertex this many times the noise from a constraint counts as on it


@register_jitable
def _hull(points: Array, count: int, noise: Any) -> Array:
    """The polygon of the first `count` rows, without vertices that stand out by mere noise."""
    order = np.arange(count)
    gap = count
    while gap > 1:  # Shell's sort: the library's sorts take seconds to compile
        gap = max(gap * 5 // 11, 1)
        for k in range(gap, count):
            p = order[k]
            while k >= gap and (
                points[order[k - gap], 0] > points[p, 0]
                or (
                    points[order[k - gap], 0] == points[p, 0]
                    and points[order[k - gap], 1] > points[p, 1]
                )
            ):
                order[k], k = order[k - gap], k - gap
            order[k] = p
    chain, size = np.arange(2 * count), 0
    for k in range(2 * count - 1):
        if k <= count:
            base = size - 1 if k == count else 0
        c = order[k if k < count else 2 * count - 2 - k]
        while size >= base + 2 and _excess(points, chain[size - 2], chain[size - 1], c) <= 0:
            size -= 1
        chain[size], size = c, size + 1
    size, k = max(size - 1, min(count, 1)), 0
    while k < size and size > 1:
        a, b, c = chain[(k - 1) % size], chain[k], chain[(k + 1) % size]
        length = abs(points[c, 0] - points[a, 0]) + abs(points[c, 1] - points[a, 1])
        detour = abs(points[b, 0] - points[a, 0]) + abs(points[b, 1] - points[a, 1])
        detour += abs(points[c, 0] - points[b, 0]) + abs(points[c, 1] - points[b, 1]) - length
        if detour <= 4 * noise and _excess(points, a, b, c) <= noise * length:
            size -= 1
            for j in range(k, size):
                chain[j] = chain[j + 1]
        else:
            k += 1
    polygon = np.empty((size, 5), points.dtype)
    for k in range(size):
        for j in range(5):
            polygon[k, j] = points[chain[k], j]
    return polygon


@register_jitable
def _excess(points: Array, a: int, b: int, c: int) -> Any:
    """How far b stands out from the chord from a to c, times the chord's length."""
    x, y = points[a, 0], points[a, 1]
    return (points[b, 0] - x) * (points[c, 1] - y) - (points[b, 1] - y) * (points[c, 0] - x)


@register_jitable
def _ends(polygon: Array, i: int, level: Any, band: Any) -> tuple[Any, Any]:
    """The least and greatest payoff of the other player where player i's is at `level`."""
    low, high = band + 2, band - 2
    for k in range(len(polygon)):
        here, there = polygon[k, i] - level, polygon[k - 1, i] - level
        other = polygon[k, 1 - i]
        if 0 <= here <= band:
            low, high = min(low, other), max(high, other)
        if (here < 0) != (there < 0):
            other += (polygon[k - 1, 1 - i] - other) * here / (here - there)
            low, high = min(low, other), max(high, other)
    return low, high


def iterate(
    polygon: Array,
    threats: Array,
    payoffs: Array,
    needs: Array,
    delta: Any,
    margin: Any,
    noise: Any,
    work: int,
) -> tuple[Array, bool]:
    """Shrink a polygon to the payoffs that it supports, until it stands still or `work` runs out.

    Parameters
    ----------
    threats
        Lower bounds on the players' payoffs, which are raised in place.
    needs
        For each profile, how far above their threat each player must be promised to play it.
    margin
        What is added to each positive need, where one binds.
    noise
        The size of rounding errors.
    """
    points = np.empty((4 * len(payoffs), 5), payoffs.dtype)
    levels, later = np.empty(2, payoffs.dtype), np.empty(2, payoffs.dtype)
    leeway, done = 16 * noise, 0
    while done < work and len(polygon):
        count = 0
        for a in range(len(payoffs)):
            repeats = True
            for i in range(2):
                levels[i] = threats[i] + needs[a, i]
                repeats = repeats and payoffs[a, i] >= levels[i] - 4 * _BAND * noise
                levels[i] += margin if needs[a, i] else -leeway
            for i in range(1 if repeats else 2):
                if repeats:
                    low = high = payoffs[a, 1]
                    later[0] = payoffs[a, 0]
                else:
                    low, high = _ends(polygon, i, levels[i], _BAND * noise)
                    low, later[i] = max(low, levels[1 - i]), levels[i]
                for end in range(2 if low < high else 1 if low == high else 0):
                    later[1 - i] = high if end else low
                    for j in range(2):
                        points[count, j] = later[j] + (1 - delta) * (payoffs[a, j] - later[j])
                        points[count, 2 + j] = later[j]
                    points[count, 4] = a
                    count += 1
        done += len(payoffs) * (len(polygon) + 8)
        previous, polygon = polygon, _hull(points, count, noise)
        still = True
        for k in range(len(previous)):
            near = False
            for m in range(len(polygon)):
                moved = abs(polygon[m, 0] - previous[k, 0]) + abs(polygon[m, 1] - previous[k, 1])
                near = near or moved <= 2 * noise
            still = still and near
        for i in range(2):
            least = noise + 2
            for k in range(len(polygon)):
                least = min(least, polygon[k, i])
            still = still and least <= threats[i] + 2 * noise
            threats[i] = max(threats[i], least)
        if still:
            return polygon, True
    return polygon, not len(polygon)


iterate_compiled = njit(cache=True)(iterate)
