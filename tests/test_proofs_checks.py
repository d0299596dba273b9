"""Every claim's check passes, and fails once the claim is broken."""

import pytest

from proofs_checks import claims

CLAIMS = {claim.name: claim for claim in claims()}


@pytest.mark.parametrize("name", CLAIMS)
def test_claim(name):
    finding = CLAIMS[name].run()
    assert finding.passed, finding.failure
