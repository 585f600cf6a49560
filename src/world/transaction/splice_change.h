// The splice of a target's sources within a transaction.
//
// A splice promises not to allocate, so it works in the relation's own scratch. `arrivals` has the
// positions of the new sources in the list, and `departures` the links that are dropped, both in
// order. Marks in the entities' ends tell which sources are listed.
#ifndef QUOIN_WORLD_TRANSACTION_SPLICE_CHANGE_H
#define QUOIN_WORLD_TRANSACTION_SPLICE_CHANGE_H

#include "world/transaction/item.h"

// What an entity's mark says, counted from the splice's first mark.
enum {
    QN_SPLICE_KEPT,
    QN_SPLICE_NEW,
    QN_SPLICE_NEW_AS_TOLD,
    QN_SPLICE_DROPPED_AS_TOLD,
    QN_SPLICE_MARKS
};

// A splice whose list has been checked and marked.
typedef struct qn_source_splice {
    qn_core *core;
    qn_info *info;
    qn_entity target;
    const qn_source_list *list;
    uint32_t marks;
    size_t new_count;
    size_t moved_count; // of the new, those that leave another target
    size_t dropped_count;
    uint32_t start; // the range's first link
    uint32_t end;   // the first link after the range, or zero
    size_t length;
    qn_item *items; // the data of the new links, if making it can fail; set by reserving
} qn_source_splice;

// A mark of an earlier splice wraps round to QN_SPLICE_MARKS or more.
QN_INLINE uint32_t qn_splice_mark_of(const qn_source_splice *s, qn_entity entity) {
    return qn_ends_of(s->info->links, entity)->mark - s->marks;
}

QN_INLINE bool qn_splice_is_listed(const qn_source_splice *s, qn_entity entity) {
    return qn_splice_mark_of(s, entity) <= QN_SPLICE_NEW_AS_TOLD;
}

// The link from a new source to its old target, which its new link displaces, or zero.
QN_INLINE uint32_t qn_splice_displaced(const qn_source_splice *s, qn_entity source) {
    return s->info->about.is.many ? 0 : qn_links_first(s->info->links, source, QN_TARGETS);
}

// Writes the `dropped_count` sources that it drops, before the commit.
void qn_splice_list_dropped(const qn_source_splice *s, qn_entity *dropped);

// The link before which the list goes, or zero for the end. Those that are listed move into the
// range, so it is the first after the range that is not.
uint32_t qn_splice_link_after(const qn_source_splice *s);

// Its steps, which only transaction.h calls.
bool qn_splice_reserve(qn_source_splice *s, qn_arena *arena);
void qn_splice_cancel(const qn_source_splice *s);
void qn_splice_notify(const qn_source_splice *s);
void qn_splice_commit(const qn_source_splice *s);
void qn_splice_announce(const qn_source_splice *s);

#endif
