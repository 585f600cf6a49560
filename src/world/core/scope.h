// What belongs to one thread of work: the stepping thread, or a running part of a system.
#ifndef QUOIN_WORLD_CORE_SCOPE_H
#define QUOIN_WORLD_CORE_SCOPE_H

#include "base/map.h"
#include "storage/sparse.h"

typedef struct qn_scope {
    const char *system;
    float dt;           // of the step that is running
    bool names_indexed; // of a system: the name index is up to date for it
    bool looks_up;      // of a system: it has used that index before
    // Set while other threads may run systems; see schedule/run/waves.h. The first waits until all
    // that comes before this system has run, and the second calls `job` while nothing else runs.
    void (*await_turn)(const qn_world *world);
    bool (*run_alone)(const qn_world *world, bool (*job)(struct qn_core *core));
    qn_status status; // of a system: its first failure, which the step returns
    // Set while the debug checks are on. Reports a read or write that was not declared.
    void (*check)(const qn_world *world, qn_entity entity, const qn_info *info, bool writes);
    // Likewise. Hears of rows that are handed out for writing without being marked.
    void (*lend)(const qn_world *world, qn_cell first, uint32_t count);
    // Of a system: the components that it may search; see schedule/run/searches.h.
    const qn_info *const *searched;
    uint32_t searched_count;
    qn_map *reported;      // the mistakes that the handler has heard of; a system's parts share it
    uint64_t drawing_turn; // of a system: the last turn in which an update drew random numbers,
    uint64_t drawing_runs; // and how many runs did
    struct qn_spares *spares;
    // During a change from C++: a value that is given as the address of one of these is made by it.
    const struct qn_native_value_ *makers;
    size_t maker_count;
    qn_entity actor;   // in a shard: whose row a loop is at, if it has said so,
    uint32_t acts;     // and how much that has spawned and drawn
    uint32_t failures; // how many have been reported
    qn_error error;
} qn_scope;

#endif
