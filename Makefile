PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: demo test lint screenshot

demo: $(READY)
	$(BIN)/aptui demo $$(test -t 0 || echo --headless)

test: $(READY)
	$(BIN)/pytest -n auto -q

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

screenshot: $(READY)
	$(BIN)/python docs/screenshot.py docs/screenshot.svg

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -e '.[dev]'
	touch $@
