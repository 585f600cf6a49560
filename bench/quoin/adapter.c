#include "adapter.h"

#include "../harness/libraries.h"

#include <stdio.h>

const bench_case *const quoin_topics[] = {
    quoin_query_cases,
    quoin_lifetime_cases,
    quoin_summary_cases,
    quoin_component_cases,
    quoin_access_cases,
    quoin_system_cases,
    quoin_tree_cases,
    quoin_index_cases,
    quoin_join_cases,
#ifdef BENCH_STATE
    quoin_diff_cases,
    quoin_state_cases,
#endif
    quoin_frame_cases,
    quoin_sized_cases,
    quoin_cpp_cases,
#ifdef BENCH_NET
    quoin_net_cases,
#endif
#ifdef BENCH_TRANSPORT
    quoin_transport_cases,
#endif
#ifdef BENCH_SCENE
    quoin_scene_cases,
#endif
#ifdef BENCH_LUA
    quoin_lua_cases,
#endif
    NULL,
};

static void report(const qn_error *error, void *context) {
    (void)context;
    die("%s", error->message);
}

qn_world *make_world(uint32_t threads) {
    qn_world *world =
        qn_world_create(&(qn_world_desc){.on_error = {.report = report}, .threads = threads});
    for (size_t i = 0; i < bystanders; i++) {
        register_numbered(world, QN_TYPE(Local), (int)i);
    }
    QN_REGISTER(world, Position, Velocity);
    return world;
}

qn_component register_numbered(qn_world *world, const qn_type *like, int number) {
    char name[64];
    snprintf(name, sizeof name, "%s%d", like->name, number);
    qn_type type = *like;
    type.name = name;
    return qn_component_register(world, &(qn_component_desc){.type = &type});
}

qn_entity *spawn_movers(qn_world *world, size_t count) {
    qn_entity *entities = allocate(count, sizeof *entities);
    for (size_t i = 0; i < count; i++) {
        entities[i] = qn_spawn(world, QN(Position, position_of(i)), QN(Velocity, velocity_of(i)));
    }
    return entities;
}

qn_query *make_query(qn_world *world, const char *text) {
    return qn_query_create(world, &(qn_query_desc){.text = text});
}

uint64_t hash_component(qn_world *world, const char *name, qn_component component, size_t size) {
    uint64_t sum = 0;
    qn_query *query = make_query(world, name);
    for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
        sum += hash_rows(qn_read_id(&it, component, size), size, it.count);
    }
    qn_query_destroy(query);
    return sum;
}
