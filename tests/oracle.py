"""Brute force on the data of a model file, sharing no code with the toolkit.

Strategies are full tables or mixes of them, states are the players' windows, values come from
Gaussian elimination, and deviations are enumerated.
"""

from fractions import Fraction
from functools import cache
from itertools import product
from math import prod

from flint import fmpq, fmpq_mat


def q(x):
    return fmpq(*Fraction(x).as_integer_ratio())


def solve(rows, rewards, delta):
    """The values of a chain given as {state: {next state: probability}}."""
    index = {state: k for k, state in enumerate(rows)}
    matrix = fmpq_mat(len(index), len(index))
    for state, k in index.items():
        matrix[k, k] += 1
        for target, p in rows[state].items():
            matrix[k, index[target]] -= delta * p
    right = fmpq_mat(len(index), 1, [(1 - delta) * rewards[state] for state in index])
    return dict(zip(index, matrix.solve(right).entries(), strict=True))


class Oracle:
    def __init__(self, data):
        self.delta = q(data["discount"])
        self.actions = data["game"]["actions"]
        self.n = len(self.actions)
        self.payoffs = {tuple(k.split()): [*map(q, u)] for k, u in data["game"]["payoffs"].items()}
        self.law = {a: self._row(data.get("monitoring"), a) for a in self.payoffs}
        self.rate = q(data.get("tremble", 0))
        self.mixes = [
            [(q(entry.get("weight", 1)), self._table(entry)) for entry in s.get("mix", [s])]
            for s in data["strategy"]
        ]
        self.recalls = [max(recall for _, (recall, _) in mix) for mix in self.mixes]
        self.is_mixed = any(len(mix) > 1 for mix in self.mixes)
        self.has_lottery = [
            any(len(play) > 1 for _, (_, table) in mix for play in table.values())
            for mix in self.mixes
        ]

    def _row(self, monitoring, a):
        """Each probability, and the period that each player then sees."""
        if monitoring is None:
            return [(q(1), tuple(" ".join((a[i], *a[:i], *a[i + 1 :])) for i in range(self.n)))]
        row = monitoring["law"][" ".join(a)]
        signals = {z: z.split() * (self.n if "public" in monitoring else 1) for z in row}
        return [
            (q(p), tuple(f"{a[i]} {signals[z][i]}" for i in range(self.n)))
            for z, p in row.items()
            if q(p)
        ]

    @staticmethod
    def _table(entry):
        def lottery(play):
            play = {play: 1} if isinstance(play, str) else play
            return {action: q(p) for action, p in play.items() if q(p)}

        plays = {tuple(h.split(", ")) if h else (): lottery(p) for h, p in entry["play"].items()}
        return entry["recall"], plays

    def _executed(self, i, play):
        others = len(self.actions[i]) - 1
        if not self.rate or not others:
            return play
        return {
            b: sum(p * (1 - self.rate if a == b else self.rate / others) for a, p in play.items())
            for b in self.actions[i]
        }

    def period(self, plays):
        """The expected payoffs, and the distribution of what the players see."""
        plays = [self._executed(i, play) for i, play in enumerate(plays)]
        payoffs, seen = [q(0)] * self.n, {}
        for a in product(*plays):
            p = prod(play[action] for play, action in zip(plays, a, strict=True))
            payoffs = [u + p * v for u, v in zip(payoffs, self.payoffs[a], strict=True)]
            for chance, periods in self.law[a]:
                seen[periods] = p * chance
        return payoffs, seen

    @staticmethod
    def after(tables, state, periods):
        return tuple(
            (*window, period)[-recall:] if recall else ()
            for (recall, _), window, period in zip(tables, state, periods, strict=True)
        )

    @staticmethod
    def plays(tables, state):
        return [table[window] for (_, table), window in zip(tables, state, strict=True)]

    def chain(self, tables, everywhere=False):
        order, rows, rewards = [((),) * self.n], {}, {}
        every = [periods for row in self.law.values() for _, periods in row]
        for state in order:
            if state not in rows:
                rewards[state], seen = self.period(self.plays(tables, state))
                rows[state] = {}
                for periods, p in seen.items():
                    target = self.after(tables, state, periods)
                    rows[state][target] = rows[state].get(target, 0) + p
                order += [self.after(tables, state, x) for x in (every if everywhere else seen)]
        return rows, rewards

    def values(self, tables, i, everywhere=False):
        rows, rewards = self.chain(tables, everywhere)
        return solve(rows, {state: u[i] for state, u in rewards.items()}, self.delta)

    def draws(self, mixes):
        for draw in product(*mixes):
            yield prod(w for w, _ in draw), [table for _, table in draw]

    def replaced(self, i, table):
        return [[(q(1), table)] if j == i else mix for j, mix in enumerate(self.mixes)]

    def value(self, i, mixes=None):
        start = ((),) * self.n
        return sum(w * self.values(t, i)[start] for w, t in self.draws(mixes or self.mixes))

    def pure_strategies(self, i, recall):
        """Every pure strategy, up to its play at histories that the others never let it meet."""

        def unlisted(table):
            try:
                for _, tables in self.draws(self.replaced(i, (recall, table))):
                    self.chain(tables)
            except KeyError as error:
                return error.args[0]
            return None

        pending = [{}]
        while pending:
            table = pending.pop()
            window = unlisted(table)
            if window is None:
                yield recall, table
            else:
                pending += [{**table, window: {a: q(1)}} for a in self.actions[i]]

    def plays_alike(self, i, table):
        """Whether a pure strategy does what player i's does, wherever play goes."""
        for _, tables in self.draws(self.mixes):
            own = tables[i]
            padded = {w: own[1][w[max(0, len(w) - own[0]) :]] for w in self.windows(i, table[0])}
            tables[i] = table[0], padded
            if any(table[1].get(s[i]) != padded[s[i]] for s in self.chain(tables)[0]):
                return False
        return True

    def windows(self, i, recall):
        periods = sorted({seen[i] for row in self.law.values() for _, seen in row})
        return [w for length in range(recall + 1) for w in product(periods, repeat=length)]

    def pure_deviations(self, i, recall):
        """The best value of a pure strategy, and the best of those outside S(pi), if any."""
        worths = [
            (self.value(i, self.replaced(i, table)), table)
            for table in self.pure_strategies(i, recall)
        ]
        worths.sort(key=lambda pair: -pair[0])
        outside = (worth for worth, table in worths if not self.plays_alike(i, table))
        return worths[0][0], next(outside, None)

    def one_shot_gains(self):
        """The gain of each one-shot deviation at each joint window, for each draw."""
        for (_, tables), i in product(self.draws(self.mixes), range(self.n)):
            values = self.values(tables, i, everywhere=True)
            for state, action in product(values, self.actions[i]):
                plays = self.plays(tables, state)
                if plays[i] != {action: 1}:
                    plays[i] = {action: q(1)}
                    payoffs, seen = self.period(plays)
                    later = sum(p * values[self.after(tables, state, x)] for x, p in seen.items())
                    yield (1 - self.delta) * payoffs[i] + self.delta * later - values[state]


def random_model(rng, extreme=False):
    """The data of a small model, with ties, unequal recalls and any monitoring."""
    shape = rng.choice([(2, 2)] * 6 + [(2, 3), (3, 2), (1, 3), (2, 1), (2,), (2, 2, 2), (2, 1, 2)])
    actions = [
        list(names[:size]) for names, size in zip(("abc", "xyz", "uvw"), shape, strict=False)
    ]
    profiles, top = list(product(*actions)), rng.choice([1, 2, 4, 9])
    scales = [Fraction(10) ** rng.choice([-30, 0, 30]) if extreme else 1 for _ in shape]

    is_dilemma = rng.random() < 0.5  # where memory and beliefs matter most

    def payoff(i, a):
        speck = Fraction(rng.choice([0, 0, 1, -1]), 10**30) if extreme else 0
        kind = [names[0] == action for names, action in zip(actions, a, strict=True)]
        helped = (2 * top * sum(kind) - 3 * top * kind[i]) * is_dilemma
        return str((rng.randint(0, top) + helped) * scales[i] + speck)

    def chances(keys):
        weights = [rng.choice([0, 1, 1, 2, 5]) for _ in keys]
        weights[rng.randrange(len(keys))] += 1
        return {key: str(Fraction(w, sum(weights))) for key, w in zip(keys, weights, strict=True)}

    discounts = ["0", "1/10", "1/2", "1/2", "2/3", "9/10", "99/100"]
    discounts += [str(1 - Fraction(1, 10**30)), str(Fraction(1, 10**30))] * 2 * extreme
    data = {
        "discount": rng.choice(discounts),
        "game": {
            "actions": actions,
            "payoffs": {" ".join(a): [payoff(i, a) for i in range(len(shape))] for a in profiles},
        },
        "strategy": [],
    }
    kind = rng.choice(["perfect", "perfect", "public", "private"])
    if kind != "perfect":
        signals = [["g", "b"][: rng.choice([1, 2, 2, 2])] for _ in shape]
        joint = signals[0] if kind == "public" else [" ".join(z) for z in product(*signals)]
        law = {" ".join(a): chances(joint) for a in profiles}
        for a in profiles if is_dilemma else ():  # signals tell of the others' actions
            kind_to = [all(x in "axu" for j, x in enumerate(a) if j != i) for i in range(len(a))]
            told = [z[0 if k else -1] for z, k in zip(signals, kind_to, strict=True)]
            told = " ".join(told) if kind == "private" else signals[0][-(a != profiles[0])]
            row = law[" ".join(a)]
            row |= {z: str((Fraction(p) + 7 * (z == told)) / 8) for z, p in row.items()}
        data["monitoring"] = {kind: signals[0] if kind == "public" else signals, "law": law}
    elif rng.random() < 0.1:
        data["tremble"] = "1/10"
    game = Oracle(data)

    @cache
    def longest(i):
        if kind == "perfect" and shape == (2, 2) and "tremble" not in data and rng.random() < 0.15:
            return 2
        return int(shape[i] ** len(game.windows(i, 1)) <= 256)

    def table(i, recall, lotteries):
        def play():
            return chances(actions[i]) if lotteries and rng.random() < 0.5 else rng.choice(usual)

        usual = actions[i] + [rng.choice(actions[i])] * rng.choice([0, 4])
        plays = {", ".join(w): play() for w in game.windows(i, recall)}
        for history in plays if is_dilemma else ():
            if rng.random() < 0.8:  # return kindness
                kind = not history or history[-1] in "axug"
                plays[history] = actions[i][0 if kind else -1]
        return {"recall": recall, "play": plays}

    for i in range(len(shape)):
        style = rng.random() if max(map(longest, range(len(shape)))) < 2 else 1
        recall = rng.choice([longest(i), longest(i), rng.randint(0, longest(i))])
        if style < 0.2:
            entries = [table(i, r, style < 0.02) for r in (recall, rng.randint(0, recall))]
            mix = [{"weight": w, **e} for w, e in zip(("1/3", "2/3"), entries, strict=True)]
            data["strategy"].append({"mix": mix})
        else:
            data["strategy"].append(table(i, recall, style < 0.4))
    return settled(data, rng) if rng.random() < 0.6 else data


def settled(data, rng):
    """The model after some pure best replies, which makes equilibria common."""
    for i in list(range(len(data["strategy"]))) * rng.choice([1, 2]):
        oracle = Oracle(data)
        if len(oracle.mixes[i]) == 1 and not oracle.has_lottery[i]:
            tables = oracle.pure_strategies(i, oracle.recalls[i])
            _, best = max(tables, key=lambda table: oracle.value(i, oracle.replaced(i, table)))
            data["strategy"][i]["play"] |= {", ".join(w): min(play) for w, play in best.items()}
    return data
