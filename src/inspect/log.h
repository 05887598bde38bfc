/* The lines of WINNOW_LOG. */
#ifndef WN_INSPECT_LOG_H
#define WN_INSPECT_LOG_H

#include <winnow/inspect.h>

struct wn_logged_collection {
    wn_event event; /* its beginning, and then its end */
    bool ended;
    uint64_t start;
    size_t bytes_before, bytes_after;
    uint64_t pauses, longest_pause;
};

/* All zero is a log that is off. */
struct wn_log {
    wn_log_level level;
    uint64_t pause_start;
    struct wn_logged_collection collections[2]; /* a young one, and a full one */
};

void wn_log_event(struct wn_log *log, const wn_event *event);
void wn_log_exit(const wn_stats *stats);

#endif
