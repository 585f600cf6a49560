#include "query/match/memo.h"

bool qn_memos_begin_round(const qn_heap *heap, qn_memos *memos, const qn_links *links) {
    if (!qn_reserve_zeroed(heap, &memos->by_slot, QN_MAX(links->ends.capacity, 1))) {
        return false;
    }
    // Only when the count wraps around could an old memo pass for a new one.
    if (++memos->round == 0) {
        memset(memos->by_slot.items, 0, memos->by_slot.capacity * sizeof(qn_memo));
        memos->round = 1;
    }
    return true;
}
