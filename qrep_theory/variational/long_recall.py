"""What the players' automata settle over mixed strategies, when histories are too many to list."""

from __future__ import annotations

from flint import fmpq

from qrep_theory.equilibrium.verification import verify
from qrep_theory.model.machine import Machine
from qrep_theory.model.profile import Profile
from qrep_theory.play.equivalence import distinguishing_events
from qrep_theory.variational.curves import Curve, Shift
from qrep_theory.variational.findings import Findings
from qrep_theory.variational.gradients import earnings
from qrep_theory.variational.tables import Automata, drawn


def decide(profile: Profile, q: fmpq, budget: int) -> Findings:
    result = verify(profile, concepts=["equilibrium", "strict"], budget=budget)
    found = Findings(equilibrium=result.verdicts["equilibrium"], strict=result.verdicts["strict"])
    found.C1, found.reasons["C1"] = found.equilibrium, "at q = 0 it says that no deviation gains"
    if q:
        worths = (
            earnings(profile, i, drawn(s)) for i, s in enumerate(profile.strategies) if s.is_mixed
        )
        found.C1 = all(len(set(row)) == 1 for row in worths)
        found.reasons["C1"] = "at q > 0 it says that each player's support earns one amount"
    found.reasons["C2"] = "the histories are too many to list, and the automata do not settle it"
    if witness := result.details["strict"].witness:
        why = f"player {witness.player + 1} loses nothing by a deviation that changes the play"
        found.refute(why, _curve(profile, witness.player, [*drawn(witness.strategy)]))
    elif found.strict and not q and None not in profile.recalls:
        found.C2, found.reasons["C2"] = True, "the profile is a strict equilibrium, and q = 0"
    return found


def _curve(profile: Profile, i: int, deviations: list[Machine]) -> Curve:
    """From the worst strategy of the support to the best at hand that plays otherwise."""
    support = drawn(profile.strategies[i])
    machines = [*support, *deviations]
    worths = dict(zip(machines, earnings(profile, i, machines), strict=True))
    base = min(support, key=worths.__getitem__)
    kept = profile.with_strategy(i, base)
    rivals = (m for m in machines if distinguishing_events(kept, profile.with_strategy(i, m)))
    shift = Shift(i, base, max(rivals, key=worths.__getitem__))
    return Curve.of(profile, [*map(Automata, profile.strategies)], [shift], support[base] / 2)
