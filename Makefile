PYTHON ?= python3
BIN := .venv/bin
INSTALL ?= $(BIN)/python -m pip install --quiet

.PHONY: run test lint bench accuracy soak

run: .venv/.run  ## Open the inbox, with sample threads
	$(BIN)/signoff serve --samples $(ARGS)

test: .venv/.dev  ## Run every test, in a real browser too
	@$(BIN)/python -m tests.chromium
	@$(BIN)/python -m tests.postgres
	@$(BIN)/python -m compileall -q signoff graphs tests  # or each of many processes might do it anew
	$(BIN)/pytest --numprocesses=4 --dist=loadfile $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/.dev  ## Print the speed ratios
	$(BIN)/python -m benchmarks $(ARGS)

accuracy: .venv/.dev  ## Score the keyless readers: make accuracy DATA=folder
	$(BIN)/python -m benchmarks.accuracy $(DATA) $(ARGS)

soak: .venv/.dev  ## 10,000 decisions on Postgres, under random kills
	$(BIN)/python -m tests.soak $(ARGS)

.venv/.run: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Signoff needs Python 3.11 or newer: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(INSTALL) --requirement requirements.txt --editable .
	@touch $@

.venv/.dev: .venv/.run requirements-dev.txt
	$(INSTALL) --requirement requirements-dev.txt
	@touch $@
