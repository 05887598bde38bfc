/* Back end for memory.h: malloc or mimalloc, with every object freed by hand. */

#ifdef USE_MIMALLOC
#include <mimalloc.h>
#define ALLOCATE(size) mi_malloc(size)
#define FREE(object) mi_free(object)
#else
#define ALLOCATE(size) malloc(size)
#define FREE(object) free(object)
#endif

#define EXPLICIT_FREE 1

static inline void memory_init(void) {}

static inline void *memory_bytes(size_t size)
{
    return memory_checked(ALLOCATE(size));
}

/* Not calloc: glibc's can bypass the per-thread cache, and a memset in plain
 * sight lets the compiler drop the stores that are overwritten at once. */
static inline void *memory_pointers(size_t size)
{
    return memset(memory_bytes(size), 0, size);
}

static inline void *memory_struct(size_t size, unsigned mask)
{
    (void)mask;
    return memory_pointers(size);
}
