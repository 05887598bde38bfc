/* Roots beyond those that Winnow finds by itself: stacks, registers, static and thread-local data.
 */
#ifndef WINNOW_ROOTS_H
#define WINNOW_ROOTS_H

#include <winnow/barrier.h>
#include <winnow/types.h>

WN_BEGIN_DECLARATIONS

/* Scans a range conservatively in every collection. False if there is no memory to record it. */
WN_API bool wn_add_roots(const void *start, size_t bytes);

/* Drops the added ranges that lie wholly inside this one. */
WN_API void wn_remove_roots(const void *start, size_t bytes);

/* Visits roots that the program lists itself, in every pause, with all threads stopped. */
typedef void wn_roots_fn(void *context, wn_visitor *visitor);

/* Adds or removes such a function. Adding gives false if there is no memory to record it. */
WN_API bool wn_add_root_tracer(wn_roots_fn *tracer, void *context);
WN_API void wn_remove_root_tracer(wn_roots_fn *tracer, void *context);

/* With false, static data, thread-local data and the collecting thread's stack are not roots: the
 * program lists its own. Other threads may be stopped anywhere, so their stacks still count. */
WN_API void wn_set_conservative_roots(bool enabled);

/* A reference that may be kept in memory that is not scanned. It follows its object's moves. */
typedef struct wn_handle {
    void *object;
} wn_handle;

/* NULL when memory runs out. */
WN_API wn_handle *wn_handle_new(void *object);

/* Lets the object go. NULL is ignored. */
WN_API void wn_handle_free(wn_handle *handle);

/* The object's present address. */
WN_INLINE void *wn_handle_get(const wn_handle *handle)
{
    return handle->object;
}

/* Points the handle at another object, or at NULL. */
WN_INLINE void wn_handle_set(wn_handle *handle, void *object)
{
    WN_STORE(handle->object, object);
}

WN_END_DECLARATIONS

#endif
