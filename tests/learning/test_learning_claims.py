"""The numerical claims fail once they are broken."""

import pytest

from proofs_checks import learning_dynamics as claims


@pytest.mark.parametrize(
    ("claim", "instance", "failure"),
    [
        (claims.local_convergence, {"words": ["CCCCC"], "exponents": [0]}, "every start"),
        (claims.escape, {"q": 1}, "ends far"),
        (claims.noisy_escape, {"noise": 0, "steps": 100_000}, "escapes"),
        (claims.fixed_epsilon, {"word": "CCDDD"}, "no equilibrium"),
        (claims.fixed_epsilon, {"epsilon": 0}, "drawn back"),
    ],
)
def test_a_broken_claim_fails(claim, instance, failure):
    assert failure in claim.run(**instance).failure
