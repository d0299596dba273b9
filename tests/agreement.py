"""Compares every answer about one model with brute force."""

import copy
from fractions import Fraction

from oracle import Oracle, q

import qrep_theory as qt
from qrep_theory.equilibrium.certificates import certificate_of
from qrep_theory.equilibrium.decision import decide
from qrep_theory.model.data import from_data

BUDGET = 2000


def exact(x):
    return q(Fraction(x.p, x.q))


def check_model(data, rng):
    """Assert that values, verdicts, witnesses, best responses and the certificate are right."""
    profile, oracle = from_data(data), Oracle(data)
    players = range(oracle.n)
    values = [oracle.value(i) for i in players]
    assert [*map(exact, qt.value(profile))] == values
    result = qt.verify(profile, budget=BUDGET)
    verdicts = result.verdicts

    best, outside = zip(
        *(oracle.pure_deviations(i, oracle.recalls[i]) for i in players), strict=True
    )
    unbeaten = all(b <= v for b, v in zip(best, values, strict=True))
    untied = all(b is None or b < v for b, v in zip(outside, values, strict=True))
    for concept, expected in (("equilibrium", unbeaten), ("strict", untied)):
        if not any(oracle.has_lottery) or not expected:
            assert verdicts[concept] is expected, concept

    gains = list(oracle.one_shot_gains())
    for concept, expected in (
        ("perfect", all(gain <= 0 for gain in gains)),
        ("strict_perfect", all(gain < 0 for gain in gains)),
    ):
        if expected or not oracle.is_mixed:
            assert verdicts[concept] is expected, concept

    if "monitoring" not in data and not oracle.is_mixed:
        longest = max(oracle.recalls)  # a pure strategy of this recall is then the best of all
        if all(
            len(oracle.actions[i]) ** len(oracle.windows(i, min(longest, 1))) <= 256
            for i in players
        ):
            free = [
                best[i] if oracle.recalls[i] == longest else oracle.pure_deviations(i, longest)[0]
                for i in players
                if oracle.recalls[i] == longest or longest < 2 or not any(oracle.has_lottery)
            ]
            assert verdicts["nash"] is all(b <= v for b, v in zip(free, values, strict=True))

    for concept, verdict in result.details.items():
        if (witness := verdict.witness) and not witness.one_shot:
            i = witness.player
            assert exact(qt.value(witness.profile)[i]) - values[i] == exact(witness.gain)
            assert witness.gain > 0 or concept.startswith("strict")

    i = rng.choice(players)
    for scope in ("recall", "any"):
        reply = qt.best_response(profile, i, deviations=scope, budget=BUDGET)
        assert reply.lower <= qt.value(reply.profile)[i] <= reply.upper
        assert exact(reply.upper) >= max(best[i], values[i])
        if scope == "recall":
            assert reply.strategy.recall <= oracle.recalls[i]
            assert oracle.has_lottery[i] or exact(reply.value) == best[i]
        elif verdicts["nash"]:
            assert exact(reply.lower) == values[i]

    checked = qt.check(certificate_of(profile, False, decide(profile, budget=BUDGET)))
    assert checked.valid, checked.reason
    assert checked.verdicts == verdicts

    changed = qt.verify(from_data(disguised(data, rng)), budget=BUDGET).verdicts
    assert all(
        None in (a, b) or a is b for a, b in zip(verdicts.values(), changed.values(), strict=True)
    )
    return verdicts


def disguised(data, rng):
    """The same model with the players reversed, the actions reordered and the payoffs rescaled."""
    data = copy.deepcopy(data)
    game, monitoring = data["game"], data.get("monitoring")
    maps = [(Fraction(rng.randint(1, 9), 7), rng.randint(-9, 9)) for _ in game["actions"]]

    def backwards(text):
        return " ".join(text.split()[::-1])

    game["actions"] = [rng.sample(names, len(names)) for names in game["actions"][::-1]]
    game["payoffs"] = {
        backwards(a): [str(Fraction(u) * m + c) for u, (m, c) in zip(row, maps, strict=True)][::-1]
        for a, row in game["payoffs"].items()
    }
    if monitoring:
        law = monitoring["law"].items()
        monitoring["law"] = {backwards(a): {backwards(z): p for z, p in r.items()} for a, r in law}
        monitoring.get("private", []).reverse()
    data["strategy"].reverse()
    for table in (entry for s in data["strategy"] for entry in s.get("mix", [s])):
        table["play"] = {
            ", ".join(" ".join(x.split()[:1] + x.split()[:0:-1]) for x in h.split(", ")): play
            for h, play in table["play"].items()
        }
    return data
