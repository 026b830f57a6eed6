PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint llama proofs

demo: .venv/installed
	$(BIN)/python examples/demo_photos.py demo/photos
	$(BIN)/askance evolve demo/photos --rounds 2 --out demo/run

test: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

proofs: .venv/installed
	proofs/run

llama: .llama/ready

.llama/ready: tests/llama.sh tests/llama-source.sh | .venv/installed
	PATH="$(CURDIR)/$(BIN):$$PATH" tests/llama.sh .llama

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "askance needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
