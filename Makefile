PYTHON ?= python3
BIN := .venv/bin
IN_PARALLEL := --numprocesses 2 --dist loadfile --no-loadscope-reorder
# The quick tests of every package: all of a small one's, and a file or two of a large one's.
QUICK := $(addprefix tests/,accuracy augment classifier core corpus drafts jobs providers review \
	sources taxonomy test_docs.py accounts/test_accounts.py approvals/test_guarded_outcomes.py \
	augments/test_concept_swap.py autoaccept/test_promise.py batches/test_batches.py \
	dashboards/test_structure.py desk/test_facts.py documents/test_rereading.py \
	encoders/test_protocol.py funds/test_bulk_edit.py knowledge/test_phrases.py \
	machine/test_regressions.py readers/sheets readers/pdf/test_extracts.py \
	releases/test_releases.py rulebook/test_trying.py runs/test_structure.py \
	system/test_unknown_fields.py terms/test_glossary.py transfer/test_importing.py \
	transfer/test_undoing.py upgrade/test_stored_names.py workshop/test_workshop.py)
ENCODERS := torch|transformers|sentence-transformers|kernels|sympy|mpmath|networkx
# Libraries are compiled as they are first used, which this variable would make each start repeat.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run serve test test-sqlite test-postgres quick-test check

# The first page is ready while the encoders' libraries and the OCR are still on their way.
run: .venv/installed-light
	@$(MAKE) --no-print-directory --jobs 2 serve .venv/installed

serve: .venv/installed-light
	$(BIN)/kiidweb serve $(ARGS)

test: check
	.ci/install-programs
	.ci/install-ocr
	@# Each suite works while the other waits. Workers give way to anything less nice than they are.
	nice -n 19 $(MAKE) --no-print-directory --jobs 2 --keep-going test-sqlite test-postgres

test-sqlite:
	$(BIN)/pytest $(IN_PARALLEL)

test-postgres:
	@printed=$$($(BIN)/python -m tests.on_postgres $(IN_PARALLEL) 2>&1); ended=$$?; \
		printf '\nOn PostgreSQL and Redis:\n%s\n' "$$printed"; exit $$ended

quick-test: .venv/installed-dev
	$(BIN)/pytest $(IN_PARALLEL) -m 'not slow' $(QUICK)

check: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed-light: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	touch .venv/encoders-pending
	grep -Ev '^($(ENCODERS))==' requirements.txt > .venv/requirements-light.txt
	$(BIN)/pip install --no-deps --no-compile --requirement .venv/requirements-light.txt --editable .
	touch $@

.venv/installed: export PIP_QUIET := 1
.venv/installed: .venv/installed-light
	@echo "Installing the encoders' libraries. Labelling and the quick model do not wait for them."
	@nice .ci/install-ocr
	@nice .ci/install-torch $(BIN)/pip $(TORCH)
	@nice $(BIN)/pip install --no-compile --requirement requirements.txt
	@rm -f .venv/encoders-pending
	@nice $(BIN)/python -m compileall -qq -j0 -x /tests/ .venv/lib kiidweb classifier augment || true
	@touch $@
	@echo "Everything is installed."

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(BIN)/pip install --requirement requirements-dev.txt
	touch $@
