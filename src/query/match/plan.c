#include "query/match/plan.h"

#include "base/sort.h"
#include "base/text.h"
#include "query/match/spans.h"
#include "query/match/targets.h"
#include "type/scalar.h"

typedef struct qn_keyed_span {
    qn_span span;
    qn_scalar key; // the field to sort by, or the depth
} qn_keyed_span;

void qn_plan_free(const qn_heap *heap, qn_plan *plan) {
    for (int i = 0; i < QN_MAX_TARGET_FETCHES; i++) {
        qn_heap_free(heap, (const void *)plan->targets[i].items);
    }
    qn_heap_free(heap, plan->spans.items);
    qn_heap_free(heap, plan->keyed.items);
    qn_heap_free(heap, plan->memos.by_slot.items);
    qn_heap_free(heap, plan->starts.items);
}

// How many links lie above a target. A cycle is broken where the search comes round.
QN_NOINLINE static uint32_t depth_of(const qn_plan *plan, const qn_links *links, qn_entity target) {
    // Up to a root or a known depth, marking the way so that a cycle ends the walk too.
    uint32_t unknown = 0;
    qn_entity top = target;
    for (; top != 0 && qn_memo_of(&plan->memos, top)->round != plan->memos.round;
         top = qn_links_target(links, top)) {
        *qn_memo_of(&plan->memos, top) = (qn_memo){plan->memos.round, QN_NO_INDEX};
        unknown++;
    }
    // QN_NO_INDEX counts as -1, which gives a root the depth zero. The second walk fills the way
    // in.
    uint32_t depth = (top == 0 ? QN_NO_INDEX : qn_memo_of(&plan->memos, top)->value) + unknown;
    for (uint32_t i = 0; i < unknown; i++, target = qn_links_target(links, target)) {
        qn_memo_of(&plan->memos, target)->value = depth - i;
    }
    return depth;
}

// Until the targets have been found, a span's `target_base` holds nothing.
static bool add_span(qn_matcher *m, const qn_span *like, uint32_t row, uint32_t end,
                     qn_scalar key) {
    qn_keyed_span keyed = {{like->table, row, end, 0, like->sure}, key};
    return qn_push(&m->core->store.heap, &m->plan.keyed, keyed);
}

// Nobody reads from a leaf, so all leaves can run last, together, wherever they hang.
enum {
    LEAF = -1
};

// depth_of, at once for one whose target is known or is a root.
QN_INLINE uint32_t depth_of_inner(const qn_plan *plan, const qn_links *links, qn_entity entity) {
    qn_memo *memos = plan->memos.by_slot.items;
    const uint32_t round = plan->memos.round;
    uint32_t link = qn_ends_of(links, entity)->first[QN_TARGETS];
    if (link != 0 && memos[qn_entity_slot(entity)].round != round) {
        qn_entity target = qn_link_at(links, link)->target;
        qn_memo above = qn_ends_of(links, target)->first[QN_TARGETS] == 0
                            ? (qn_memo){round, 0}
                            : memos[qn_entity_slot(target)];
        if (QN_LIKELY(above.round == round)) {
            memos[qn_entity_slot(entity)] = (qn_memo){round, above.value + 1};
            return above.value + 1;
        }
    }
    return link == 0 ? 0 : depth_of(plan, links, entity);
}

// Cuts a span into stretches of leaves, and stretches of other entities that have one depth.
static bool add_by_depth(qn_matcher *m, const qn_span *span) {
    const qn_links *links = m->program.parents_first->links;
    const qn_entity *entities = span->table->entities;
    for (size_t row = span->row, end = span->end; row < end;) {
        size_t first = row;
        while (row < end && qn_links_source_count(links, entities[row]) == 0) {
            row++;
        }
        int64_t depth = LEAF;
        if (row == first) {
            depth = depth_of_inner(&m->plan, links, entities[row++]);
            while (row < end && qn_links_source_count(links, entities[row]) != 0 &&
                   depth_of_inner(&m->plan, links, entities[row]) == depth) {
                row++;
            }
        }
        if (!add_span(m, span, (uint32_t)first, (uint32_t)row, qn_scalar_int(depth))) {
            return false;
        }
    }
    return true;
}

static bool add_by_field(qn_matcher *m, const qn_span *span) {
    const qn_program *program = &m->program;
    for (uint32_t row = span->row; row < span->end; row++) {
        const void *value =
            qn_value_of(&m->core->store, program->sort_info, span->table->entities[row]);
        const void *field = qn_field_in(&program->sort_field, value);
        if (field != NULL &&
            !add_span(m, span, row, row + 1, qn_scalar_load(program->sort_field.type, field))) {
            return false;
        }
    }
    return true;
}

static bool add_in_order(qn_matcher *m, const qn_span *span) {
    if (m->program.sorted) {
        return add_by_field(m, span);
    }
    return m->program.parents_first != NULL
               ? add_by_depth(m, span)
               : add_span(m, span, span->row, span->end, qn_scalar_int(0));
}

static bool gather_missed(qn_matcher *m) {
    for (uint32_t i = 0; i < m->missed.due.count; i++) {
        if (!add_in_order(m, &m->missed.due.items[i])) {
            return false;
        }
    }
    return true;
}

// Where the filter reads values or stamps, rows are tested only as the run comes to them: a
// parent's write may decide whether its child matches.
static bool gather(qn_matcher *m) {
    const qn_program *program = &m->program;
    bool filtered = program->structural || program->sorted;
    qn_cursor_ c;
    qn_spans_begin(&c, m, false);
    m->plan.keyed.count = 0;
    for (;;) {
        qn_span span = {.sure = filtered};
        if (filtered) {
            uint32_t count = qn_spans_next(&c, false);
            span.row = c.row;
            span.end = count == 0 ? 0 : c.row + count;
        } else if (qn_spans_next_whole(&c)) {
            span = (qn_span){.row = c.span_row, .end = c.span_end, .sure = c.sure};
        }
        if (span.end == 0) {
            return gather_missed(m);
        }
        span.table = c.table;
        if (!add_in_order(m, &span)) {
            return false;
        }
    }
}

// What has no order goes last, whichever the direction.
static int compare_keys(const void *a, const void *b, void *context) {
    const qn_matcher *m = context;
    qn_scalar x = ((const qn_keyed_span *)a)->key;
    qn_scalar y = ((const qn_keyed_span *)b)->key;
    int order = qn_scalar_order(x, y);
    if (order == QN_UNORDERED) {
        return (qn_scalar_order(x, x) == QN_UNORDERED) - (qn_scalar_order(y, y) == QN_UNORDERED);
    }
    return m->descending ? -order : order;
}

static bool order_by_field(qn_matcher *m) {
    qn_plan *plan = &m->plan;
    size_t count = plan->keyed.count;
    // The second half is scratch for the sort.
    if (!qn_reserve(&m->core->store.heap, &plan->keyed, 2 * count)) {
        return false;
    }
    qn_keyed_span *keyed = plan->keyed.items;
    qn_sort(&(qn_sorter){sizeof *keyed, compare_keys, m, keyed + count}, keyed, count);
    qn_span *spans = plan->spans.items;
    for (size_t i = 0; i < count; i++) {
        // Each is one row, and rows that are still neighbours become one span again.
        assert(keyed[i].span.end == keyed[i].span.row + 1);
        size_t next = plan->spans.count;
        if (next > 0 && spans[next - 1].table == keyed[i].span.table &&
            spans[next - 1].end == keyed[i].span.row) {
            spans[next - 1].end++;
        } else {
            spans[plan->spans.count++] = keyed[i].span;
        }
    }
    return true;
}

// A counting sort, which is stable.
static bool order_by_depth(qn_matcher *m) {
    qn_plan *plan = &m->plan;
    qn_keyed_span *keyed = plan->keyed.items;
    // One more than there are, as the last is for the leaves.
    size_t depths = 1;
    for (uint32_t i = 0; i < plan->keyed.count; i++) {
        depths = QN_MAX(depths, (size_t)(keyed[i].key.as.integer + 2));
    }
    for (uint32_t i = 0; i < plan->keyed.count; i++) {
        if (keyed[i].key.as.integer == LEAF) {
            keyed[i].key.as.integer = (int64_t)depths - 1;
        }
    }
    if (!qn_reserve(&m->core->store.heap, &plan->starts, depths + 1)) {
        return false;
    }
    // Each depth is counted at the next, so that the running sum gives where it starts.
    uint32_t *starts = memset(plan->starts.items, 0, (depths + 1) * sizeof *starts);
    for (uint32_t i = 0; i < plan->keyed.count; i++) {
        starts[keyed[i].key.as.integer + 1]++;
    }
    for (size_t depth = 1; depth < depths; depth++) {
        starts[depth] += starts[depth - 1];
    }
    for (uint32_t i = 0; i < plan->keyed.count; i++) {
        plan->spans.items[starts[keyed[i].key.as.integer]++] = keyed[i].span;
    }
    plan->spans.count = plan->keyed.count;
    return true;
}

static bool order_spans(qn_matcher *m) {
    const qn_program *program = &m->program;
    const qn_heap *heap = &m->core->store.heap;
    qn_plan *plan = &m->plan;
    plan->spans.count = 0;
    if (program->parents_first != NULL &&
        !qn_memos_begin_round(heap, &plan->memos, program->parents_first->links)) {
        return false;
    }
    if (!gather(m) || !qn_reserve(heap, &plan->spans, plan->keyed.count)) {
        return false;
    }
    if (plan->keyed.count == 0) {
        return true;
    }
    // Without any order all the keys are zero, and the spans stay as they came.
    return program->sorted ? order_by_field(m) : order_by_depth(m);
}

static bool lay_out(qn_matcher *m) {
    qn_plan *plan = &m->plan;
    if (!order_spans(m)) {
        return false;
    }
    // The targets of all spans lie end to end. A base may wrap around, and so does adding a row to
    // it.
    uint32_t rows = 0;
    for (uint32_t i = 0; i < plan->spans.count; i++) {
        qn_span *span = &plan->spans.items[i];
        span->target_base = rows - span->row;
        rows += span->end - span->row;
    }
    if (!qn_plan_find_targets(m, rows)) {
        return false;
    }
    plan->digest = QN_HASH_START;
    for (uint32_t i = 0; i < plan->spans.count; i++) {
        const qn_span *span = &plan->spans.items[i];
        plan->digest = qn_hash_step(plan->digest, qn_pair(span->table->number, span->target_base));
        plan->digest = qn_hash_step(plan->digest, qn_pair(span->row, span->end));
    }
    return true;
}

bool qn_plan_make(qn_matcher *m) {
    qn_plan *plan = &m->plan;
    uint64_t version = m->core->store.version;
    bool has_missed = m->missed.due.count > 0;
    if (plan->version == version && !has_missed) {
        qn_plan_follow_stress(m);
        return true;
    }
    uint64_t digest = plan->digest;
    bool made = lay_out(m);
    // A run of the same query that is under way can go on only if nothing has moved under it.
    m->serial += !made || plan->digest != digest;
    // The store's version follows only its structure. A plan that values or stamps had a say in is
    // made again for each run.
    bool lasts =
        made && !has_missed && !m->program.sorted && (m->driver == NULL || m->program.structural);
    plan->version = lasts ? version : UINT64_MAX;
    return made;
}
