# Every target sets up what it needs, in .venv. That takes Python 3.11+ and a C++20 compiler.
PYTHON ?= python3
BIN := .venv/bin
CPP := $(wildcard cpp/*/*pp tests/core/*pp tests/*/program/*pp benchmarks/*pp)
BUILT_FROM := pyproject.toml CMakeLists.txt $(wildcard cpp/*/* migrations/*.py migrations/*/*.py)

.PHONY: demo test install lint format sanitize benchmark vendor core-test

demo: install
	$(BIN)/python examples/demo.py

test: .venv/test
	$(BIN)/python -m compileall -q src service worker  # once, for the many programs that tests start
	$(BIN)/pytest --numprocesses 2 --dist loadfile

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

# The core's own test. `sanitize` runs it on each instruction set that this processor has.
SETS = $(shell $(BIN)/python -c "from lexiclique import _core; print(_core.in_use)")
ALL_SETS = $(shell $(BIN)/python -c "from lexiclique import _core; print(*_core.instruction_sets())")
CHECKS ?= address,undefined
core-test: FOLDER = build/$(subst $(COMMA),-,$(CHECKS))
core-test: COMMA = ,
core-test: .venv/test
	$(BIN)/cmake -S . -B $(FOLDER) -DLEXICLIQUE_CORE_TEST=ON -DLEXICLIQUE_SANITIZE=$(CHECKS) -DCMAKE_CXX_FLAGS=-O1
	$(BIN)/cmake --build $(FOLDER) --parallel $$(getconf _NPROCESSORS_ONLN) --target $(SETS)
	set -e; for set in $(SETS); do $(FOLDER)/$$set; done

sanitize: .venv/test
	$(MAKE) core-test CHECKS=address,undefined SETS="$(ALL_SETS)"
	$(MAKE) core-test CHECKS=thread SETS="$(ALL_SETS)"

# The dashboard's rendering library is kept in the tree, so that installing needs no Node.js.
VENDOR := $(CURDIR)/service/lexiclique_service/dashboard/vendor
vendor:
	mkdir -p build/vendor
	cd build/vendor && npm install --silent --no-save --prefix . preact@10.29.8 htm@3.1.1 esbuild
	cd build/vendor && echo 'export * from "htm/preact"; export { useEffect, useRef, useState } from "preact/hooks";' \
	  | npx esbuild --bundle --minify --format=esm --outfile=$(VENDOR)/preact.js \
	    --banner:js='// Preact 10.29.8 (MIT) and htm 3.1.1 (Apache-2.0), from `make vendor`. See LICENSES.'
	cd build/vendor/node_modules && tail -n +1 preact/LICENSE htm/LICENSE > $(VENDOR)/LICENSES

$(BIN)/pip:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --upgrade "pip>=25.1"

.venv/installed: $(BUILT_FROM) | $(BIN)/pip
	@echo "Compiling the core takes a few minutes."
	$(BIN)/pip install --quiet --editable ".[all]"
	touch $@

.venv/test .venv/lint .venv/bench: .venv/installed
	$(BIN)/pip install --quiet --group $(@F)
	touch $@
