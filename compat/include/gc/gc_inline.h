/* Allocation from free lists that the program owns, one array for each thread and kind.
 *
 * An array has GC_TINY_FREELISTS entries, starts as zeros, and must lie in scanned memory. Nothing
 * traces the links of an atomic list, so the program must mark those or drop them at a collection.
 * The objects have no spare byte: a pointer just past the end does not keep one. */
#ifndef GC_INLINE_H
#define GC_INLINE_H

#include "gc.h"
#include "gc_tiny_fl.h"

#ifndef GC_ASSERT
#include <assert.h>
#define GC_ASSERT(condition) assert(condition)
#endif

#define GC_EXPECT(value, likely) __builtin_expect(value, likely)

#ifndef GC_PREFETCH_FOR_WRITE
#ifdef GC_NO_PREFETCH_FOR_WRITE
#define GC_PREFETCH_FOR_WRITE(address) ((void)0)
#else
#define GC_PREFETCH_FOR_WRITE(address) __builtin_prefetch(address, 1)
#endif
#endif

#define GC_I_PTRFREE 0
#define GC_I_NORMAL 1

GC_BEGIN_DECLS

/* Stores a chain of objects, or null, in *list. The size is a multiple of GC_GRANULE_BYTES. */
GC_API void GC_generic_malloc_many(size_t size, int kind, void **list);

GC_ALLOCATOR_API void *GC_malloc_kind(size_t size, int kind);
GC_ALLOCATOR_API void *GC_malloc_kind_global(size_t size, int kind);

/* Prints the collector's own free objects of one kind and size. */
GC_API void GC_print_free_list(int kind, size_t granules);

/* Takes an object from a list, refilling it if need be. Null means that memory ran out. */
static __inline__ __attribute__((__unused__)) void *GC_tiny_list_pop(void **list, size_t granules,
                                                                     size_t direct, int kind)
{
    void *object = *list;
    void *next;

    /* A small number in place of a pointer is a spent counter. */
    if (GC_EXPECT((GC_word)object <= direct + GC_TINY_FREELISTS + 1, 0)) {
        GC_generic_malloc_many(GC_RAW_BYTES_FROM_INDEX(granules ? granules : 1), kind, list);
        object = *list;
        if (!object)
            return object;
    }
    next = GC_NEXT(object);
    *list = next;
    GC_PREFETCH_FOR_WRITE(next);
    if (kind != GC_I_PTRFREE) {
        GC_end_stubborn_change(list);
        GC_reachable_here(next);
    }
    return object;
}

GC_END_DECLS

/* Sets `result` to an object from `lists` and runs `init`, which should overwrite the link in its
 * first word. Sizes too big for a list evaluate `fallback` instead. So does an entry that holds a
 * counter from 1 to `direct`, which spares a rarely used size a whole chain. */
#define GC_FAST_MALLOC_GRANS(result, granules, lists, direct, kind, fallback, init)                \
    do {                                                                                           \
        size_t GC_index = (granules);                                                              \
        void **GC_lists = (lists);                                                                 \
        if (GC_EXPECT(GC_index >= GC_TINY_FREELISTS, 0)) {                                         \
            (result) = (fallback);                                                                 \
        } else if (GC_lists[GC_index] && (GC_word)GC_lists[GC_index] <= (GC_word)(direct)) {       \
            GC_lists[GC_index] = (char *)GC_lists[GC_index] + GC_index + 1;                        \
            (result) = (fallback);                                                                 \
        } else {                                                                                   \
            (result) = GC_tiny_list_pop(GC_lists + GC_index, GC_index, direct, kind);              \
            if (GC_EXPECT(!(result), 0)) {                                                         \
                (result) = GC_get_oom_fn()(GC_RAW_BYTES_FROM_INDEX(GC_index));                     \
            } else {                                                                               \
                init;                                                                              \
            }                                                                                      \
        }                                                                                          \
    } while (0)

#define GC_WORDS_TO_WHOLE_GRANULES(words) GC_WORDS_TO_GRANULES((words) + (GC_GRANULE_WORDS - 1))

#define GC_MALLOC_WORDS_KIND(result, words, lists, kind, init)                                     \
    do {                                                                                           \
        size_t GC_granules = GC_WORDS_TO_WHOLE_GRANULES(words);                                    \
        GC_FAST_MALLOC_GRANS(result, GC_granules, lists, 0, kind,                                  \
                             GC_malloc_kind(GC_RAW_BYTES_FROM_INDEX(GC_granules), kind), init);    \
    } while (0)

#define GC_MALLOC_WORDS(result, words, lists)                                                      \
    GC_MALLOC_WORDS_KIND(result, words, lists, GC_I_NORMAL, GC_NEXT(result) = 0)
#define GC_MALLOC_ATOMIC_WORDS(result, words, lists)                                               \
    GC_MALLOC_WORDS_KIND(result, words, lists, GC_I_PTRFREE, (void)0)

/* A pair of pointers. Both are evaluated first, so they may allocate or mention `result`. */
#define GC_CONS(result, first, second, lists)                                                      \
    do {                                                                                           \
        void *GC_first = (void *)(first);                                                          \
        void *GC_second = (void *)(second);                                                        \
        GC_MALLOC_WORDS_KIND(result, 2, lists, GC_I_NORMAL, (void)0);                              \
        if (result) {                                                                              \
            GC_NEXT(result) = GC_first;                                                            \
            GC_ptr_store_and_dirty((void **)(result) + 1, GC_second);                              \
            GC_reachable_here(GC_first);                                                           \
        }                                                                                          \
    } while (0)

#endif
