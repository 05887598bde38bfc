/* Arguments, random numbers and the checksum. Every port mirrors these. */
#ifndef WORKLOADS_WORKLOAD_H
#define WORKLOADS_WORKLOAD_H

#include <inttypes.h>

#include "memory.h"

/* `scale` multiplies the amount of work; the live heap stays the same size. */
typedef struct {
    double scale;
    uint64_t seed;
} Options;

/* The positive number at argv[index], or `fallback` if there is none. */
static inline double argument(int argc, char **argv, int index, double fallback)
{
    if (index >= argc)
        return fallback;
    char *end;
    double value = strtod(argv[index], &end);
    if (*end || !(value > 0 && value < 1e9)) {
        fprintf(stderr, "%s: '%s' is not a positive number below 1e9\n", argv[0], argv[index]);
        exit(2);
    }
    return value;
}

static inline Options parse_options(int argc, char **argv)
{
    return (Options){.scale = argument(argc, argv, 1, 1),
                     .seed = (uint64_t)argument(argc, argv, 2, 1)};
}

static inline int64_t scaled(Options options, int64_t count)
{
    int64_t result = (int64_t)((double)count * options.scale);
    return result > 1 ? result : 1;
}

/* A linear congruential generator with Knuth's MMIX constants. */
typedef struct {
    uint64_t state;
} Random;

static inline uint32_t below(Random *random, uint32_t limit)
{
    random->state = random->state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((random->state >> 32) * limit >> 32);
}

/* Folds a value into an order-sensitive checksum. */
static inline uint64_t mix(uint64_t sum, uint64_t value)
{
    return ((sum << 5 | sum >> 59) ^ value) * 0x9e3779b97f4a7c15u;
}

static inline void print_checksum(const char *name, uint64_t sum)
{
    printf("%s %016" PRIx64 "\n", name, sum);
}

static inline Bytes *filled_bytes(size_t length, uint8_t fill)
{
    Bytes *bytes = NEW_BYTES(length);
    memset(bytes->data, fill, length);
    return bytes;
}

/* A constant-time summary of a non-empty Bytes. */
static inline uint64_t sample_bytes(const Bytes *bytes)
{
    return bytes->length + bytes->data[0] + bytes->data[bytes->length - 1];
}

#endif
