/* A growing array in pages of its own, which needs no lock. All zero is empty. */
#ifndef WN_INSPECT_BUFFER_H
#define WN_INSPECT_BUFFER_H

#include "platform/platform.h"

struct wn_buffer {
    void *start;
    size_t used, capacity; /* bytes */
};

/* Adds zeroed bytes at the end. The whole may move. NULL if there is no memory. */
static inline void *wn_buffer_add(struct wn_buffer *buffer, size_t bytes)
{
    if (WN_UNLIKELY(bytes > buffer->capacity - buffer->used)) {
        size_t capacity = wn_round_up(buffer->used + buffer->used / 2 + bytes, 64 * WN_KIB);
        void *start = buffer->start ? wn_pages_remap(buffer->start, buffer->capacity, capacity)
                                    : wn_pages_map(capacity);
        if (!start)
            return NULL;
        buffer->start = start;
        buffer->capacity = capacity;
    }
    buffer->used += bytes;
    return (char *)buffer->start + buffer->used - bytes;
}

static inline void wn_buffer_release(struct wn_buffer *buffer)
{
    if (buffer->start)
        wn_pages_unmap(buffer->start, buffer->capacity);
    *buffer = (struct wn_buffer){0};
}

#endif
