// What a transaction writes without moving a row: overwritten values, and origins.
#ifndef QUOIN_WORLD_TRANSACTION_IN_PLACE_H
#define QUOIN_WORLD_TRANSACTION_IN_PLACE_H

#include "world/component/origin.h"
#include "world/core/core.h"

// The entity has the component, and keeps it. Nothing else in the transaction writes that value.
typedef struct qn_overwrite {
    const qn_info *info;
    qn_entity entity;
    void (*write)(void *value, size_t size, const void *context);
    const void *context;
    void *old; // set by reserving: a copy of the value, if an observer wants it
} qn_overwrite;

bool qn_overwrites_reserve(qn_store *store, qn_arena *arena, qn_overwrite *overwrites,
                           size_t count);
void qn_overwrites_cancel(qn_store *store, qn_overwrite *overwrites, size_t count);
void qn_overwrites_announce(qn_core *core, qn_overwrite *overwrites, size_t count);
void qn_overwrites_commit(qn_store *store, const qn_overwrite *overwrites, size_t count);

// Overwrites of a component that nothing has to hear of one by one, so they need no reserving.
typedef struct qn_quiet_overwrites {
    const qn_info *info;
    const qn_entity *entities;
    size_t count;
    void (*write)(void *value, size_t size, const void *context);
    const void *context;
} qn_quiet_overwrites;

void qn_quiet_overwrites_commit(qn_store *store, qn_quiet_overwrites quiet);

// QuoinOrigin must be registered. It is no part of what the game sees, so it raises no event.
bool qn_origins_reserve(qn_store *store, const qn_origin *origins, size_t count);
void qn_origins_commit(qn_store *store, const qn_origin *origins, size_t count);

#endif
