/* Random use of links, between collections of every generation, against a plain array. */
#include "support.h"

#include <winnow/winnow.h>

enum { LINKS = 3000, STEPS = 200000, LONGEST_PHASE = 4000 };

/* Neither is scanned. A link that is not registered holds UNREGISTERED. */
static GC_word *links, *serials;
static GC_word *kept[LINKS];
enum { UNREGISTERED = 2 };

static bool is_registered(size_t i)
{
    return links[i] > UNREGISTERED;
}

static void register_new(size_t i, GC_word serial)
{
    GC_word *object = GC_malloc_atomic(sizeof *object);
    int expected = is_registered(i) ? GC_DUPLICATE : GC_SUCCESS;
    assert_int_equal(GC_general_register_disappearing_link((void **)&links[i], object), expected);
    *object = serials[i] = serial;
    links[i] = (GC_word)object;
    kept[i] = object;
}

static void move_link(size_t from, size_t to)
{
    int expected = !is_registered(from)              ? GC_NOT_FOUND
                   : from != to && is_registered(to) ? GC_DUPLICATE
                                                     : GC_SUCCESS;
    assert_int_equal(GC_move_disappearing_link((void **)&links[from], (void **)&links[to]),
                     expected);
    if (expected != GC_SUCCESS || from == to)
        return;
    links[to] = links[from];
    serials[to] = serials[from];
    kept[to] = kept[from];
    links[from] = UNREGISTERED;
    kept[from] = NULL;
}

/* Returns how many links were cleared. */
static size_t check_links(void)
{
    size_t cleared = 0;
    for (size_t i = 0; i < LINKS; i++) {
        assert_true(!kept[i] || links[i] == (GC_word)kept[i]);
        if (is_registered(i)) {
            assert_non_null(wn_object_start((void *)links[i]));
            assert_int_equal(*(GC_word *)links[i], serials[i]);
        } else if (links[i] != UNREGISTERED) {
            assert_int_not_equal(serials[i], 0);
            links[i] = UNREGISTERED;
            cleared++;
        }
        serials[i] = is_registered(i) ? serials[i] : 0;
    }
    return cleared;
}

TEST(a_link_is_cleared_exactly_when_its_target_is_collected)
{
    links = malloc(LINKS * sizeof *links);
    serials = calloc(LINKS, sizeof *serials);
    for (size_t i = 0; i < LINKS; i++)
        links[i] = UNREGISTERED;
    size_t cleared = 0, range = LINKS;
    srandom(1);
    for (long step = 1, next_collection = 1; step <= STEPS; step++) {
        size_t i = (size_t)random() % range;
        long choice = random() % 8;
        if (choice < 4) {
            register_new(i, (GC_word)step);
        } else if (choice < 6) {
            kept[i] = NULL;
        } else if (choice < 7) {
            move_link(i, (size_t)random() % range);
        } else {
            assert_int_equal(GC_unregister_disappearing_link((void **)&links[i]), is_registered(i));
            links[i] = UNREGISTERED;
            kept[i] = NULL;
        }
        if (step == next_collection) {
            wn_collect_generation((int)(random() % 8 / 3));
            cleared += check_links();
            next_collection += 1 + random() % (1 + random() % LONGEST_PHASE);
            range = 1 + (size_t)random() % LINKS;
        }
    }
    assert_true(cleared > STEPS / 50);
}

MAIN((void)0, CASE(a_link_is_cleared_exactly_when_its_target_is_collected))
