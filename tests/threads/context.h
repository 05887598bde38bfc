/* A minimal stack switch, as fiber libraries write it: musl has no makecontext. */
#ifndef TESTS_THREADS_CONTEXT_H
#define TESTS_THREADS_CONTEXT_H

#include <stddef.h>

/* Pushes the preserved registers, stores the stack pointer in *from, and resumes `to`. */
void context_swap(void **from, void *to);

/* A context that calls `entry`, which must not return. */
void *context_make(void *stack, size_t bytes, void (*entry)(void));

#endif
