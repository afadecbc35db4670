# `make run` and `make test` set up all that they need in .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-quick lint benchmark reference screenshots

run: .venv/.run
	@$(BIN)/python packaging/system_libraries.py
	@$(BIN)/python -m compileall -q admin_gui
	@$(BIN)/target-admin

test: .venv/.test
	@$(BIN)/python packaging/system_libraries.py --headless
	@$(BIN)/python -m compileall -q admin_gui
	$(BIN)/pytest -n auto --dist worksteal $(ARGS)

# The SDK, the files on disk, the journal, the editor's fields, and the Demo from end to end.
QUICK_TESTS := tests/sdk tests/environment tests/adapter/journal tests/gui/form
QUICK_TESTS += tests/cli/test_living_demo.py

test-quick:
	@$(MAKE) --no-print-directory test ARGS="$(QUICK_TESTS) -k 'not remote'"

lint: .venv/.test .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32
	$(BIN)/lint-imports

benchmark: .venv/.test .venv/.benchmark
	$(BIN)/python -m tests.benchmarks $(ARGS)

reference: .venv/.run
	$(BIN)/python packaging/reference.py

screenshots: .venv/.test
	$(BIN)/python packaging/screenshots.py

$(BIN)/pip:
	$(PYTHON) packaging/virtual_environment.py .venv

.venv/.run: pyproject.toml | $(BIN)/pip
	@echo "Installing the program's libraries into .venv…"
	@$(BIN)/pip install -qq --disable-pip-version-check --editable .
	@touch $@

.venv/.test .venv/.lint .venv/.benchmark: .venv/.%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -qq --disable-pip-version-check --editable ".[$*]"
	@touch $@
