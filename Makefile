# `make run` does the main job and `make test` runs the tests. Each sets up .venv when it needs to.
PYTHON ?= $(shell for p in python3 python3.14 python3.13 python3.12 python3.11 python; do \
	$$p -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$p && break; done)
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test test-providers lint

run: $(VENV)/installed
	$(BIN)/knowsim run $(ARGS)

test: $(VENV)/installed-test
	$(BIN)/python -m pytest --numprocesses 2 $(ARGS)

# Providers' SDKs hold pydantic and tokenizers back, so they get an environment of their own.
test-providers:
	$(MAKE) VENV=$(VENV)/providers $(VENV)/providers/installed-test,providers
	$(VENV)/providers/bin/python -m pytest tests/models/test_model_providers.py tests/models/local/test_local_engine.py $(ARGS)

lint: $(VENV)/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	@test -n "$(PYTHON)" || { echo "knowsim needs Python 3.11 or later. Name one: make PYTHON=..."; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --disable-pip-version-check --quiet --editable .
	@touch $@

$(VENV)/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --disable-pip-version-check --quiet --editable '.[$*]'
	@touch $@ $(VENV)/installed
