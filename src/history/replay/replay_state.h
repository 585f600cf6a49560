// An undo or a redo that is being gathered into one edit of the world, and what its steps share.
//
// The steps return false after a failure, whose message they leave for replay.c to report.
#ifndef QUOIN_HISTORY_REPLAY_REPLAY_STATE_H
#define QUOIN_HISTORY_REPLAY_REPLAY_STATE_H

#include "history/stack.h"
#include "world/edit/edit.h"
#include "world/edit/edit_state.h"

typedef struct qn_replay_value {
    const qn_type *type;
    void *value;
} qn_replay_value;

typedef struct qn_replay {
    qn_core *core;
    qn_edit edit;
    const qn_fact *facts;
    uint32_t fact_count;
    qn_moment to;
    bool partly;          // what can no longer be done is left out
    bool scenes_moved_on; // see qn_replay_types
    size_t left_out;
    qn_fact_index index; // made when first needed
    qn_map waived;       // the positions of facts whose live value a migration has dropped
    qn_handle_map revived;
    QN_VECTOR(qn_replay_value) made; // see qn_replay_make_value
    qn_arena arena;
} qn_replay;

QN_INLINE const qn_fact_state *qn_replay_to(const qn_replay *replay, const qn_fact *fact) {
    return &fact->states[replay->to];
}

QN_INLINE const qn_fact_state *qn_replay_from(const qn_replay *replay, const qn_fact *fact) {
    return &fact->states[replay->to == QN_BEFORE ? QN_AFTER : QN_BEFORE];
}

bool qn_replay_out_of_memory(const qn_replay *replay);

// For something that can no longer be done, once qn_fail has said why. True if the replay goes on.
bool qn_replay_leave_out(qn_replay *replay);

// The same, saying that the entity is gone.
bool qn_replay_lacks_entity(qn_replay *replay, qn_entity entity, const qn_info *info);

// The handle that an entity of the facts has once the edit is made, or null if it is dead by then.
qn_entity qn_replay_handle(const qn_replay *replay, qn_entity entity);

// Sets `*result` to what a value or a link's data must become, or to null if it is to stay as it
// is. `live` is what it is now, or null if it is absent. The result lasts until the next call of
// qn_replay_drop_values. If the fact is left out, `*left_out` says so.
bool qn_replay_make_value(qn_replay *replay, const qn_fact *fact, const void *live,
                          const void **result, bool *left_out);

// A copy that lasts as long, or null. The edit may move from what it is given.
void *qn_replay_copy(qn_replay *replay, const qn_type *type, const void *value);
void qn_replay_drop_values(qn_replay *replay);

#endif
