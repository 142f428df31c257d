PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
RUNNABLE := .venv/runnable

CHECKED := tests/solvers tests/formats tests/tables tests/checking tests/reporting tests/generating tests/judges \
	tests/crossing tests/settings tests/references tests/other_tools tests/test_training_calls.py \
	tests/storage/test_sweep.py

.PHONY: demo test test-quick coverage lint install data reference lock

# The demo installs only what it runs on, unless everything is there already.
demo: $(if $(wildcard $(INSTALLED)),$(INSTALLED),$(RUNNABLE))
	mkdir -p build
	PYTHONDONTWRITEBYTECODE= $(BIN)/minmoves solve data/sample.parquet -o build/answers.parquet --engine ray --overwrite
	PYTHONDONTWRITEBYTECODE= $(BIN)/minmoves report build/answers.parquet -o build/report.html --overwrite

# Two halves, side by side. Compiled code checks no indices by itself, so one half has checks on.
# The solver tests are in both.
test: $(INSTALLED)
	mkdir -p build
	NUMBA_BOUNDSCHECK=1 nice $(BIN)/pytest -q $(CHECKED) --ignore tests/solvers/test_kernel_cache.py \
		> build/bounds.log 2>&1 & checked=$$!; \
	$(BIN)/pytest -q $(addprefix --ignore ,$(filter-out tests/solvers,$(CHECKED))); plain=$$?; \
	wait $$checked; checked=$$?; \
	echo "With bounds checks:"; cat build/bounds.log; \
	[ $$plain = 0 ] && [ $$checked = 0 ]

test-quick: $(INSTALLED)
	$(BIN)/pytest -q -m 'not slow and not hypothesis'

coverage: $(INSTALLED)
	mkdir -p build/coverage
	$(BIN)/coverage erase
	$(BIN)/coverage run -m pytest -q --ignore tests/solvers $(ONLY)
	$(BIN)/coverage combine --quiet
	$(BIN)/coverage report

lint: $(INSTALLED)
	$(BIN)/lint-imports --no-cache
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install: $(INSTALLED)

$(INSTALLED): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --require-hashes -r requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	$(BIN)/python -m compileall -q pipeline workers
	touch $@

# Most of these packages' modules are never imported, so compiling them all would waste the wait.
$(RUNNABLE): pyproject.toml requirements-run.lock
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --no-deps --require-hashes -r requirements-run.lock
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@

data: $(INSTALLED)
	PATH="$(CURDIR)/$(BIN):$$PATH" sh data/remake.sh

reference: $(INSTALLED)
	$(BIN)/python tests/command_reference.py > docs/commands.md

# Needs uv.
lock:
	uv pip compile pyproject.toml --group dev --universal --python-version 3.11 \
		--generate-hashes --no-header --no-annotate --quiet -o requirements.lock
	uv pip compile pyproject.toml --constraint requirements.lock --universal --python-version 3.11 \
		--generate-hashes --no-header --no-annotate --quiet -o requirements-run.lock
