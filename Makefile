PYTHON ?= python3
BIN := .venv/bin
IN_PARALLEL := --numprocesses 2 --dist loadfile

.PHONY: run test check

run: .venv/installed
	.ci/install-ocr
	$(BIN)/kiidweb serve $(ARGS)

test: check
	.ci/install-programs
	.ci/install-ocr
	$(BIN)/pytest $(IN_PARALLEL)
	$(BIN)/python -m tests.on_postgres $(IN_PARALLEL)

check: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --requirement requirements.txt --editable .
	touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(BIN)/pip install --requirement requirements-dev.txt
	touch $@
