// Quoin, through its public interface alone.
#ifndef BENCH_QUOIN_ADAPTER_H
#define BENCH_QUOIN_ADAPTER_H

#include "../harness/data.h"

#include <quoin/quoin.h>

QN_REFLECT(Position, (float, x), (float, y), (float, z));
QN_REFLECT(Velocity, (float, x), (float, y), (float, z));
QN_REFLECT(Local, (float, x), (float, y), (float, z));
QN_REFLECT(Global, (float, x), (float, y), (float, z));
QN_REFLECT(Health, (int32_t, value));

// A world that knows Position and Velocity. Any failure in it ends the process, so the cases check
// no status.
qn_world *make_world(uint32_t threads);

// Registers a type under a numbered name, for workloads that need many alike.
qn_component register_numbered(qn_world *world, const qn_type *like, int number);

// Spawns entities with a Position and a Velocity. The caller frees the handles.
qn_entity *spawn_movers(qn_world *world, size_t count);

qn_query *make_query(qn_world *world, const char *text);

// By a set, since a pointer from qn_get_mut would stay valid and have to be looked at in each pass.
static inline void nudge_entity(qn_world *world, qn_entity entity) {
    Position position = *qn_get(world, entity, Position);
    nudge(&position);
    qn_set_id(world, entity, QN_ID(Position), sizeof position, &position);
}

// hash_rows over every value of a component.
#define hash_all(world, T) hash_component(world, #T, QN_ID(T), sizeof(T))
uint64_t hash_component(qn_world *world, const char *name, qn_component component, size_t size);

extern const bench_case quoin_query_cases[];
extern const bench_case quoin_lifetime_cases[];
extern const bench_case quoin_summary_cases[];
extern const bench_case quoin_component_cases[];
extern const bench_case quoin_access_cases[];
extern const bench_case quoin_system_cases[];
extern const bench_case quoin_tree_cases[];
extern const bench_case quoin_index_cases[];
extern const bench_case quoin_join_cases[];
extern const bench_case quoin_diff_cases[];
extern const bench_case quoin_frame_cases[];
extern const bench_case quoin_sized_cases[];
extern const bench_case quoin_state_cases[];
extern const bench_case quoin_net_cases[];
extern const bench_case quoin_transport_cases[];
extern const bench_case quoin_scene_cases[];
extern const bench_case quoin_lua_cases[];
extern const bench_case quoin_cpp_cases[];

#endif
