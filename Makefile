PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN = $(VENV)/bin
HARD_INPUTS = ../shared/hard-inputs

.PHONY: demo test hard-inputs lint docs wheel-test bench validate

demo: $(VENV)/.has-package
	$(BIN)/homophily demo --out demo
	@echo "The report is demo/report.html"

test: $(VENV)/.has-test
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadfile

hard-inputs: $(VENV)/.has-test
	if [ -d $(HARD_INPUTS) ]; then PATH="$(abspath $(BIN)):$$PATH" $(HARD_INPUTS)/check; fi

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.has-dev
	$(BIN)/mkdocs build --strict
	OPENBLAS_NUM_THREADS=1 $(BIN)/python tools/run_examples.py

wheel-test: $(VENV)/.has-dev
	$(BIN)/python tools/check_install.py $(PYTHONS)

bench: $(VENV)/.has-bench
	$(BIN)/python benchmarks/speed.py --publish
	$(BIN)/python benchmarks/california.py

validate: $(VENV)/.has-bench
	for area in measures atlas inference cliques clique_model outbreaks population; do $(BIN)/python benchmarks/validate_$$area.py || exit; done
	$(BIN)/python benchmarks/validate_study.py simulations
	$(BIN)/python benchmarks/validate_study.py counties --out $(VENV)/us_counties

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-package: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[$*]"
	touch $@
