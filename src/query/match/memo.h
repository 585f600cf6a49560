// What a walk up a relation has found out about each entity on its way, so that the next walk can
// stop there.
#ifndef QUOIN_QUERY_MATCH_MEMO_H
#define QUOIN_QUERY_MATCH_MEMO_H

#include "storage/links.h"

#include <assert.h>

typedef struct qn_memo {
    uint32_t round; // the value holds only in this one
    uint32_t value;
} qn_memo;

typedef struct qn_memos {
    QN_VECTOR(qn_memo) by_slot;
    uint32_t round;
} qn_memos;

// Forgets them all, and makes sure of a memo for each entity of the links. False if memory runs
// out.
bool qn_memos_begin_round(const qn_heap *heap, qn_memos *memos, const qn_links *links);

QN_INLINE qn_memo *qn_memo_of(const qn_memos *memos, qn_entity entity) {
    assert(qn_entity_slot(entity) < memos->by_slot.capacity);
    return &memos->by_slot.items[qn_entity_slot(entity)];
}

#endif
