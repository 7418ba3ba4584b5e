# Every target sets up what it needs, in .venv. That takes Python 3.11+ and a C++20 compiler.
PYTHON ?= python3
BIN := .venv/bin
CPP := $(wildcard cpp/*/*pp tests/core/*pp benchmarks/*pp)
BUILT_FROM := pyproject.toml CMakeLists.txt $(wildcard cpp/*/* migrations/*.py migrations/*/*.py)

.PHONY: demo test install lint format sanitize benchmark

demo: install
	$(BIN)/python examples/demo.py

test: .venv/test
	$(BIN)/pytest

install: .venv/installed

lint: .venv/lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/clang-format --dry-run --Werror $(CPP)
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/lint
	$(BIN)/ruff check --fix --exit-zero --quiet
	$(BIN)/ruff format
	$(BIN)/clang-format -i $(CPP)

benchmark: .venv/bench
	$(BIN)/python -m benchmarks $(ARGS)

# The core's own test, under each sanitizer, on each instruction set that this processor has.
SETS = $(shell $(BIN)/python -c "from lexiclique._core import *; print(*instruction_sets())")
sanitize: .venv/sanitize
	set -e; for checks in address,undefined thread; do \
	  folder=build/$${checks%,*}; \
	  $(BIN)/cmake -S . -B $$folder -DLEXICLIQUE_SANITIZE=$$checks -DCMAKE_CXX_FLAGS="-O1 -g1"; \
	  $(BIN)/cmake --build $$folder --parallel $$(getconf _NPROCESSORS_ONLN) --target $(SETS); \
	  for set in $(SETS); do $$folder/$$set; done; \
	done

$(BIN)/pip:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --upgrade "pip>=25.1"

.venv/installed: $(BUILT_FROM) | $(BIN)/pip
	@echo "Compiling the core takes a few minutes."
	$(BIN)/pip install --quiet --editable ".[all]"
	touch $@

.venv/test .venv/lint .venv/bench .venv/sanitize: .venv/installed
	$(BIN)/pip install --quiet --group $(@F)
	touch $@
