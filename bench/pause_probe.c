/* Preloaded into a libgc program, reports its collector's pauses the same way for any libgc.so.1.
 *
 * It appends lines to the file named by PAUSE_PROBE_FILE: "library PATH" at start-up, and
 * "pause NANOSECONDS" for each pause that is the longest so far. Nothing waits for the exit,
 * because some clients leave through _exit. A process with no collector writes nothing.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <gc.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static int report;

static long long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/* Runs under the collector's lock, maybe with threads stopped, so it takes no lock of libc's. */
static void on_event(GC_EventType event)
{
    static long long start, longest;
    if (event == GC_EVENT_START)
        start = now();
    if (event != GC_EVENT_END)
        return;

    long long pause = now() - start;
    if (pause <= longest)
        return;
    longest = pause;
    char line[32];
    int length = snprintf(line, sizeof line, "pause %lld\n", pause);
    if (write(report, line, (size_t)length) != length)
        abort();
}

__attribute__((constructor)) static void attach(void)
{
    const char *path = getenv("PAUSE_PROBE_FILE");
    union {
        void *address;
        void (*call)(GC_on_collection_event_proc);
    } subscribe = {dlsym(RTLD_DEFAULT, "GC_set_on_collection_event")};
    Dl_info library;
    if (!path || !subscribe.address || !dladdr(subscribe.address, &library))
        return;

    report = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (report < 0 || dprintf(report, "library %s\n", library.dli_fname) < 0)
        err(1, "%s", path);
    subscribe.call(on_event);
}
