/* Cheap, unordered finalization, done as memory is reclaimed. The callbacks run with the
 * allocation lock held, so they must not allocate. */
#ifndef GC_DISCLAIM_H
#define GC_DISCLAIM_H

#include "gc.h"

GC_BEGIN_DECLS

/* Sees each dead object of a kind, and perhaps free slots too. Non-zero keeps it for now. */
typedef int (*GC_disclaim_proc)(void *object);
/* With `keep_referents`, what a dead object points to is still valid in the callback. */
GC_API void GC_register_disclaim_proc(int kind, GC_disclaim_proc disclaim, int keep_referents)
    GC_ATTR_NONNULL(2);

struct GC_finalizer_closure {
    GC_finalization_proc proc;
    void *cd; /* its second argument */
};

/* Call before GC_finalized_malloc. */
GC_API void GC_init_finalized_malloc(void);
/* As GC_malloc, but the closure runs on the dead object. The result is one word past GC_base. */
GC_ALLOCATOR_API void *GC_finalized_malloc(size_t size, const struct GC_finalizer_closure *closure)
    GC_ATTR_NONNULL(2);

GC_END_DECLS

#endif
