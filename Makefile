# make run                     open the app on the demo
# make run ARGS="my-study"     pass arguments to `evalcore app`
# make run EXTRAS=text,cluster install those extras too
# make test                    the quick tests
# make test-all                every test; installs the extra `text`
# make lint
# make dev                     only install what test and lint need
ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := .venv/Scripts
PIP := $(BIN)/pip.exe
else
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip
endif
EXTRAS ?=
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check --constraint constraints.txt --editable
PYTEST := $(BIN)/python -m pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

# Each stamp names what was installed, so that nothing is installed twice.
RUN_STAMP := .venv/installed-run-$(EXTRAS)
DEV_STAMP := .venv/installed-dev-$(EXTRAS)

.PHONY: run dev test test-all lint

run: $(RUN_STAMP)
	$(BIN)/evalcore app $(ARGS)

dev: $(DEV_STAMP)

test: dev
	$(PYTEST) -m "smoke or not (slow or browser or text)" $(ARGS)

test-all:
	$(MAKE) dev EXTRAS=text
	$(PYTEST) $(ARGS)

lint: dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/mypy

$(PIP):
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 14))' || \
		{ echo "Python 3.11 to 3.14 is needed. Name one, as in: make run PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv .venv

$(RUN_STAMP): pyproject.toml constraints.txt | $(PIP)
	$(INSTALL) ".$(if $(EXTRAS),[$(EXTRAS)])"
	@touch $@

$(DEV_STAMP): pyproject.toml constraints.txt | $(PIP)
	$(INSTALL) ".[cluster,notebook,dev$(EXTRAS:%=,%)]"
	@touch $@ $(RUN_STAMP)
