"""Opening a model file."""

from __future__ import annotations

from qrep_theory.model.data import from_data
from qrep_theory.model.profile import Profile
from qrep_theory.storage import FilePath, about_file, read_data


def load(path: FilePath) -> Profile:
    """Read a model from a TOML or JSON file."""
    with about_file(path):
        return from_data(read_data(path))
