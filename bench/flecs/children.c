// Replacing a list of children. flecs can only reorder the children that a parent has, so the
// difference is worked out here.
#include "adapter.h"

typedef struct child_list {
    ecs_world_t *world;
    ecs_entity_t parent;
    uint32_t *marks; // by entity number: the last call that listed it
    uint32_t call;
    ecs_entity_t *dropped;
} child_list;

static void replace_children(child_list *list, const ecs_entity_t *children, size_t count) {
    uint32_t before = list->call++;
    for (size_t i = 0; i < count; i++) {
        uint32_t *mark = &list->marks[(uint32_t)children[i]];
        if (*mark != before) {
            ecs_add_pair(list->world, children[i], EcsChildOf, list->parent);
        }
        *mark = list->call;
    }
    size_t dropped_count = 0;
    ecs_entities_t present = ecs_get_ordered_children(list->world, list->parent);
    for (int32_t i = 0; i < present.count; i++) {
        if (list->marks[(uint32_t)present.ids[i]] != list->call) {
            list->dropped[dropped_count++] = present.ids[i];
        }
    }
    for (size_t i = 0; i < dropped_count; i++) {
        ecs_remove_pair(list->world, list->dropped[i], EcsChildOf, list->parent);
    }
    ecs_set_child_order(list->world, list->parent, children, (int32_t)count);
}

static uint64_t hash_children(const child_list *list) {
    uint64_t hash = 0;
    ecs_entities_t children = ecs_get_ordered_children(list->world, list->parent);
    for (int32_t i = 0; i < children.count; i++) {
        hash = hash * 31 +
               hash_rows(ecs_get(list->world, children.ids[i], Position), sizeof(Position), 1);
    }
    return hash;
}

static void children_replace(bench_sample *sample) {
    const bench_size size = sample->size;
    ecs_world_t *world = make_flecs_world();
    ecs_entity_t *pool = new_movers(world, size.count);
    ecs_entity_t *lists = make_child_lists(size, pool, sizeof *pool);
    child_list list = {
        .world = world,
        .parent = ecs_new_w_id(world, EcsOrderedChildren),
        .marks = allocate(ecs_get_max_id(world) + 1, sizeof(uint32_t)),
        .call = 1,
        .dropped = allocate(size.batch, sizeof(ecs_entity_t)),
    };
    while (sample_repeat(sample)) {
        replace_children(&list, lists, size.batch);
        sample_start(sample);
        for (size_t pass = 1; pass <= size.passes; pass++) {
            replace_children(&list, &lists[pass * size.batch], size.batch);
        }
        sample_stop(sample, size.passes);
        sample->checksum += hash_children(&list);
    }
    free(list.marks);
    free(list.dropped);
    free(lists);
    free(pool);
    ecs_fini(world);
}

const bench_case flecs_children_cases[] = {
    {"children_replace", children_replace, NULL},
    {0},
};
