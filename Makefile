PYTHON ?= python3
BIN := .venv/bin
INSTALL ?= $(BIN)/python -m pip install --quiet
# Run apart from the other tests, since a throttled browser keeps a core busy.
RACES := tests/browser/test_slow.py
PYTEST := $(BIN)/pytest --dist=loadfile --no-loadscope-reorder

.PHONY: run test quick test-lowest lint bench accuracy soak races

run: .venv/.run  ## Open the inbox, with sample threads
	$(BIN)/signoff serve --samples $(ARGS)

test: .venv/.dev  ## Run the tests, in a real browser too
	@$(BIN)/python -m tests.support.chromium
	@$(BIN)/python -m tests.support.postgres
	@$(BIN)/python -m compileall -q signoff graphs tests  # or each of many processes might do it anew
	$(PYTEST) --numprocesses=4 --ignore=$(RACES) $(ARGS)

# Something of every layer. Add others with ARGS.
QUICK_TESTS := tests/ui tests/policy tests/subjects tests/config tests/kit/test_*.py \
	tests/desk/test_contract.py tests/runs/test_failures.py tests/storage/test_locks.py \
	tests/engines/local/test_inside_a_node.py tests/formats/test_formats.py \
	tests/node_analysis/test_nodes.py tests/http_api/test_access.py
NOT_QUICK := browser or command or crashes or postgres or server

quick: .venv/.dev  ## Run a minute's tests, with no browser, Postgres or other process
	$(PYTEST) --numprocesses=2 -m "not ($(NOT_QUICK))" $(QUICK_TESTS) $(ARGS)

# The desk's contract, the formats, the guard, the API and one page. Add others with ARGS.
LOWEST_TESTS := tests/release/test_lowest.py tests/formats/test_formats.py tests/node_analysis \
	tests/desk/test_contract.py tests/desk/test_what_runs.py tests/runs/test_together.py \
	tests/engines/local/test_changed_questions.py tests/engines/local/test_inside_a_node.py \
	tests/engines/local/test_same_question_twice.py tests/langgraph_support/test_private_names.py \
	tests/http_api/test_access.py tests/webhooks/test_command.py \
	tests/browser/test_review.py::test_edit_and_reply_stay_with_the_thread

test-lowest: .venv-lowest/.made  ## Run the core tests on the oldest versions that Signoff accepts
	.venv-lowest/bin/pytest --numprocesses=2 --dist=loadfile -k "not server" $(LOWEST_TESTS) $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.dev  ## Print the speed ratios
	$(BIN)/python -m benchmarks $(ARGS)

accuracy: .venv/.dev  ## Score the keyless readers: make accuracy DATA=folder
	$(BIN)/python -m benchmarks.accuracy $(DATA) $(ARGS)

soak: .venv/.dev  ## 10,000 decisions on Postgres, under random kills
	$(BIN)/python -m tests.crashes.soak $(ARGS)

races: .venv/.dev  ## Review, selection and Bulk, 50 times in a row on a slow connection
	$(BIN)/pytest --numprocesses=2 --dist=loadgroup $(RACES) --rounds=50 $(ARGS)

.venv/.run: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Signoff needs Python 3.11 or newer: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(INSTALL) --requirement requirements.txt --editable .
	@touch $@

.venv/.dev: .venv/.run requirements-dev.txt
	$(INSTALL) --requirement requirements-dev.txt
	@touch $@

.venv-lowest/.made: .venv/.dev requirements-lowest.txt
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-lowest
	$(BIN)/uv pip install --quiet --python .venv-lowest --resolution lowest-direct \
		--requirement pyproject.toml --extra postgres --requirement requirements-lowest.txt
	@touch $@
