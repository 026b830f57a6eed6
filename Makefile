VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin

.PHONY: demo test lint llama proofs

demo: .venv/installed
	$(BIN)/python examples/demo_photos.py demo/images
	$(BIN)/python benchmarks/shelves.py demo/images --count 5
	$(BIN)/askance evolve demo/images --boxes demo/images/boxes.json --complete all \
		--held-out 0.3 --rounds 2 --out demo/run

test: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

proofs: .venv/installed
	proofs/run

llama: .llama/ready

.llama/ready: tests/llama.sh tests/llama-source.sh | .venv/installed
	PATH="$(CURDIR)/$(BIN):$$PATH" tests/llama.sh .llama

.venv/installed: pyproject.toml .venv/python-$(VERSION)
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# An environment that another version of Python began cannot be mended, so it is made anew.
.venv/python-$(VERSION):
	@$(PYTHON) -V 2>/dev/null | grep -qF 'Python $(VERSION).' || { echo "Python $(VERSION) is needed, and $(PYTHON) is not it: run 'uv python install $(VERSION)', or get it from python.org." >&2; exit 1; }
	@$(BIN)/python -V 2>/dev/null | grep -qF 'Python $(VERSION).' || $(PYTHON) -m venv --clear .venv
	touch $@
