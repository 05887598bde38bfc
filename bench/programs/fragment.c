/* Fills the heap with small objects, keeps a random tenth, and sees how much memory comes back.
 *
 * usage: fragment MODE [MIB [SCALE]]     MIB to fill, 1024 by default
 *
 *   collect   times a plain full collection
 *   compact   times the call that gives back the most: wn_compact, or the peer's nearest
 *   pinned    the same, with 1,000 objects pinned
 *   run-on    makes no call, and allocates larger objects: SCALE times four times MIB */
#define METER_PAUSES
#include "probe.h"

#ifdef USE_MALLOC
#include <malloc.h>
#endif

enum { LISTS = 256, PINS = 1000, SHORT_LIVED_IN_EIGHT = 7 };
enum mode { COLLECT, COMPACT, PINNED, RUN_ON };

/* An object's first slot links it into one of the lists. */
static size_t bytes_of(const Pointers *object)
{
    return sizeof *object + object->length * sizeof(void *);
}

static Pointers *fill(double bytes, Random *random)
{
    Pointers *lists = NEW_POINTERS(LISTS);
    for (size_t list = 0; list < LISTS; list++)
        for (double left = bytes / LISTS; left > 0;) {
            Pointers *object = NEW_POINTERS(3 + below(random, 29)); /* 32 to 256 bytes */
            STORE(object, at[0], lists->at[list]);
            STORE(lists, at[list], object);
            left -= (double)bytes_of(object);
        }
    return lists;
}

/* Returns the bytes kept. */
static double thin_out(Pointers *lists, Random *random)
{
    double kept = 0;
    for (size_t list = 0; list < LISTS; list++) {
        Pointers *object = lists->at[list];
        STORE(lists, at[list], NULL);
        for (Pointers *next; object; object = next, TICK()) {
            next = object->at[0];
            if (below(random, 10)) {
                FREE(object);
                continue;
            }
            STORE(object, at[0], lists->at[list]);
            STORE(lists, at[list], object);
            kept += (double)bytes_of(object);
        }
    }
    return kept;
}

/* Pins objects spread evenly over the heap, if asked to, and sums their addresses. The peers move
 * nothing, so they need no call. */
static uint64_t visit_pins(const Pointers *lists, double kept, bool pin)
{
    uint64_t sum = 0;
    double until_next = kept / PINS / 2;
    for (size_t list = 0; list < LISTS; list++)
        for (Pointers *object = lists->at[list]; object; object = object->at[0]) {
            until_next -= (double)bytes_of(object);
            if (until_next > 0)
                continue;
            until_next += kept / PINS;
            sum = mix(sum, (uintptr_t)object);
#ifdef WN_VERSION
            if (pin)
                wn_pin(object);
#endif
        }
    (void)pin;
    return sum;
}

#ifdef WN_VERSION
static void note_resumption(void *time, const wn_event *event)
{
    if (event->kind == WN_EVENT_PHASE_END && event->phase == WN_PHASE_RESUME)
        *(double *)time = (double)event->time / 1e6;
}

/* The part of wn_compact before it has the kernel free the emptied memory, with threads running. */
static void time_compacting(void)
{
    double start = clock_ms(CLOCK_MONOTONIC), resumed = 0;
    wn_set_event_callback(note_resumption, &resumed);
    wn_compact();
    wn_set_event_callback(NULL, NULL);
    wn_memory_report report;
    wn_get_memory_report(WN_LAST_ANY, &report);
    fprintf(stderr, "collection time=%.2f\n",
            (report.compacted ? resumed : clock_ms(CLOCK_MONOTONIC)) - start);
}
#endif

static void give_back(void)
{
#if defined(WN_VERSION)
    time_compacting();
#elif defined(USE_GC)
    GC_gcollect_and_unmap();
#elif defined(USE_MIMALLOC)
    mi_collect(true);
#else
    malloc_trim(0);
#endif
}

/* Most of the new objects die at once, and the rest replace others in `recent`. Returns the bytes
 * that it then holds. */
static double run_on(Pointers *recent, double bytes, Random *random)
{
    double held = 0;
    while (bytes > 0) {
        Bytes *object = NEW_BYTES(264 + below(random, 752));
        memset(object->data, 1, object->length);
        bytes -= (double)object->length;
        if (below(random, 8) >= SHORT_LIVED_IN_EIGHT) {
            uint32_t slot = below(random, (uint32_t)recent->length);
            Bytes *replaced = recent->at[slot];
            STORE(recent, at[slot], object);
            held += (double)object->length - (double)(replaced ? replaced->length : 0);
            object = replaced;
        }
        FREE(object);
    }
    return held;
}

static uint64_t digest(const Pointers *lists, const Pointers *recent)
{
    uint64_t sum = 0;
    for (size_t list = 0; list < LISTS; list++)
        for (const Pointers *object = lists->at[list]; object; object = object->at[0])
            sum = mix(sum, object->length);
    for (size_t slot = 0; slot < recent->length; slot++)
        sum = mix(sum, recent->at[slot] ? sample_bytes(recent->at[slot]) : 0);
    return sum;
}

int main(int argc, char **argv)
{
    static const char *const modes[] = {"collect", "compact", "pinned", "run-on", NULL};
    enum mode mode = choice(argc, argv, modes);
    double bytes = argument(argc, argv, 2, 1024) * MIB, scale = argument(argc, argv, 3, 1);
    double start = clock_ms(CLOCK_MONOTONIC);
    Random random = {1};
    memory_init();
    meter_start();

    Pointers *lists = fill(bytes, &random);
    Pointers *recent = NEW_POINTERS(1 + (size_t)(bytes / 65536)); /* for a hundredth of `bytes` */
    double live = thin_out(lists, &random);

    if (mode == RUN_ON) {
        live += run_on(recent, 4 * bytes * scale, &random);
        meter_report();
    } else {
        uint64_t addresses = mode == PINNED ? visit_pins(lists, live, true) : 0;
        double before = clock_ms(CLOCK_MONOTONIC);
        (mode == COLLECT ? collect : give_back)();
        fprintf(stderr, "call time=%.2f\n", clock_ms(CLOCK_MONOTONIC) - before);
        if (mode == PINNED && visit_pins(lists, live, false) != addresses)
            errx(1, "a pinned object has moved");
    }

    double resident = resident_mib();
    fprintf(stderr, "end rss=%.1f live=%.1f ratio=%.2f\n", resident, live / MIB,
            resident * MIB / live);
    print_cost(start);
    print_checksum("fragment", digest(lists, recent));
    return 0;
}
