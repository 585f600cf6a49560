// Loading a world from JSON.
#include "adapter.h"

#include "../harness/scene_text.h"

static void describe_vector(ecs_world_t *world, ecs_entity_t component) {
    ecs_struct(world, {.entity = component,
                       .members = {{.name = "x", .type = ecs_id(ecs_f32_t)},
                                   {.name = "y", .type = ecs_id(ecs_f32_t)},
                                   {.name = "z", .type = ecs_id(ecs_f32_t)}}});
}

static uint64_t sum_nodes(ecs_world_t *world) {
    uint64_t sum = 0;
    for (ecs_iter_t it = ecs_each(world, Position); ecs_each_next(&it);) {
        for (int32_t i = 0; i < it.count; i++) {
            ecs_entity_t node = it.entities[i];
            sum += scene_node_checksum(ecs_get_name(world, node), ecs_get(world, node, Position),
                                       ecs_get(world, node, Velocity));
        }
    }
    return sum;
}

static void scene_load(bench_sample *sample) {
    char *text = make_scene_json(sample->size.count);
    while (sample_repeat(sample)) {
        ecs_world_t *world = make_flecs_world();
        ECS_IMPORT(world, FlecsMeta);
        describe_vector(world, ecs_id(Position));
        describe_vector(world, ecs_id(Velocity));
        sample_start(sample);
        const char *end = ecs_world_from_json(world, text, NULL);
        sample_stop(sample, 1);
        if (end == NULL) {
            die("flecs refused the scene");
        }
        sample->checksum += sum_nodes(world);
        ecs_fini(world);
    }
    free(text);
}

const bench_case flecs_scene_cases[] = {
    {"scene_load", scene_load, NULL},
    {0},
};
