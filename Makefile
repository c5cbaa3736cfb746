PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
RIVALS := build/rivals-venv

.PHONY: demo test test-quick lint bench

demo: $(VENV)/installed
	@$(BIN)/quarkmind demo

# More processes than cores, since many tests mostly wait.
test: $(VENV)/installed-test
	$(BIN)/python -m pytest --numprocesses 4 $(ARGS)

test-quick: $(VENV)/installed-test
	$(BIN)/python -m pytest --numprocesses 2 -m "not slow" $(ARGS)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/installed-test $(RIVALS)/installed
	scripts/with-services $(BIN)/python -m benchmarks.side_by_side $(ARGS)

# Quix Streams needs an older pydantic. The others are for the chat operators that it calls.
$(RIVALS)/installed: Makefile
	$(PYTHON) -m venv $(RIVALS)
	$(RIVALS)/bin/python -m pip install --quiet quixstreams==3.28.1 bytewax==0.21.1 \
		reactivex jinja2 msgspec pystemmer google-re2 python-dateutil webencodings
	@touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(None if (3, 11) <= sys.version_info < (3, 15) else f"This is Python {sys.version.split()[0]}. QuarkMind needs Python 3.11 to 3.14: make PYTHON=python3.13")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/python
	@echo "Installing into $(VENV). The first time takes a minute or two."
	@$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet $(if $(LOCK),--constraint $(LOCK)) --editable '.[$*]'
	@touch $@ $(VENV)/installed $(VENV)/installed-test
