/* Identities for objects that may move. One is drawn when an object is first hashed, kept beside
 * its span, and carried along by a move. The state's WN_HASHED says that it is the object's own. */
#ifndef WN_COMPACT_IDENTITY_H
#define WN_COMPACT_IDENTITY_H

#include "heap/heap.h"

static inline bool wn_layout_moves(const struct wn_layout *layout)
{
    return layout->type.flags & WN_MOVABLE;
}

/* The identity of an object of a movable type, or 0 if it has none yet. Needs no lock. */
static inline uintptr_t wn_identity_of(const struct wn_object *object)
{
    if (__atomic_load_n(object->state, __ATOMIC_ACQUIRE) & WN_HASHED)
        return object->span->identities[object->slot];
    return 0;
}

/* Under the lock: the same, drawing the one after *last if need be. If there is no memory for
 * that, the address serves, and the span's objects never move. */
uintptr_t wn_identity_draw(struct wn_heap *heap, const struct wn_object *object, uint32_t *last);

/* Writes an identity for a slot. False if there is no memory. */
bool wn_identity_write(struct wn_heap *heap, const struct wn_object *object, uint32_t identity);

#endif
