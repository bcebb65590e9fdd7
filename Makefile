PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
OLDEST ?= .venv-oldest

# Or every process would compile pandas and PyTorch anew, since they are installed without bytecode.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo picture test pytest test-oldest docs lint format

demo: $(VENV)/.base
	$(BIN)/annotrust demo --out demo-output

picture: $(VENV)/.dev demo
	$(BIN)/python docs/images/make_report_picture.py demo-output

test:
	$(MAKE) --jobs=2 pytest lint docs

pytest: $(VENV)/.dev
	$(BIN)/pytest -q -n 2 --dist worksteal --strict-skips

# Every dependency at the lowest version that pyproject.toml allows.
test-oldest: $(OLDEST)/.base
	$(OLDEST)/bin/pytest -q -n 2 tests/cli/test_main_job.py

docs: $(VENV)/.dev
	$(BIN)/mkdocs build --strict

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

# Pass options as in: make paper ARGS="--quick --tables 3 8"
.PHONY: paper bench-neural
paper: $(VENV)/.dev
	$(BIN)/python -m benchmarks.paper $(ARGS)

bench-neural: $(VENV)/.dev
	$(BIN)/python -m benchmarks.neural_speed $(ARGS)

.PHONY: bench-variational bench-training
bench-variational: $(VENV)/.dev
	$(BIN)/python -m benchmarks.variational $(ARGS)

bench-training: $(VENV)/.dev
	$(BIN)/python -m benchmarks.training $(ARGS)

.PHONY: calibrate
calibrate: $(VENV)/.dev
	$(BIN)/python -m benchmarks.calibration $(ARGS)

.PHONY: bench-accuracy
bench-accuracy: $(VENV)/.dev
	$(BIN)/python -m benchmarks.accuracy $(ARGS)
	$(if $(ARGS),,$(BIN)/python -m benchmarks.review corrections range --publish)

# Choose cases as in: make bench-speed ARGS="csv dask --publish"
.PHONY: bench-speed
bench-speed: $(VENV)/.dev
	$(BIN)/python -m benchmarks.speed $(ARGS)

.PHONY: bench-audit bench-multi bench-review bench-routing
bench-audit: $(VENV)/.base
	$(BIN)/python -m benchmarks.audit $(ARGS)

bench-multi: $(VENV)/.dev
	$(BIN)/python -m benchmarks.multi $(ARGS)

bench-review: $(VENV)/.dev
	$(BIN)/python -m benchmarks.review $(ARGS)

bench-routing: $(VENV)/.base
	$(BIN)/python -m benchmarks.routing $(ARGS)

.PHONY: bench-batches bench-known bench-projects
bench-batches: $(VENV)/.dev
	$(BIN)/python -m benchmarks.batches $(ARGS)

bench-projects: $(VENV)/.dev
	$(BIN)/python -m benchmarks.projects $(ARGS)

bench-known: $(VENV)/.dev
	$(BIN)/python -m benchmarks.known_answers $(ARGS)

.PHONY: bench-judges
bench-judges: $(VENV)/.dev
	$(BIN)/python -m benchmarks.judges $(ARGS)

.PHONY: bench-spans
bench-spans: $(VENV)/.dev
	$(BIN)/python -m benchmarks.spans $(ARGS)

.PHONY: bench-text bench-boxes
bench-text: $(VENV)/.dev
	$(BIN)/python -m benchmarks.text $(ARGS)

bench-boxes: $(VENV)/.dev
	$(BIN)/python -m benchmarks.boxes $(ARGS)

.PHONY: bench-pairs
bench-pairs: $(VENV)/.dev
	$(BIN)/python -m benchmarks.pairs $(ARGS)

.PHONY: bench-ratings
bench-ratings: $(VENV)/.dev
	$(BIN)/python -m benchmarks.ratings $(ARGS)

.PHONY: worker-biases
worker-biases: $(VENV)/.dev
	$(BIN)/python -m benchmarks.worker_biases $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

# Byte-compiling all of PyTorch and the peers would take longer than the rest of the install.
$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q --no-compile -e ".[dev]"
	touch $@ $(VENV)/.base

$(OLDEST)/.base: pyproject.toml
	$(PYTHON) -m venv --clear $(OLDEST)
	sed -n '/^dependencies/,/^]/s/^ *"\(.*\)>=\(.*\)",/\1==\2/p' $< > $(OLDEST)/pins.txt
	$(OLDEST)/bin/pip install -q --no-compile -c $(OLDEST)/pins.txt -e . \
		hypothesis pytest pytest-timeout pytest-xdist
	touch $@
