/* The main interface of libgc 8.2, served by Winnow.
 *
 * Define GC_THREADS before this file to get the thread calls, and GC_DEBUG to make the
 * upper-case macros use the checking allocators. A variable shown beside a getter and a setter
 * holds the same setting; only the calls are safe while other threads run. */
#ifndef GC_H
#define GC_H

#include "gc_config_macros.h"
#include "gc_version.h"

GC_BEGIN_DECLS

/* ---- Basic types and results ---- */

typedef unsigned long GC_word;
typedef long GC_signed_word;
typedef void *GC_PTR;
typedef void *(*GC_fn_type)(void *data);

#define GC_SUCCESS 0
#define GC_DUPLICATE 1
#define GC_NO_MEMORY 2
#define GC_NO_THREADS 2
#define GC_UNIMPLEMENTED 3
#define GC_NOT_FOUND 4

/* ---- Start-up (see also GC_INIT, at the end) ---- */

/* Optional: the first allocation starts the collector too. Later calls do nothing. */
GC_API void GC_init(void);
GC_API int GC_is_init_called(void);
GC_API void GC_deinit(void);

/* Major, minor and micro version, a byte each. */
GC_API unsigned GC_get_version(void);

/* On by default: any address in an object, or just past it, keeps it. Change before start-up. */
GC_API int GC_all_interior_pointers;
GC_API void GC_set_all_interior_pointers(int on);
GC_API int GC_get_all_interior_pointers(void);

/* With interior pointers off, lets a pointer at this offset (below 4096) keep its object. */
GC_API void GC_register_displacement(size_t offset);

/* Whether code may run from the heap. Change before start-up. */
GC_API void GC_set_pages_executable(int on);
GC_API int GC_get_pages_executable(void);

/* Skips the collection made at start-up. */
GC_API int GC_dont_precollect;
GC_API void GC_set_dont_precollect(int on);
GC_API int GC_get_dont_precollect(void);

/* ---- Allocation ---- */

/* Zeroed, scanned for pointers, and freed once unreachable. */
GC_ALLOCATOR_API void *GC_malloc(size_t size);
/* Neither zeroed nor scanned. */
GC_ALLOCATOR_API void *GC_malloc_atomic(size_t size);
/* A root that lasts until GC_free. */
GC_ALLOCATOR_API void *GC_malloc_uncollectable(size_t size);
/* Lasts until GC_free, and is not scanned. */
GC_ALLOCATOR_API void *GC_malloc_atomic_uncollectable(size_t size);
/* The caller promises to hold a pointer into the first 256 bytes. */
GC_ALLOCATOR_API void *GC_malloc_ignore_off_page(size_t size);
GC_ALLOCATOR_API void *GC_malloc_atomic_ignore_off_page(size_t size);

GC_API GC_ATTR_MALLOC GC_ATTR_ALLOC_SIZE(2) void *GC_memalign(size_t alignment, size_t size);
/* Returns 0, EINVAL or ENOMEM. */
GC_API int GC_posix_memalign(void **result, size_t alignment, size_t size) GC_ATTR_NONNULL(1);

GC_API GC_ATTR_MALLOC char *GC_strdup(const char *text);
GC_API GC_ATTR_MALLOC char *GC_strndup(const char *text, size_t limit) GC_ATTR_NONNULL(1);

/* One or more objects like GC_malloc's, chained through GC_NEXT. */
GC_API GC_ATTR_MALLOC void *GC_malloc_many(size_t size);
#define GC_NEXT(object) (*(void **)(object))

/* Keeps the object's kind. Frees the old object if it moves, or if the size is 0. */
GC_API GC_ATTR_ALLOC_SIZE(2) void *GC_realloc(void *object, size_t size);
/* Optional. Takes the start of an object, or null. */
GC_API void GC_free(void *object);

/* The start of the object around any address, or null outside the heap. */
GC_API void *GC_base(void *address);
GC_API int GC_is_heap_ptr(const void *address);
/* The usable size, which may exceed the size asked for. */
GC_API size_t GC_size(const void *object) GC_ATTR_NONNULL(1);

/* Called, with no lock held, when memory runs out. The allocation returns its result. */
typedef void *(*GC_oom_func)(size_t size);
GC_API GC_oom_func GC_oom_fn;
GC_API void GC_set_oom_fn(GC_oom_func handler) GC_ATTR_NONNULL(1);
GC_API GC_oom_func GC_get_oom_fn(void);
/* Prints a message and exits. */
GC_API void GC_abort_on_oom(void);

/* Old names. A stubborn object is an ordinary one, and a change needs no announcement. */
GC_API void *GC_malloc_stubborn(size_t size);
GC_API void GC_change_stubborn(const void *object);

/* ---- Collecting ---- */

/* On return, links are cleared and finalizers have run or are queued. */
GC_API void GC_gcollect(void);
/* Also gives free memory back to the system. */
GC_API void GC_gcollect_and_unmap(void);
GC_API void GC_set_force_unmap_on_gcollect(int on);
GC_API int GC_get_force_unmap_on_gcollect(void);

/* Polled during a collection; a non-zero answer abandons it. Must not allocate. */
typedef int (*GC_stop_func)(void);
/* Returns 1 if the collection finished. */
GC_API int GC_try_to_collect(GC_stop_func stop) GC_ATTR_NONNULL(1);
/* The stop function of every other collection. */
GC_API void GC_set_stop_func(GC_stop_func stop) GC_ATTR_NONNULL(1);
GC_API GC_stop_func GC_get_stop_func(void);

/* These nest, and hold back explicit collections too. The variable is the depth. */
GC_API int GC_dont_gc;
GC_API void GC_disable(void);
GC_API void GC_enable(void);
GC_API int GC_is_disabled(void);

/* Holds back only the collections that allocation would start. */
GC_API void GC_set_disable_automatic_collection(int on);
GC_API int GC_get_disable_automatic_collection(void);

/* No collection runs during the function, so it may read weak links. It must not allocate. */
GC_API void *GC_call_with_alloc_lock(GC_fn_type function, void *data) GC_ATTR_NONNULL(1);

/* Keeps an object alive up to this point, whatever the optimiser does. */
#define GC_reachable_here(pointer) __asm__ __volatile__("" : : "X"(pointer) : "memory")
/* Does nothing with its argument, out of the optimiser's sight. */
GC_API void GC_noop1(GC_word value);

/* ---- Heap size ---- */

/* Makes room for this many more bytes. Returns 0 on failure. */
GC_API int GC_expand_hp(size_t bytes);
/* 0 means no limit. */
GC_API void GC_set_max_heap_size(GC_word bytes);

/* A larger divisor trades time for a smaller heap. */
GC_API GC_word GC_free_space_divisor;
GC_API void GC_set_free_space_divisor(GC_word divisor);
GC_API GC_word GC_get_free_space_divisor(void);

/* The least that is allocated between two automatic collections. */
GC_API void GC_set_min_bytes_allocd(size_t bytes);
GC_API size_t GC_get_min_bytes_allocd(void);

/* Grow the heap only when a collection leaves no other choice. */
GC_API int GC_dont_expand;
GC_API void GC_set_dont_expand(int on);
GC_API int GC_get_dont_expand(void);

/* Fill the heap before collecting. */
GC_API int GC_use_entire_heap;

/* Extra collections to try before reporting that memory ran out. */
GC_API GC_word GC_max_retries;
GC_API void GC_set_max_retries(GC_word count);
GC_API GC_word GC_get_max_retries(void);

/* Bytes that no collection can free, such as uncollectable objects. */
GC_API GC_word GC_non_gc_bytes;
GC_API void GC_set_non_gc_bytes(GC_word bytes);
GC_API GC_word GC_get_non_gc_bytes(void);

/* ---- Incremental collection ---- */

GC_API void GC_enable_incremental(void);
GC_API int GC_is_incremental_mode(void);
GC_API void GC_start_incremental_collection(void);
/* Does one slice of work. Non-zero while more remains. */
GC_API int GC_collect_a_little(void);

/* The pause to aim for, in milliseconds. */
#define GC_TIME_UNLIMITED 999999
GC_API unsigned long GC_time_limit;
GC_API void GC_set_time_limit(unsigned long milliseconds);
GC_API unsigned long GC_get_time_limit(void);

/* The same with a fraction: tv_nsec stays below one million. */
struct GC_timeval_s {
    unsigned long tv_ms;
    unsigned long tv_nsec;
};
GC_API void GC_set_time_limit_tv(struct GC_timeval_s limit);
GC_API struct GC_timeval_s GC_get_time_limit_tv(void);

/* Partial collections between two full ones. */
GC_API int GC_full_freq;
GC_API void GC_set_full_freq(int count);
GC_API int GC_get_full_freq(void);

/* Work per slice, and the tries at finishing within the time limit. */
GC_API void GC_set_rate(int rate);
GC_API int GC_get_rate(void);
GC_API void GC_set_max_prior_attempts(int count);
GC_API int GC_get_max_prior_attempts(void);

/* Set before GC_enable_incremental, this promises to report every pointer store into the heap. */
GC_API void GC_set_manual_vdb_allowed(int on);
GC_API int GC_get_manual_vdb_allowed(void);
/* Reports stores already made. Keep the stored pointers reachable until it returns. */
GC_API void GC_end_stubborn_change(const void *object) GC_ATTR_NONNULL(1);
/* Stores and reports. */
GC_API void GC_ptr_store_and_dirty(void *slot, const void *value);

/* The memory in which a system call's write could fault, as a set of these bits. */
#define GC_PROTECTS_NONE 0
#define GC_PROTECTS_POINTER_HEAP 1
#define GC_PROTECTS_PTRFREE_HEAP 2
#define GC_PROTECTS_STATIC_DATA 4
#define GC_PROTECTS_STACK 8
GC_API int GC_incremental_protection_needs(void);

/* ---- Roots. A range excludes its end. ---- */

GC_API void GC_add_roots(void *start, void *end);
/* Drops the added ranges that lie wholly inside this one. */
GC_API void GC_remove_roots(void *start, void *end);
GC_API void GC_clear_roots(void);
GC_API void GC_exclude_static_roots(void *start, void *end);
GC_API void GC_clear_exclusion_table(void);

/* Stops treating the static data of the program and its libraries as roots. */
GC_API int GC_no_dls;
GC_API void GC_set_no_dls(int on);
GC_API int GC_get_no_dls(void);

/* Asked about each data segment of each library; 0 leaves it unscanned. */
typedef int (*GC_has_static_roots_func)(const char *library, void *start, size_t size);
GC_API void GC_register_has_static_roots_callback(GC_has_static_roots_func filter);

/* ---- Finalizers ---- */

typedef void (*GC_finalization_proc)(void *object, void *data);

/* An object has one finalizer, which runs once. Registering replaces it, a null one removes it,
 * and the former one comes back through the last two arguments unless they are null.
 *
 * Here, whatever a dead object reaches is finalized after it, and a cycle never is. */
GC_API void GC_register_finalizer(void *object, GC_finalization_proc finalizer, void *data,
                                  GC_finalization_proc *old_finalizer, void **old_data)
    GC_ATTR_NONNULL(1);
/* The same, but pointers from the object to itself make no cycle. */
GC_API void GC_register_finalizer_ignore_self(void *object, GC_finalization_proc finalizer,
                                              void *data, GC_finalization_proc *old_finalizer,
                                              void **old_data) GC_ATTR_NONNULL(1);
/* Delays nothing that the object reaches, so cycles are finalized. */
GC_API void GC_register_finalizer_no_order(void *object, GC_finalization_proc finalizer, void *data,
                                           GC_finalization_proc *old_finalizer, void **old_data)
    GC_ATTR_NONNULL(1);
/* Waits until no other object that awaits finalization reaches this one. */
GC_API void GC_register_finalizer_unreachable(void *object, GC_finalization_proc finalizer,
                                              void *data, GC_finalization_proc *old_finalizer,
                                              void **old_data) GC_ATTR_NONNULL(1);

/* On by default: what an unordered finalizer's object reaches stays valid until it has run. */
GC_API int GC_java_finalization;
GC_API void GC_set_java_finalization(int on);
GC_API int GC_get_java_finalization(void);

/* Finalizers then run only inside GC_invoke_finalizers, which returns how many it ran. */
GC_API int GC_finalize_on_demand;
GC_API void GC_set_finalize_on_demand(int on);
GC_API int GC_get_finalize_on_demand(void);
GC_API int GC_should_invoke_finalizers(void);
GC_API int GC_invoke_finalizers(void);

/* Told, at most once per collection, that finalizers await that call. */
typedef void (*GC_finalizer_notifier_proc)(void);
GC_API GC_finalizer_notifier_proc GC_finalizer_notifier;
GC_API void GC_set_finalizer_notifier(GC_finalizer_notifier_proc notifier);
GC_API GC_finalizer_notifier_proc GC_get_finalizer_notifier(void);

/* Sees each object as it is queued, with the allocation lock held. */
typedef void (*GC_await_finalize_proc)(void *object);
GC_API void GC_set_await_finalize_proc(GC_await_finalize_proc observer);
GC_API GC_await_finalize_proc GC_get_await_finalize_proc(void);

/* Collect early when a finalizer is registered more often than once in this many bytes. */
GC_API void GC_set_allocd_bytes_per_finalizer(GC_word bytes);
GC_API GC_word GC_get_allocd_bytes_per_finalizer(void);

/* ---- Weak references ---- */

/* A form of a pointer that keeps nothing alive. Reveal it under the allocation lock. */
typedef GC_word GC_hidden_pointer;
#define GC_HIDE_POINTER(pointer) (~(GC_hidden_pointer)(pointer))
#define GC_REVEAL_POINTER(hidden) ((void *)GC_HIDE_POINTER(hidden))
#if defined(GC_I_HIDE_POINTERS) || defined(I_HIDE_POINTERS)
#define HIDE_POINTER(pointer) GC_HIDE_POINTER(pointer)
#define REVEAL_POINTER(hidden) GC_REVEAL_POINTER(hidden)
#endif

/* Zeroes *link when the object becomes unreachable, before any finalizer could revive it.
 * Returns GC_SUCCESS, GC_DUPLICATE (the link now follows this object) or GC_NO_MEMORY. */
GC_API int GC_general_register_disappearing_link(void **link, const void *object) GC_ATTR_NONNULL(1)
    GC_ATTR_NONNULL(2);
/* The object is the one that contains the link. */
GC_API int GC_register_disappearing_link(void **link) GC_ATTR_NONNULL(1);
/* Moves the registration, not the contents. Returns GC_SUCCESS, GC_DUPLICATE or GC_NOT_FOUND. */
GC_API int GC_move_disappearing_link(void **link, void **new_link) GC_ATTR_NONNULL(2);
/* Returns 1 if the link was registered. */
GC_API int GC_unregister_disappearing_link(void **link);

/* A long link lasts until no finalizer can revive its object. */
GC_API int GC_register_long_link(void **link, const void *object) GC_ATTR_NONNULL(1)
    GC_ATTR_NONNULL(2);
GC_API int GC_move_long_link(void **link, void **new_link) GC_ATTR_NONNULL(2);
GC_API int GC_unregister_long_link(void **link);

/* Before each collection, with the allocation lock held, the function chooses the strength of each
 * toggle reference. Set it before adding any. */
typedef enum { GC_TOGGLE_REF_DROP, GC_TOGGLE_REF_STRONG, GC_TOGGLE_REF_WEAK } GC_ToggleRefStatus;
typedef GC_ToggleRefStatus (*GC_toggleref_func)(void *object);
GC_API void GC_set_toggleref_func(GC_toggleref_func choose);
GC_API GC_toggleref_func GC_get_toggleref_func(void);
GC_API int GC_toggleref_add(void *object, int is_strong) GC_ATTR_NONNULL(1);

/* ---- Stacks ---- */

/* The cold end of a stack: its highest address. */
struct GC_stack_base {
    void *mem_base;
};

/* The cold end of the main thread's stack, read at each collection. */
GC_API char *GC_stackbottom;

/* Asks the system about the calling thread. */
GC_API int GC_get_stack_base(struct GC_stack_base *base) GC_ATTR_NONNULL(1);
/* Passes the function a base that covers its own frames. */
typedef void *(*GC_stack_base_func)(struct GC_stack_base *base, void *data);
GC_API void *GC_call_with_stack_base(GC_stack_base_func function, void *data) GC_ATTR_NONNULL(1);

/* Gives the base on record for the calling thread, and returns a handle to that thread. */
GC_API void *GC_get_my_stackbottom(struct GC_stack_base *base) GC_ATTR_NONNULL(1);
/* For stack switching. A null handle is the calling thread. Hold the allocation lock. */
GC_API void GC_set_stackbottom(void *thread, const struct GC_stack_base *base) GC_ATTR_NONNULL(2);

/* Collections leave the thread alone during the function, which must not touch heap pointers... */
GC_API void *GC_do_blocking(GC_fn_type function, void *data) GC_ATTR_NONNULL(1);
/* ...except inside this call. */
GC_API void *GC_call_with_gc_active(GC_fn_type function, void *data) GC_ATTR_NONNULL(1);

/* ---- Threads and fork ---- */

/* Before start-up: 1 installs fork handlers, -1 leaves the three calls below to the program. */
GC_API void GC_set_handle_fork(int mode);
GC_API void GC_atfork_prepare(void);
GC_API void GC_atfork_parent(void);
GC_API void GC_atfork_child(void);

/* Allows parallel marking, for instance in the child of a fork. */
GC_API void GC_start_mark_threads(void);

#ifdef GC_THREADS
/* Markers besides the collecting thread. */
GC_API int GC_parallel;
GC_API int GC_get_parallel(void);
/* Markers in all; 0 chooses by itself. Call before start-up. */
GC_API void GC_set_markers_count(unsigned count);

/* For threads that GC_pthread_create did not make. A known thread gets GC_DUPLICATE. */
GC_API void GC_allow_register_threads(void);
GC_API int GC_register_my_thread(const struct GC_stack_base *base) GC_ATTR_NONNULL(1);
GC_API int GC_unregister_my_thread(void);
GC_API int GC_thread_is_registered(void);
/* Describes the calling thread's own stack and its signal stack. */
GC_API void GC_register_altstack(void *stack, GC_word stack_size, void *altstack,
                                 GC_word altstack_size);

/* The signals that stop and restart threads. Set them before start-up. */
GC_API void GC_set_suspend_signal(int number);
GC_API int GC_get_suspend_signal(void);
GC_API void GC_set_thr_restart_signal(int number);
GC_API int GC_get_thr_restart_signal(void);

/* Stops every other registered thread, and holds the allocation lock until the restart. */
GC_API void GC_stop_world_external(void);
GC_API void GC_start_world_external(void);

GC_API void GC_alloc_lock(void);
GC_API void GC_alloc_unlock(void);
#else
#define GC_alloc_lock() ((void)0)
#define GC_alloc_unlock() ((void)0)
#endif

/* ---- Statistics, in bytes unless named otherwise ---- */

/* The number of collections so far. */
GC_API GC_word GC_gc_no;
GC_API GC_word GC_get_gc_no(void);

/* The first two leave out memory that was given back to the system. */
GC_API size_t GC_get_heap_size(void);
GC_API size_t GC_get_free_bytes(void);
GC_API size_t GC_get_unmapped_bytes(void);
GC_API size_t GC_get_bytes_since_gc(void);
GC_API size_t GC_get_total_bytes(void);
/* The five above at one instant. Null arguments are skipped. */
GC_API void GC_get_heap_usage_safe(GC_word *heap_size, GC_word *free_bytes, GC_word *unmapped_bytes,
                                   GC_word *bytes_since_gc, GC_word *total_bytes);

GC_API size_t GC_get_expl_freed_bytes_since_gc(void);
GC_API size_t GC_get_obtained_from_os_bytes(void);
/* The size of the blocks in use. */
GC_API size_t GC_get_memory_use(void);
/* What a small request is rounded up to: 0 if not yet known, (size_t)-1 if it is not small. */
GC_API size_t GC_get_size_map_at(int size);

struct GC_prof_stats_s {
    GC_word heapsize_full;   /* with the unmapped bytes */
    GC_word free_bytes_full; /* likewise */
    GC_word unmapped_bytes;
    GC_word bytes_allocd_since_gc;
    GC_word allocd_bytes_before_gc;
    GC_word non_gc_bytes;
    GC_word gc_no;
    GC_word markers_m1; /* as GC_get_parallel */
    GC_word bytes_reclaimed_since_gc;
    GC_word reclaimed_bytes_before_gc;
    GC_word expl_freed_bytes_since_gc;
    GC_word obtained_from_os_bytes;
};
/* Returns how many of the `size` bytes got figures. Any others are set to all ones. */
GC_API size_t GC_get_prof_stats(struct GC_prof_stats_s *stats, size_t size);
#ifdef GC_THREADS
/* For callers that hold the allocation lock. */
GC_API size_t GC_get_prof_stats_unsafe(struct GC_prof_stats_s *stats, size_t size);
#endif

/* Milliseconds spent in full collections since the first call. */
GC_API void GC_start_performance_measurement(void);
GC_API unsigned long GC_get_full_gc_total_time(void);

/* ---- Events. Listeners run with the allocation lock held. ---- */

typedef enum {
    GC_EVENT_START,
    GC_EVENT_MARK_START,
    GC_EVENT_MARK_END,
    GC_EVENT_RECLAIM_START,
    GC_EVENT_RECLAIM_END,
    GC_EVENT_END,
    GC_EVENT_PRE_STOP_WORLD,
    GC_EVENT_POST_STOP_WORLD,
    GC_EVENT_PRE_START_WORLD,
    GC_EVENT_POST_START_WORLD,
    GC_EVENT_THREAD_SUSPENDED,
    GC_EVENT_THREAD_UNSUSPENDED
} GC_EventType;

typedef void (*GC_on_collection_event_proc)(GC_EventType event);
GC_API void GC_set_on_collection_event(GC_on_collection_event_proc listener);
GC_API GC_on_collection_event_proc GC_get_on_collection_event(void);

#ifdef GC_THREADS
/* Gets the last two events, with the pthread_t concerned. */
typedef void (*GC_on_thread_event_proc)(GC_EventType event, void *thread);
GC_API void GC_set_on_thread_event(GC_on_thread_event_proc listener);
GC_API GC_on_thread_event_proc GC_get_on_thread_event(void);
#endif

typedef void (*GC_on_heap_resize_proc)(GC_word new_size);
GC_API GC_on_heap_resize_proc GC_on_heap_resize;
GC_API void GC_set_on_heap_resize(GC_on_heap_resize_proc listener);
GC_API GC_on_heap_resize_proc GC_get_on_heap_resize(void);

/* ---- Messages ---- */

/* Gets a printf format and its one argument. */
typedef void (*GC_warn_proc)(char *format, GC_word argument);
GC_API void GC_set_warn_proc(GC_warn_proc handler) GC_ATTR_NONNULL(1);
GC_API GC_warn_proc GC_get_warn_proc(void);
GC_API void GC_ignore_warn_proc(char *format, GC_word argument);

/* Runs before the library ends the process. The message may be null. */
typedef void (*GC_abort_func)(const char *message);
GC_API void GC_set_abort_func(GC_abort_func handler) GC_ATTR_NONNULL(1);
GC_API GC_abort_func GC_get_abort_func(void);

GC_API void GC_set_log_fd(int descriptor);

/* Descriptions of the collector's state, for a person to read. */
GC_API void GC_dump(void);
GC_API void GC_dump_named(const char *title);
GC_API void GC_dump_regions(void);
GC_API void GC_dump_finalization(void);

/* ---- Debugging ---- */

/* Reports unreachable objects that were never freed. Set before start-up. */
GC_API int GC_find_leak;
GC_API void GC_set_find_leak(int on);
GC_API int GC_get_find_leak(void);

/* A debug object records where it was made, between guard words that expose overwrites. Pass it
 * only to the debug forms of free, realloc and finalizer registration. */
#define GC_EXTRA_PARAMS const char *s, int i
#define GC_EXTRAS __FILE__, __LINE__

GC_ALLOCATOR_API void *GC_debug_malloc(size_t size, GC_EXTRA_PARAMS);
GC_ALLOCATOR_API void *GC_debug_malloc_atomic(size_t size, GC_EXTRA_PARAMS);
GC_ALLOCATOR_API void *GC_debug_malloc_uncollectable(size_t size, GC_EXTRA_PARAMS);
GC_ALLOCATOR_API void *GC_debug_malloc_atomic_uncollectable(size_t size, GC_EXTRA_PARAMS);
GC_ALLOCATOR_API void *GC_debug_malloc_ignore_off_page(size_t size, GC_EXTRA_PARAMS);
GC_ALLOCATOR_API void *GC_debug_malloc_atomic_ignore_off_page(size_t size, GC_EXTRA_PARAMS);
GC_API void *GC_debug_malloc_stubborn(size_t size, GC_EXTRA_PARAMS);
GC_API GC_ATTR_MALLOC char *GC_debug_strdup(const char *text, GC_EXTRA_PARAMS);
GC_API GC_ATTR_MALLOC char *GC_debug_strndup(const char *text, size_t limit, GC_EXTRA_PARAMS)
    GC_ATTR_NONNULL(1);
GC_API GC_ATTR_ALLOC_SIZE(2) void *GC_debug_realloc(void *object, size_t size, GC_EXTRA_PARAMS);
GC_API void GC_debug_free(void *object);

/* With the signatures of malloc and realloc; the place is recorded as unknown. */
GC_ALLOCATOR_API void *GC_debug_malloc_replacement(size_t size);
GC_API GC_ATTR_ALLOC_SIZE(2) void *GC_debug_realloc_replacement(void *object, size_t size);

GC_API void GC_debug_register_finalizer(void *object, GC_finalization_proc finalizer, void *data,
                                        GC_finalization_proc *old_finalizer, void **old_data)
    GC_ATTR_NONNULL(1);
GC_API void GC_debug_register_finalizer_ignore_self(void *object, GC_finalization_proc finalizer,
                                                    void *data, GC_finalization_proc *old_finalizer,
                                                    void **old_data) GC_ATTR_NONNULL(1);
GC_API void GC_debug_register_finalizer_no_order(void *object, GC_finalization_proc finalizer,
                                                 void *data, GC_finalization_proc *old_finalizer,
                                                 void **old_data) GC_ATTR_NONNULL(1);
GC_API void GC_debug_register_finalizer_unreachable(void *object, GC_finalization_proc finalizer,
                                                    void *data, GC_finalization_proc *old_finalizer,
                                                    void **old_data) GC_ATTR_NONNULL(1);
GC_API void GC_debug_register_displacement(size_t offset);
GC_API void GC_debug_change_stubborn(const void *object);
GC_API void GC_debug_end_stubborn_change(const void *object) GC_ATTR_NONNULL(1);
GC_API void GC_debug_ptr_store_and_dirty(void *slot, const void *value);

/* Each check returns its first argument. On failure it calls its procedure, by default fatal. */

/* Both addresses lie in one object. */
GC_API void *GC_same_obj(void *derived, void *original);
GC_API void (*GC_same_obj_print_proc)(void *derived, void *original);
/* A pointer stored at this address would be seen. */
GC_API void *GC_is_visible(void *slot);
GC_API void (*GC_is_visible_print_proc)(void *slot);
/* This pointer would keep its object. */
GC_API void *GC_is_valid_displacement(void *pointer);
GC_API void (*GC_is_valid_displacement_print_proc)(void *pointer);

/* Advance *pointer, checking that it stays in its object; return the new or the old value. */
GC_API void *GC_pre_incr(void **pointer, ptrdiff_t bytes) GC_ATTR_NONNULL(1);
GC_API void *GC_post_incr(void **pointer, ptrdiff_t bytes) GC_ATTR_NONNULL(1);

GC_END_DECLS

#ifdef GC_THREADS
#include "gc_pthread_redirects.h"
#endif

/* ---- Macros that follow GC_DEBUG ---- */

/* The helpers paste their first argument, so a program's own macro named malloc does no harm. */
#ifdef GC_DEBUG
#define GC_PICK(call) GC_debug_##call
#define GC_PICK_1(call, a) GC_debug_##call(a, GC_EXTRAS)
#define GC_PICK_2(call, a, b) GC_debug_##call(a, b, GC_EXTRAS)
#define GC_LINK_TARGET(object) GC_base((void *)(object))

#define GC_PTR_STORE(slot, value)                                                                  \
    (*(void **)GC_is_visible((void *)(slot)) = GC_is_valid_displacement((void *)(value)))
#define GC_PTR_ADD3(p, n, type) ((type)GC_same_obj((p) + (n), p))
#define GC_PRE_INCR3(p, n, type) ((type)GC_pre_incr((void **)&(p), (n) * (ptrdiff_t)sizeof *(p)))
#define GC_POST_INCR3(p, n, type) ((type)GC_post_incr((void **)&(p), (n) * (ptrdiff_t)sizeof *(p)))
#define GC_PTR_ADD(p, n) GC_PTR_ADD3(p, n, __typeof__(p))
#define GC_PRE_INCR(p, n) GC_PRE_INCR3(p, n, __typeof__(p))
#define GC_POST_INCR(p) GC_POST_INCR3(p, 1, __typeof__(p))
#define GC_POST_DECR(p) GC_POST_INCR3(p, -1, __typeof__(p))
#else
#define GC_PICK(call) GC_##call
#define GC_PICK_1(call, a) GC_##call(a)
#define GC_PICK_2(call, a, b) GC_##call(a, b)
#define GC_LINK_TARGET(object) (object)

#define GC_PTR_STORE(slot, value) (*(void **)(slot) = (void *)(value))
#define GC_PTR_ADD(p, n) ((p) + (n))
#define GC_PRE_INCR(p, n) ((p) += (n))
#define GC_POST_INCR(p) ((p)++)
#define GC_POST_DECR(p) ((p)--)
#endif

#ifdef GC_DEBUG_REPLACEMENT
#define GC_MALLOC(size) GC_debug_malloc_replacement(size)
#define GC_REALLOC(object, size) GC_debug_realloc_replacement(object, size)
#else
#define GC_MALLOC(size) GC_PICK_1(malloc, size)
#define GC_REALLOC(object, size) GC_PICK_2(realloc, object, size)
#endif

#define GC_MALLOC_ATOMIC(size) GC_PICK_1(malloc_atomic, size)
#define GC_MALLOC_UNCOLLECTABLE(size) GC_PICK_1(malloc_uncollectable, size)
#define GC_MALLOC_ATOMIC_UNCOLLECTABLE(size) GC_PICK_1(malloc_atomic_uncollectable, size)
#define GC_MALLOC_IGNORE_OFF_PAGE(size) GC_PICK_1(malloc_ignore_off_page, size)
#define GC_MALLOC_ATOMIC_IGNORE_OFF_PAGE(size) GC_PICK_1(malloc_atomic_ignore_off_page, size)
#define GC_MALLOC_STUBBORN(size) GC_MALLOC(size)
#define GC_STRDUP(text) GC_PICK_1(strdup, text)
#define GC_STRNDUP(text, limit) GC_PICK_2(strndup, text, limit)
#define GC_FREE(object) GC_PICK(free)(object)

#define GC_NEW(type) ((type *)GC_MALLOC(sizeof(type)))
#define GC_NEW_ATOMIC(type) ((type *)GC_MALLOC_ATOMIC(sizeof(type)))
#define GC_NEW_UNCOLLECTABLE(type) ((type *)GC_MALLOC_UNCOLLECTABLE(sizeof(type)))
#define GC_NEW_STUBBORN(type) GC_NEW(type)

#define GC_REGISTER_FINALIZER(object, finalizer, data, old_finalizer, old_data)                    \
    GC_PICK(register_finalizer)(object, finalizer, data, old_finalizer, old_data)
#define GC_REGISTER_FINALIZER_IGNORE_SELF(object, finalizer, data, old_finalizer, old_data)        \
    GC_PICK(register_finalizer_ignore_self)(object, finalizer, data, old_finalizer, old_data)
#define GC_REGISTER_FINALIZER_NO_ORDER(object, finalizer, data, old_finalizer, old_data)           \
    GC_PICK(register_finalizer_no_order)(object, finalizer, data, old_finalizer, old_data)
#define GC_REGISTER_FINALIZER_UNREACHABLE(object, finalizer, data, old_finalizer, old_data)        \
    GC_PICK(register_finalizer_unreachable)(object, finalizer, data, old_finalizer, old_data)
#define GC_GENERAL_REGISTER_DISAPPEARING_LINK(link, object)                                        \
    GC_general_register_disappearing_link(link, GC_LINK_TARGET(object))
#define GC_REGISTER_LONG_LINK(link, object) GC_register_long_link(link, GC_LINK_TARGET(object))
#define GC_REGISTER_DISPLACEMENT(offset) GC_PICK(register_displacement)(offset)

#define GC_CHANGE_STUBBORN(object) GC_change_stubborn(object)
#define GC_END_STUBBORN_CHANGE(object) GC_PICK(end_stubborn_change)(object)
#define GC_PTR_STORE_AND_DIRTY(slot, value) GC_PICK(ptr_store_and_dirty)(slot, value)

/* ---- GC_INIT: starts the collector with the settings defined before this file was included ----
 */

#ifdef GC_DONT_GC
#define GC_APPLY_DONT_GC (void)(GC_dont_gc = 1)
#else
#define GC_APPLY_DONT_GC
#endif

#ifdef GC_DONT_EXPAND
#define GC_APPLY_DONT_EXPAND GC_set_dont_expand(1)
#else
#define GC_APPLY_DONT_EXPAND
#endif

#ifdef GC_FORCE_UNMAP_ON_GCOLLECT
#define GC_APPLY_FORCE_UNMAP_ON_GCOLLECT GC_set_force_unmap_on_gcollect(1)
#else
#define GC_APPLY_FORCE_UNMAP_ON_GCOLLECT
#endif

#ifdef GC_MAX_RETRIES
#define GC_APPLY_MAX_RETRIES GC_set_max_retries(GC_MAX_RETRIES)
#else
#define GC_APPLY_MAX_RETRIES
#endif

#ifdef GC_ALLOCD_BYTES_PER_FINALIZER
#define GC_APPLY_ALLOCD_BYTES_PER_FINALIZER                                                        \
    GC_set_allocd_bytes_per_finalizer(GC_ALLOCD_BYTES_PER_FINALIZER)
#else
#define GC_APPLY_ALLOCD_BYTES_PER_FINALIZER
#endif

#ifdef GC_FREE_SPACE_DIVISOR
#define GC_APPLY_FREE_SPACE_DIVISOR GC_set_free_space_divisor(GC_FREE_SPACE_DIVISOR)
#else
#define GC_APPLY_FREE_SPACE_DIVISOR
#endif

#ifdef GC_FULL_FREQ
#define GC_APPLY_FULL_FREQ GC_set_full_freq(GC_FULL_FREQ)
#else
#define GC_APPLY_FULL_FREQ
#endif

#ifdef GC_TIME_LIMIT
#define GC_APPLY_TIME_LIMIT GC_set_time_limit(GC_TIME_LIMIT)
#else
#define GC_APPLY_TIME_LIMIT
#endif

#ifdef GC_MAXIMUM_HEAP_SIZE
#define GC_APPLY_MAXIMUM_HEAP_SIZE GC_set_max_heap_size(GC_MAXIMUM_HEAP_SIZE)
#else
#define GC_APPLY_MAXIMUM_HEAP_SIZE
#endif

#if defined(GC_MARKERS) && defined(GC_THREADS)
#define GC_APPLY_MARKERS GC_set_markers_count(GC_MARKERS)
#else
#define GC_APPLY_MARKERS
#endif

#if defined(GC_SIG_SUSPEND) && defined(GC_THREADS)
#define GC_APPLY_SIG_SUSPEND GC_set_suspend_signal(GC_SIG_SUSPEND)
#else
#define GC_APPLY_SIG_SUSPEND
#endif

#if defined(GC_SIG_THR_RESTART) && defined(GC_THREADS)
#define GC_APPLY_SIG_THR_RESTART GC_set_thr_restart_signal(GC_SIG_THR_RESTART)
#else
#define GC_APPLY_SIG_THR_RESTART
#endif

#ifdef GC_IGNORE_WARN
#define GC_APPLY_IGNORE_WARN GC_set_warn_proc(GC_ignore_warn_proc)
#else
#define GC_APPLY_IGNORE_WARN
#endif

#ifdef GC_INITIAL_HEAP_SIZE
#define GC_APPLY_INITIAL_HEAP_SIZE                                                                 \
    (void)(GC_get_heap_size() < (size_t)(GC_INITIAL_HEAP_SIZE) &&                                  \
           GC_expand_hp((size_t)(GC_INITIAL_HEAP_SIZE)-GC_get_heap_size()))
#else
#define GC_APPLY_INITIAL_HEAP_SIZE
#endif

/* A block, because programs write it both with and without a semicolon. */
#define GC_INIT()                                                                                  \
    {                                                                                              \
        GC_APPLY_DONT_GC;                                                                          \
        GC_APPLY_DONT_EXPAND;                                                                      \
        GC_APPLY_FORCE_UNMAP_ON_GCOLLECT;                                                          \
        GC_APPLY_MAX_RETRIES;                                                                      \
        GC_APPLY_ALLOCD_BYTES_PER_FINALIZER;                                                       \
        GC_APPLY_FREE_SPACE_DIVISOR;                                                               \
        GC_APPLY_FULL_FREQ;                                                                        \
        GC_APPLY_TIME_LIMIT;                                                                       \
        GC_APPLY_MAXIMUM_HEAP_SIZE;                                                                \
        GC_APPLY_MARKERS;                                                                          \
        GC_APPLY_SIG_SUSPEND;                                                                      \
        GC_APPLY_SIG_THR_RESTART;                                                                  \
        GC_init();                                                                                 \
        GC_APPLY_IGNORE_WARN;                                                                      \
        GC_APPLY_INITIAL_HEAP_SIZE;                                                                \
    }

#endif
