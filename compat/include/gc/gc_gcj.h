/* Objects whose first word points to a type record, with a descriptor (see gc_mark.h) as the
 * record's second word. The program keeps its records alive. */
#ifndef GC_GCJ_H
#define GC_GCJ_H

#include "gc.h"

GC_BEGIN_DECLS

/* Call first. Installs a GC_mark_proc at a reserved index, for descriptors to name. Debug objects
 * always go to that procedure, from their header and with an env of 1. */
GC_API void GC_init_gcj_malloc(int index, void *procedure);

/* The kinds that it made. */
GC_API int GC_gcj_kind;
GC_API int GC_gcj_debug_kind;

/* The result is zero apart from its first word, which is `type`. */
GC_ALLOCATOR_API void *GC_gcj_malloc(size_t size, void *type);
GC_ALLOCATOR_API void *GC_gcj_malloc_ignore_off_page(size_t size, void *type);
GC_ALLOCATOR_API void *GC_debug_gcj_malloc(size_t size, void *type, GC_EXTRA_PARAMS);

GC_END_DECLS

#define GC_GCJ_MALLOC(size, type) GC_PICK_2(gcj_malloc, size, type)
#ifdef GC_DEBUG
#define GC_GCJ_MALLOC_IGNORE_OFF_PAGE(size, type) GC_GCJ_MALLOC(size, type)
#else
#define GC_GCJ_MALLOC_IGNORE_OFF_PAGE(size, type) GC_gcj_malloc_ignore_off_page(size, type)
#endif

#endif
