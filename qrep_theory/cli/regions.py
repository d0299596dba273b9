"""The command about a model's parameters."""

from __future__ import annotations

from typing import Any

import click

import qrep_theory as qt
from qrep_theory.cli.options import CONCEPT, behavioural_option, budget_option, model_command, show
from qrep_theory.model.profile import Profile


@model_command("region")
@click.option("--concept", type=CONCEPT, required=True)
@click.option(
    "--over", metavar="SYMBOL", help="The symbol to vary; by default the discount factor."
)
@behavioural_option
@budget_option
def region_command(profile: Profile, as_json: bool, **options: Any) -> None:
    """The exact set of discount factors, or of a symbol's values, on which a concept holds."""
    show(qt.region(profile, **options), as_json)
