// The inside of an edit, for the core's own calls that are built on one.
#ifndef QUOIN_WORLD_EDIT_EDIT_STATE_H
#define QUOIN_WORLD_EDIT_EDIT_STATE_H

#include "world/component/migrate.h"
#include "world/component/origin.h"
#include "world/edit/edit.h"
#include "world/transaction/change.h"

typedef struct qn_edit_change {
    qn_change change;
    bool took_slot;
    bool filled;
    bool doomed; // it is despawned, and `change` has only its entity
} qn_edit_change;

typedef enum qn_link_step_kind {
    QN_STEP_LINK,
    QN_STEP_UNLINK,
    QN_STEP_DATA,
} qn_link_step_kind;

// Until the commit, links and unlinks are tried out on the index, so that the next can be checked.
typedef struct qn_link_step {
    qn_item item;
    void *parked; // room for a new link's data while it is out of the index
    qn_entity source;
    qn_entity target;
    uint32_t link;
    qn_link_step_kind kind;
} qn_link_step;

typedef struct qn_order_step {
    const qn_info *info;
    qn_entity entity;
    const qn_entity *others;
    size_t count;
    qn_side side;
    bool after;          // the neighbour, or else before it
    qn_entity neighbour; // null to put the others last
} qn_order_step;

typedef struct qn_overwrite_step {
    const qn_info *info;
    qn_entity entity;
    qn_overwriter *write;
    const void *context;
} qn_overwrite_step;

struct qn_edit {
    qn_core *core;
    qn_arena arena;
    QN_VECTOR(qn_edit_change) changes;
    QN_VECTOR(qn_link_step) links;
    QN_VECTOR(qn_order_step) orders; // applied after the links
    QN_VECTOR(qn_overwrite_step) overwrites;
    QN_VECTOR(qn_origin) origins;
    QN_VECTOR(qn_migration) migrations;
    qn_map by_slot; // to the entity's change
    qn_map touched; // the links of older entities that were made or given data
    uint32_t registered;
    bool prepared; // its links have been withdrawn,
    bool reserved; // and the commit cannot fail
    bool borrows;  // the values that are given outlast it, and are not translated
    // If set, it is shown every entity reference in the values that are given.
    void (*translate)(qn_entity *reference, void *context);
    void *context;
    void (*sure)(void *context);
    void *sure_context;
};

// For an edit within a call. It ends with qn_edit_close, which commits it or not.
qn_edit qn_edit_open(qn_core *core);
qn_status qn_edit_close(qn_edit *edit, bool commit);

// As qn_edit_spawn, with a handle that the caller has taken.
bool qn_edit_spawn_as(qn_edit *edit, qn_entity entity);

// Null if the edit has not met the entity.
qn_edit_change *qn_edit_find(const qn_edit *edit, qn_entity entity);
void qn_edit_translate(const qn_edit *edit, const qn_item *item);

// The links' share of a despawn, and of each stage of closing an edit.
qn_status qn_edit_cut_links(qn_edit *edit, qn_entity entity);
void qn_edit_withdraw_links(qn_edit *edit);
bool qn_edit_reserve_links(qn_edit *edit);
void qn_edit_farewell_links(qn_edit *edit);
void qn_edit_commit_unlinks(qn_edit *edit);
void qn_edit_commit_links(qn_edit *edit);
void qn_edit_announce_links(qn_edit *edit);

// Likewise for the values that are overwritten, and for origins.
void qn_edit_commit_overwrites(qn_edit *edit);
void qn_edit_announce_overwrites(qn_edit *edit);
bool qn_edit_reserve_origins(qn_edit *edit);
void qn_edit_commit_origins(qn_edit *edit);

#endif
