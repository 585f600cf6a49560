#include "query/match/order/plan.h"

#include "base/sort.h"
#include "base/text.h"
#include "query/match/order/plan_shape.h"
#include "query/match/order/row_cache.h"
#include "query/match/order/targets.h"
#include "query/match/spans.h"
#include "type/scalar.h"

enum {
    ALIGNED_ROWS = 16,
    LEAST_ALIGNED = 2048
};

typedef struct qn_keyed_span {
    qn_span span;
    qn_scalar key; // the field to sort by, or the depth
} qn_keyed_span;

void qn_plan_free(const qn_heap *heap, qn_plan *plan) {
    for (int i = 0; i < QN_MAX_TARGET_FETCHES; i++) {
        qn_heap_free(heap, (const void *)plan->targets[i].items);
        qn_heap_free(heap, plan->providers[i].by_slot.items);
    }
    qn_heap_free(heap, plan->spans.items);
    qn_heap_free(heap, plan->keyed.items);
    qn_heap_free(heap, plan->depths.memos.by_slot.items);
    qn_row_cache_free(heap, &plan->cache);
    qn_heap_free(heap, plan->starts.items);
}

static bool add_span(qn_matcher *m, const qn_span *like, uint32_t row, uint32_t end,
                     qn_scalar key) {
    qn_keyed_span keyed = {{like->table, row, end, like->target_base, like->sure, like->shares},
                           key};
    return qn_push(&m->core->store.heap, &m->plan.keyed, keyed);
}

// Nobody reads from a leaf, so all leaves can run last, together, wherever they hang.
enum {
    LEAF = -1
};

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
            depth = qn_depth_of(&m->plan.depths, links, entities[row++]);
            while (row < end && qn_links_source_count(links, entities[row]) != 0 &&
                   qn_depth_of(&m->plan.depths, links, entities[row]) == depth) {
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

// Keys that follow from the entities give an order that does not depend on where their rows lie.
static bool add_shuffled(qn_matcher *m, const qn_span *span) {
    for (uint32_t row = span->row; row < span->end; row++) {
        qn_random own = qn_random_for(&m->core->root, &m->plan.shuffle, span->table->entities[row]);
        if (!add_span(m, span, row, row + 1, qn_scalar_int((int64_t)(own.key_ >> 1)))) {
            return false;
        }
    }
    return true;
}

static bool add_in_order(qn_matcher *m, const qn_span *span) {
    if (m->source.shuffled) {
        return add_shuffled(m, span);
    }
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
            spans[next - 1].end == keyed[i].span.row && !qn_plan_cuts_before(i)) {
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

// Makes the plan's spans of those that have been gathered.
static bool order_spans(qn_matcher *m) {
    qn_plan *plan = &m->plan;
    plan->spans.count = 0;
    if (!qn_reserve(&m->core->store.heap, &plan->spans, plan->keyed.count)) {
        return false;
    }
    if (plan->keyed.count == 0) {
        return true;
    }
    // Without any order all the keys are equal, and the spans stay as they came.
    return m->program.sorted ? order_by_field(m) : order_by_depth(m);
}

static bool lay_out_candidates(qn_matcher *m) {
    const qn_info *order = m->program.parents_first;
    qn_plan *plan = &m->plan;
    // The cache's targets are about to be overwritten.
    plan->cache.valid = false;
    if (order != NULL &&
        !qn_depths_begin_round(&m->core->store.heap, &plan->depths, order->links)) {
        return false;
    }
    if (!gather(m) || !order_spans(m)) {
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
    qn_plan_digest(plan);
    return true;
}

// A vectorised loop is slower over an array that begins within a line of the cache. So the first
// few rows of a very long stretch are a span of their own.
static bool add_shared(qn_matcher *m, qn_span like, qn_row_range rows, qn_scalar depth) {
    like.shares = true;
    const uint32_t aligned = (uint32_t)qn_round_up(rows.first, ALIGNED_ROWS);
    if (rows.end - rows.first >= LEAST_ALIGNED && aligned > rows.first) {
        return add_span(m, &like, rows.first, aligned, depth) &&
               add_span(m, &like, aligned, rows.end, depth);
    }
    return rows.first == rows.end || add_span(m, &like, rows.first, rows.end, depth);
}

// Rows that inherit the same become spans of their own, where they are many.
static bool add_stretch(qn_matcher *m, const qn_region *region, qn_span like, qn_row_range rows,
                        qn_scalar depth) {
    while (rows.first < rows.end) {
        const qn_row_range shared = qn_row_cache_next_shared(&m->plan.cache, region, rows);
        if (rows.first < shared.first && !add_span(m, &like, rows.first, shared.first, depth)) {
            return false;
        }
        if (!add_shared(m, like, shared, depth)) {
            return false;
        }
        rows.first = shared.end;
    }
    return true;
}

static bool gather_region(qn_matcher *m, const qn_region *region, bool sure) {
    const qn_row_cache *cache = &m->plan.cache;
    qn_span like = {.table = region->table, .target_base = region->base, .sure = sure};
    uint32_t row = 0;
    while (row < region->count) {
        uint32_t end = qn_row_cache_stretch_end(cache, region, row);
        uint32_t level = cache->levels.items[region->base + row];
        int64_t depth = level == QN_LEVEL_LEAF ? LEAF : (int64_t)level - 1;
        if (level != QN_LEVEL_LEFT_OUT &&
            !add_stretch(m, region, like, (qn_row_range){row, end}, qn_scalar_int(depth))) {
            return false;
        }
        row = end;
    }
    return true;
}

static bool lay_out_tables(qn_matcher *m) {
    qn_plan *plan = &m->plan;
    // That version says that the last layout failed, or that the query has been bound anew.
    plan->cache.valid &= plan->version != UINT64_MAX;
    plan->moves = m->core->store.index.moves;
    if (!qn_row_cache_update(m)) {
        return false;
    }
    if (!plan->cache.reshaped) {
        return true;
    }
    plan->keyed.count = 0;
    for (uint32_t i = 0; i < plan->cache.regions.count; i++) {
        if (!gather_region(m, &plan->cache.regions.items[i], m->tables.items[i].sure)) {
            return false;
        }
    }
    if (!order_spans(m)) {
        return false;
    }
    qn_plan_digest(plan);
    return true;
}

bool qn_plan_make(qn_matcher *m) {
    qn_plan *plan = &m->plan;
    uint64_t version = m->core->store.version;
    bool has_missed = m->missed.due.count > 0;
    bool shortlisted = m->shortlist.in_use;
    if (plan->version == version && !has_missed && !shortlisted) {
        qn_plan_follow_stress(m);
        return true;
    }
    uint64_t digest = plan->digest;
    bool by_tables =
        m->driver == NULL && !shortlisted && !has_missed && !m->idle && qn_row_cache_suits(m);
    bool made = by_tables ? lay_out_tables(m) : lay_out_candidates(m);
    // A run of the same query that is under way can go on only if nothing has moved under it.
    m->serial += !made || plan->digest != digest;
    // The store's version follows only its structure. A plan that values or stamps had a say in is
    // made again for each run.
    bool lasts = made && !shortlisted && !has_missed && !m->program.sorted &&
                 (m->driver == NULL || m->program.structural);
    plan->version = lasts ? version : UINT64_MAX;
    return made;
}
