/* A heap snapshot, read from its file and checked. */
#ifndef WINNOW_CLI_SNAPSHOT_H
#define WINNOW_CLI_SNAPSHOT_H

#include "inspect/snapshot_format.h"
#include "support.h"

#define NO_NODE UINT32_MAX

struct node {
    uint64_t id, size;
    uint32_t name, first_edge;
    uint32_t type; /* of an object, the string that names its type; NO_NODE for a root */
    uint32_t edge_count;
};

struct edge {
    uint32_t target, label;
    enum wn_edge_type type;
};

/* Every index in it is in range. Strings that are equal name one type by one index. */
struct snapshot {
    uint64_t base;
    ARRAY(struct node) nodes;
    ARRAY(struct edge) edges;
    ARRAY(char *) strings;
};

/* NULL if it succeeds. Otherwise the cause, which the caller frees, as it does the snapshot. */
char *snapshot_read(struct snapshot *snapshot, FILE *file);
void snapshot_free(struct snapshot *snapshot);

/* Reads a file, or ends the command with the cause. */
struct snapshot snapshot_load(const char *path);

static inline bool is_object(const struct node *node)
{
    return node->type != NO_NODE;
}

static inline uint64_t node_address(const struct snapshot *snapshot, const struct node *node)
{
    return snapshot->base + wn_id_to_offset(node->id);
}

#endif
