/* A game loop at 120 frames a second that keeps its pace by a pause budget and wn_step.
 *
 * usage: frames [SHIPS [FRAMES [TIMES_FILE]]]
 *
 * Each frame steers a squadron of ships, whose trails grow at the front and are cut at the back,
 * and builds a draw list that is dropped at once. With -DUSE_LIBGC it is built for libgc. */
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

struct point {
    struct point *older;
    int32_t x, y;
};

struct ship {
    struct point *trail;
    struct ship *target;
};

struct line {
    struct line *next;
    const struct point *from, *to;
    uint64_t colour;
};

#ifdef USE_LIBGC
#include <gc.h>
#define NEW(name) checked(GC_MALLOC(sizeof(struct name)))
#define NEW_ARRAY(count) checked(GC_MALLOC((count) * sizeof(void *)))
#define STORE(slot, value) ((slot) = (value))
#define START() GC_INIT()
#define USE_IDLE_TIME(nanoseconds) ((void)(nanoseconds))
#else
#include <winnow/winnow.h>
WN_DEFINE_TYPE(point_type, struct point, WN_MOVABLE, older);
WN_DEFINE_TYPE(ship_type, struct ship, WN_MOVABLE, trail, target);
WN_DEFINE_TYPE(line_type, struct line, WN_MOVABLE, next, from, to);
#define NEW(name) checked(wn_new(&name##_type))
#define NEW_ARRAY(count) checked(wn_new_refs(count))
#define STORE(slot, value) WN_STORE(slot, value)
#define START() wn_set_pause_budget(MILLISECOND)
#define USE_IDLE_TIME(nanoseconds) wn_step(nanoseconds)
#endif

enum {
    MILLISECOND = 1000000,
    SECOND = 1000 * MILLISECOND,
    FRAME = SECOND / 120,
    MARGIN = MILLISECOND / 2, /* of idle time, left unused before the next frame */
    TRAIL_POINTS = 12,
    SQUADRON = 3000,
};

static void *checked(void *object)
{
    if (!object)
        errx(1, "out of memory");
    return object;
}

static void extend_trail(struct ship *ship, int32_t x, int32_t y)
{
    struct point *point = NEW(point);
    point->x = x;
    point->y = y;
    STORE(point->older, ship->trail);
    STORE(ship->trail, point);
}

static struct ship **make_fleet(size_t count)
{
    struct ship **fleet = NEW_ARRAY(count);
    for (size_t i = 0; i < count; i++) {
        struct ship *ship = NEW(ship);
        STORE(fleet[i], ship);
        STORE(ship->target, fleet[i / 2]);
        for (int32_t step = 0; step < TRAIL_POINTS; step++)
            extend_trail(ship, (int32_t)(i % 1000) + step, (int32_t)(i / 1000));
    }
    return fleet;
}

/* Moves a ship halfway to its target, and adds its trail to the draw list. */
static struct line *steer(struct ship *ship, struct line *lines)
{
    const struct point *here = ship->trail, *there = ship->target->trail;
    extend_trail(ship, (here->x + there->x) / 2, (here->y + there->y) / 2);

    struct point *point = ship->trail;
    for (uint64_t age = 1; age < TRAIL_POINTS; age++, point = point->older) {
        struct line *line = NEW(line);
        line->colour = age;
        STORE(line->from, point);
        STORE(line->to, point->older);
        STORE(line->next, lines);
        lines = line;
    }
    STORE(point->older, NULL);
    return lines;
}

/* Returns a checksum of the picture. */
static uint64_t play_frame(struct ship **fleet, size_t ships, size_t frame)
{
    struct line *lines = NULL;
    for (size_t i = 0; i < SQUADRON; i++)
        lines = steer(fleet[(frame * SQUADRON + i) % ships], lines);
    uint64_t picture = 0;
    for (; lines; lines = lines->next)
        picture = picture * 31 + lines->colour * (uint64_t)(lines->from->x + lines->to->y);
    return picture;
}

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * SECOND + time.tv_nsec;
}

static void idle_until(int64_t deadline)
{
    int64_t spare = deadline - MARGIN - now();
    if (spare > 0)
        USE_IDLE_TIME((uint64_t)spare);
    struct timespec until = {deadline / SECOND, deadline % SECOND};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR) {
    }
}

static size_t count_argument(int argc, char **argv, int index, size_t fallback)
{
    if (index >= argc)
        return fallback;
    char *end;
    long count = strtol(argv[index], &end, 10);
    if (*end || count < 1 || count > INT32_MAX)
        errx(2, "'%s' is not a count\nusage: frames [SHIPS [FRAMES [TIMES_FILE]]]", argv[index]);
    return (size_t)count;
}

int main(int argc, char **argv)
{
    size_t ships = count_argument(argc, argv, 1, 900000);
    size_t frames = count_argument(argc, argv, 2, 900);
    FILE *times = argc > 3 ? fopen(argv[3], "w") : NULL;
    if (argc > 3 && !times)
        err(1, "%s", argv[3]);

    START();
    struct ship **fleet = make_fleet(ships);

    /* A frame's time runs from when it was due, so idle work that overruns counts against it. */
    uint64_t checksum = 0;
    size_t late = 0;
    int64_t due = now(), longest = 0;
    for (size_t frame = 0; frame < frames; frame++) {
        checksum = checksum * 31 + play_frame(fleet, ships, frame);
        int64_t taken = now() - due;
        late += taken > FRAME;
        longest = taken > longest ? taken : longest;
        if (times)
            fprintf(times, "%.3f\n", (double)taken / MILLISECOND);
        due += taken > FRAME ? taken : FRAME;
        idle_until(due);
    }

    if (times && fclose(times))
        err(1, "%s", argv[3]);
    printf("picture %016" PRIx64 "\n", checksum);
    fprintf(stderr, "frames late=%zu max=%.2f\n", late, (double)longest / MILLISECOND);
    return 0;
}
