#include "adapter.h"

#include "../harness/libraries.h"

const bench_case *const plain_topics[] = {
    plain_iterate_cases,
    plain_summary_cases,
    plain_entity_cases,
    plain_index_cases,
    plain_neighbour_cases,
#ifdef BENCH_STATE
    plain_diff_cases,
    plain_state_cases,
#endif
#ifdef BENCH_SCENE
    plain_scene_cases,
    plain_prefab_cases,
#endif
#ifdef BENCH_LUA
    plain_lua_cases,
#endif
    NULL,
};
