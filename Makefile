# Each target does its own set-up, in .venv and .cache. See docs/development.md.
PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
INSTALLED := $(VENV)/installed

.PHONY: demo dashboard test lint bench chaos install tools constraints clean

demo: tools install
	@"$(BIN)/python" -m devkit.demo $(ARGS)

dashboard: tools install
	@"$(BIN)/python" -m devkit.demo --dashboard $(ARGS)

test: tools install
	"$(BIN)/python" -m pytest -n 2 $(ARGS)

lint: install
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"

bench: tools install
	@"$(BIN)/uv" pip install --quiet --python "$(BIN)/python" --constraint constraints.txt --editable ".[bench]"
	"$(BIN)/python" -m benchmarks $(ARGS)

chaos: tools install
	"$(BIN)/python" -m tests.chaos $(ARGS)

install: $(INSTALLED)

tools:
	@$(PYTHON) -m devkit.tools

$(VENV)/bin/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("This needs Python 3.11 or later: make PYTHON=python3.11")'
	@test -x "$(BIN)/pip" || $(PYTHON) -m venv "$(VENV)"
	@"$(BIN)/pip" install --quiet --disable-pip-version-check --constraint constraints.txt uv

$(INSTALLED): pyproject.toml constraints.txt | $(VENV)/bin/uv
	@echo "Installing Posterity and its development tools in $(VENV)..."
	@"$(BIN)/uv" pip install --quiet --python "$(BIN)/python" --constraint constraints.txt --editable ".[registry,dev]"
	@touch "$@"

# Pins new dependencies. ARGS=--upgrade moves the others too.
constraints: $(VENV)/bin/uv
	"$(BIN)/uv" pip compile --quiet pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --output-file constraints.txt $(ARGS)

clean:
	rm -rf .venv .cache
