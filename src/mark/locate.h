/* From an offset into the heap to its slot's state and start. */
#ifndef WN_MARK_LOCATE_H
#define WN_MARK_LOCATE_H

#include "mark/marker.h"

struct wn_hit {
    const struct wn_entry *entry;
    uint8_t *state;
    size_t into_slot;
};

WN_ALWAYS_INLINE struct wn_hit wn_locate_hit(const struct wn_entry *entries, uint8_t *states,
                                             size_t offset)
{
    const struct wn_entry *entry = &entries[offset >> WN_BLOCK_SHIFT];
    size_t head = entry->head, inside = offset - (head << WN_BLOCK_SHIFT);
    size_t slot = inside * entry->reciprocal >> WN_RECIPROCAL_SHIFT;
    return (struct wn_hit){entry, states + head * WN_STATES_PER_BLOCK + slot,
                           inside - slot * entry->slot_words * sizeof(wn_word)};
}

/* Fills in the marker's `found` for up to WN_MARK_FOUND hits, and prefetches their states. */
void wn_locate_hits(struct wn_marker *marker, const size_t *hits, size_t count);

#endif
