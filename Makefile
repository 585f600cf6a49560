# The front door. CMake does the building; see docs/start/building.md.
PREFIX ?= /usr/local
PRESET ?= release
BENCH ?= bench
FUZZ_SECONDS ?= 600
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

# $(call build,preset,options for building,options for configuring)
build = cmake --preset $(1) $(3) --log-level=WARNING >/dev/null && cmake --build --preset $(1) -j $(JOBS) $(2)

# An interpreter cannot load what the sanitizers have built, so only these presets test the package.
tests_python = $(filter $(PRESET),release strict-gcc)
with_python = -DQUOIN_PYTHON="$(CURDIR)/build/python"

.PHONY: all run arena soak python wheel test stress sweep limits coverage fuzz portability
.PHONY: bench bench-json bench-program bench-flock compare-models growth
.PHONY: install package amalgamation exports format lint analyse clean setup
.NOTPARALLEL:

all: setup
	@$(call build,release,--target quoin-products)

run: setup
	@$(call build,release,--target quoin-products arena-bots)
	@build/release/arena-bots
	@echo "To play it yourself, in a window: make arena"

arena:
	@tools/setup build arena
	@$(call build,release,--target arena arena-server)
	@build/release/arena $(OPTIONS)

soak: setup
	@$(call build,release,--target arena-bots)
	@build/release/arena-bots --steps 200000

python: setup
	@tools/setup python
	@$(call build,release,--target quoin-python-environment,$(with_python))

wheel: setup
	@tools/setup python
	@CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) tools/check-wheel

test: setup
	@$(if $(tests_python),tools/setup python)
	@$(call build,$(PRESET),,$(if $(tests_python),$(with_python)))
	@ctest --preset $(PRESET) -j $(JOBS)

stress:
	@$(MAKE) --no-print-directory test PRESET=stress

sweep: setup
	@$(call build,$(PRESET),--target fuzz_test_corpus)
	@QUOIN_LARGE=1 build/$(PRESET)/tests/fuzz_test_corpus

limits: setup
	@$(call build,release,--target quoin-limits)
	@QUOIN_LARGE=1 ctest --preset release -R '^limits/' --timeout 1200

coverage:
	@tools/setup build coverage
	@rm -f $$(find build/coverage -name '*.gcda' 2>/dev/null)
	@$(MAKE) --no-print-directory test PRESET=coverage
	@JOBS=$(JOBS) tools/coverage

fuzz:
	@tools/setup build fuzz
	@JOBS=$(JOBS) tools/fuzz $(FUZZ_SECONDS) $(TARGETS)

# Code tuned for this processor stays in build/bench, from which nothing is installed.
bench-program:
	@tools/setup build bench
	@$(call build,$(BENCH)) >&2
	@cmake -E make_directory build/release
	@cmake -E create_symlink ../$(BENCH)/quoin-bench build/release/quoin-bench

bench-flock:
	@tools/setup build cluster
	@$(call build,$(BENCH),--target quoin-bench-flock) >&2

bench:
	@BENCH=$(BENCH) tools/bench $(WORKLOADS)

bench-json:
	@BENCH=$(BENCH) tools/bench --json $(WORKLOADS)

# Whether the example models give the statistics of their twins in Mesa, over hundreds of seeds.
compare-models: python
	@build/python/bin/python bench/models/compare.py $(MODELS)

growth: bench-program
	@tools/setup growth
	@tools/growth build/release/quoin-bench $(or $(SCALE),1) $(WORKLOADS)

install: all
	@cmake --install build/release --prefix "$(PREFIX)"

# A cluster has an MPI of its own, so the packages hold nothing that needs one.
package: setup
	@$(call build,release,--target quoin-products,-DQUOIN_MPI=OFF)
	@cpack --config build/release/CPackConfig.cmake
	@cmake --preset release -UQUOIN_MPI --log-level=WARNING >/dev/null

amalgamation: setup
	@$(call build,release,--target quoin-amalgamation)

exports: all
	@tools/exports build/release/lib >cmake/exports.txt

portability:
	@JOBS=$(JOBS) tools/portability $(PLATFORMS)

format:
	@tools/setup format
	@tools/lint reformat

lint:
	@tools/setup build arena format lint
	@JOBS=$(JOBS) tools/lint

analyse:
	@tools/setup build arena lint
	@JOBS=$(JOBS) tools/lint analyser

clean:
	rm -rf build

setup:
	@tools/setup build
