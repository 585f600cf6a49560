// The inside of an edit, for the core's own calls that are built on one.
#ifndef QUOIN_WORLD_EDIT_STATE_H
#define QUOIN_WORLD_EDIT_STATE_H

#include "world/change.h"
#include "world/edit.h"

typedef struct qn_edit_change {
    qn_change change;
    bool took_slot;
    bool filled;
} qn_edit_change;

// Until the commit a link stands in the index, with its data, so that the next can be checked.
typedef struct qn_edit_link_state {
    qn_item item;
    void *parked; // room for its data while it is out of the index
    qn_entity source;
    qn_entity target;
    uint32_t link;
} qn_edit_link_state;

typedef struct qn_edit_order {
    const qn_info *info;
    qn_entity target;
    const qn_entity *sources;
    size_t count;
} qn_edit_order;

struct qn_edit {
    qn_core *core;
    qn_arena arena;
    QN_VECTOR(qn_edit_change) changes;
    QN_VECTOR(qn_edit_link_state) links;
    QN_VECTOR(qn_edit_order) orders; // applied after the links; see qn_order_commit
    qn_map by_slot;                  // to the entity's change
    uint32_t registered;
    // If set, it is shown every entity reference in the values that are given.
    void (*translate)(qn_entity *reference, void *context);
    void *context;
};

// For an edit within a call. It ends with qn_edit_close, which commits it or not.
qn_edit qn_edit_open(qn_core *core);
qn_status qn_edit_close(qn_edit *edit, bool commit);

// As qn_edit_spawn, with a handle that the caller has taken.
bool qn_edit_spawn_as(qn_edit *edit, qn_entity entity);

#endif
