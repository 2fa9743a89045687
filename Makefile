PYTHON ?= python3
DATA ?= data
BIN := .venv/bin

.PHONY: demo test test-full bench

demo: .venv/installed
	$(BIN)/python -m export.tflite pretrained --quantize int8
	$(BIN)/python -m runtime --model artifacts/pretrained.int8.tflite \
		"A wonderful film, I loved every minute." "Dull, slow and far too long." "这部电影很好看"

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n 2 --dist loadfile

# Each .ci/install-* script fetches the heavy tools of one group of tests.
test-full: .venv/installed
	for script in .ci/install-*; do bash $$script || exit; done
	$(BIN)/pytest -n 2 --dist loadfile -m full

bench: .venv/installed
	$(BIN)/pip install --quiet -c constraints.txt -e '.[bench,teacher]'
	for tools in pythons android mediapipe web; do bash .ci/install-$$tools || exit; done
	$(BIN)/python -m benchmarks.run --data $(DATA) $(if $(ONLY),--only $(ONLY))

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e '.[train,dev]'
	touch $@
