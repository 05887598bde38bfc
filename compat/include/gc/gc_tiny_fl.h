/* The shape of the free-list arrays that gc_inline.h allocates from. */
#ifndef GC_TINY_FL_H
#define GC_TINY_FL_H

/* Sizes and addresses of objects are multiples of a granule. */
#define GC_GRANULE_WORDS 2
#define GC_GRANULE_BYTES 16
#define GC_WORDS_TO_GRANULES(words) ((words) / GC_GRANULE_WORDS)

/* List n holds objects of n granules. */
#ifndef GC_TINY_FREELISTS
#define GC_TINY_FREELISTS 25
#endif
#define GC_RAW_BYTES_FROM_INDEX(n) (GC_GRANULE_BYTES * (n))

#endif
