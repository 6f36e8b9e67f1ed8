PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo test lint

demo: $(INSTALLED)
	$(BIN)/python tools/demo.py

test: $(INSTALLED)
	$(BIN)/pytest -q

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# MMSegmentation asks for opencv-python, which cannot be imported without libGL. Slim servers get the headless build.
$(INSTALLED): setup.cfg
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -e ".[pretrain,dev]"
	$(BIN)/python -c "import cv2" 2>/dev/null || { \
		$(BIN)/python -m pip uninstall -y opencv-python && \
		$(BIN)/python -m pip install --force-reinstall --no-deps opencv-python-headless; }
	touch $@
