// How deep an entity lies in a relation with one target.
#ifndef QUOIN_QUERY_MATCH_ORDER_DEPTH_H
#define QUOIN_QUERY_MATCH_ORDER_DEPTH_H

#include "query/match/memo.h"

// The depths that have been found in one round, during which the links must stay as they are.
typedef struct qn_depths {
    qn_memos memos;
    bool met_cycle; // and so the depths depend on the order in which they were asked for
} qn_depths;

QN_INLINE bool qn_depths_begin_round(const qn_heap *heap, qn_depths *depths,
                                     const qn_links *links) {
    depths->met_cycle = false;
    return qn_memos_begin_round(heap, &depths->memos, links);
}

uint32_t qn_depth_search(qn_depths *depths, const qn_links *links, qn_entity entity);

// How many links lie above an entity that has sources. A cycle is broken where the search comes
// round.
QN_INLINE uint32_t qn_depth_of(qn_depths *depths, const qn_links *links, qn_entity entity) {
    qn_memo *memos = depths->memos.by_slot.items;
    const uint32_t round = depths->memos.round;
    uint32_t link = qn_ends_of(links, entity)->first[QN_TARGETS];
    if (link == 0) {
        return 0;
    }
    // Mostly its target is a root, or has been asked for already.
    if (memos[qn_entity_slot(entity)].round != round) {
        qn_entity target = qn_link_at(links, link)->target;
        qn_memo above = qn_ends_of(links, target)->first[QN_TARGETS] == 0
                            ? (qn_memo){round, 0}
                            : memos[qn_entity_slot(target)];
        if (QN_LIKELY(above.round == round)) {
            memos[qn_entity_slot(entity)] = (qn_memo){round, above.value + 1};
            return above.value + 1;
        }
    }
    return qn_depth_search(depths, links, entity);
}

#endif
