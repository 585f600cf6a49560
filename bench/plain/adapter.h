// The same work on bare C arrays: the floor under every library.
#ifndef BENCH_PLAIN_ADAPTER_H
#define BENCH_PLAIN_ADAPTER_H

#include "../harness/data.h"

extern const bench_case plain_iterate_cases[];
extern const bench_case plain_summary_cases[];
extern const bench_case plain_entity_cases[];
extern const bench_case plain_index_cases[];
extern const bench_case plain_neighbour_cases[];
extern const bench_case plain_diff_cases[];
extern const bench_case plain_state_cases[];
extern const bench_case plain_scene_cases[];
extern const bench_case plain_prefab_cases[]; // Quoin's ordinary calls, and so in quoin/scene.c
extern const bench_case plain_lua_cases[];

#endif
