/* The part of cmocka's interface that the core's tests use, for musl and for cross builds, where
 * Debian has no cmocka. The first failure ends the program. */
#ifndef TESTS_PORTS_CMOCKA_H
#define TESTS_PORTS_CMOCKA_H

#include <fnmatch.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct CMUnitTest {
    const char *name;
    void (*run)(void **state);
    int (*set_up)(void **state);
};

/* Weak, so that the files of one program share them. */
__attribute__((weak)) jmp_buf port_test_skipped;
__attribute__((weak)) const char *port_test_filter = "*";

#define cmocka_unit_test(test)                                                                     \
    {                                                                                              \
#test, test, NULL                                                                          \
    }
#define cmocka_unit_test_setup(test, set_up)                                                       \
    {                                                                                              \
#test, test, set_up                                                                        \
    }
#define cmocka_set_test_filter(pattern) ((void)(port_test_filter = (pattern)))
#define cmocka_run_group_tests(tests, set_up, tear_down)                                           \
    run_port_tests(tests, sizeof(tests) / sizeof *(tests))
#define cmocka_run_group_tests_name(name, ...) cmocka_run_group_tests(__VA_ARGS__)

#define skip() longjmp(port_test_skipped, 1)
#define fail_msg(...)                                                                              \
    (fprintf(stderr, "%s:%d: ", __FILE__, __LINE__), fprintf(stderr, __VA_ARGS__),                 \
     fputc('\n', stderr), exit(1))
#define fail() fail_msg("failed")

#define assert_true(condition) ((condition) ? (void)0 : fail_msg("%s is false", #condition))
#define assert_false(condition) assert_true(!(condition))
#define assert_null assert_false
#define assert_non_null(pointer) assert_int_not_equal(pointer, 0)
#define assert_int_equal(a, b) check_equal((uintmax_t)(a), (uintmax_t)(b), 1, __FILE__, __LINE__)
#define assert_int_not_equal(a, b)                                                                 \
    check_equal((uintmax_t)(a), (uintmax_t)(b), 0, __FILE__, __LINE__)
#define assert_in_range(value, low, high)                                                          \
    check_range((uintmax_t)(value), (uintmax_t)(low), (uintmax_t)(high), 1, __FILE__, __LINE__)
#define assert_not_in_range(value, low, high)                                                      \
    check_range((uintmax_t)(value), (uintmax_t)(low), (uintmax_t)(high), 0, __FILE__, __LINE__)
#define assert_ptr_equal assert_int_equal
#define assert_ptr_not_equal assert_int_not_equal
#define assert_string_equal(a, b) assert_true(strcmp(a, b) == 0)
#define assert_string_not_equal(a, b) assert_true(strcmp(a, b) != 0)
#define assert_memory_equal(a, b, bytes) assert_true(memcmp(a, b, bytes) == 0)

static inline void check_range(uintmax_t value, uintmax_t low, uintmax_t high, int inside,
                               const char *file, int line)
{
    if ((low <= value && value <= high) == inside)
        return;
    fprintf(stderr, "%s:%d: %ju is %s %ju to %ju\n", file, line, value,
            inside ? "outside" : "within", low, high);
    exit(1);
}

static inline void check_equal(uintmax_t a, uintmax_t b, int equal, const char *file, int line)
{
    check_range(a, b, b, equal, file, line);
}

__attribute__((noinline, unused)) static void run_port_test(const struct CMUnitTest *test)
{
    void *state = NULL;
    fprintf(stderr, "%s\n", test->name);
    if (setjmp(port_test_skipped)) {
        fputs("  skipped\n", stderr);
        return;
    }
    assert_true(!test->set_up || test->set_up(&state) == 0);
    test->run(&state);
}

static inline int run_port_tests(const struct CMUnitTest *tests, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(port_test_filter, tests[i].name, 0) == 0)
            run_port_test(&tests[i]);
    return 0;
}

#endif
