// Components of other sizes.
#include "../harness/sized.h"
#include "adapter.h"

static void destroy(void *world) {
    ecs_fini(world);
}

static void despawn_all(void *world, const uint64_t *entities, size_t count) {
    for (size_t i = 0; i < count; i++) {
        ecs_delete(world, entities[i]);
    }
}

// A process measures one size.
static ecs_entity_t blob;

static void remove_all(void *world, const uint64_t *entities, size_t count) {
    for (size_t i = 0; i < count; i++) {
        ecs_remove_id(world, entities[i], blob);
    }
}

static uint64_t get_all(void *world, const uint64_t *entities, size_t count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += first_word(ecs_get_id(world, entities[i], blob));
    }
    return sum;
}

#define DEFINE_LOOPS(bytes)                                                                      \
    static void *create_##bytes(void) {                                                          \
        ecs_world_t *world = make_flecs_world();                                                 \
        blob = new_component(world, bytes);                                                      \
        return world;                                                                            \
    }                                                                                            \
    static void spawn_all_##bytes(void *world, uint64_t *entities, size_t count, bool whole) {   \
        ecs_table_t *table = table_of(world, ecs_id(Position), whole ? blob : ecs_id(Position)); \
        for (size_t i = 0; i < count; i++) {                                                     \
            entities[i] = ecs_new_w_table(world, table);                                         \
            *ecs_get_mut(world, entities[i], Position) = position_of(i);                         \
            if (whole) {                                                                         \
                *(Blob##bytes *)ecs_get_mut_id(world, entities[i], blob) = blob##bytes##_of(i);  \
            }                                                                                    \
        }                                                                                        \
    }                                                                                            \
    static void add_all_##bytes(void *world, const uint64_t *entities, size_t count) {           \
        for (size_t i = 0; i < count; i++) {                                                     \
            Blob##bytes value = blob##bytes##_of(i);                                             \
            ecs_set_id(world, entities[i], blob, bytes, &value);                                 \
        }                                                                                        \
    }                                                                                            \
    static const sized_loops loops_##bytes = {                                                   \
        create_##bytes,  destroy,    spawn_all_##bytes, despawn_all,                             \
        add_all_##bytes, remove_all, get_all,           NULL};

EACH_SIZE(DEFINE_LOOPS)
EACH_SIZE(DEFINE_SIZED_CASES)

const bench_case flecs_sized_cases[] = {EACH_SIZE(SIZED_CASES){0}};
