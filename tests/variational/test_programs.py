"""Linear programs against the enumeration of vertices, on data that mislead a float solver."""

import random
from dataclasses import replace
from itertools import combinations

import pytest
from flint import fmpq, fmpq_mat

from qrep_theory.exact.programs import Program


def dot(row, x):
    return sum(a * b for a, b in zip(row, x, strict=True))


def best_vertex(objective, rows):
    n, values = len(objective), []
    for tight in combinations(rows, n):
        matrix = fmpq_mat([list(row) for row, _ in tight])
        if matrix.det():
            x = matrix.solve(fmpq_mat([[b] for _, b in tight])).entries()
            if all(dot(row, x) <= b for row, b in rows):
                values.append(dot(objective, x))
    return max(values, default=None)


@pytest.mark.parametrize("kind", ["degenerate", "near ties", "wide"])
def test_against_vertices(kind):
    rng, statuses = random.Random(kind), set()

    def entry():
        x = fmpq(rng.randint(-2, 2))
        if kind == "near ties":
            return x + fmpq(rng.randint(-1, 1), 10**25)
        return x * fmpq(10) ** rng.choice([-400, -30, 0, 30, 400]) if kind == "wide" else x

    for _ in range(60):
        n = rng.randint(1, 3)
        units = [[int(j == k) for j in range(n)] for k in range(n)]
        free = [j for j in range(n) if rng.random() < 0.3]
        at_most = [([entry() for _ in range(n)], entry()) for _ in range(rng.randint(0, 3))]
        at_most += [(u, 5) for u in units] + [([-a for a in units[j]], 5) for j in free]
        equal = [([entry() for _ in range(n)], entry())] * rng.choice([0, 0, 1, 2])
        objective = [entry() for _ in range(n)]
        rows = at_most + equal + [([-a for a in row], -b) for row, b in equal]
        rows += [([-a for a in units[j]], 0) for j in range(n) if j not in free]
        program, expected = Program(objective, at_most, equal, free), best_vertex(objective, rows)
        assert program.solve().value == program.solve(propose=False).value == expected
        statuses.add(program.solve(propose=False).status)
    assert statuses == {"optimal", "infeasible"}


def test_beales_cycling_example():
    rows = [
        ([fmpq(1, 4), -8, -1, 9], 0),
        ([fmpq(1, 2), -12, fmpq(-1, 2), 3], 0),
        ([0, 0, 1, 0], 1),
    ]
    program = Program([fmpq(3, 4), -20, fmpq(1, 2), -6], rows)
    assert program.solve(propose=False).value == fmpq(5, 4)
    assert program.solve().pivots == 0
    assert program.problem.value == pytest.approx(1.25)


def test_unbounded_and_unconstrained():
    assert Program([1, 1], [([1, -1], 1)]).solve().status == "unbounded"
    assert Program([1], free=[0]).solve().point == (1,)
    assert Program([-1, 0]).solve().value == 0


def test_a_wrong_answer_is_not_proved():
    program = Program([1, 1], [([2, 1], 1), ([1, 3], 1)])
    answer = program.solve()
    assert not program.is_proved(replace(answer, value=fmpq(1)))
    assert not program.is_proved(replace(answer, point=(fmpq(3, 5), fmpq(0))))
    assert not program.is_proved(replace(answer, prices=(fmpq(3, 5), fmpq(0))))
    assert not program.is_proved(replace(answer, status="infeasible", point=()))
