PYTHON ?= python3
UV := .venv/uv/bin/uv
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: run test lint bench bench-scale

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

bench: .venv-bench/installed
	.venv-bench/bin/python -m benchmarks.run $(BENCH)

bench-scale: .venv-bench/installed
	.venv-bench/bin/python -m benchmarks.run star_scale galaxy_scale $(BENCH)

$(UV):
	$(PYTHON) -m venv --without-pip .venv
	$(PYTHON) -m venv .venv/uv
	.venv/uv/bin/pip install --quiet uv

.venv/installed: pyproject.toml uv.lock | $(UV)
	$(UV) sync --locked --compile-bytecode --python .venv/bin/python
	touch $@

# The peers are several gigabytes, so they have an environment of their own.
.venv-bench/installed: pyproject.toml uv.lock | $(UV)
	UV_PROJECT_ENVIRONMENT=.venv-bench $(UV) sync --locked --compile-bytecode --no-dev \
		--group bench --python .venv/bin/python
	touch $@
