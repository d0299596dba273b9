"""Payoff sets, and equilibria built to reach a payoff."""

from qrep_theory.construction.payoffs import Bounds, PayoffSets
from qrep_theory.construction.refusals import Refusal
from qrep_theory.construction.results import Construction, Punishment

__all__ = ["Bounds", "Construction", "PayoffSets", "Punishment", "Refusal"]
