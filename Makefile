# The everyday commands. CMake does the building; see CMakePresets.json.

PRESET ?= release
PREFIX ?= /usr/local
NEED := scripts/install-packages

.PHONY: build library test lint ports docs demo bench soak install packages clean
.NOTPARALLEL:

build:
	@$(NEED) build test
	cmake --preset $(PRESET)
	cmake --build --preset $(PRESET)

# What a user needs, without the tests or their packages.
library:
	@$(NEED) build
	cmake --preset library -DCMAKE_INSTALL_PREFIX="$(PREFIX)"
	cmake --build --preset library

test: build
	@$(NEED) clients packages
	ctest --preset $(PRESET) $(ARGS)

lint:
	@$(NEED) build test bench lint
	scripts/lint $(ARGS)

ports:
	@$(NEED) build test clients packages ports
	scripts/test-ports $(ARGS)

docs:
	scripts/make-reference

demo: library
	@$(NEED) demo
	@bench/run --build build/library demo

bench: library
	@$(NEED) bench clients
	@bench/run --build build/library $(ARGS)

soak: build
	@$(NEED) clients
	scripts/soak $(ARGS)

install: library
	cmake --install build/library

packages: library
	@$(NEED) packages
	cpack --config build/library/CPackConfig.cmake

clean:
	rm -rf build
