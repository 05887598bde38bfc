# Interleavings that would free a live object, each forced to happen.
winnow_add_test(races.slices INTERNAL slices.c cycle.c ../api/support.c)
winnow_add_test(races.fibers INTERNAL fibers.c cycle.c ../api/support.c ../threads/context.c)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64) # where a thread can step itself
  winnow_add_test(races.stops INTERNAL stops.c cycle.c ../api/support.c)
endif()
