/* The preprocessor loop behind WN_DEFINE_TYPE and WN_FIELDS. */
#ifndef WINNOW_EACH_H
#define WINNOW_EACH_H

/* Applies m(t, argument) to each argument but the first. There may be none, or up to 32. */
#define WN_EACH_(m, t, ...) WN_EACH_OF_(WN_COUNT_REST_(__VA_ARGS__), m, t, __VA_ARGS__, ~, ~)
#define WN_FIRST_(...) WN_FIRST_OF_(__VA_ARGS__, ~)
#define WN_COUNT_REST_(...)                                                                        \
    WN_PICK_(__VA_ARGS__, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15,  \
             14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, ~)

#define WN_FIRST_OF_(first, ...) (first)
#define WN_PICK_(a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17,   \
                 a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, count, \
                 ...)                                                                              \
    count
#define WN_EACH_OF_(count, m, t, first, ...) WN_EACH_NAMED_(count, m, t, __VA_ARGS__)
#define WN_EACH_NAMED_(count, m, t, ...) WN_EACH_##count##_(m, t, __VA_ARGS__)
#define WN_EACH_0_(m, t, ...)
#define WN_EACH_1_(m, t, f, ...) m(t, f) WN_EACH_0_(m, t, __VA_ARGS__)
#define WN_EACH_2_(m, t, f, ...) m(t, f) WN_EACH_1_(m, t, __VA_ARGS__)
#define WN_EACH_3_(m, t, f, ...) m(t, f) WN_EACH_2_(m, t, __VA_ARGS__)
#define WN_EACH_4_(m, t, f, ...) m(t, f) WN_EACH_3_(m, t, __VA_ARGS__)
#define WN_EACH_5_(m, t, f, ...) m(t, f) WN_EACH_4_(m, t, __VA_ARGS__)
#define WN_EACH_6_(m, t, f, ...) m(t, f) WN_EACH_5_(m, t, __VA_ARGS__)
#define WN_EACH_7_(m, t, f, ...) m(t, f) WN_EACH_6_(m, t, __VA_ARGS__)
#define WN_EACH_8_(m, t, f, ...) m(t, f) WN_EACH_7_(m, t, __VA_ARGS__)
#define WN_EACH_9_(m, t, f, ...) m(t, f) WN_EACH_8_(m, t, __VA_ARGS__)
#define WN_EACH_10_(m, t, f, ...) m(t, f) WN_EACH_9_(m, t, __VA_ARGS__)
#define WN_EACH_11_(m, t, f, ...) m(t, f) WN_EACH_10_(m, t, __VA_ARGS__)
#define WN_EACH_12_(m, t, f, ...) m(t, f) WN_EACH_11_(m, t, __VA_ARGS__)
#define WN_EACH_13_(m, t, f, ...) m(t, f) WN_EACH_12_(m, t, __VA_ARGS__)
#define WN_EACH_14_(m, t, f, ...) m(t, f) WN_EACH_13_(m, t, __VA_ARGS__)
#define WN_EACH_15_(m, t, f, ...) m(t, f) WN_EACH_14_(m, t, __VA_ARGS__)
#define WN_EACH_16_(m, t, f, ...) m(t, f) WN_EACH_15_(m, t, __VA_ARGS__)
#define WN_EACH_17_(m, t, f, ...) m(t, f) WN_EACH_16_(m, t, __VA_ARGS__)
#define WN_EACH_18_(m, t, f, ...) m(t, f) WN_EACH_17_(m, t, __VA_ARGS__)
#define WN_EACH_19_(m, t, f, ...) m(t, f) WN_EACH_18_(m, t, __VA_ARGS__)
#define WN_EACH_20_(m, t, f, ...) m(t, f) WN_EACH_19_(m, t, __VA_ARGS__)
#define WN_EACH_21_(m, t, f, ...) m(t, f) WN_EACH_20_(m, t, __VA_ARGS__)
#define WN_EACH_22_(m, t, f, ...) m(t, f) WN_EACH_21_(m, t, __VA_ARGS__)
#define WN_EACH_23_(m, t, f, ...) m(t, f) WN_EACH_22_(m, t, __VA_ARGS__)
#define WN_EACH_24_(m, t, f, ...) m(t, f) WN_EACH_23_(m, t, __VA_ARGS__)
#define WN_EACH_25_(m, t, f, ...) m(t, f) WN_EACH_24_(m, t, __VA_ARGS__)
#define WN_EACH_26_(m, t, f, ...) m(t, f) WN_EACH_25_(m, t, __VA_ARGS__)
#define WN_EACH_27_(m, t, f, ...) m(t, f) WN_EACH_26_(m, t, __VA_ARGS__)
#define WN_EACH_28_(m, t, f, ...) m(t, f) WN_EACH_27_(m, t, __VA_ARGS__)
#define WN_EACH_29_(m, t, f, ...) m(t, f) WN_EACH_28_(m, t, __VA_ARGS__)
#define WN_EACH_30_(m, t, f, ...) m(t, f) WN_EACH_29_(m, t, __VA_ARGS__)
#define WN_EACH_31_(m, t, f, ...) m(t, f) WN_EACH_30_(m, t, __VA_ARGS__)
#define WN_EACH_32_(m, t, f, ...) m(t, f) WN_EACH_31_(m, t, __VA_ARGS__)

#endif
