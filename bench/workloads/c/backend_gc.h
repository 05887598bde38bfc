/* Back end for memory.h: libgc, as it comes or with an expert's settings. */

#define GC_THREADS /* also makes pthread_create register the new thread */
#include <gc.h>

#ifdef GC_TUNED

enum { GRANULE = 16, BATCHED_GRANULES = 16, INITIAL_HEAP = 64 << 20 };

/* This thread's free lists, by size in granules. libgc does not scan
 * thread-local variables, so the heads live in an uncollectable object. */
static _Thread_local void **free_lists;

#define THREAD_BEGIN()                                                                             \
    ((void)(free_lists =                                                                           \
                memory_checked(GC_MALLOC_UNCOLLECTABLE((BATCHED_GRANULES + 1) * sizeof(void *)))))
#define THREAD_END() GC_FREE(free_lists)

static inline void *memory_pointers(size_t size)
{
    size_t granules = (size + GRANULE - 1) / GRANULE;
    if (granules > BATCHED_GRANULES)
        return memory_checked(GC_MALLOC(size));
    void *object = free_lists[granules];
    if (!object)
        object = memory_checked(GC_malloc_many(granules * GRANULE));
    free_lists[granules] = GC_NEXT(object);
    GC_NEXT(object) = NULL;
    return object;
}

#else

static inline void *memory_pointers(size_t size)
{
    return memory_checked(GC_MALLOC(size));
}

#endif

/* Never batched: the links of a pointer-free list would not be traced. */
static inline void *memory_bytes(size_t size)
{
    return memory_checked(GC_MALLOC_ATOMIC(size));
}

static inline void *memory_struct(size_t size, unsigned mask)
{
    return mask ? memory_pointers(size) : memset(memory_bytes(size), 0, size);
}

static inline void memory_init(void)
{
#ifdef GC_TUNED
    GC_set_all_interior_pointers(0); /* stacks may still hold them */
    GC_set_no_dls(1);                /* static data holds no roots */
    GC_set_free_space_divisor(2);
#endif
#ifdef GC_BARRIER
    GC_set_manual_vdb_allowed(1);
#endif
    GC_INIT();
#ifdef GC_TUNED
    GC_expand_hp(INITIAL_HEAP);
    GC_start_mark_threads();
    THREAD_BEGIN();
#endif
#ifdef GC_INCREMENTAL
    GC_enable_incremental();
    GC_set_time_limit(3); /* ms */
#endif
}

#ifdef GC_INCREMENTAL
#define FRAME_END() ((void)GC_collect_a_little())
#endif

/* Incremental mode told of each store, in place of page protection. */
#ifdef GC_BARRIER
#define STORE(object, field, value) GC_ptr_store_and_dirty(&(object)->field, (value))
#endif
