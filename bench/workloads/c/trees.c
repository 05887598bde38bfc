/* Binary trees in the manner of GCBench: one tree and one array live throughout
 * while trees of several depths are built, walked and dropped. Half are built
 * children first, half parents first (so that older nodes point to younger). */
#include "workload.h"

enum {
    STRETCH_DEPTH = 20,
    LONG_LIVED_DEPTH = 19,
    ARRAY_BYTES = 4 << 20,
    MIN_DEPTH = 4,
    MAX_DEPTH = 16,
    NODES_PER_DEPTH = 12000000,
};

typedef struct Node {
    OBJECT_HEADER
    struct Node *left, *right;
    uint64_t value;
} Node;
POINTER_FIELDS(Node, left, right);

static Node *bottom_up(int depth, uint64_t value)
{
    Node *left = depth ? bottom_up(depth - 1, 2 * value) : NULL;
    Node *right = depth ? bottom_up(depth - 1, 2 * value + 1) : NULL;
    Node *node = NEW(Node);
    node->value = value;
    STORE(node, left, left);
    STORE(node, right, right);
    return node;
}

static Node *top_down(int depth, uint64_t value)
{
    Node *node = NEW(Node);
    node->value = value;
    if (depth) {
        STORE(node, left, top_down(depth - 1, 2 * value));
        STORE(node, right, top_down(depth - 1, 2 * value + 1));
    }
    return node;
}

static uint64_t total(const Node *node)
{
    if (!node->left)
        return node->value;
    return node->value + total(node->left) + total(node->right);
}

static void free_tree(Node *node)
{
    if (node->left) {
        free_tree(node->left);
        free_tree(node->right);
    }
    FREE(node);
}

static uint64_t consume(Node *tree)
{
    uint64_t result = total(tree);
    if (EXPLICIT_FREE)
        free_tree(tree);
    return result;
}

int main(int argc, char **argv)
{
    Options options = parse_options(argc, argv);
    Random random = {options.seed};
    memory_init();

    uint64_t sum = consume(bottom_up(STRETCH_DEPTH, below(&random, 1000)));
    Node *long_lived = top_down(LONG_LIVED_DEPTH, below(&random, 1000));
    Bytes *array = filled_bytes(ARRAY_BYTES, (uint8_t)below(&random, 128));

    for (int depth = MIN_DEPTH; depth <= MAX_DEPTH; depth += 2) {
        int64_t pairs = scaled(options, NODES_PER_DEPTH >> (depth + 2));
        for (int64_t i = 0; i < pairs; i++) {
            sum = mix(sum, consume(top_down(depth, below(&random, 1000))));
            sum = mix(sum, consume(bottom_up(depth, below(&random, 1000))));
        }
    }

    sum = mix(sum, total(long_lived));
    print_checksum("trees", mix(sum, sample_bytes(array)));
    return 0;
}
