PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint benchmarks setup

demo: setup
	$(BIN)/qrep verify examples/tit_for_tat.toml
	$(BIN)/qrep region examples/tit_for_tat.toml --concept equilibrium

test: setup
	$(BIN)/pytest -q -n auto

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmarks: setup
	$(BIN)/pip install --quiet --editable ".[peers]"
	$(BIN)/python -m benchmarks

setup: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
