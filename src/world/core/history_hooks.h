// What a world must tell its history, which lies in a later layer and leaves these hooks with it.
//
// While an edit is recorded, the history must see everything before it changes. So every component
// then has QN_FLAG_RECORDED, which closes the shortcuts, and three ways are left to change a world:
// a transaction, a migration, and a pointer for writing. Each calls a `keep` hook first. Those
// report why they fail, and the change must then not be made.
#ifndef QUOIN_WORLD_CORE_HISTORY_HOOKS_H
#define QUOIN_WORLD_CORE_HISTORY_HOOKS_H

#include "world/core/core.h"

struct qn_transaction;

typedef struct qn_history_hooks {
    // For one that has been reserved.
    bool (*keep_transaction)(qn_core *core, const struct qn_transaction *transaction);
    // A live entity's value if it has one, or the data of all its links.
    bool (*keep_value)(qn_core *core, const qn_info *info, qn_entity entity);
    // Before an edit gives the component this type.
    bool (*keep_type)(qn_core *core, const qn_info *info, const qn_type *type);
    void (*retype)(qn_core *core, const qn_info *info, const qn_type *old);
    void (*rewind)(qn_core *core, uint64_t clock);
    void (*destroy)(qn_core *core);
} qn_history_hooks;

QN_INLINE bool qn_history_keep_value(qn_core *core, const qn_info *info, qn_entity entity) {
    return QN_LIKELY((info->flags & QN_FLAG_RECORDED) == 0) ||
           core->undo.hooks->keep_value(core, info, entity);
}

// Refuses to do `what`, which no edit could take back, while one is recorded.
QN_INLINE qn_status qn_need_unrecorded(const qn_world *world, const char *what) {
    if (QN_UNLIKELY(qn_store_of(world)->recording)) {
        return qn_fail(world, QN_ERROR_STATE, "cannot %s while the history records an edit", what);
    }
    return QN_OK;
}

// Due when a component has another type for good, before the old one is freed.
QN_INLINE void qn_history_note_retype(qn_core *core, const qn_info *info, const qn_type *old) {
    if (core->undo.hooks != NULL) {
        core->undo.hooks->retype(core, info, old);
    }
}

// Due, within a call, when the world is put back to where it was at that `clock` of the history.
QN_INLINE void qn_history_note_rewind(qn_core *core, uint64_t clock) {
    if (core->undo.hooks != NULL) {
        core->undo.hooks->rewind(core, clock);
    }
}

#endif
