// The links that a transaction cuts, makes and reorders, with their data, stamps and journal
// entries.
#ifndef QUOIN_WORLD_TRANSACTION_LINK_CHANGE_H
#define QUOIN_WORLD_TRANSACTION_LINK_CHANGE_H

#include "world/observer/observer.h"
#include "world/transaction/item.h"

// So many links in a row of one source's list, from `link` on.
typedef struct qn_link_cut {
    const qn_info *info;
    uint32_t link;
    uint32_t count;
} qn_link_cut;

// A new link, or new data for one that exists. Whoever lists it has ruled out a cycle, and has cut
// the link that it displaces.
typedef struct qn_link_change {
    qn_item *data;
    qn_entity source;
    qn_entity target;
    uint32_t link; // of a new one, set by the commit
    bool exists;
    bool reserved; // the index can take it as it is, as when a link is cut to make way for it
    void *old;     // set by reserving: where the data that it replaces waits for its observers
} qn_link_change;

// Puts members of one of an entity's lists in this order, next to another member.
typedef struct qn_order_change {
    const qn_info *info;
    qn_entity entity;
    const qn_entity *members;
    size_t count;
    qn_side side;
    bool after;          // the neighbour, or else before it
    qn_entity neighbour; // null to put them last
} qn_order_change;

QN_INLINE void qn_link_stamp(const qn_info *info, qn_track_kind kind, qn_entity entity,
                             uint32_t tick) {
    if (QN_UNLIKELY(info->links->tracks[kind] != NULL)) {
        qn_track_mark(info->links->tracks[kind], qn_entity_slot(entity), tick);
    }
}

QN_COLD qn_status qn_link_report_cycle(qn_core *core, const qn_info *info, qn_entity source,
                                       qn_entity target);

// Refuses, and reports, a link that would close a cycle. Both ends must have been covered.
QN_INLINE qn_status qn_link_check_cycle(qn_core *core, const qn_info *info, qn_entity source,
                                        qn_entity target) {
    // Only a source that has sources of its own can be above the target, which spares most a
    // search.
    bool closes = info->about.is.acyclic &&
                  (source == target || (qn_ends_of(info->links, source)->source_count > 0 &&
                                        qn_links_is_above(info, source, target)));
    return closes ? qn_link_report_cycle(core, info, source, target) : QN_OK;
}

// `item` must be ready; see qn_item_ready. Returns the link.
QN_INLINE uint32_t qn_link_commit(qn_store *store, qn_item *item, qn_entity source,
                                  qn_entity target) {
    const qn_info *info = item->info;
    uint32_t link = qn_links_insert(store, info, source, target);
    qn_item_store(item, qn_column_at(&info->links->data, link));
    if (QN_UNLIKELY((info->flags & (QN_FLAG_WATCHED | QN_FLAG_LOGGED)) != 0)) {
        qn_link_stamp(info, QN_TRACK_ADDED, source, store->tick);
        qn_link_stamp(info, QN_TRACK_CHANGED, source, store->tick);
        qn_link_stamp(info, QN_TRACK_SOURCES, target, store->tick);
        qn_journal_note(store, QN_LOG_LINK, info, source, target);
    }
    return link;
}

QN_INLINE void qn_unlink_commit(qn_store *store, const qn_info *info, uint32_t link) {
    if (QN_UNLIKELY((info->flags & (QN_FLAG_WATCHED | QN_FLAG_LOGGED | QN_FLAG_OWNS)) != 0)) {
        const qn_link *ends = qn_link_at(info->links, link);
        qn_life_end(&store->heap, info->about.type, qn_column_at(&info->links->data, link));
        qn_link_stamp(info, QN_TRACK_CHANGED, ends->source, store->tick);
        qn_link_stamp(info, QN_TRACK_SOURCES, ends->target, store->tick);
        qn_journal_note(store, QN_LOG_UNLINK, info, ends->source, ends->target);
    }
    qn_links_erase(store, info, link);
}

// Gives a link the data of a ready item. What it had is moved to `old`, unless that is null.
void qn_link_data_commit(qn_store *store, qn_item *item, uint32_t link, void *old);

// Due after links have been committed, with space for a journal entry each. The two directions of
// a symmetric link may have been made far apart, so this gives each entity's new sources the order
// of its new targets.
void qn_link_changes_align(qn_store *store, const qn_link_change *changes, size_t count);

// It needs space for one journal entry. In a symmetric relation it orders both of the lists.
void qn_order_commit(qn_store *store, const qn_order_change *order);

// The same, but before this link in place of the neighbour, or last if it is zero.
void qn_order_commit_before(qn_store *store, const qn_order_change *order, uint32_t before);

QN_INLINE void qn_link_cut_commit(qn_store *store, const qn_link_cut *cut) {
    uint32_t link = cut->link;
    for (uint32_t i = 0; i < cut->count; i++) {
        uint32_t next = qn_link_at(cut->info->links, link)->next[QN_TARGETS];
        qn_unlink_commit(store, cut->info, link);
        link = next;
    }
}

QN_INLINE bool qn_link_change_reserve(qn_store *store, qn_arena *arena, qn_link_change *change) {
    const qn_info *info = change->data->info;
    if (change->exists) {
        if (!qn_keeps_old(info) || change->data->placed) {
            return true;
        }
        change->old = qn_value_space(&store->heap, arena, info);
        return change->old != NULL;
    }
    // Only an edit may list a symmetric link; see edit/symmetry.h.
    assert(change->reserved || !info->about.is.symmetric);
    if (!change->reserved &&
        (!qn_links_cover(store, info, change->source) ||
         !qn_links_cover(store, info, change->target) || !qn_links_claim(store, info, 1))) {
        return false;
    }
    return qn_journal_claim_for(store, info, 1) && qn_item_ready(&store->heap, arena, change->data);
}

QN_INLINE void qn_link_change_commit(qn_store *store, qn_link_change *change) {
    if (!change->exists) {
        change->link = qn_link_commit(store, change->data, change->source, change->target);
    } else if (!change->data->placed) {
        qn_link_data_commit(store, change->data, change->link, change->old);
    }
}

QN_INLINE void qn_link_change_announce(qn_core *core, const qn_link_change *change) {
    const qn_info *info = change->data->info;
    if (!change->exists) {
        qn_notify_link(core, QN_ON_LINK, info, change->link);
    } else if (qn_overwrite_is_heard(info, change->old)) {
        const qn_link *ends = qn_link_at(info->links, change->link);
        qn_announce_overwrite(core, (qn_set_place){info, ends->source, ends->target}, change->old);
    }
}

#endif
