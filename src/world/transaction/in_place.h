// What a transaction writes without moving a row: overwritten values, and origins.
#ifndef QUOIN_WORLD_TRANSACTION_IN_PLACE_H
#define QUOIN_WORLD_TRANSACTION_IN_PLACE_H

#include "world/component/origin.h"
#include "world/core/core.h"

// The entity has the component, and keeps it.
typedef struct qn_overwrite {
    const qn_info *info;
    qn_entity entity;
    void (*write)(void *value, size_t size, const void *context);
    const void *context;
} qn_overwrite;

void qn_overwrites_commit(qn_store *store, const qn_overwrite *overwrites, size_t count);

// QuoinOrigin must be registered. It is no part of what the game sees, so it raises no event.
bool qn_origins_reserve(qn_store *store, const qn_origin *origins, size_t count);
void qn_origins_commit(qn_store *store, const qn_origin *origins, size_t count);

#endif
