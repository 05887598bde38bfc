/* The plain graph that says what the heap should hold. */
#include "model.h"

#include <stdlib.h>
#include <string.h>

/* Never moves, since finalizers and destructors on any thread look nodes up. */
static struct node *nodes;
static size_t node_capacity;
static uint32_t last_id;

void graph_init(size_t capacity)
{
    node_capacity = capacity;
    nodes = checked_calloc(capacity + 1, sizeof *nodes);
}

uint32_t node_count(void)
{
    return __atomic_load_n(&last_id, __ATOMIC_RELAXED);
}

struct node *node_at(uintptr_t id)
{
    EXPECT(id >= 1 && id <= node_count(), "an object has the id %#lx, which no node has", id);
    return &nodes[id];
}

uint32_t id_of(const struct node *node)
{
    return node ? (uint32_t)(node - nodes) : 0;
}

struct node *node_new(struct world *world, const struct shape *shape, size_t words)
{
    uint32_t id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
    EXPECT(id <= node_capacity, "the graph is full");
    nodes[id] = (struct node){.shape = shape, .world = world};
    node_resize(&nodes[id], words);
    return &nodes[id];
}

void node_set_edge(struct node *node, size_t word, struct edge edge)
{
    if (edge.id)
        nodes[edge.id].referrers++;
    if (node->edges[word].id)
        nodes[node->edges[word].id].referrers--;
    node->edges[word] = edge;
}

void node_resize(struct node *node, size_t words)
{
    for (size_t word = words; word < node->words; word++)
        node_set_edge(node, word, (struct edge){0, 0});
    struct edge *edges = words ? checked_calloc(words, sizeof *edges) : NULL;
    if (edges && node->edges)
        memcpy(edges, node->edges, (words < node->words ? words : node->words) * sizeof *edges);
    free(node->edges);
    node->edges = edges;
    node->words = words;
}

void node_discard(struct node *node)
{
    node->gone = true;
    node_resize(node, 0);
}
