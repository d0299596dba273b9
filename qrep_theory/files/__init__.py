"""Model files, Gambit's files, and other libraries' objects."""
