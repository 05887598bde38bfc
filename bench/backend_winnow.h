/* Back end for the workloads' memory.h: Winnow, with exact types and the barrier.
 *
 * Objects may move, unless WINNOW_FIXED is defined. BLOCKING and FRAME_END keep their defaults: a
 * waiting thread is stopped like any other, and frames leave no idle time for wn_step. */

#include <winnow/winnow.h>

#ifdef WINNOW_FIXED
enum { MEMORY_FLAGS = 0 };
#else
enum { MEMORY_FLAGS = WN_MOVABLE };
#endif

#define STORE(object, field, value) WN_STORE((object)->field, value)

static inline void memory_init(void) {}

static inline void *memory_bytes(size_t size)
{
    return memory_checked(MEMORY_FLAGS ? wn_alloc_raw_movable(size) : wn_alloc_raw(size));
}

static inline void *memory_pointers(size_t size)
{
    static const wn_field slot = {"at", 0, sizeof(void *)};
    static wn_type type = {.name = "Pointers",
                           .size = sizeof(size_t),
                           .flags = MEMORY_FLAGS,
                           .element_size = sizeof(void *),
                           .element_fields = &slot,
                           .element_field_count = 1};
    return memory_checked(wn_new_sized(&type, size));
}

/* memory.h describes a struct by its size and mask, where a program would use WN_DEFINE_TYPE. So
 * types are made at first use, and each place that allocates remembers its own. */
struct memory_site {
    uint64_t pool; /* a copy of the type's, which spares the fast path a load */
    wn_type *type;
    size_t size;
    unsigned mask;
    struct memory_site *next;
};

static inline wn_type *memory_make_type(size_t size, unsigned mask)
{
    wn_field fields[32];
    wn_type type = {.name = "struct", .size = size, .flags = MEMORY_FLAGS, .fields = fields};
    for (size_t word = 0; word < 32; word++)
        if (mask >> word & 1)
            fields[type.field_count++] = (wn_field){"field", word * sizeof(void *), sizeof(void *)};
    return memory_checked(wn_make_type(&type, NULL, 0));
}

/* Sites with the same layout share one type. */
static inline void memory_resolve(struct memory_site *site, size_t size, unsigned mask)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct memory_site *sites;

    pthread_mutex_lock(&lock);
    struct memory_site *first = sites;
    while (first && (first->size != size || first->mask != mask))
        first = first->next;
    wn_type *type = first ? first->type : memory_make_type(size, mask);
    if (!first) {
        site->size = size;
        site->mask = mask;
        site->next = sites;
        sites = site;
    }
    __atomic_store_n(&site->type, type, __ATOMIC_RELEASE);
    pthread_mutex_unlock(&lock);
}

__attribute__((noinline, unused)) static void *memory_new_slow(struct memory_site *site,
                                                               size_t size, unsigned mask)
{
    if (!__atomic_load_n(&site->type, __ATOMIC_ACQUIRE))
        memory_resolve(site, size, mask);
    wn_type *type = __atomic_load_n(&site->type, __ATOMIC_ACQUIRE);
    void *object = memory_checked(wn_new_slow(type));
    uint64_t pool = __atomic_load_n(&type->pool, __ATOMIC_RELAXED);
    if (__atomic_load_n(&site->pool, __ATOMIC_RELAXED) != pool)
        __atomic_store_n(&site->pool, pool, __ATOMIC_RELAXED);
    return object;
}

/* The same instructions as wn_new. */
__attribute__((always_inline)) static inline void *memory_new(struct memory_site *site, size_t size,
                                                              unsigned mask)
{
    uint64_t pool = __atomic_load_n(&site->pool, __ATOMIC_RELAXED);
    void *object;
    return wn_bump((uint32_t)pool, pool >> 32, &object) ? object
                                                        : memory_new_slow(site, size, mask);
}

/* The arguments must be constants, as they are in NEW. */
#define memory_struct(size, mask)                                                                  \
    __extension__({                                                                                \
        static struct memory_site site;                                                            \
        memory_new(&site, size, mask);                                                             \
    })
