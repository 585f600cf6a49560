#include "query/match/order/depth.h"

uint32_t qn_depth_search(qn_depths *depths, const qn_links *links, qn_entity entity) {
    const qn_memos *memos = &depths->memos;
    // Up to a root or a known depth, marking the way so that a cycle ends the walk too.
    uint32_t unknown = 0;
    qn_entity top = entity;
    while (top != 0 && qn_memo_of(memos, top)->round != memos->round) {
        *qn_memo_of(memos, top) = (qn_memo){memos->round, QN_NO_INDEX};
        unknown++;
        top = qn_links_target(links, top);
    }
    uint32_t above = top == 0 ? QN_NO_INDEX : qn_memo_of(memos, top)->value;
    depths->met_cycle |= top != 0 && above == QN_NO_INDEX;

    // QN_NO_INDEX counts as -1, which gives a root the depth zero. A second walk fills the way in.
    uint32_t depth = above + unknown;
    for (uint32_t i = 0; i < unknown; i++) {
        qn_memo_of(memos, entity)->value = depth - i;
        entity = qn_links_target(links, entity);
    }
    return depth;
}
