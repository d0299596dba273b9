"""Best responses, verdicts, and the certificates that back them."""
