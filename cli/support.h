/* What every part of the command uses: memory that cannot fail, growing arrays, and plain text. */
#ifndef WINNOW_CLI_SUPPORT_H
#define WINNOW_CLI_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2 };

/* Zeroed. Like the two calls below, it ends the command if there is no memory. */
void *allocate(size_t count, size_t size);
void *resize(void *memory, size_t count, size_t size);
__attribute__((format(printf, 1, 2))) char *formatted(const char *format, ...);

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

#define APPEND(array, ...)                                                                         \
    do {                                                                                           \
        if ((array).count == (array).capacity) {                                                   \
            (array).capacity = 2 * (array).capacity + 16;                                          \
            (array).items = resize((array).items, (array).capacity, sizeof *(array).items);        \
        }                                                                                          \
        (array).items[(array).count] = __VA_ARGS__;                                                \
        (array).count++;                                                                           \
    } while (0)

#define SORT(array, compare)                                                                       \
    ((array).count ? qsort((array).items, (array).count, sizeof *(array).items, compare) : (void)0)

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* A short text, returned by value so that a call can be an argument of printf. */
struct phrase {
    char text[32];
};

struct phrase bytes_phrase(double bytes);
struct phrase time_phrase(double nanoseconds);

/* With thousands separators, as 1,234. */
struct phrase count_phrase(int64_t count);

const char *plural(uint64_t count);

/* Prints a name from the program, with control characters escaped, so that it stays text. */
void print_name(FILE *stream, const char *name);

/* CLOCK_MONOTONIC, in nanoseconds. */
uint64_t now(void);

#endif
