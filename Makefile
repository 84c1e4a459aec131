# A thin front for CMake.
BUILD ?= build
JOBS ?= $(shell nproc)
VENV := .venv
MAKEFLAGS += --no-print-directory

.PHONY: all setup demo test test-sanitized test-install test-torch lint format bench gpu-bundle fuzz reproduce clean

all:
	cmake -S . -B $(BUILD) $(CMAKE_FLAGS)
	cmake --build $(BUILD) --parallel $(JOBS)

setup:
	@scripts/install-packages

demo: setup
	$(MAKE) all
	@scripts/demo $(BUILD)/optonn

$(VENV)/ready: tests/requirements.txt | setup
	@scripts/install-packages locales
	/usr/bin/python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --requirement $<
	touch $@

test: $(VENV)/ready
	$(MAKE) all CMAKE_FLAGS="-DOPTONN_TESTS=ON $(CMAKE_FLAGS)"
	ctest --test-dir $(BUILD) --output-on-failure --parallel $(JOBS)
	OPTONN_BUILD=$(BUILD) $(VENV)/bin/pytest --quiet --numprocesses $(JOBS) $(PYTEST_FLAGS)

test-sanitized:
	$(MAKE) test BUILD=build-sanitized PYTEST_FLAGS="-m 'not heavy'" \
		CMAKE_FLAGS="-DOPTONN_SANITIZE=ON $(CMAKE_FLAGS)"

test-install: setup
	$(MAKE) all
	scripts/test-install $(BUILD)

test-torch: .venv-bench/ready
	$(MAKE) all
	OPTONN_BUILD=$(BUILD) .venv-bench/bin/pytest --quiet tests/python

lint: $(VENV)/ready
	@scripts/install-packages clang-format-22 clang-tidy-22 libomp-22-dev
	$(MAKE) all CMAKE_FLAGS="-DOPTONN_TESTS=ON $(CMAKE_FLAGS)"
	scripts/lint $(BUILD) $(VENV)

format: $(VENV)/ready
	@scripts/install-packages clang-format-22
	git ls-files -z --cached --others --exclude-standard '*.c' '*.h' '*.cu' | xargs -0 clang-format-22 -i
	$(VENV)/bin/ruff format --quiet

.venv-bench/ready: bench/requirements.txt | setup
	@scripts/install-packages time
	/usr/bin/python3 -m venv .venv-bench
	.venv-bench/bin/pip install --quiet --requirement $<
	.venv-bench/bin/pip install --quiet --no-deps lightridge==0.2.2
	touch $@

bench: all .venv-bench/ready
	.venv-bench/bin/python bench/run.py --build $(BUILD) $(BENCH_FLAGS)

gpu-bundle: setup
	$(MAKE) all CMAKE_FLAGS="-DOPTONN_TESTS=ON $(CMAKE_FLAGS)"
	scripts/gpu-bundle $(BUILD)

FUZZ_SECONDS ?= 60
fuzz: $(VENV)/ready
	@scripts/install-packages clang-22 libclang-rt-22-dev libomp-22-dev
	$(MAKE) all
	CC=clang-22 cmake -S . -B build-fuzz -DOPTONN_SANITIZE=ON -DOPTONN_FUZZ=ON -DOPTONN_TESTS=ON
	cmake --build build-fuzz --parallel $(JOBS) --target fuzz_readers
	OPTONN_BUILD=$(BUILD) PYTHONPATH=tests $(VENV)/bin/python tests/fuzz/run.py build-fuzz $(FUZZ_SECONDS) $(READERS)

.venv-reproduce/ready: reproduce/requirements.txt | setup
	/usr/bin/python3 -m venv .venv-reproduce
	.venv-reproduce/bin/pip install --quiet --requirement $<
	touch $@

reproduce: .venv-reproduce/ready
	$(MAKE) all
	.venv-reproduce/bin/python reproduce/reproduce.py --build $(BUILD) $(PARTS)

clean:
	rm -rf build build-*
