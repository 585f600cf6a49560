// Going through a query's candidates, span by span, and through each span's matches.
//
// A span whose rows must be tested is walked at three levels: groups of 64 blocks, blocks of 64
// rows, and rows. The cursor has a mask of the blocks that are left in its group and one of the
// matches that are left in its block, and refills each from the level above when it is empty.
#ifndef QUOIN_QUERY_MATCH_SPANS_H
#define QUOIN_QUERY_MATCH_SPANS_H

#include "query/match/cursor_state.h"
#include "query/match/matcher.h"

// Sets a cursor before the first span of a prepared matcher, and past its plan unless `planned`.
void qn_spans_begin(qn_cursor_ *cursor, qn_matcher *matcher, bool planned);

// Moves to the next run of matching rows, which begins at `cursor->row`, and returns its length;
// zero after the last. With `cut`, runs also end where the program's splitters say.
uint32_t qn_spans_next(qn_cursor_ *cursor, bool cut);

// Instead: moves to the next span, and tests none of its rows.
bool qn_spans_next_whole(qn_cursor_ *cursor);

// Whether a prepared matcher needs nothing of its matches but what the sparse set of its driver
// holds. A batch can then be a stretch of that set, across tables.
bool qn_spans_can_pack(const qn_matcher *matcher);

// In place of qn_spans_next for such a one. The cursor's table and row are the first entity's.
uint32_t qn_spans_next_packed(qn_cursor_ *cursor, const qn_entity **entities);

// The spans of a cursor in the state QN_CURSOR_TABLES or QN_CURSOR_PLAN.
QN_INLINE const qn_span *qn_spans_of(const qn_cursor_ *cursor) {
    const qn_matcher *m = cursor->matcher;
    return cursor->state == QN_CURSOR_PLAN ? m->plan.spans.items : m->tables.items;
}

QN_INLINE uint32_t qn_span_end(const qn_span *span) {
    return span->end == QN_NO_INDEX ? span->table->count : span->end;
}

// What a `Relation:Name` fetch gives for each row of the batch.
QN_INLINE const void *const *qn_targets_of(const qn_cursor_ *c, const qn_binding *binding) {
    if (c->state == QN_CURSOR_ONE) {
        return &c->targets[binding->target];
    }
    return c->matcher->plan.targets[binding->target].items + (uint32_t)(c->target_base + c->row);
}

// What it gives for each of the batch's `count` rows, or null if they differ.
const void *qn_shared_target_of(const qn_cursor_ *cursor, const qn_binding *binding, size_t count);

#endif
