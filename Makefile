PYTHON ?= python3
BIN := .venv/bin
SHARED ?= ../shared
LOGS ?= $(SHARED)/logs
MORE_LOGS ?= $(SHARED)/more-agents
SECONDS ?= 600
# Tests get empty agent homes, so that they cannot see this machine's sessions.
SCRATCH := $(CURDIR)/build/home
ALONE := mkdir -p "$(SCRATCH)" && HOME="$(SCRATCH)" DSH_HOME= CLAUDE_CONFIG_DIR= CODEX_HOME= \
	PI_CODING_AGENT_DIR= PI_CODING_AGENT_SESSION_DIR= OPENCODE_DB= \
	XDG_CACHE_HOME= XDG_CONFIG_HOME= XDG_DATA_HOME=

.PHONY: demo test lint test-real test-install conform field accuracy bench soak fuzz snapshots screenshots

demo: .venv/.app
	@$(BIN)/ctxtop demo

test: .venv/.dev
	$(ALONE) $(BIN)/pytest -q -n logical --maxprocesses 4

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test-real: .venv/.dev .venv/.real
	$(ALONE) $(BIN)/pytest -q tests/real/test_runtime.py

test-install: .venv/.dev
	$(BIN)/python -m tests.tools.install

conform: .venv/.dev
	$(ALONE) $(BIN)/python -m tests.tools.conform $(LOGS) $(MORE_LOGS)
	$(ALONE) LOGS=$(LOGS) MORE_LOGS=$(MORE_LOGS) $(BIN)/pytest -q tests/real/test_recordings.py \
		tests/real/test_pi_and_opencode.py

field: .venv/.dev
	$(ALONE) $(BIN)/python $(SHARED)/tools/cases.py --command $(BIN)/ctxtop
	$(ALONE) $(BIN)/python $(SHARED)/tools/field.py --command $(BIN)/ctxtop

accuracy: .venv/.dev
	@$(ALONE) $(BIN)/python -m tests.tools.accuracy $(SHARED)

bench: .venv/.dev
	@$(BIN)/python -m compileall -q meter_core tui
	@$(ALONE) $(BIN)/python -m tests.tools.benchmarks $(TABLES)

soak: .venv/.dev
	@$(ALONE) $(BIN)/python -m tests.tools.benchmarks soak large

fuzz: .venv/.dev .venv/.fuzz
	for target in framing dsh claude-code codex pi opencode database; do \
		$(ALONE) $(BIN)/python -m tests.tools.fuzz $$target $(SECONDS) || exit; done

snapshots: .venv/.dev
	$(ALONE) $(BIN)/pytest -q tests/tui/test_snapshots.py --snapshot-update

screenshots: .venv/.dev
	$(ALONE) $(BIN)/python -m tests.tools.screenshots

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and "ctxtop needs Python 3.14 or newer; try make PYTHON=python3.14")'
	$(PYTHON) -m venv .venv

# An editable install is not compiled by pip, and start-up takes twice as long until it is.
.venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q --disable-pip-version-check -e '.$(if $(filter app,$*),,[$*])'
	@$(BIN)/python -m compileall -q meter_core tui
	@touch $@
