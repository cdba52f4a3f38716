PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint screenshot

demo: .venv/has-aptui
	$(BIN)/aptui demo $$(test -t 0 && test -t 1 || echo --headless)

# Three workers even on two cores, since some tests mostly wait for real-time streams.
test: .venv/has-tools
	$(BIN)/pytest -n 3 --dist worksteal -q

lint: .venv/has-tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

screenshot: .venv/has-tools
	$(BIN)/python docs/screenshot.py docs/screenshot.svg

.venv/has-aptui: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -e .
	touch $@

.venv/has-tools: .venv/has-aptui
	$(BIN)/python -m pip install --quiet -e '.[dev]'
	touch $@
