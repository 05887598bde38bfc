/* The macros that GC_INIT honours. */
#define GC_INITIAL_HEAP_SIZE (8 << 20)
#define GC_MAXIMUM_HEAP_SIZE (32 << 20)
#define GC_FREE_SPACE_DIVISOR 5
#define GC_FULL_FREQ 6
#define GC_MAX_RETRIES 2
#define GC_TIME_LIMIT 9
#define GC_DONT_EXPAND
#define GC_IGNORE_WARN
#include "support.h"

TEST(macros_take_effect)
{
    assert_true(GC_get_heap_size() >= GC_INITIAL_HEAP_SIZE);
    assert_null(GC_malloc(GC_MAXIMUM_HEAP_SIZE + 1));
    assert_int_equal(GC_get_free_space_divisor(), 5);
    assert_int_equal(GC_get_full_freq(), 6);
    assert_int_equal(GC_get_max_retries(), 2);
    assert_int_equal(GC_get_time_limit(), 9);
    assert_true(GC_get_dont_expand());
    assert_true(GC_get_warn_proc() == GC_ignore_warn_proc);
}

MAIN((void)0, CASE(macros_take_effect))
