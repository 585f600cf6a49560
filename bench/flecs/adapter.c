#include "adapter.h"

#include "../harness/compile.h"
#include "../harness/libraries.h"

static void compile(bench_sample *sample) {
    time_compiling(sample, "flecs.cpp", BENCH_FLECS_INCLUDES, BENCH_FLECS_ARCHIVE);
}

static const bench_case compile_cases[] = {{"cpp_compile", compile, NULL}, {0}};

const bench_case *const flecs_topics[] = {
    flecs_query_cases,
    flecs_lifetime_cases,
    flecs_component_cases,
    flecs_access_cases,
    flecs_system_cases,
    flecs_tree_cases,
    flecs_join_cases,
    flecs_frame_cases,
    flecs_sized_cases,
    flecs_children_cases,
    flecs_scene_cases,
    compile_cases,
    NULL,
};

ECS_COMPONENT_DECLARE(Position);
ECS_COMPONENT_DECLARE(Velocity);
ECS_COMPONENT_DECLARE(Health);
ECS_COMPONENT_DECLARE(Damage);
ECS_COMPONENT_DECLARE(Armor);
ECS_COMPONENT_DECLARE(Local);
ECS_COMPONENT_DECLARE(Global);

ecs_entity_t new_component(ecs_world_t *world, size_t size) {
    return ecs_component(world, {.entity = ecs_new_low_id(world),
                                 .type = {.size = (ecs_size_t)size, .alignment = sizeof(float)}});
}

ecs_world_t *make_flecs_world(void) {
    ecs_world_t *world = ecs_mini();
    for (size_t i = 0; i < bystanders; i++) {
        new_component(world, sizeof(Position));
    }
    ECS_COMPONENT_DEFINE(world, Position);
    ECS_COMPONENT_DEFINE(world, Velocity);
    ECS_COMPONENT_DEFINE(world, Health);
    ECS_COMPONENT_DEFINE(world, Damage);
    ECS_COMPONENT_DEFINE(world, Armor);
    ECS_COMPONENT_DEFINE(world, Local);
    ECS_COMPONENT_DEFINE(world, Global);
    return world;
}

ecs_world_t *make_stepping_world(void) {
    ecs_world_t *world = make_flecs_world();
    ECS_IMPORT(world, FlecsPipeline);
    return world;
}

ecs_entity_t new_in_update_phase(ecs_world_t *world) {
    return ecs_new_w_pair(world, EcsDependsOn, EcsOnUpdate);
}

ecs_table_t *table_of(ecs_world_t *world, ecs_id_t first, ecs_id_t second) {
    return ecs_table_add_id(world, ecs_table_add_id(world, NULL, first), second);
}

ecs_entity_t *new_movers(ecs_world_t *world, size_t count) {
    ecs_table_t *table = table_of(world, ecs_id(Position), ecs_id(Velocity));
    ecs_entity_t *entities = allocate(count, sizeof *entities);
    for (size_t i = 0; i < count; i++) {
        entities[i] = new_mover(world, table, i);
    }
    return entities;
}

uint64_t hash_values(ecs_world_t *world, ecs_id_t component, size_t size) {
    bool sparse = ecs_has_id(world, component, EcsDontFragment);
    ecs_query_t *query = ecs_query(world, {.terms = {{.id = component}}});
    uint64_t sum = 0;
    for (ecs_iter_t it = ecs_query_iter(world, query); ecs_query_next(&it);) {
        if (!sparse) {
            sum += hash_rows(ecs_field_w_size(&it, size, 0), size, (size_t)it.count);
            continue;
        }
        for (int32_t i = 0; i < it.count; i++) {
            sum += hash_rows(ecs_field_at_w_size(&it, size, 0, i), size, 1);
        }
    }
    ecs_query_fini(query);
    return sum;
}
