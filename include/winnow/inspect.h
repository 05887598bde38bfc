/* Seeing inside the collector: logs, traces, snapshots, profiles, and questions for a debugger.
 *
 * In a file name, %p stands for the process id. A file that cannot be written is reported on
 * standard error, and the program goes on. */
#ifndef WINNOW_INSPECT_H
#define WINNOW_INSPECT_H

#include <winnow/stats.h>

WN_BEGIN_DECLARATIONS

typedef enum wn_log_level {
    WN_LOG_OFF,
    WN_LOG_COLLECTIONS, /* a line for each collection, and one at exit */
    WN_LOG_OBJECTS      /* also a line for each object that a collection frees */
} wn_log_level;

/* Sets what is logged to standard error (WINNOW_LOG). */
WN_API void wn_set_log(wn_log_level level);

/* Runs under the heap lock, often with all other threads stopped. It must not call Winnow, apart
 * from wn_reason_name and wn_phase_name, nor anything that takes a lock, such as malloc. */
typedef void wn_event_fn(void *context, const wn_event *event);

/* Sets the one function that hears of every event, or none. */
WN_API void wn_set_event_callback(wn_event_fn *callback, void *context);

/* A word for a phase. */
WN_API const char *wn_phase_name(wn_phase phase);

/* Writes every event from now on to a file, as trace-event JSON (WINNOW_TRACE). NULL ends the
 * trace. False, with errno set, if the file cannot be made. */
WN_API bool wn_set_trace(const char *path);

/* Samples allocations from now on, and writes their stacks in pprof's format at exit, or at the
 * next call (WINNOW_PROFILE). NULL just writes. False, with errno set, if a file fails. */
WN_API bool wn_set_profile(const char *path);

enum {
    /* Pointer-free objects that hold text are named by it (WINNOW_SNAPSHOT_CONTENTS). */
    WN_SNAPSHOT_CONTENTS = 1 << 0
};

/* Writes the reachable objects and their references in the .heapsnapshot format, to a file that
 * only its owner can read. It collects nothing. False, with errno set, on failure. */
WN_API bool wn_write_snapshot(const char *path, unsigned flags);

/* Has such a snapshot written at exit (WINNOW_SNAPSHOT), or with NULL none. False, with errno set,
 * if the file cannot be made. */
WN_API bool wn_set_exit_snapshot(const char *path, unsigned flags);

/* Prints to standard error the shortest path from a root to the object that holds `address`. A
 * path from a stack is given only if there is no other. False if there is none. */
WN_API bool wn_why_alive(const void *address);

/* Prints to standard error what the dead object at `address` was, and what freed or moved it. The
 * latest deaths are on record, in stress mode and under ASan or valgrind. False if none of
 * them was there. */
WN_API bool wn_why_dead(const void *address);

WN_END_DECLARATIONS

#endif
