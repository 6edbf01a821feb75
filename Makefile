PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench docs

demo: .venv/installed  ## Review a small change that has real faults.
	@$(BIN)/python examples/demo.py

test: .venv/installed-dev
	@$(BIN)/python -m compileall -q src  # The tests start the command thousands of times.
	$(BIN)/pytest -q -n auto

lint: .venv/installed-dev
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev  ## REPO is a clone of a Python project. ARGS may be "--only quick".
	$(BIN)/python benchmarks/speed.py $(REPO) $(ARGS)

docs: .venv/installed-dev
	$(BIN)/python scripts/reference_pages.py
	$(BIN)/python scripts/rules_page.py > docs/rules.md
	$(BIN)/python scripts/review_schema.py > docs/review.schema.json

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[all,dev]'
	@touch $@ .venv/installed
