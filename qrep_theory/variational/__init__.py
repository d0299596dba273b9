"""Exact q-gradients, and the variational conditions C(i) and C(ii)."""

from qrep_theory.variational.curves import Curve, Transfer, Witness
from qrep_theory.variational.gradients import Gradient, inner_product, q_gradient
from qrep_theory.variational.inequalities import Conditions, conditions

__all__ = [
    "Conditions",
    "Curve",
    "Gradient",
    "Transfer",
    "Witness",
    "conditions",
    "inner_product",
    "q_gradient",
]
