# Each target first installs the Debian packages that it lacks.
PYTHON := .venv/bin/python
PYTEST := $(PYTHON) -m pytest -q -n auto
C_FILES = $(shell find include src cli tools bench tests examples -name '*.[ch]')

.PHONY: all demo live papers testable test sanitize lint reference packages small wheel arm clean
all:
	@scripts/install-packages build
	@test -f build/build.ninja || cmake -S . -B build -G Ninja
	@cmake --build build

demo: all
	@scripts/install-packages demo
	@scripts/demo build/tyto build/demo

live: demo
	@scripts/live build/tyto build/demo

# docs/papers.md explains these variables.
SOUNDS ?= $(wildcard $(or $(TYTO_SHARED),../shared)/data/sounds)
option = $(if $(2),--$(1) '$(subst ','\'',$(2))')
papers: all .venv/ready
	@PYTHONPATH=bench $(PYTHON) -m papers build/tyto build/papers \
	    $(call option,sounds,$(SOUNDS)) $(call option,asa,$(ASA)) \
	    $(call option,miracle-a2,$(MIRACLE_A2)) $(call option,miracle-r2,$(MIRACLE_R2)) \
	    $(call option,cases,$(CASES)) $(call option,scenes,$(SCENES)) \
	    $(call option,models,$(MODELS)) $(if $(filter-out 0,$(TRAIN)),--train) \
	    $(call option,map-steps,$(MAP_STEPS)) $(call option,scene-steps,$(SCENE_STEPS)) $(OPTIONS)

# The command gets MPI only if that is there when its build is configured.
testable:
	@scripts/install-packages build
	@scripts/install-packages test
	@cmake -S . -B build -G Ninja
	@cmake --build build

test: testable .venv/ready
	ctest --test-dir build --output-on-failure -j 2
	$(PYTEST)

sanitize: all .venv/ready
	@test -f build-sanitize/build.ninja || cmake -S . -B build-sanitize -G Ninja -DTYTO_SANITIZE=ON
	@cmake --build build-sanitize
	ctest --test-dir build-sanitize --output-on-failure -j 2
	LSAN_OPTIONS=suppressions=$(CURDIR)/tests/leaks.supp:print_suppressions=0 \
	    TYTO_BUILD=build-sanitize $(PYTEST) -m 'not release'

lint: all .venv/ready
	@scripts/install-packages lint
	@clang-format --dry-run -Werror $(C_FILES)
	@scripts/check-layers build
	@mkdir -p build/tidy
	@sed 's/ -fcx-limited-range//' build/compile_commands.json >build/tidy/compile_commands.json
	@printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -n 1 -P $$(nproc) clang-tidy --quiet -p build/tidy
	NODE_PATH=/usr/share/nodejs eslint --format unix web
	tsc --project web
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m ruff check
	$(PYTHON) -m mypy

# pdoc has an environment of its own, which spares a reader the tests' packages.
REFERENCE_PYTHON := build/reference-venv/bin/python
reference: all
	@scripts/install-packages reference
	@test -d build/reference-venv || python3 -m venv build/reference-venv
	@$(REFERENCE_PYTHON) -m pip install -q pdoc numpy
	@mkdir -p build/reference
	doxygen tools/reference/Doxyfile
	TYTO_LIBRARY=build/libtyto.so PYTHONPATH=python \
	    $(REFERENCE_PYTHON) -c 'from tyto import *; from pdoc.__main__ import cli; cli()' \
	    --no-show-source -o build/reference/python tyto
	@echo "Open build/reference/c/index.html or build/reference/python/index.html"

packages: demo
	@scripts/install-packages test
	scripts/check-packages

small:
	@scripts/install-packages build
	@test -f build-small/build.ninja || cmake -S . -B build-small -G Ninja -DTYTO_SMALL=ON
	@cmake --build build-small

wheel: demo
	@scripts/install-packages wheel
	scripts/make-wheel build/wheel
	$(if $(filter 0,$(shell id -u)),,sudo) scripts/check-wheel build/wheel/tyto-*.whl

arm: demo
	@scripts/install-packages arm
	scripts/check-arm

.venv/ready: requirements-test.txt
	@scripts/install-packages test
	python3 -m venv .venv
	$(PYTHON) -m pip install -q --no-compile -r $<
	@touch $@

clean:
	rm -rf build build-sanitize build-small build-arm
