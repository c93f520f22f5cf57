# `make demo` and `make test` work on a fresh Debian 12: they install what is missing, and build.

CXX_COTAN := build/bin/cotan-c++

.PHONY: all demo test bench lint clean

all:
	@scripts/install-packages build
	@test -f build/build.ninja || cmake --preset default
	cmake --build build

demo: all
	@scripts/install-packages demo
	$(CXX_COTAN) -std=c++20 -O3 -march=native -fopenmp examples/wave/main.cpp -lpng -o build/wave
	build/wave build/wave.png

test:
	@scripts/install-packages build demo test
	cmake --preset default -DCOTAN_TESTS=ON
	cmake --build build --target all check

bench: all
	@scripts/install-packages bench
	python3 benchmarks/run.py

lint:
	@scripts/install-packages build demo test bench lint
	cmake --preset default -DCOTAN_TESTS=ON
	cmake --build build
	python3 scripts/lint.py

clean:
	rm -rf build
