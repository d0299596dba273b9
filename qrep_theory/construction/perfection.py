"""The search for strictly subgame-perfect equilibria of short recall and low patience."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np

from qrep_theory.construction.annealing import DRAWS, NEXT, PLAY, PUNISH, anneal
from qrep_theory.construction.cores import Core
from qrep_theory.construction.designs import Design
from qrep_theory.construction.paths import Path
from qrep_theory.construction.searches import Search
from qrep_theory.construction.recipes import common_threat, signalled
from qrep_theory.construction.stage import Array

ANNEALED_PATH = 24  # periods of the longest path for which small cores are sought
_SPARE = 12  # states that annealing may add to a core
_STEPS = 15_000  # of one run
_FIRST = ((6, 24), (12, 40))  # the recalls at which a first core is sought, and the runs for each
_SHORTER, _HASTIER = 24, 4  # runs for less recall, and for each lower discount factor


def perfect_designs(search: Search) -> Iterator[Design]:
    """Find any core, then shorten its recall, and then lower its discount factor."""
    annealer = _Annealer(search)
    for core, delta in chain(annealer.first_cores(), _built_cores(search)):
        found = [(core, delta)]
        while better := annealer.shorter(*found[-1]):
            found.append(better)
        while better := annealer.hastier(*found[-1]):
            found.append(better)
        for core, delta in reversed(found):
            if design := core.design(search.settled(delta, core.path, core.deters), search.cap):
                yield design


def _built_cores(search: Search) -> Iterator[tuple[Core, float]]:
    for discounts in search.discounts:
        for recipe in common_threat, signalled:
            cores = []
            for delta in (
                discounts[-3:] if recipe is signalled and len(discounts) > 5 else discounts
            ):
                for core in recipe(search.goal, search.paths(delta), delta) if delta else ():
                    if core.deters(delta) and core.depth is not None:
                        cores.append((core.depth, delta, core))
                if cores and recipe is signalled:
                    break
            yield from ((core, delta) for _, delta, core in sorted(cores, key=lambda x: x[:2])[:3])


@dataclass(frozen=True)
class _Annealer:
    search: Search
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    @cached_property
    def _letters(self) -> Array:
        """The profiles to draw from. In a large game, half the draws are good threats."""
        stage = self.search.goal.stage
        excess = (stage.replies - self.search.goal.weights @ stage.payoffs)[:, stage.movers]
        ranks = np.column_stack([excess, excess.max(axis=1)]).argsort(axis=0)
        threats = ranks[: max(stage.game.shape)].ravel()
        return np.concatenate(
            [np.arange(len(excess)), np.tile(threats, len(excess) // len(threats))]
        )

    def first_cores(self) -> Iterator[tuple[Core, float]]:
        for recall, runs in _FIRST:
            if found := self._run(
                min(recall, self.search.cap), self.search.discounts[0][-5:], runs
            ):
                yield found

    def shorter(self, core: Core, delta: float) -> tuple[Core, float] | None:
        recall = min((core.depth or 1) - 1, self.search.cap)
        discounts = [delta, *self.search.discounts[0][-5:]]
        return self._run(recall, discounts, _SHORTER, core) if recall else None

    def hastier(self, core: Core, delta: float) -> tuple[Core, float] | None:
        lower = [x for x in self.search.discounts[0] if x < delta][-2:]
        return self._run(core.depth or 1, lower, _HASTIER * len(lower), core)

    def _run(
        self, recall: int, discounts: Sequence[float], runs: int, near: Core | None = None
    ) -> tuple[Core, float] | None:
        """Anneal from several paths; every other run starts from the punishments of `near`."""
        stage, starts = self.search.goal.stage, []
        for delta in dict.fromkeys(discounts):
            paths = [
                p
                for p in self.search.paths(delta)
                if p.recall <= recall and len(p.word) <= ANNEALED_PATH
            ]
            paths = sorted(paths[:30], key=lambda p: (p.recall == recall, len(p.word)))
            starts += [(rank, delta, path) for rank, path in enumerate(paths)]
        starts.sort(key=lambda start: start[0])
        game = [
            np.ascontiguousarray(t[:, stage.movers])
            for t in (stage.payoffs, stage.temptations, stage.actions)
        ]
        for run in range(min(runs, 8 * len(starts))):
            _, delta, path = starts[run // 2 % len(starts)]
            table = self._table(path, near if run % 2 == 0 else None)
            draws = self.rng.random((_STEPS, DRAWS))
            if anneal(table, len(path.word), *game, self._letters, delta, recall, draws):
                return Core.trimmed(stage, path, table), delta
        return None

    def _table(self, path: Path, near: Core | None) -> Array:
        size, width = len(path.word), PUNISH + len(self.search.goal.stage.movers)
        rows = np.zeros((0, width), int)
        table = np.zeros((size, width), int)
        if near and len(near.table) <= ANNEALED_PATH + 2 * _SPARE:
            old = len(near.path.word)
            alike = [near.path.word.index(a) if a in near.path.word else 0 for a in path.word]
            numbers = [path.word.index(a) if a in path.word else 0 for a in near.path.word]
            numbers += range(size, size + len(near.table) - old)
            if path == near.path:
                alike = numbers[:size] = list(range(size))
            renumbered = np.column_stack(
                [near.table[:, PLAY], np.array(numbers)[near.table[:, NEXT:]]]
            )
            table, rows = renumbered[alike], renumbered[old:]
        table[:, PLAY], table[:, NEXT] = path.word, path.nexts
        return np.vstack([table, rows, np.zeros((max(_SPARE - len(rows), 4), width), int)])
