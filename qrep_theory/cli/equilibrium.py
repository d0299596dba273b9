"""The commands about one profile."""
