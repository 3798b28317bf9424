# make run                     open the app on the demo
# make run ARGS="my-study"     pass arguments to `evalcore app`
# make run EXTRAS=text,cluster install those extras too
# make test, make lint
PYTHON ?= python3
EXTRAS ?=
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check --constraint constraints.txt --editable

# Each stamp names what was installed, so that nothing is installed twice.
RUN_STAMP := .venv/installed-run-$(EXTRAS)
DEV_STAMP := .venv/installed-dev-$(EXTRAS)

.PHONY: run test lint

run: $(RUN_STAMP)
	$(BIN)/evalcore app $(ARGS)

test: $(DEV_STAMP)
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: $(DEV_STAMP)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/mypy

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 14))' || \
		{ echo "Python 3.11 to 3.14 is needed. Name one, as in: make run PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv .venv

$(RUN_STAMP): pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) ".$(if $(EXTRAS),[$(EXTRAS)])"
	@touch $@

$(DEV_STAMP): pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) ".[cluster,dev$(EXTRAS:%=,%)]"
	@touch $@ $(RUN_STAMP)
