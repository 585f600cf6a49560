// Hierarchies.
#include "hierarchy.hpp"

namespace {

struct node_tree {
    bench_registry registry;
    family_pool &families = registry.storage<Family>();
    entt::storage_for_t<Local> &locals = registry.storage<Local>();
    entt::storage_for_t<Global> &globals = registry.storage<Global>();
    std::vector<entt::entity> nodes;

    explicit node_tree(size_t count) : nodes(count) {
    }

    void grow() {
        for (size_t node = 0; node < nodes.size(); node++) {
            nodes[node] = registry.create();
            locals.emplace(nodes[node], local_of(node));
            globals.emplace(nodes[node]);
            families.emplace(nodes[node]);
            if (node > 0) {
                attach(families, nodes[node], nodes[parent_of(node)]);
            }
        }
    }

    // The pools were filled in step and parents first, which spares a group and its sorting.
    void propagate() {
        auto local = locals.rbegin();
        auto global = globals.rbegin();
        for (auto family = families.rbegin(); family != families.rend(); ++family) {
            const Global *parent =
                family->parent == entt::null ? nullptr : &globals.get(family->parent);
            *global++ = place_node(&*local++, parent);
        }
    }
};

void tree_build(bench_sample *sample) {
    while (sample_repeat(sample)) {
        node_tree tree(sample->size.count);
        sample_start(sample);
        tree.grow();
        sample_stop(sample, sample->size.count);
        tree.propagate();
        sample->checksum += hash_all<Global>(tree.registry);
    }
}

void tree_reparent(bench_sample *sample) {
    const bench_size size = sample->size;
    node_tree tree(size.count);
    tree.grow();
    tree_move *moves = make_tree_moves(size);
    const tree_move *next = moves;
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t i = 0; i < size.passes * size.batch; i++, next++) {
            attach(tree.families, tree.nodes[next->leaf], tree.nodes[next->parent]);
        }
        sample_stop(sample, size.passes * size.batch);
    }
    free(moves);
    tree.propagate();
    sample->checksum = hash_all<Global>(tree.registry);
}

void tree_propagate(bench_sample *sample) {
    const bench_size size = sample->size;
    node_tree tree(size.count);
    tree.grow();
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            tree.propagate();
            barrier();
        }
        sample_stop(sample, size.passes * size.count);
    }
    sample->checksum = hash_all<Global>(tree.registry);
}

void tree_despawn(bench_sample *sample) {
    while (sample_repeat(sample)) {
        node_tree tree(sample->size.count);
        tree.grow();
        sample_start(sample);
        destroy_subtree(tree.registry, tree.families, tree.nodes[0]);
        sample_stop(sample, sample->size.count);
        for (entt::entity node : tree.nodes) {
            sample->checksum += !tree.registry.valid(node);
        }
        sample->checksum += hash_all<Global>(tree.registry);
    }
}

uint64_t hash_children(entt::registry &registry, entt::entity parent) {
    uint64_t hash = 0;
    for (entt::entity child = registry.get<Family>(parent).first; child != entt::null;
         child = registry.get<Family>(child).next) {
        hash = hash * 31 + hash_rows(&registry.get<Position>(child), sizeof(Position), 1);
    }
    return hash;
}

void children_replace(bench_sample *sample) {
    const bench_size size = sample->size;
    bench_registry registry;
    family_pool &families = registry.storage<Family>();
    entt::entity parent = registry.create();
    families.emplace(parent);
    std::vector<entt::entity> pool = spawn_movers(registry, size.count);
    families.insert(pool.begin(), pool.end());
    auto *lists = static_cast<entt::entity *>(make_child_lists(size, pool.data(), sizeof parent));
    while (sample_repeat(sample)) {
        replace_children(families, parent, lists, size.batch);
        sample_start(sample);
        for (size_t pass = 1; pass <= size.passes; pass++) {
            replace_children(families, parent, &lists[pass * size.batch], size.batch);
        }
        sample_stop(sample, size.passes);
        sample->checksum += hash_children(registry, parent);
    }
    free(lists);
}

} // namespace

const bench_case entt_tree_cases[] = {
    {"tree_build", tree_build, nullptr},
    {"tree_reparent", tree_reparent, nullptr},
    {"tree_propagate", tree_propagate, nullptr},
    {"tree_despawn", tree_despawn, nullptr},
    {"children_replace", children_replace, nullptr},
    {},
};
