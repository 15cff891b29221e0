# Needs only Python 3.11 or later. Each target makes .venv from the locked versions if it is missing.
PYTHON ?= python3
BIN := .venv/bin
UV_VERSION := 0.14.0

# Without cached bytecode, Prefect and MLflow take three times as long to import, on every run.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo install test test-system test-compose lint lock

demo: install  ## Train on the bundled sample, and tag a sentence with the result
	$(BIN)/nerc train
	@echo
	echo "Ada Lovelace met Charles Babbage in London." | $(BIN)/nerc tag sample-en

install: .venv/installed

test: install  ## The tests that take seconds each
	$(BIN)/pytest -m "not system and not compose" -n 2 --dist loadfile $(ARGS)

test-system: install  ## The tests that start servers and kill processes
	$(BIN)/pytest -m system -n 2 --dist loadfile $(ARGS)

test-compose: install  ## docker-compose.yml, as local processes; needs docker-compose and PostgreSQL
	$(BIN)/pytest tests/flows/test_compose.py $(ARGS)

# mypy cannot follow the mapping of cli/, flows/ and tasks/ into the package, so it reads a copy laid out so.
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed
	cp -R nerc build/typed/ && cp -R cli flows tasks build/typed/nerc/
	cd build/typed && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache nerc

lock: $(BIN)/uv  ## Bring requirements.lock in line with pyproject.toml; ARGS=--upgrade takes the newest versions
	$(BIN)/uv pip compile pyproject.toml --extra dev --extra dask --extra compose --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make lock" --quiet --output-file requirements.lock $(ARGS)

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "nerc needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv==$(UV_VERSION)

# uv is many times faster, but does not read pip's settings, which a machine behind a mirror may depend on.
.venv/installed: requirements.lock pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python -r requirements.lock -e . \
		|| $(BIN)/python -m pip install -r requirements.lock -e .
	touch $@
