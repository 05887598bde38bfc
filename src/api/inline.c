/* The inline calls, as functions that other languages can call. */
#define WN_INLINE __inline__ __attribute__((gnu_inline, always_inline)) WN_API

#include <winnow/winnow.h>
