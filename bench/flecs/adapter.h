// flecs, through its C interface, in the quickest form that does each workload.
#ifndef BENCH_FLECS_ADAPTER_H
#define BENCH_FLECS_ADAPTER_H

#include "../harness/data.h"

#include <flecs.h>

extern ECS_COMPONENT_DECLARE(Position);
extern ECS_COMPONENT_DECLARE(Velocity);
extern ECS_COMPONENT_DECLARE(Health);
extern ECS_COMPONENT_DECLARE(Damage);
extern ECS_COMPONENT_DECLARE(Armor);
extern ECS_COMPONENT_DECLARE(Local);
extern ECS_COMPONENT_DECLARE(Global);

// A world without add-ons that knows the components above.
ecs_world_t *make_flecs_world(void);

// A nameless component of floats.
ecs_entity_t new_component(ecs_world_t *world, size_t size);

// A world with the pipeline too, and an entity for a system in it.
ecs_world_t *make_stepping_world(void);
ecs_entity_t new_in_update_phase(ecs_world_t *world);

// place_node for a batch of Local, Global and Parent.
void place_under_each(ecs_iter_t *it);

// The table of two components.
ecs_table_t *table_of(ecs_world_t *world, ecs_id_t first, ecs_id_t second);

// Spawning into the final table and writing in place spares two moves and two ecs_set.
static inline ecs_entity_t new_mover(ecs_world_t *world, ecs_table_t *table, size_t i) {
    ecs_entity_t entity = ecs_new_w_table(world, table);
    *ecs_get_mut(world, entity, Position) = position_of(i);
    *ecs_get_mut(world, entity, Velocity) = velocity_of(i);
    return entity;
}

// Spawns entities with a Position and a Velocity. The caller frees the handles.
ecs_entity_t *new_movers(ecs_world_t *world, size_t count);

// hash_rows over every value of a component.
#define hash_all(world, T) hash_values(world, ecs_id(T), sizeof(T))
uint64_t hash_values(ecs_world_t *world, ecs_id_t component, size_t size);

extern const bench_case flecs_query_cases[];
extern const bench_case flecs_lifetime_cases[];
extern const bench_case flecs_component_cases[];
extern const bench_case flecs_access_cases[];
extern const bench_case flecs_system_cases[];
extern const bench_case flecs_tree_cases[];
extern const bench_case flecs_join_cases[];
extern const bench_case flecs_frame_cases[];
extern const bench_case flecs_sized_cases[];
extern const bench_case flecs_children_cases[];
extern const bench_case flecs_scene_cases[];

#endif
