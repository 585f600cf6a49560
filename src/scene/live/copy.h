// A copy of a live prefab's record, outside the world.
#ifndef QUOIN_SCENE_LIVE_COPY_H
#define QUOIN_SCENE_LIVE_COPY_H

#include "scene/record/instance.h"

// Built from their descriptions, as the world may not have registered them yet.
typedef struct qn_prefab_types {
    const qn_type *record;
    const qn_type *state;
} qn_prefab_types;

typedef struct qn_prefab_copy {
    qn_prefab_types types; // borrowed
    bool is_filled;
    qn_record record;
    qn_prefab_state state;
} qn_prefab_copy;

// For an empty copy. False after reporting, and it is then still empty.
bool qn_prefab_copy_fill(const qn_world *world, qn_prefab_copy *copy, const qn_record *record,
                         const qn_prefab_state *state);
void qn_prefab_copy_clear(const qn_world *world, qn_prefab_copy *copy);

// A template of the prefab's entities, with the root first. With `founds` it has one more entity,
// the last, which is the record itself. Null after reporting.
qn_template *qn_prefab_copy_compile(qn_world *world, const qn_prefab_copy *copy, bool founds);

#endif
