/* Shortest paths from the roots of a snapshot. */
#ifndef WINNOW_CLI_PATHS_H
#define WINNOW_CLI_PATHS_H

#include "snapshot.h"

/* The tree of shortest paths, by node. A path starts on a stack only if no other root has one:
 * words there come and go, and would hide the lasting reason. */
struct paths {
    uint32_t *parent, *edge; /* NO_NODE for the root, and for what it does not reach */
    uint32_t *order;         /* the nodes that are reached, each after its parent */
    uint32_t reached;
};

/* A step of a path. A run of like steps, as along a list, is one step that names its last node. */
struct step {
    uint32_t node, edge;
    uint32_t first_node, repeats;
};

typedef ARRAY(struct step) route;

struct paths paths_find(const struct snapshot *snapshot);
void paths_free(struct paths *paths);

/* The steps from a root, the first of them, to a node that is reached. */
route paths_route(const struct snapshot *snapshot, const struct paths *paths, uint32_t node);

/* For each node, how many objects of a type have their shortest path through it or to it. */
uint32_t *paths_count_beneath(const struct snapshot *snapshot, const struct paths *paths,
                              uint32_t type);

/* An object of the type that is held as most of them are, or NO_NODE. The nearest one would often
 * be a stray, and say nothing of a leak. */
uint32_t paths_typical(const struct snapshot *snapshot, const struct paths *paths, uint32_t type,
                       const uint32_t *beneath);

#endif
