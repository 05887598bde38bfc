/* The dominator tree of a snapshot. A node dominates another if every path from the root to the
 * other passes through it, so that letting the one go would free the other. */
#ifndef WINNOW_CLI_DOMINATORS_H
#define WINNOW_CLI_DOMINATORS_H

#include "snapshot.h"

/* Vertices are the reachable nodes, numbered so that each comes after its dominator. */
struct dominators {
    uint32_t count;
    uint32_t *node;      /* of each vertex */
    uint32_t *dominator; /* the nearest, a vertex; 0 for the root itself */
};

struct dominators dominators_find(const struct snapshot *snapshot);
void dominators_free(struct dominators *dominators);

#endif
