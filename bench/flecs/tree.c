// Hierarchies, stored in Parent components. ChildOf pairs, which make a table for each parent, are
// quicker to build and several times slower at all the rest.
#include "adapter.h"

typedef enum tree_storage {
    BY_PARENT,
    BY_PAIR,
} tree_storage;

typedef struct node_tree {
    tree_storage storage;
    ecs_world_t *world;
    ecs_entity_t *nodes;
    ecs_query_t *propagation;
} node_tree;

static node_tree prepare_tree(tree_storage storage, size_t count) {
    return (node_tree){.storage = storage,
                       .world = make_flecs_world(),
                       .nodes = allocate(count, sizeof(ecs_entity_t))};
}

static void set_parent(node_tree tree, size_t node, size_t parent) {
    ecs_set(tree.world, tree.nodes[node], EcsParent, {tree.nodes[parent]});
}

static void grow(node_tree tree, size_t count) {
    ecs_table_t *roots = table_of(tree.world, ecs_id(Local), ecs_id(Global));
    for (size_t node = 0; node < count; node++) {
        ecs_table_t *table = roots;
        if (node > 0 && tree.storage == BY_PAIR) {
            table = ecs_table_add_id(tree.world, roots, ecs_childof(tree.nodes[parent_of(node)]));
        }
        tree.nodes[node] = ecs_new_w_table(tree.world, table);
        *ecs_get_mut(tree.world, tree.nodes[node], Local) = local_of(node);
        *ecs_get_mut(tree.world, tree.nodes[node], Global) = (Global){0};
        if (node > 0 && tree.storage == BY_PARENT) {
            set_parent(tree, node, parent_of(node));
        }
    }
}

static node_tree make_tree(size_t count) {
    node_tree tree = prepare_tree(BY_PARENT, count);
    grow(tree, count);
    return tree;
}

static ecs_query_t *query_parents_first(node_tree tree) {
    ecs_query_desc_t desc = {
        .terms = {{.id = ecs_id(Local), .inout = EcsIn}, {.id = ecs_id(Global)}},
        .cache_kind = EcsQueryCacheAuto,
    };
    if (tree.storage == BY_PARENT) {
        desc.terms[2].id = ecs_id(EcsParent);
        desc.group_by = EcsParentDepth;
        desc.flags = EcsQueryGroupByOrdered;
    } else {
        desc.terms[2].id = ecs_id(Global);
        desc.terms[2].src.id = EcsCascade;
    }
    desc.terms[2].inout = EcsIn;
    desc.terms[2].oper = EcsOptional;
    return ecs_query_init(tree.world, &desc);
}

static void place_under_one(ecs_iter_t *it, const Global *parent) {
    const Local *local = ecs_field(it, Local, 0);
    Global *global = ecs_field(it, Global, 1);
    for (int32_t i = 0; i < it->count; i++) {
        global[i] = place_node(&local[i], parent);
    }
}

// Siblings mostly lie side by side, and then share one lookup.
void place_under_each(ecs_iter_t *it) {
    const Local *local = ecs_field(it, Local, 0);
    Global *global = ecs_field(it, Global, 1);
    const EcsParent *parents = ecs_field(it, EcsParent, 2);
    ecs_entity_t known = 0;
    const Global *parent = NULL;
    for (int32_t i = 0; i < it->count; i++) {
        if (parents != NULL && parents[i].value != known) {
            known = parents[i].value;
            parent = ecs_get(it->world, known, Global);
        }
        global[i] = place_node(&local[i], parent);
    }
}

static void propagate(node_tree *tree) {
    if (tree->propagation == NULL) {
        tree->propagation = query_parents_first(*tree);
    }
    for (ecs_iter_t it = ecs_query_iter(tree->world, tree->propagation); ecs_query_next(&it);) {
        if (tree->storage == BY_PARENT) {
            place_under_each(&it);
        } else {
            place_under_one(&it, ecs_field(&it, Global, 2));
        }
    }
}

static const tree_move *move_leaves(node_tree tree, const tree_move *moves, size_t count) {
    for (size_t i = 0; i < count; i++) {
        set_parent(tree, moves[i].leaf, moves[i].parent);
    }
    return moves + count;
}

static void hash_and_destroy(bench_sample *sample, node_tree tree) {
    sample->checksum += hash_all(tree.world, Global);
    free(tree.nodes);
    ecs_fini(tree.world);
}

static void time_building(bench_sample *sample, tree_storage storage) {
    size_t count = sample->size.count;
    while (sample_repeat(sample)) {
        node_tree tree = prepare_tree(storage, count);
        sample_start(sample);
        grow(tree, count);
        sample_stop(sample, count);
        propagate(&tree);
        hash_and_destroy(sample, tree);
    }
}

static void tree_build(bench_sample *sample) {
    time_building(sample, BY_PARENT);
}

static void tree_build_by_pair(bench_sample *sample) {
    time_building(sample, BY_PAIR);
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
        ecs_delete(tree.world, tree.nodes[0]);
        sample_stop(sample, count);
        for (size_t node = 0; node < count; node++) {
            sample->checksum += !ecs_is_alive(tree.world, tree.nodes[node]);
        }
        hash_and_destroy(sample, tree);
    }
}

const bench_case flecs_tree_cases[] = {
    {"tree_build", tree_build, "Parent"},
    {"tree_build", tree_build_by_pair, "ChildOf"},
    {"tree_reparent", tree_reparent, NULL},
    {"tree_propagate", tree_propagate, NULL},
    {"tree_propagate_moved", tree_propagate_moved, NULL},
    {"tree_despawn", tree_despawn, NULL},
    {0},
};
