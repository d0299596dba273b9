"""Where in a model's parameters a concept holds."""
