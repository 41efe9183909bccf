# Each target sets up what it needs in .venv. Only Python 3.11 or later and make are required.
PYTHON ?= python3
CORES ?= 2
BIN := .venv/bin

.PHONY: demo test lint bench setup docs pins ship

demo: setup
	$(BIN)/snakemake demo --cores $(CORES) --scheduler greedy --quiet rules progress host
	@echo "Open results/demo/index.html"

test: .venv/test.installed
	$(BIN)/pytest -n $(CORES) --dist worksteal $(TESTS)

lint: .venv/lint.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/snakemake --lint

bench: .venv/bench.installed demo
	$(BIN)/python benchmarks/run.py --shares
	$(BIN)/python docs/generate.py

setup: .venv/requirements.installed

# The generated parts of the README and of docs/.
docs: setup
	$(BIN)/python docs/generate.py

# The models that come with the package: the published study's first seed on BSD.
ship:
	for model in local_esn local_esn_data convgru rls; do \
		install -D -m 644 -t workflow/echolevel/shipped/$$model \
			results/replication/models/bsd/$$model/seed0/weights.safetensors \
			results/replication/models/bsd/$$model/seed0/settings.json || exit; \
	done

# Needs Graphviz.
docs/rulegraph.svg: $(wildcard workflow/rules/*.smk)
	$(BIN)/snakemake --rulegraph --quiet | tred | dot -Tsvg -Grankdir=LR -Granksep=0.25 -o $@

pins:
	$(BIN)/python envs/pin.py

.venv/requirements.installed: envs/requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python envs/install_torch.py
	$(BIN)/pip install --quiet --requirement $< --editable .
	touch $@

.venv/%.installed: envs/%.txt .venv/requirements.installed
	$(BIN)/pip install --quiet --requirement $< --constraint envs/requirements.txt
	touch $@
