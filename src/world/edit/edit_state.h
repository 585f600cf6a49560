// The inside of an edit, for the core's own calls that are built on one.
//
// An edit is the way to build a transaction one checked call at a time. It keeps the lists.
#ifndef QUOIN_WORLD_EDIT_EDIT_STATE_H
#define QUOIN_WORLD_EDIT_EDIT_STATE_H

#include "world/component/migrate.h"
#include "world/transaction/transaction.h"

// In `by_slot`, for an entity that the edit despawns.
#define QN_EDIT_DESPAWNED (QN_NO_INDEX - 1)

typedef struct qn_edit {
    qn_core *core;
    qn_arena arena;
    QN_VECTOR(qn_link_cut) cuts;
    QN_VECTOR(qn_entity) despawns;
    QN_VECTOR(qn_change) changes; // one has null `items` until it is filled
    QN_VECTOR(qn_overwrite) overwrites;
    QN_VECTOR(qn_quiet_overwrites) quiet;
    QN_VECTOR(qn_origin) origins;
    QN_VECTOR(qn_link_change) links;
    QN_VECTOR(qn_order_change) orders;
    QN_VECTOR(qn_migration) migrations;
    qn_map by_slot; // to the entity's change
    qn_map touched; // the links of older entities that were made or given data, and all such
                    // symmetric ones, to their place in `links`
    uint32_t registered;
    uint64_t searched;  // steps that its links have taken in search of cycles
    uint32_t unchecked; // the member bits of the relations whose search has been put off
    bool any_symmetric; // of its links
    bool withdrawn;     // its links are out of the index again
    bool reserved;      // the commit cannot fail
    // If set, it is shown every entity reference in the values that are given.
    void (*translate)(qn_entity *reference, void *context);
    void *context;
    void (*sure)(void *context);
    void *sure_context;
} qn_edit;

// For an edit within a call, which ends with qn_edit_close.
QN_INLINE qn_edit qn_edit_open(qn_core *core) {
    return (qn_edit){.core = core};
}

// New entities mostly take slots in a row. Those that do are found by position, and stay out of the
// map, where each would cost a cache miss.
QN_INLINE uint32_t qn_edit_position_in_row(const qn_edit *edit, qn_entity entity) {
    return qn_entity_slot(entity) - qn_entity_slot(edit->changes.items[0].entity);
}

// Null unless the edit spawns the entity or changes its components.
QN_INLINE qn_change *qn_edit_find(const qn_edit *edit, qn_entity entity) {
    if (edit->changes.count == 0) {
        return NULL;
    }
    qn_change *changes = edit->changes.items;
    uint32_t index = qn_edit_position_in_row(edit, entity);
    if (index < edit->changes.count && changes[index].entity == entity) {
        return &changes[index];
    }
    index = qn_map_get(&edit->by_slot, qn_entity_slot(entity));
    if (index < edit->changes.count && changes[index].entity == entity) {
        return &changes[index];
    }
    return NULL;
}

// Whether the edit despawns this live entity.
QN_INLINE bool qn_edit_despawns(const qn_edit *edit, qn_entity entity) {
    return edit->despawns.count > 0 &&
           qn_map_get(&edit->by_slot, qn_entity_slot(entity)) == QN_EDIT_DESPAWNED;
}

QN_INLINE void qn_edit_translate(const qn_edit *edit, const qn_item *item) {
    if (edit->translate != NULL && item->value != NULL) {
        qn_value_visit_entities(item->info->about.type, item->value, edit->translate,
                                edit->context);
    }
}

#endif
