/* Sends a file's malloc and free to the debug allocators. After GC_set_find_leak(1), each
 * CHECK_LEAKS() reports the blocks that were lost, with the lines that made them. */
#ifndef GC_LEAK_DETECTOR_H
#define GC_LEAK_DETECTOR_H

#ifndef GC_DEBUG
#define GC_DEBUG
#endif
#include "gc.h"

/* Included now, so that libc declares its own calls before they are renamed. */
#ifndef GC_DONT_INCLUDE_STDLIB
#include <stdlib.h>
#include <string.h>
#endif

#undef calloc
#undef free
#undef malloc
#undef memalign
#undef posix_memalign
#undef realloc
#undef strdup
#undef strndup

/* A product that overflows becomes a size that no allocation can meet. */
static __inline__ __attribute__((__unused__)) size_t GC_array_bytes(size_t count, size_t size)
{
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? ~(size_t)0 / 2 : bytes;
}

#define calloc(count, size) GC_MALLOC(GC_array_bytes(count, size))
#define free(block) GC_FREE(block)
#define malloc(size) GC_MALLOC(size)
#define memalign(alignment, size) GC_memalign(alignment, size)
#define posix_memalign(result, alignment, size) GC_posix_memalign(result, alignment, size)
#define realloc(block, size) GC_REALLOC(block, size)
#define strdup(text) GC_STRDUP(text)
#define strndup(text, limit) GC_STRNDUP(text, limit)

#ifndef CHECK_LEAKS
#define CHECK_LEAKS() GC_gcollect()
#endif

#endif
