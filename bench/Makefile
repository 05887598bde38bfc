# Builds the benchmarks' programs into $(BUILD)/bench. The driver asks for the ones it needs.

BUILD ?= ../build/release
OUT := $(BUILD)/bench
INCLUDE := $(abspath ../include)
LIB := $(abspath $(BUILD)/lib)

WINNOW_BACKENDS := conservative precise precise-static precise-fixed
SHARED := -L$(LIB) -Wl,-rpath,$(LIB) -lwinnow

FLAGS_conservative := -I. -I$(INCLUDE) -DMEMORY_BACKEND='"backend_winnow_conservative.h"'
LIBS_conservative := $(SHARED)
FLAGS_precise := -I. -I$(INCLUDE) -DMEMORY_BACKEND='"backend_winnow.h"'
LIBS_precise := $(SHARED)
FLAGS_precise-static := $(FLAGS_precise)
LIBS_precise-static := $(LIB)/libwinnow.a
FLAGS_precise-fixed := $(FLAGS_precise) -DWINNOW_FIXED
LIBS_precise-fixed := $(SHARED)

include workloads/Makefile

# Programs written against memory.h that are not among the portable workloads.
EXTRAS := $(basename $(notdir $(wildcard programs/*.c)))

$(foreach backend,$(WINNOW_BACKENDS),$(eval $(call backend_rule,$(backend),$(SRC))))
$(foreach backend,$(BACKENDS) $(WINNOW_BACKENDS),$(eval $(call backend_rule,$(backend),programs)))

$(foreach backend,$(WINNOW_BACKENDS),$(addprefix $(OUT)/$(backend)/,$(WORKLOADS) $(EXTRAS))): \
    $(wildcard backend_*.h $(INCLUDE)/winnow/*.h $(INCLUDE)/winnow/*/*.h)
$(addprefix $(OUT)/precise-static/,$(WORKLOADS) $(EXTRAS)): $(LIB)/libwinnow.a

$(foreach backend,$(BACKENDS) $(WINNOW_BACKENDS),$(addprefix $(OUT)/$(backend)/,$(EXTRAS))): \
    programs/probe.h $(SRC)/frames.c

# The game loop of examples/, which has its own two ways to allocate.
$(OUT)/gc/game: ../examples/frames/frames.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -DUSE_LIBGC $< -o $@ -lgc

$(OUT)/precise/game: ../examples/frames/frames.c $(wildcard $(INCLUDE)/winnow/*.h)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -I$(INCLUDE) $< -o $@ $(SHARED)

$(OUT)/gc/operations: operations.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -pthread $< -o $@ -lgc

$(OUT)/measure: measure.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $< -o $@

$(OUT)/pause_probe.so: pause_probe.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -shared -fPIC $< -o $@

# The C++ programs, as $(OUT)/cpp-BACKEND/PROGRAM. C++20 lets make_shared make a string.
FLAGS_cpp-make := -DUSE_MAKE
LIBS_cpp-make := $(SHARED)
FLAGS_cpp-ref := -DUSE_REF
LIBS_cpp-ref := $(SHARED)
FLAGS_cpp-shared := -DUSE_SHARED
FLAGS_cpp-gc := -DUSE_GC
LIBS_cpp-gc := -lgc -lgccpp

define cpp_rule
$(OUT)/$(1)/%: cpp/%.cpp $(wildcard cpp/*.hpp $(INCLUDE)/winnow/*.h* $(INCLUDE)/winnow/*/*.h*)
	@mkdir -p $$(@D)
	$$(CXX) -std=c++20 -I$(INCLUDE) $$(CFLAGS) $$(FLAGS_$(1)) $$< -o $$@ $$(LIBS_$(1))
endef
$(foreach backend,make ref shared gc,$(eval $(call cpp_rule,cpp-$(backend))))
