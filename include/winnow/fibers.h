/* Fibers: stacks that the program switches between, with any means of switching. */
#ifndef WINNOW_FIBERS_H
#define WINNOW_FIBERS_H

#include <winnow/abi.h>

WN_BEGIN_DECLARATIONS

typedef struct wn_fiber wn_fiber;

enum {
    /* A promise that no reference is written to this stack while the fiber is suspended. Young
     * collections and short pauses then skip the fiber unless it has run lately. */
    WN_FIBER_PRIVATE = 1
};

/* Registers a stack, without its guard page, before it first runs. `keep`, which may be NULL, stays
 * alive and in place as long as the fiber: give the argument of its entry function. `flags` is 0 or
 * WN_FIBER_PRIVATE. NULL with errno = ENOMEM or EINVAL on failure. */
WN_API wn_fiber *wn_fiber_register(void *stack, size_t bytes, void *keep, unsigned flags);

/* Forgets a fiber, which must be done before its stack is freed. NULL is ignored. */
WN_API void wn_fiber_drop(wn_fiber *fiber);

/* Calls `swap`, which must switch to the stack of `to`, or to the thread's own if `to` is NULL.
 * Returns when the caller is switched back to, on whichever thread. Meanwhile its registers and
 * frames are roots, but those of `swap` are not. A fiber that has finished may leave without it. */
WN_API void wn_fiber_switch(wn_fiber *to, void (*swap)(void *), void *argument);

/* The fiber that this thread is running, or NULL on its own stack. */
WN_API wn_fiber *wn_fiber_current(void);

WN_END_DECLARATIONS

#endif
