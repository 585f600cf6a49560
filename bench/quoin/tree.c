// Hierarchies.
#include "adapter.h"

typedef struct node_tree {
    qn_world *world;
    qn_entity *nodes;
    qn_query *propagation;
} node_tree;

static node_tree prepare_tree(size_t count) {
    qn_world *world = make_world(1);
    QN_REGISTER(world, Local, Global);
    return (node_tree){.world = world, .nodes = allocate(count, sizeof(qn_entity))};
}

static void grow(node_tree tree, size_t count) {
    for (size_t node = 0; node < count; node++) {
        tree.nodes[node] = qn_spawn(tree.world, QN(Local, local_of(node)), QN(Global));
        if (node > 0) {
            qn_link(tree.world, tree.nodes[node], ChildOf, tree.nodes[parent_of(node)]);
        }
    }
}

static node_tree make_tree(size_t count) {
    node_tree tree = prepare_tree(count);
    grow(tree, count);
    return tree;
}

static void propagate(node_tree *tree) {
    if (tree->propagation == NULL) {
        tree->propagation = make_query(tree->world, "Local mut Global ?ChildOf:Global");
    }
    for (qn_iter it = qn_query_iter(tree->propagation); qn_next(&it);) {
        const Local *local = qn_read(&it, Local);
        Global *global = qn_write(&it, Global);
        const Global *const *parent = qn_read_target(&it, ChildOf, Global);
        for (size_t i = 0; i < it.count; i++) {
            global[i] = place_node(&local[i], parent[i]);
        }
    }
}

static const tree_move *move_leaves(node_tree tree, const tree_move *moves, size_t count) {
    for (size_t i = 0; i < count; i++) {
        qn_link(tree.world, tree.nodes[moves[i].leaf], ChildOf, tree.nodes[moves[i].parent]);
    }
    return moves + count;
}

static void hash_and_destroy(bench_sample *sample, node_tree tree) {
    sample->checksum += hash_all(tree.world, Global);
    free(tree.nodes);
    qn_world_destroy(tree.world);
}

static void tree_build(bench_sample *sample) {
    size_t count = sample->size.count;
    while (sample_repeat(sample)) {
        node_tree tree = prepare_tree(count);
        sample_start(sample);
        grow(tree, count);
        sample_stop(sample, count);
        propagate(&tree);
        hash_and_destroy(sample, tree);
    }
}

static void tree_reparent(bench_sample *sample) {
    const bench_size size = sample->size;
    node_tree tree = make_tree(size.count);
    tree_move *moves = make_tree_moves(size);
    const tree_move *next = moves;
    while (sample_repeat(sample)) {
        sample_start(sample);
        next = move_leaves(tree, next, size.passes * size.batch);
        sample_stop(sample, size.passes * size.batch);
    }
    propagate(&tree);
    free(moves);
    hash_and_destroy(sample, tree);
}

static void tree_propagate(bench_sample *sample) {
    const bench_size size = sample->size;
    node_tree tree = make_tree(size.count);
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            propagate(&tree);
        }
        sample_stop(sample, size.passes * size.count);
    }
    hash_and_destroy(sample, tree);
}

static void tree_propagate_moved(bench_sample *sample) {
    const bench_size size = sample->size;
    node_tree tree = make_tree(size.count);
    tree_move *moves = make_tree_moves(size);
    const tree_move *next = moves;
    propagate(&tree);
    while (sample_repeat(sample)) {
        for (size_t pass = 0; pass < size.passes; pass++) {
            next = move_leaves(tree, next, size.batch);
            sample_start(sample);
            propagate(&tree);
            sample_stop(sample, size.count);
        }
    }
    free(moves);
    hash_and_destroy(sample, tree);
}

static void tree_despawn(bench_sample *sample) {
    size_t count = sample->size.count;
    while (sample_repeat(sample)) {
        node_tree tree = make_tree(count);
        sample_start(sample);
        qn_despawn(tree.world, tree.nodes[0]);
        sample_stop(sample, count);
        for (size_t node = 0; node < count; node++) {
            sample->checksum += !qn_alive(tree.world, tree.nodes[node]);
        }
        hash_and_destroy(sample, tree);
    }
}

static uint64_t hash_children(const qn_world *world, qn_entity parent) {
    uint64_t hash = 0;
    for (qn_walk child = qn_sources(world, parent, ChildOf); qn_walk_next(&child);) {
        hash = hash * 31 + hash_rows(qn_get(world, child.entity, Position), sizeof(Position), 1);
    }
    return hash;
}

static void children_replace(bench_sample *sample) {
    const bench_size size = sample->size;
    qn_world *world = make_world(1);
    qn_entity parent = qn_spawn(world);
    qn_entity *pool = spawn_movers(world, size.count);
    qn_entity *lists = make_child_lists(size, pool, sizeof *pool);
    while (sample_repeat(sample)) {
        qn_replace(world, parent, ChildOf, .entities = lists, .count = size.batch);
        sample_start(sample);
        for (size_t pass = 1; pass <= size.passes; pass++) {
            qn_replace(world, parent, ChildOf, .entities = &lists[pass * size.batch],
                       .count = size.batch);
        }
        sample_stop(sample, size.passes);
        sample->checksum += hash_children(world, parent);
    }
    free(lists);
    free(pool);
    qn_world_destroy(world);
}

const bench_case quoin_tree_cases[] = {
    {"tree_build", tree_build, NULL},
    {"tree_reparent", tree_reparent, NULL},
    {"tree_propagate", tree_propagate, NULL},
    {"tree_propagate_moved", tree_propagate_moved, NULL},
    {"tree_despawn", tree_despawn, NULL},
    {"children_replace", children_replace, NULL},
    {0},
};
