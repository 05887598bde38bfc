/* Winnow's use of the .heapsnapshot format, which the library writes and the command reads. */
#ifndef WN_INSPECT_SNAPSHOT_FORMAT_H
#define WN_INSPECT_SNAPSHOT_FORMAT_H

#include <winnow/abi.h>

/* The snapshot's "winnow.format". It changes if anything in this file does. */
enum { WN_SNAPSHOT_FORMAT = 1 };

/* A node is: type, name, id, size, number of edges. Node 0 is the root of all. An edge is: type,
 * name or index, and the position of its target in the array of nodes. */
enum { WN_NODE_FIELDS = 5, WN_EDGE_FIELDS = 3 };

/* These numbers are positions in the format's usual lists of types. */
enum wn_node_type {
    WN_NODE_TEXT = 2, /* named by its contents */
    WN_NODE_OBJECT = 3,
    WN_NODE_ROOT = 9,
};

/* An index counts words from the start of the object or of the range of roots. Node 0 has an
 * indexed edge to each stack, and a named one to each other root. */
enum wn_edge_type {
    WN_EDGE_INDEX = 1,
    WN_EDGE_NAME = 2,
    WN_EDGE_AMBIGUOUS_NAME = 3,
    WN_EDGE_AMBIGUOUS_INDEX = 4,
};

static inline bool wn_edge_is_ambiguous(enum wn_edge_type type)
{
    return type >= WN_EDGE_AMBIGUOUS_NAME;
}

static inline bool wn_edge_is_named(enum wn_edge_type type)
{
    return type == WN_EDGE_NAME || type == WN_EDGE_AMBIGUOUS_NAME;
}

/* An object's id tells its offset from "winnow.base". It is odd, as DevTools expects, and stays
 * the same from one snapshot to the next unless the object moves. */
static inline uint64_t wn_offset_to_id(uint64_t offset)
{
    return offset / WN_GRANULE * 2 + 1;
}

static inline uint64_t wn_id_to_offset(uint64_t id)
{
    return id / 2 * WN_GRANULE;
}

#endif
