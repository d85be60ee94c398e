PYTHON ?= python3
ifeq ($(OS),Windows_NT)
BIN := .venv/Scripts
else
BIN := .venv/bin
endif

.PHONY: setup demo test lint bench graphs

setup: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --editable ".[dev]"
	touch $@

demo: setup
	$(BIN)/python -m uie_lightning.train model=pcafa_small model.skip=true data=demo study=demo recipe.epochs=6 method=pcafa_small
	$(BIN)/uie report outputs/demo -o outputs/demo/report.html

# One thread for each test process: more would only fight over the same cores.
test: setup
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# After a change to ToneField or to the shipped weights.
graphs: setup
	$(BIN)/python -m uie_lightning.export.shipped

# Every method, small and large.
bench: setup
	$(BIN)/uie bench train --model all --size 64 --batch-size 2
	$(BIN)/uie bench train --model all --size 256 --batch-size 1
	$(BIN)/uie bench infer --model all --size 64
	$(BIN)/uie bench infer --model all --size 512
	$(BIN)/uie bench train --size 64 --unaided
	$(BIN)/uie bench infer --unaided
	$(BIN)/uie bench infer --openvino
	$(BIN)/uie bench data
	$(BIN)/uie bench complexity
	$(BIN)/uie bench score
	$(BIN)/uie bench audit
	$(BIN)/uie bench frame
	$(BIN)/uie bench photos
	$(BIN)/uie bench start
	$(BIN)/uie bench video
	$(BIN)/uie bench preview
	$(BIN)/uie bench commands --scenes 20
	$(BIN)/uie bench commands --scenes 200
