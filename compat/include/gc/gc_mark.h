/* For runtimes that take part in marking: their own kinds of object, mark procedures and roots. */
#ifndef GC_MARK_H
#define GC_MARK_H

#include "gc.h"

GC_BEGIN_DECLS

/* ---- Descriptors: a word that says where an object's pointers are. The low bits are a tag. ----
 */

#define GC_DS_TAG_BITS 2
#define GC_DS_TAGS 3
/* The word is the number of leading bytes to scan. */
#define GC_DS_LENGTH 0
/* The other bits are a map of the object's words, the highest bit for the first word. */
#define GC_DS_BITMAP 1
/* A mark procedure finds the pointers: see GC_MAKE_PROC. */
#define GC_DS_PROC 2
/* The rest of the word is the offset of the real descriptor in the object. A negative value,
 * -(offset + GC_INDIR_PER_OBJ_BIAS), finds it in the record that the first word points to. */
#define GC_DS_PER_OBJECT 3
#define GC_INDIR_PER_OBJ_BIAS 16

/* ---- Mark procedures ---- */

#define GC_LOG_MAX_MARK_PROCS 6
#define GC_MAX_MARK_PROCS 64
#define GC_RESERVED_MARK_PROCS 8
#define GC_GCJ_RESERVED_MARK_PROC_INDEX 0
/* About how many bytes one call of a procedure should cover. */
#define GC_PROC_BYTES 100

#define GC_MAKE_PROC(index, env)                                                                   \
    ((env) << (GC_LOG_MAX_MARK_PROCS + GC_DS_TAG_BITS) | (index) << GC_DS_TAG_BITS | GC_DS_PROC)

/* A position in the mark stack, only to be passed on. */
#if defined(GC_BUILD) || defined(NOT_GCBUILD)
struct GC_ms_entry;
#else
struct GC_ms_entry {
    void *opaque;
};
#endif

/* Gives each pointer in the object to GC_MARK_AND_PUSH and returns the last top. It may run on any
 * thread, must not allocate, and must accept an object that is zero apart from its first word. */
typedef struct GC_ms_entry *(*GC_mark_proc)(GC_word *object, struct GC_ms_entry *top,
                                            struct GC_ms_entry *limit, GC_word env);

/* Returns the index for GC_MAKE_PROC. Here and below, _inner is for holders of the allocation lock.
 */
GC_API unsigned GC_new_proc(GC_mark_proc procedure);
GC_API unsigned GC_new_proc_inner(GC_mark_proc procedure);

/* Every object lies between these while a procedure runs. */
GC_API void *GC_least_plausible_heap_addr;
GC_API void *GC_greatest_plausible_heap_addr;

/* Takes any word, found at `slot`, and returns the new top. */
GC_API struct GC_ms_entry *GC_mark_and_push(void *pointer, struct GC_ms_entry *top,
                                            struct GC_ms_entry *limit, void **slot);
#define GC_MARK_AND_PUSH(pointer, top, limit, slot)                                                \
    ((GC_word)(pointer) < (GC_word)GC_least_plausible_heap_addr ||                                 \
             (GC_word)(pointer) > (GC_word)GC_greatest_plausible_heap_addr                         \
         ? (top)                                                                                   \
         : GC_mark_and_push(pointer, top, limit, slot))

/* ---- Kinds. Built in: 0 atomic, 1 normal, 2 uncollectable, 3 atomic and uncollectable. ---- */

GC_API void **GC_new_free_list(void);
GC_API void **GC_new_free_list_inner(void);

/* `add_size` adds each object's size to the descriptor; `clear` zeroes new objects. */
GC_API unsigned GC_new_kind(void **free_list, GC_word descriptor, int add_size, int clear)
    GC_ATTR_NONNULL(1);
GC_API unsigned GC_new_kind_inner(void **free_list, GC_word descriptor, int add_size, int clear)
    GC_ATTR_NONNULL(1);

GC_ALLOCATOR_API void *GC_generic_malloc(size_t size, int kind);
GC_ALLOCATOR_API void *GC_generic_malloc_ignore_off_page(size_t size, int kind);
/* For kinds 2 and 3. */
GC_ALLOCATOR_API void *GC_generic_malloc_uncollectable(size_t size, int kind);
/* For any kind, such as one that GC_get_kind_and_size returned. */
GC_ALLOCATOR_API void *GC_generic_or_special_malloc(size_t size, int kind);
GC_ALLOCATOR_API void *GC_debug_generic_or_special_malloc(size_t size, int kind, GC_EXTRA_PARAMS);
#define GC_GENERIC_OR_SPECIAL_MALLOC(size, kind) GC_PICK_2(generic_or_special_malloc, size, kind)

/* `size` may be null. */
GC_API int GC_get_kind_and_size(const void *object, size_t *size) GC_ATTR_NONNULL(1);

/* Names an object's type for reports, in at most GC_TYPE_DESCR_LEN bytes with the terminator. */
#define GC_TYPE_DESCR_LEN 40
typedef void (*GC_describe_type_fn)(void *object, char *name);
GC_API void GC_register_describe_type_fn(int kind, GC_describe_type_fn describe);

/* The collector sees a debug object from its header, the program from just after it. */
GC_API const size_t GC_debug_header_size;
GC_API GC_ATTR_CONST size_t GC_get_debug_header_size(void);
#define GC_USR_PTR_FROM_BASE(base) ((void *)((char *)(base) + GC_get_debug_header_size()))

/* ---- Hooks, called with the allocation lock held ---- */

/* Runs before each full collection, while other threads still run. */
typedef void (*GC_start_callback_proc)(void);
GC_API void GC_set_start_callback(GC_start_callback_proc callback);
GC_API GC_start_callback_proc GC_get_start_callback(void);

/* Runs in the pause to supply more roots. It must call the hook that it replaced. */
typedef void (*GC_push_other_roots_proc)(void);
GC_API void GC_set_push_other_roots(GC_push_other_roots_proc hook);
GC_API GC_push_other_roots_proc GC_get_push_other_roots(void);

/* For that hook. The range may be read later in the pause. */
GC_API void GC_push_all(void *start, void *end);
/* Reads the range before returning, and accepts interior pointers. */
GC_API void GC_push_all_eager(void *start, void *end);
/* With `all` zero, parts unchanged since the last collection may be skipped. */
GC_API void GC_push_conditional(void *start, void *end, int all);
GC_API void GC_push_finalizer_structures(void);

/* ---- Marks. Hold the allocation lock, and pass the start of an object. ---- */

GC_API int GC_is_marked(const void *object) GC_ATTR_NONNULL(1);
/* Keeps the object through this collection without scanning it. */
GC_API void GC_set_mark_bit(const void *object) GC_ATTR_NONNULL(1);
GC_API void GC_clear_mark_bit(const void *object) GC_ATTR_NONNULL(1);

/* Visits each object that the last collection marked. */
typedef void (*GC_reachable_object_proc)(void *object, size_t size, void *data);
GC_API void GC_enumerate_reachable_objects_inner(GC_reachable_object_proc visit, void *data)
    GC_ATTR_NONNULL(1);

/* Whether the address is in a root that is looked up afresh for each collection. */
GC_API int GC_is_tmp_root(void *address);

/* Wipes stale pointers from some of the unused stack, and returns its argument. */
GC_API void *GC_clear_stack(void *result);

GC_END_DECLS

#endif
