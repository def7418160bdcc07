PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/.installed
	$(BIN)/streamasym demo

test: .venv/.installed-dev
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	@$(PYTHON) tools/check_system.py
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	@echo "Installing takes a few minutes."
	$(BIN)/python -m pip install --quiet --prefer-binary --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	@echo "Installing takes a few minutes."
	$(BIN)/python -m pip install --quiet --prefer-binary --editable ".[dev]"
	touch $@ .venv/.installed
