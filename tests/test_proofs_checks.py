"""Every claim's check passes, and fails once the claim is broken."""

import re
from functools import cache
from pathlib import Path

import pytest
from click.testing import CliRunner

from proofs_checks import claims, estimators, proof_step
from proofs_checks.__main__ import main

CLAIMS = {claim.name: claim for claim in claims()}


@cache
def finding(name):
    return CLAIMS[name].run()


@pytest.mark.parametrize("name", CLAIMS)
def test_claim(name):
    assert finding(name).passed, finding(name).failure


BROKEN = {
    "convergence.invariant": {"q": 3},
    "convergence.for_every_q": {"q": 1},
    "estimators.log_trick": {"counted": lambda visits: 1},
    "estimators.behavioural": {"gradient": "continuation"},
    "estimators.mixed_by_history": {"score": estimators.drawn_score},
    "estimators.mixed_by_draw": {"scores": [estimators.slide_score]},
    "estimators.fixed_exploration": {"epsilon": 0},
    "exponents.summable": {"least": "1/3"},
    "exponents.closing_slide": {"p": "3/4"},
    "exponents.exploration": {"least": "1/2"},
    "lemma_2.a": {"zero": 1},
    "lemma_2.b_at_zero": {"q": 1},
    "lemma_2.b_above_zero": {"curves": [(1, 2)]},
    "lemma_2.b_in_the_dilemma": {"q": 0},
    "lemma_2.b_when_mixed": {"weight": "1/10"},
    "lemma_2.b_with_three_players": {"threshold": 2},
    "mixed_and_behavioural.lotteries_differ": {"discount": "9/10"},
    "mixed_and_behavioural.unreached_histories": {"gradient": "continuation"},
    "mixed_and_behavioural.strict_perfection": {"concept": "strict"},
    "monitoring.any_public_equilibrium": {"payoffs": (0, 1, 1, 0)},
    "monitoring.strict_public_equilibrium": {"discount": "9/10"},
    "monitoring.private_signals": {"error": "2/5"},
    "one_shot_lemma.identity": {"sign": -1},
    "one_shot_lemma.equivalence": {"concept": "equilibrium"},
    "one_shot_lemma.radius": {"exponents": [0]},
    "proof_step.without_the_step_size": {"factor": proof_step.gamma},
    "proof_step.corrected": {"factor": 1},
    "q_gradient.identities": {"shift": (1, 1, 2)},
    "q_gradient.special_cases": {"barrier": 3},
    "same_play.is_a_class": {"words": ["CCDDD"]},
    "same_play.holds_non_equilibria": {"member": "CCDCD"},
    "same_play.near_members_are_strict": {"weight": "9/10"},
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_claim_fails(name):
    assert not CLAIMS[name].run(**BROKEN[name]).passed


@pytest.mark.parametrize(
    ("name", "figures"),
    [
        ("lemma_2.b_above_zero", ["11460501/500000000000", "5113363059/200941000000000"]),
        ("lemma_2.b_when_mixed", ["9351/312500000"]),
        ("lemma_2.b_in_the_dilemma", ["All 22", "16 defect, 4 cooperate, 2 alternate"]),
        ("convergence.invariant", ["36/25", "169/100", "189/100"]),
        ("mixed_and_behavioural.unreached_histories", ["(1, 9, 0, 0, 0)", "4/49", "3/196"]),
        ("mixed_and_behavioural.strict_perfection", ["3 of the dilemma's 22"]),
        ("mixed_and_behavioural.lotteries_differ", ["181/60"]),
        ("monitoring.private_signals", ["45291/24661", "29046/16375", "127/91", "42957/24661"]),
    ],
)
def test_independently_computed_figures(name, figures):
    evidence = " ".join(finding(name).evidence)
    assert [figure for figure in figures if figure not in evidence] == []


def test_the_docs_give_each_claim_its_status():
    page = (Path(__file__).parent.parent / "docs" / "claims.md").read_text(encoding="utf-8")
    listed = dict(re.findall(r"^\| `([\w.]+)` \| (\w+) \|", page, re.M))
    assert listed == {name: claim.status.value.split()[0] for name, claim in CLAIMS.items()}


def test_the_command(monkeypatch):
    result = CliRunner().invoke(main, ["proof_step"])
    assert result.exit_code == 0
    assert "proof_step.corrected: proved symbolically in general" in result.output
    assert "1 refuted by an exact counterexample" in result.output
    assert CliRunner().invoke(main, ["nothing"]).exit_code == 2
    monkeypatch.setattr(proof_step, "vanishes", lambda expression: False)
    result = CliRunner().invoke(main, ["proof_step"])
    assert result.exit_code == 1
    assert "proof_step.corrected: CHECK FAILED" in result.output
