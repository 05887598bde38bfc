/* Back end for the workloads' memory.h: Winnow, told only which objects hold no pointers. */

#include <winnow/winnow.h>

static inline void memory_init(void) {}

static inline void *memory_bytes(size_t size)
{
    return memory_checked(wn_alloc_raw(size));
}

static inline void *memory_pointers(size_t size)
{
    return memory_checked(wn_alloc(size));
}

static inline void *memory_struct(size_t size, unsigned mask)
{
    return mask ? memory_pointers(size) : memset(memory_bytes(size), 0, size);
}
