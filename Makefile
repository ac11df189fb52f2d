PYTHON ?= python3
UV := .venv/uv/bin/uv
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: run test lint

run: .venv/installed
	.venv/bin/snakemake --cores all

test: .venv/installed
	.venv/bin/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/snakefmt --check Snakefile rules workflow
	.venv/bin/snakemake --lint

$(UV):
	$(PYTHON) -m venv --without-pip .venv
	$(PYTHON) -m venv .venv/uv
	.venv/uv/bin/pip install --quiet uv

.venv/installed: pyproject.toml uv.lock | $(UV)
	$(UV) sync --locked --compile-bytecode --python .venv/bin/python
	touch $@
