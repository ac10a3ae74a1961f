# Each target first sets up what it needs: a virtual environment in .venv, and Redis if none is on PATH.

PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
# The pinned versions are Linux's. For a Mac, some libraries have wheels only of older ones.
PINS := $(if $(filter Linux,$(shell uname)),--constraint constraints.txt)
INSTALL := .venv/bin/python -m pip install --quiet --disable-pip-version-check --prefer-binary $(PINS)
CONDA := $(shell command -v micromamba || command -v mamba || command -v conda)
# $(call forge,FOLDER) PACKAGES installs from conda-forge. With --quiet, micromamba would fail without a word.
forge = $(CONDA) $$([ -d $(1)/conda-meta ] && echo install || echo create) >/dev/null \
	--yes --override-channels --channel conda-forge --prefix "$(CURDIR)/$(1)"
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
PYTEST := .venv/bin/pytest --numprocesses logical --maxprocesses 4 --dist worksteal

.PHONY: demo test test-all footage testable lint install redis tools

demo: install
	@.venv/bin/portico demo

install: .venv/installed redis

# Quick tests often wait for a server, so they get more processes than there are cores.
test: testable
	$(PYTEST) --numprocesses 4 -m 'not slow' --ignore tests/footage $(ARGS)

test-all: testable
	$(PYTEST) $(ARGS)

# Real footage and photos, through the real commands.
footage: testable
	$(PYTEST) tests/footage $(ARGS)

# Tests start hundreds of processes. Where Python is told to write no bytecode, each would compile Portico again.
testable: .venv/installed-dev redis
	@.venv/bin/python -m compileall -q services shared
	@$(if $(CONDA),$(MAKE) --no-print-directory tools || echo "The tests that need those programs will skip.")

lint: .venv/installed-dev .venv/biome/bin/biome
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports
	.venv/biome/bin/biome lint --error-on-warnings

.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("Needs Python 3.11 or later: set PYTHON.")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || { $(SUDO) apt-get update && $(SUDO) apt-get install --yes python3-venv; }
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(INSTALL) --editable '.[dev]'
	@touch $@ .venv/installed

.venv/biome/bin/biome: | .venv/pyvenv.cfg
	$(if $(CONDA),,$(error The JavaScript linter comes from conda-forge: install micromamba, mamba or conda))
	$(call forge,.venv/biome) biome=2.4

# conda-forge's Redis cannot share .tools with Valkey. apt comes last, since it needs root and starts a service.
redis: | .venv/pyvenv.cfg
	@if command -v redis-server >/dev/null || command -v valkey-server >/dev/null; then :; \
	elif command -v brew >/dev/null; then brew install redis; \
	elif [ -n "$(CONDA)" ]; then $(call forge,.venv/redis) redis-server && ln -sf ../redis/bin/redis-server .venv/bin/; \
	elif command -v apt-get >/dev/null; then $(SUDO) apt-get update && $(SUDO) apt-get install --yes redis-server; \
	else echo "Install Redis 7 or later, or Valkey, and put it on PATH." >&2; exit 1; fi

# The programs that some tests need and this machine lacks.
tools: .venv/installed-dev
	$(if $(CONDA),,$(error Install micromamba, mamba or conda first))
	@missing=$$(.venv/bin/python -m tests.support.needs) && if [ -n "$$missing" ]; then \
	echo "Fetching into .tools: $$missing"; $(call forge,.tools) $$missing; fi
