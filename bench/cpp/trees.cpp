/* The port of workloads/c/trees.c. */
#include "memory.hpp"
#include "workload.hpp"

namespace
{

constexpr int stretch_depth = 20, long_lived_depth = 19, min_depth = 4, max_depth = 16;
constexpr int nodes_per_depth = 12000000;
constexpr std::size_t array_bytes = 4 << 20;

struct Node {
    Field<Node> left, right;
    std::uint64_t value;
    TRACE(left, right)
};

Local<Node> bottom_up(int depth, std::uint64_t value)
{
    Local<Node> left = depth ? bottom_up(depth - 1, 2 * value) : nullptr;
    Local<Node> right = depth ? bottom_up(depth - 1, 2 * value + 1) : nullptr;
    Local<Node> node = create<Node>();
    node->value = value;
    node->left = std::move(left);
    node->right = std::move(right);
    return node;
}

Local<Node> top_down(int depth, std::uint64_t value)
{
    Local<Node> node = create<Node>();
    node->value = value;
    if (depth) {
        node->left = top_down(depth - 1, 2 * value);
        node->right = top_down(depth - 1, 2 * value + 1);
    }
    return node;
}

std::uint64_t total(const Node &node)
{
    if (!node.left)
        return node.value;
    return node.value + total(*node.left) + total(*node.right);
}

} // namespace

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape)
{
    Options options(argc, argv);
    Random random{options.seed()};

    std::uint64_t sum = total(*bottom_up(stretch_depth, random.below(1000)));
    Local<Node> long_lived = top_down(long_lived_depth, random.below(1000));
    Local<Bytes> array = create_bytes(array_bytes, static_cast<std::uint8_t>(random.below(128)));

    for (int depth = min_depth; depth <= max_depth; depth += 2)
        for (std::int64_t pairs = options.scaled(nodes_per_depth >> (depth + 2)); pairs; pairs--) {
            sum = mix(sum, total(*top_down(depth, random.below(1000))));
            sum = mix(sum, total(*bottom_up(depth, random.below(1000))));
        }

    sum = mix(sum, total(*long_lived));
    finish("trees", mix(sum, sample(*array)));
}
