# Needs only Python and make. uv is installed into .tools/, and the locked packages into .venv/.
PYTHON ?= python3
PORT ?= 8000
JOBS ?= 2
UV_VERSION := 0.13.15
UV := .tools/bin/uv
RUN := $(UV) run --locked
PYTEST := pytest -n $(JOBS) --dist loadfile --no-loadscope-reorder
# Many images set this. The tests start dozens of processes, and each would compile every import again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help demo kernels test test-integration lint format

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /make \1: /p' Makefile

demo: $(UV) ## Start the service with a demo model
	$(RUN) --no-default-groups lda-service serve --demo --port $(PORT)

kernels: $(UV)
	$(RUN) --all-extras python -c "from service.processes.rehearsal import rehearse; rehearse(training=True)"

test: kernels ## Run the tests that need no other server or browser
	$(RUN) --all-extras $(PYTEST) $(ARGS)

test-integration: kernels ## Run the tests that need PostgreSQL, S3, Dask, Chromium, Kustomize or a package index
	$(RUN) --all-extras --group integration $(PYTEST) -m integration $(ARGS)

lint: $(UV) ## Check style, types and the layers' imports
	$(RUN) --all-extras ruff check .
	$(RUN) --all-extras ruff format --check .
	$(RUN) --all-extras mypy
	$(RUN) --all-extras lint-imports

format: $(UV) ## Format the code and sort its imports
	$(RUN) ruff check --select I --fix .
	$(RUN) ruff format .

# Debian and Ubuntu split venv and pip into packages of their own, so either will do.
$(UV):
	$(PYTHON) -m venv .tools && .tools/bin/python -m pip install --quiet uv==$(UV_VERSION) || \
		{ rm -rf .tools && $(PYTHON) -m pip install --quiet --target .tools uv==$(UV_VERSION); }
