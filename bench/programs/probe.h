/* What a benchmark can learn about itself without asking the collector: time, memory and pauses.
 *
 * A pause is a stretch in which the program makes no progress, whatever the cause: a call into the
 * collector, a stop, a page fault or the scheduler. Progress is TICK, which memory.h's allocations
 * and frees call once this file is included with METER_PAUSES defined. */
#ifndef BENCH_PROBE_H
#define BENCH_PROBE_H

#include <err.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "workload.h"

#define MIB 1048576.0

static inline double clock_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static inline double resident_mib(void)
{
    FILE *statm = fopen("/proc/self/statm", "r");
    long pages;
    if (!statm || fscanf(statm, "%*s %ld", &pages) != 1)
        err(1, "/proc/self/statm");
    fclose(statm);
    return (double)pages * (double)sysconf(_SC_PAGESIZE) / MIB;
}

/* For a run by hand. The driver measures these itself. */
static inline void print_cost(double start_ms)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    fprintf(stderr, "%.2f s, %ld MiB at the peak\n", (clock_ms(CLOCK_MONOTONIC) - start_ms) / 1e3,
            usage.ru_maxrss >> 10);
}

/* The index of argv[1] in a list that ends with NULL. */
static inline int choice(int argc, char **argv, const char *const *names)
{
    for (int i = 0; argc > 1 && names[i]; i++)
        if (strcmp(argv[1], names[i]) == 0)
            return i;
    fprintf(stderr, "usage: %s %s", argv[0], names[0]);
    while (*++names)
        fprintf(stderr, "|%s", *names);
    fputs(" [SIZE [SCALE]]\n", stderr);
    exit(2);
}

/* A full collection, where there is a collector. */
static inline void collect(void)
{
#if defined(WN_VERSION)
    wn_collect();
#elif defined(USE_GC)
    GC_gcollect();
#endif
}

#ifdef METER_PAUSES

/* The thread's CPU clock is a system call, so it is read only this often. A pause is overstated by
 * up to this much, and a few ticks. */
#define METER_PERIOD_MS 0.025
/* Anything shorter is left out, so that quick calls do not dilute the percentile. */
#define METER_SHORTEST_MS 0.1

enum { METER_TICKS = 32, METER_CAPACITY = 1 << 20 };

static struct {
    int countdown;
    double wall, cpu;    /* at the last reading */
    float *walls, *cpus; /* of each pause; from malloc, so that no collector scans them */
    size_t count;
} meter;

static inline void meter_start(void)
{
    meter.walls = memory_checked(malloc(METER_CAPACITY * sizeof *meter.walls));
    meter.cpus = memory_checked(malloc(METER_CAPACITY * sizeof *meter.cpus));
    meter.wall = clock_ms(CLOCK_MONOTONIC);
    meter.cpu = clock_ms(CLOCK_THREAD_CPUTIME_ID);
}

__attribute__((noinline)) static void meter_read(void)
{
    meter.countdown = METER_TICKS;
    double wall = clock_ms(CLOCK_MONOTONIC);
    if (wall - meter.wall < METER_PERIOD_MS)
        return;
    double cpu = clock_ms(CLOCK_THREAD_CPUTIME_ID);
    if (wall - meter.wall >= METER_SHORTEST_MS) {
        if (meter.count == METER_CAPACITY)
            errx(1, "too many pauses to record");
        meter.walls[meter.count] = (float)(wall - meter.wall);
        meter.cpus[meter.count++] = (float)(cpu - meter.cpu);
    }
    meter.wall = wall;
    meter.cpu = cpu;
}

#define TICK() (--meter.countdown < 0 ? meter_read() : (void)0)

#undef NEW
#undef NEW_BYTES
#undef NEW_POINTERS
#define NEW(Type) (TICK(), (Type *)memory_struct(sizeof(Type), Type##_POINTER_MASK))
#define NEW_BYTES(length) (TICK(), new_bytes(length))
#define NEW_POINTERS(length) (TICK(), new_pointers(length))
#if !EXPLICIT_FREE
#undef FREE
#define FREE(object) (TICK(), (void)(object))
#endif

static inline int meter_compare(const void *a, const void *b)
{
    float x = *(const float *)a, y = *(const float *)b;
    return (x > y) - (x < y);
}

static inline void meter_print(const char *clock, float *pauses, size_t count)
{
    qsort(pauses, count, sizeof *pauses, meter_compare);
    size_t rank = (count * 999 + 999) / 1000;
    fprintf(stderr, " %s_p999=%.3f %s_max=%.3f", clock, count ? pauses[rank - 1] : 0, clock,
            count ? pauses[count - 1] : 0);
}

/* Ends the measurement. Times are in milliseconds. */
static inline void meter_report(void)
{
    meter_read();
    fprintf(stderr, "pauses count=%zu", meter.count);
    meter_print("wall", meter.walls, meter.count);
    meter_print("cpu", meter.cpus, meter.count);
#ifdef WN_VERSION
    wn_stats stats;
    wn_get_stats(&stats);
    fprintf(stderr, " full=%" PRIu64 " blocking=%" PRIu64, stats.collections[2],
            stats.blocking_collections);
#endif
    fputc('\n', stderr);
}

#endif
#endif
