/* The same short-lived churn beside old objects that nothing touches.
 *
 * usage: old_heap [MIB [SCALE]]     MIB of old objects, 20 by default */
#include "probe.h"

enum {
    OLD_DEPTH = 14, /* a tree of 1 MiB */
    YOUNG_DEPTH = 8,
    YOUNG_TREES = 200000,
    TREES_PER_SAMPLE = 2000,
};

typedef struct Node {
    OBJECT_HEADER
    struct Node *left, *right;
    uint64_t value, spare;
} Node;
POINTER_FIELDS(Node, left, right);

static Node *make_tree(int depth, uint64_t value)
{
    Node *node = NEW(Node);
    node->value = value;
    if (depth) {
        STORE(node, left, make_tree(depth - 1, value + 1));
        STORE(node, right, make_tree(depth - 1, value + 2));
    }
    return node;
}

static uint64_t total(const Node *node)
{
    return node ? node->value + total(node->left) + total(node->right) : 0;
}

int main(int argc, char **argv)
{
    size_t old_count = (size_t)argument(argc, argv, 1, 20);
    int64_t trees = scaled((Options){.scale = argument(argc, argv, 2, 1)}, YOUNG_TREES);
    memory_init();

    Pointers *old = NEW_POINTERS(old_count);
    for (size_t i = 0; i < old_count; i++)
        STORE(old, at[i], make_tree(OLD_DEPTH, 0));
    collect();
    collect();

    double before = resident_mib(), peak = before, start = clock_ms(CLOCK_MONOTONIC);
    uint64_t sum = 0;
    for (int64_t i = 0; i < trees; i++) {
        sum = mix(sum, total(make_tree(YOUNG_DEPTH, (uint64_t)i)));
        double resident = i % TREES_PER_SAMPLE ? 0 : resident_mib();
        peak = resident > peak ? resident : peak;
    }
    fprintf(stderr, "churn time=%.3f added=%.1f percent=%.1f\n",
            (clock_ms(CLOCK_MONOTONIC) - start) / 1e3, peak - before, 100 * (peak / before - 1));

    uint64_t expected = total(make_tree(OLD_DEPTH, 0));
    for (size_t i = 0; i < old_count; i++)
        if (total(old->at[i]) != expected)
            errx(1, "an old tree has changed");
    print_checksum("old-heap", sum);
    return 0;
}
