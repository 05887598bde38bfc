/* A persistent trie of strings, of any size. An update copies the path to a leaf and drops the old
 * one, as in a functional language, so no old object is ever written.
 *
 * usage: trie [MIB [SCALE]]     about MIB of live data, 100 by default */
#include "workload.h"

enum { BITS = 3, FANOUT = 1 << BITS, BYTES_PER_LEAF = 128, LEAST_UPDATES = 2000000 };

static Bytes *make_leaf(Random *random)
{
    uint32_t length = 8 + below(random, 184);
    return filled_bytes(length, (uint8_t)length);
}

/* The subtree for the keys from `first` on, of which those below `count` have leaves. */
static void *build(int depth, uint64_t first, uint64_t count, Random *random)
{
    if (depth == 0)
        return make_leaf(random);
    Pointers *node = NEW_POINTERS(FANOUT);
    uint64_t stride = (uint64_t)1 << BITS * (depth - 1);
    for (uint64_t i = 0; i < FANOUT && first + i * stride < count; i++)
        STORE(node, at[i], build(depth - 1, first + i * stride, count, random));
    return node;
}

static void *update(void *old, int depth, uint64_t key, Random *random, uint64_t *sum)
{
    if (depth == 0) {
        *sum = mix(*sum, sample_bytes(old));
        FREE(old);
        return make_leaf(random);
    }
    Pointers *node = old, *copy = NEW_POINTERS(FANOUT);
    size_t chosen = key >> BITS * (depth - 1) & (FANOUT - 1);
    for (size_t i = 0; i < FANOUT; i++)
        STORE(copy, at[i],
              i == chosen ? update(node->at[i], depth - 1, key, random, sum) : node->at[i]);
    FREE(node);
    return copy;
}

int main(int argc, char **argv)
{
    uint32_t count = 1 + (uint32_t)(argument(argc, argv, 1, 100) * (1 << 20) / BYTES_PER_LEAF);
    Options options = {.scale = argument(argc, argv, 2, 1)};
    Random random = {1};
    int depth = 1;
    while ((uint64_t)1 << BITS * depth < count)
        depth++;

    memory_init();
    void *root = build(depth, 0, count, &random);
    uint64_t sum = 0;
    for (int64_t left = scaled(options, LEAST_UPDATES + count / 4); left; left--)
        root = update(root, depth, below(&random, count), &random, &sum);
    print_checksum("trie", sum);
    return 0;
}
