"""Floats against exact values, gradients and steps; estimators against the exact gradient."""

import numpy as np
import pytest
from models import GRIM, PD
from random_models import random_profile

import qrep_theory as qt
from qrep_theory.learning import cross_validate, kernels

GRIMS = qt.Profile(PD, [GRIM, GRIM], "9/10")
MONITORING = ["perfect", "public", "private"]


@pytest.mark.parametrize("monitoring", MONITORING)
@pytest.mark.parametrize(
    ("shape", "recalls", "q"),
    [
        ((2, 2), (1, 1), 0),
        ((2, 3), (1, 0), 0),
        ((2, 2), (2, 1), 2),
        ((2, 2, 2), (0, 1, 0), "1/2"),
        ((3,), (1,), 0),
    ],
)
def test_mixed(shape, recalls, q, monitoring):
    found = cross_validate(random_profile(1, shape, recalls, monitoring, "mixed"), q, 2, gamma=4)
    assert found.agrees, found


@pytest.mark.parametrize("gradient", ["continuation", "reach"])
@pytest.mark.parametrize("monitoring", MONITORING)
@pytest.mark.parametrize(
    ("shape", "recalls", "q", "options"),
    [
        ((2, 2), (1, 2), 0, {}),
        ((3, 2), (1, 1), (1, 0), {}),
        ((2, 1, 2), (1, 0, 1), 2, {}),
        ((2, 3), (0, 1), "3/2", {"tremble": "1/10"}),
        ((2, 2), (1, 2), 0, {"discount": 0}),
    ],
)
def test_behavioural(shape, recalls, q, options, monitoring, gradient):
    for seed in range(2):
        profile = random_profile(seed, shape, recalls, monitoring, "behavioural", **options)
        found = cross_validate(profile, q, 2, gamma=4, space="behavioural", gradient=gradient)
        assert found.agrees, found


@pytest.mark.parametrize("monitoring", MONITORING)
@pytest.mark.parametrize(
    ("space", "score", "q"),
    [("mixed", "consistent", 0), ("mixed", "drawn", 2), ("behavioural", "drawn", 1)],
)
def test_reinforce_is_unbiased(space, score, q, monitoring):
    profile = random_profile(2, (2, 2), (1, 0), monitoring, space, "1/2", tremble="1/10")
    options = {"space": space, "score": score, "epsilon": "1/2", "samples": 10_000}
    found = cross_validate(profile, q, 0, gradient="reinforce", **options).estimator
    assert found.agrees and np.abs(found.exact / found.standard_errors).max() > 6


def test_reinforce_sees_only_realised_payoffs():
    law = {
        a: {"g": p, "b": f"1 - {p}"}
        for a, p in zip(PD.described()[1], ["1", "1/2", "1/2", "1/4"], strict=True)
    }
    realised = [{"C g": 4, "C b": -4, "D g": 7, "D b": -1}] * 2
    game = qt.Game([["C", "D"]] * 2, monitoring=qt.Public(["g", "b"], law, realised))
    profile, paid = qt.Profile(game, [{"C": 0.5, "D": 0.5}] * 2, "1/2"), set()

    def score(probe):
        episode = probe.episode()
        paid.update(episode.payoffs.ravel())
        sums = [np.zeros_like(w) for w in probe.weights]
        for i, own in enumerate(sums):
            np.add.at(own, (episode.histories[:, i], episode.actions[:, i]), episode.returns[i])
        return probe.q_gradient([s / w for s, w in zip(sums, probe.weights, strict=True)])

    ours = cross_validate(profile, gradient="reinforce", epsilon=0, samples=3000)
    theirs = cross_validate(profile, gradient="reach", estimator=score, samples=3000)
    assert ours.agrees and paid == {4, -4, 7, -1}
    assert theirs.estimator.found == pytest.approx(ours.estimator.found)


def test_the_score_by_histories_is_biased_for_mixed_strategies():
    plays = np.arange(32)[:, None] >> np.arange(4, -1, -1) & 1

    def score(probe):
        episode, worths = probe.episode(), np.zeros((2, 32))
        for i, weights in enumerate(probe.weights):
            history = 0
            for actions in episode.actions:
                agree = plays[:, history] == actions[i]
                worths[i] += episode.returns[i] * agree / weights[agree].sum()
                history = 1 + 2 * actions[i] + actions[1 - i]
        return probe.q_gradient(worths)

    found = cross_validate(GRIMS, 0, 0, estimator=score, epsilon="1/2", samples=1500)
    assert found.gradient.agrees and not found.estimator.agrees and not found.agrees


def test_a_wrong_float_gradient_is_caught(monkeypatch):
    right = kernels.transform
    monkeypatch.setattr(kernels, "transform", lambda *a: right(*a[:-1], a[-1] + 1e-6))
    found = cross_validate(random_profile(0, (2, 2), (1, 1), "perfect", "mixed"), 1, 0)
    assert found.values.agrees and not found.gradient.agrees
