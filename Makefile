PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: run test lint soak bench

run: .venv/installed
	$(BIN)/recsys app

test: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

soak: .venv/installed-dev
	$(BIN)/python -m benchmarks.soak

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks .benchmarks $(ARGS)

# The last line compiles the kernels once, so that the first start does not have to.
.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt -e .
	$(BIN)/python -c "from recsys_core.workers.warm_up import warm_up; warm_up()"
	touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(BIN)/python -m pip install --quiet -r requirements-dev.txt
	touch $@
