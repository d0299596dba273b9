"""Exact answers beside Storm, FLINT and SymPy: `python -m benchmarks.solvers [SEEDS [TIMEOUT]]`.

Each side runs in a process of its own, which gives its peak memory. It first answers a smaller
question, so that imports are not timed. Seeds are fresh, and the answers must be equal.
"""

import multiprocessing
import random
import resource
import sys
import time
from collections.abc import Callable
from fractions import Fraction
from statistics import median
from typing import NamedTuple

from flint import fmpq

import qrep_theory as qt
from benchmarks import peers
from qrep_theory import catalog
from qrep_theory.exact.reading import number
from qrep_theory.exact.scalars import substituted
from qrep_theory.play.values import exact_values

POINT = "3/7"  # at which closed forms are compared


def dilemma(rng, recall, lotteries=False, discount="9/10"):
    def play(_history):
        p = Fraction(rng.randint(1, 19), 20)
        return {"C": p, "D": 1 - p} if lotteries else rng.choice("CD")

    return qt.Profile(catalog.prisoners_dilemma(), [qt.Rule(recall, play)] * 2, discount)


def pricing(rng, prices=15):
    game = catalog.logit_bertrand(prices)
    return qt.Profile(game, [qt.Rule(1, lambda _: rng.choice(game.actions[0]))] * 2, "19/20")


def memory_one(_rng, _size):
    histories = ["", "C C", "C D", "D C", "D D"]
    tables = [
        qt.Table(1, {h: {"C": f"{x}{k}", "D": f"1 - {x}{k}"} for k, h in enumerate(histories)})
        for x in "pq"
    ]
    return qt.Profile(catalog.prisoners_dilemma(*"RSTP"), tables)


def noisy(rng, recall):
    """Thirty profiles near well-known strategies, each after player 1 has replied best."""
    return [_noisy(rng, recall) for _ in range(30)]


def _noisy(rng, recall):
    right = rng.choice([Fraction(3, 4), Fraction(9, 10), Fraction(19, 20)])

    def chance(signal, action):
        return right if signal == action else 1 - right

    law = {
        (a, b): {(x, y): chance(x, b) * chance(y, a) for x in "CD" for y in "CD"}
        for a in "CD"
        for b in "CD"
    }
    actions, payoffs, _ = catalog.prisoners_dilemma(10, -2, 12, 0).described()
    game = qt.Game(actions, payoffs, qt.Private(actions, law))
    kind = rng.choice(
        [
            lambda h: h[-1][0] == h[-1][1],
            lambda h: all(own == signal for own, signal in h),
            lambda h: any(signal == "C" for _, signal in h),
            lambda h: rng.random() < 0.6,
        ]
    )
    rule = qt.Rule(recall, lambda h: "C" if not h or kind(h) != (rng.random() < 0.1) else "D")
    profile = qt.Profile(game, [rule] * 2, rng.choice(["9/10", "99/100"]))
    return qt.best_response(profile, 0).profile


def at_point(form):
    return substituted(number(form), {"delta": number(POINT)})


def polynomial_forms(answer, profile):
    """The values at a point, from ratios of FLINT's polynomials or of SymPy's."""
    point = {name: fmpq(1, k + 2) for k, name in enumerate(profile.symbols)}
    if isinstance(answer, list):
        return [substituted(x, point) for x in answer]

    def at(polynomial):
        return substituted(number(polynomial.as_expr()), point)

    return [at(numerator) / at(answer[1]) for numerator in answer[0]]


def best_reply(profile):
    return qt.best_response(profile, 0).value


def equilibrium(profile):
    verdict = qt.verify(profile).verdicts["equilibrium"]
    assert verdict is not None, "undecided"
    return verdict


class Side(NamedTuple):
    name: str
    solve: Callable
    comparable: Callable = lambda answer, _profile: number(answer)


class Job(NamedTuple):
    name: str
    build: Callable
    size: int
    warm_up: int
    ours: Side
    peers: tuple[Side, ...] = ()


def _first(answer, _profile):
    return number(answer[0])


def _random(rng, recall):
    return dilemma(rng, recall, lotteries=True)


def _symbolic(rng, recall):
    return dilemma(rng, recall, lotteries=True, discount=None)


VALUE = Side("qrep", qt.value, _first)
FORM = Side("qrep", qt.value, lambda answer, _: at_point(answer[0]))
REPLY = Side("qrep", best_reply)
VERDICT = Side("qrep", equilibrium, lambda answer, _: answer)
VERDICTS = VERDICT._replace(solve=lambda profiles: [*map(equilibrium, profiles)])
FLINT, STORM = Side("FLINT", peers.flint_value, _first), Side("Storm", peers.storm_best_reply)
JOBS = [
    Job("value, random recall 5", _random, 5, 4, VALUE, (FLINT,)),
    Job("value, random recall 4", _random, 4, 4, VALUE, (Side("Storm", peers.storm_value),)),
    Job("value, random recall 6", _random, 6, 4, VALUE),
    Job(
        "value in delta, random recall 3",
        *(_symbolic, 3, 2, FORM),
        (Side("Storm", peers.storm_closed_form, lambda form, _: form(POINT)),),
    ),
    Job("value in delta, random recall 4", _symbolic, 4, 2, FORM),
    Job(
        "memory-one value in 15 symbols, as polynomials",
        *(memory_one, 1, 1, Side("qrep", exact_values, polynomial_forms)),
        (Side("DomainMatrix", peers.domain_matrix_value, polynomial_forms),),
    ),
    Job("best reply, pure recall 7", dilemma, 7, 5, REPLY, (STORM,)),
    Job("best reply, 15 prices", pricing, 15, 14, REPLY, (STORM,)),
    Job("best reply, random recall 5", _random, 5, 5, REPLY, (STORM,)),
    Job("verify, 15 prices", pricing, 15, 14, VERDICT),
    Job("verify, random recall 7", _random, 7, 4, VERDICT),
    Job("verify 30 profiles, private signals, recall 2", noisy, 2, 1, VERDICTS),
]


def _run(job, side, seed, pipe):
    side.solve(job.build(random.Random(seed + 1), job.warm_up))
    times = []
    while len(times) < 5 and sum(times) < 1:  # a quick job is rebuilt and run again
        profile = job.build(random.Random(seed), job.size)
        start = time.perf_counter()
        answer = side.solve(profile)
        times.append(time.perf_counter() - start)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    pipe.send((min(times), megabytes, side.comparable(answer, profile)))


def measure(job, side, seed, timeout):
    """Seconds, peak megabytes and the answer; past the timeout, only that the time is longer."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    process = context.Process(target=_run, args=(job, side, seed, theirs))
    process.start()
    theirs.close()
    found = ours.recv() if ours.poll(timeout) else (float("inf"), 0, None)
    process.kill()
    process.join()
    return found


def main(seeds=5, timeout=120):
    print("| job | qrep, s: median (worst) | MB | peer | s | MB | ratio: median (least) |")
    print("|---|---|---|---|---|---|---|")
    for job in JOBS:
        fresh = [random.SystemRandom().randrange(10**9) for _ in range(seeds)]
        times, memory, answers = zip(
            *(measure(job, job.ours, s, timeout) for s in fresh), strict=True
        )
        row = f"| {job.name} | {median(times):.2g} ({max(times):.2g}) | {max(memory):.0f} |"
        for peer in job.peers:
            slow, heavy, theirs = zip(*(measure(job, peer, s, timeout) for s in fresh), strict=True)
            assert all(b in (a, None) for a, b in zip(answers, theirs, strict=True)), (
                job.name,
                fresh,
            )
            ratios = [b / a for a, b in zip(times, slow, strict=True)]
            row += f" {peer.name} | {median(slow):.2g} | {max(heavy):.0f} |"
            row += f" {median(ratios):.1f} ({min(ratios):.1f}) |"
        print(row if job.peers else f"{row} | | | |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
