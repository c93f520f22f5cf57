# `make demo` and `make test` work on a fresh Debian 12: they install what is missing, and build.

CXX_COTAN := build/bin/cotan-c++

VENV_PYTHON := $(CURDIR)/.venv/bin/python
WITH_PYTHON := -DCOTAN_PYTHON="$(VENV_PYTHON)"

.PHONY: all demo python test bench fuzz lint clean

all:
	@scripts/install-packages build
	@test -f build/build.ninja || cmake --preset default
	cmake --build build

demo: all
	@scripts/install-packages demo
	$(CXX_COTAN) -std=c++20 -O3 -march=native -fopenmp examples/wave/main.cpp -lpng -o build/wave
	build/wave build/wave.png

python:
	@scripts/install-packages build python
	@python3 scripts/make_venv.py
	cmake --preset default $(WITH_PYTHON)
	cmake --build build --target cotan-python

test:
	@scripts/install-packages build demo python test
	@python3 scripts/make_venv.py test
	cmake --preset default -DCOTAN_TESTS=ON $(WITH_PYTHON)
	cmake --build build --target all check
	"$(VENV_PYTHON)" -m pytest

# REVISION=NAME also times that git revision, and BENCH_FLAGS go to the script.
bench: python all
	@scripts/install-packages bench
	@python3 scripts/make_venv.py --into build/peers bench
	build/peers/bin/python benchmarks/report/main.py $(if $(REVISION),--revision "$(REVISION)") $(BENCH_FLAGS)

# FUZZ_SECONDS is the time for each reader. What they learn stays in the build folder.
FUZZ_SECONDS ?= 300
# MLIR is built without sanitizers, so it does not lift the poison that its headers lay.
fuzz: export ASAN_OPTIONS := allow_user_poisoning=0:allocator_may_return_null=1:detect_container_overflow=0
fuzz:
	@scripts/install-packages build test
	cmake --preset fuzz
	cmake --build --preset fuzz
	python3 test/readers/seeds.py build/fuzz/inputs
	cd build/fuzz/inputs && for reader in StableHLO Npy; do \
	  ../test/fuzz-$$reader -max_total_time=$(FUZZ_SECONDS) -timeout=10 -malloc_limit_mb=1000000000 \
	    -dict=$$reader.dict $$reader || exit; done

lint:
	@scripts/install-packages build demo python test bench lint
	@python3 scripts/make_venv.py test
	cmake --preset default -DCOTAN_TESTS=ON $(WITH_PYTHON)
	cmake --build build
	python3 scripts/lint.py

clean:
	rm -rf build .venv
