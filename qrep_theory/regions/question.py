"""`region`: for which values of its symbols a profile meets a concept."""

from __future__ import annotations

from typing import Any

from qrep_theory.equilibrium.decision import read_concept
from qrep_theory.errors import ModelError, NeedsNumbers, quoted
from qrep_theory.exact.reading import whole
from qrep_theory.exact.scalars import symbol, symbols_of
from qrep_theory.limits import BUDGET
from qrep_theory.model.profile import DELTA, Profile, as_profile
from qrep_theory.regions.intervals import Region, region_over


def region(
    profile: Profile,
    concept: str,
    *,
    over: Any = None,
    discount: Any = None,
    behavioural: bool = False,
    budget: int = BUDGET,
) -> Region:
    """The exact set of discount factors, or of values of one symbol, on which a concept holds.

    Parameters
    ----------
    over
        The symbol to vary, wherever the model is valid. By default it is the discount factor, over
        (0, 1), whatever number the profile gives it; or, if `discount` is given, the symbol left.

    Examples
    --------
    >>> from qrep_theory import Game, Profile, Table
    >>> game = Game.from_arrays([[3, 0], [5, 1]], [[3, 5], [0, 1]], actions=[["C", "D"]] * 2)
    >>> region(Profile(game, [Table(1, {"* D": "D"}, otherwise="C")] * 2), "equilibrium")
    equilibrium holds exactly for 2/3 <= delta < 1
    """
    profile, concept = as_profile(profile, discount).played(), read_concept(concept)
    name = None if over is None else str(over).strip()
    frees_discount = name == DELTA or (name is None and (discount is None or not profile.symbols))
    if frees_discount and not symbols_of([profile.discount]):
        profile = profile.with_discount(symbol(DELTA))
    if name is not None and name not in profile.symbols:
        held = ", ".join(profile.symbols) or "none"
        raise ModelError(f"the model has no symbol {quoted(name)}; it has {held}")
    if len(profile.symbols) > 1:
        raise NeedsNumbers(f"the model holds several symbols: {', '.join(profile.symbols)}")
    return region_over(profile, profile.symbols[0], concept, behavioural, whole(budget, "budget"))
