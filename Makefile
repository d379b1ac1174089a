NEEDED := $(strip $(shell cat .python-version))
IS_NEEDED := -c 'import sys; sys.exit("%d.%d" % sys.version_info[:2] != "$(NEEDED)")' >/dev/null 2>&1
PYTHON ?= $(shell for python in python$(NEEDED) python3 python 'py -$(NEEDED)'; do \
	$$python $(IS_NEEDED) && echo $$python && break; done)
VENV ?= .venv
RUN_ARGS ?= --serve
DATA ?= ../shared/data
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

# $(call require,INTERPRETER,ADVICE) stops make unless the interpreter is the needed version.
require = $(if $(and $1,$(shell $1 $(IS_NEEDED) && echo yes)),,$(error \
	smokewatch needs Python $(NEEDED) (onnxruntime has no build for 3.15). $2))
CHECK_VENV = $(call require,$(BIN)/python,Delete $(VENV) as it holds another version)

.PHONY: run test lint format bench

run: $(VENV)/installed
	$(BIN)/smokewatch run examples/posts.jsonl.gz --data-dir smokewatch-data/example $(RUN_ARGS)

test: $(VENV)/installed-dev
	$(BIN)/python -m pytest -ra $(PYTEST_ARGS)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/installed-dev
	$(BIN)/python -m benchmarks --data $(DATA) $(BENCH_ARGS)

format: $(VENV)/installed-dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

$(VENV)/pyvenv.cfg:
	$(call require,$(PYTHON),Install it or name it with make PYTHON=/path/to/python)
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	$(CHECK_VENV)
	$(INSTALL) -e .
	@touch $@

$(VENV)/installed-dev: pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	$(CHECK_VENV)
	$(INSTALL) -e '.[dev]'
	@touch $@ $(VENV)/installed
