PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt
# pip would write the bytecode on one core. A few files of libraries are for other Pythons, and fail.
BYTECODE := $(BIN)/python -m compileall -qq -j 0 .venv/lib common envs agents arena train play cli || true
MINUTES ?= 2
DEMO := runs/demo-$(shell date +%Y%m%d-%H%M%S)

.PHONY: install demo test check lint docs kernels browser benchmarks check-package

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(PIP) --editable .
	$(BYTECODE)
	touch $@

.venv/installed-%: .venv/installed
	$(PIP) --editable '.[$*]'
	$(BYTECODE)
	touch $@

# It ends with commands that show the curves and play the agent. To shorten it: make demo MINUTES=0.5
demo: install
	$(BIN)/kaartspel train duizenden --set minutes=$(MINUTES) --out $(DEMO)

# The kernels are compiled beside the linters, or else each of pytest's processes would do it.
test: .venv/installed-dev
	$(MAKE) --jobs 2 kernels lint docs browser
	$(BIN)/pytest --numprocesses 2 --dist worksteal

kernels: .venv/installed-dev
	$(BIN)/python tests/compile_kernels.py

# Any warning fails it, such as a broken link.
docs: .venv/installed-dev
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs --doctree-dir build/docs . site
	cp site/README.html site/index.html

# The quick loop: no browser, and none of the tests that are marked slow.
check: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/pytest --numprocesses 2 -m "not slow" --quiet

lint: .venv/installed-dev node_modules/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

# The page's checks need Node: the one on PATH, or else Debian's. package.json pins both tools exactly.
node_modules/installed: package.json
	@command -v npm || { command -v apt-get && apt-get update -qq && apt-get install -qq -y npm; } \
	  || { echo "The page's checks need Node.js: install it, and run this again."; exit 1; }
	npm install --loglevel=error --no-package-lock --no-audit --no-fund
	touch $@

# The table's tests need Chromium: the one on PATH, or Debian's, or else Playwright's own.
browser: .venv/installed-dev
	@command -v chromium-headless-shell || command -v chromium || command -v chromium-browser \
	  || { command -v apt-get && apt-get update -qq && apt-get install -qq -y --no-install-recommends chromium-headless-shell fonts-liberation; } \
	  || $(BIN)/playwright install chromium

benchmarks: .venv/installed-benchmarks
	for name in engine interfaces commands training processes curve reference cards strength chances beliefs master analysis table; do \
	  $(BIN)/python benchmarks/$$name.py || exit; done

check-package: install
	$(BIN)/python tests/check_package.py
