PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test lint example

demo: .venv/.installed
	scripts/system-packages.sh pdf
	$(BIN)/selectreport build specs/titanic.yaml

test: .venv/.dev
	scripts/system-packages.sh tests
	$(BIN)/python -m compileall -q selectreport  # Many tests start the command anew.
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

example: .venv/.installed
	$(BIN)/selectreport build specs/credit.yaml --out examples --format html,pdf
	pdftoppm -png -r 80 -singlefile examples/credit.pdf examples/credit

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e ".[dev]"
	touch $@ .venv/.installed
