#include "query/plan.h"

#include "base/sort.h"
#include "base/text.h"
#include "query/spans.h"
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
    qn_heap_free(heap, plan->memos.items);
    qn_heap_free(heap, plan->starts.items);
}

const void *qn_target_value(const qn_store *store, const qn_binding *binding, bool ancestor,
                            qn_entity entity) {
    if (binding->info == NULL || binding->relation == NULL) {
        return NULL;
    }
    // No way up that is longer than the number of links leads anywhere new.
    const qn_links *links = binding->relation->links;
    for (uint32_t steps = ancestor ? links->count : 1; steps > 0; steps--) {
        entity = qn_links_target(links, entity);
        const void *value = entity == 0 ? NULL : qn_value_of(store, binding->info, entity);
        if (entity == 0 || value != NULL) {
            return value;
        }
    }
    return NULL;
}

// Memos spare each entity the whole way up. A new round forgets them all.
static bool begin_round(const qn_heap *heap, qn_plan *plan, const qn_links *links) {
    if (!qn_reserve_zeroed(heap, &plan->memos, QN_MAX(links->ends.capacity, 1))) {
        return false;
    }
    if (++plan->round == 0) {
        memset(plan->memos.items, 0, plan->memos.capacity * sizeof(qn_memo));
        plan->round = 1;
    }
    return true;
}

static qn_memo *memo_of(const qn_plan *plan, qn_entity entity) {
    return &plan->memos.items[qn_entity_slot(entity)];
}

// How many links lie above a target. A cycle is broken where the search comes round.
QN_INLINE uint32_t depth_of(const qn_plan *plan, const qn_links *links, qn_entity target) {
    uint32_t unknown = 0;
    qn_entity top = target;
    for (; top != 0 && memo_of(plan, top)->round != plan->round;
         top = qn_links_target(links, top)) {
        *memo_of(plan, top) = (qn_memo){plan->round, QN_NO_INDEX};
        unknown++;
    }
    uint32_t depth = (top == 0 ? QN_NO_INDEX : memo_of(plan, top)->value) + unknown;
    for (uint32_t i = 0; i < unknown; i++, target = qn_links_target(links, target)) {
        memo_of(plan, target)->value = depth - i;
    }
    return depth;
}

// The slot of the nearest entity from a target upwards that has a component, or QN_NO_INDEX.
static uint32_t provider_of(const qn_matcher *m, const qn_binding *binding, qn_entity target) {
    const qn_plan *plan = &m->plan;
    const qn_links *links = binding->relation->links;
    uint32_t unknown = 0;
    uint32_t provider = QN_NO_INDEX;
    for (qn_entity at = target; at != 0; at = qn_links_target(links, at), unknown++) {
        qn_memo *memo = memo_of(plan, at);
        if (memo->round == plan->round || qn_value_of(&m->core->store, binding->info, at) != NULL) {
            provider = memo->round == plan->round ? memo->value : qn_entity_slot(at);
            break;
        }
        *memo = (qn_memo){plan->round, QN_NO_INDEX};
    }
    for (; unknown > 0; unknown--, target = qn_links_target(links, target)) {
        memo_of(plan, target)->value = provider;
    }
    return provider;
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

static bool add_by_depth(qn_matcher *m, const qn_span *span) {
    const qn_links *links = m->program.parents_first->links;
    const qn_entity *entities = span->table->entities;
    for (uint32_t row = span->row, end = span->end; row < end;) {
        uint32_t first = row;
        while (row < end && qn_links_source_count(links, entities[row]) == 0) {
            row++;
        }
        int64_t depth = row > first ? LEAF : (int64_t)depth_of(&m->plan, links, entities[row]);
        while (depth != LEAF && row < end && qn_links_source_count(links, entities[row]) != 0 &&
               depth_of(&m->plan, links, entities[row]) == depth) {
            row++;
        }
        if (!add_span(m, span, first, row, qn_scalar_int(depth))) {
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
            return true;
        }
        span.table = c.table;
        if (!(program->sorted ? add_by_field(m, &span)
              : program->parents_first != NULL
                  ? add_by_depth(m, &span)
                  : add_span(m, &span, span.row, span.end, qn_scalar_int(0)))) {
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
    if (!qn_reserve(&m->core->store.heap, &plan->keyed, 2 * count)) {
        return false;
    }
    qn_keyed_span *keyed = plan->keyed.items;
    qn_sort(&(qn_sorter){sizeof *keyed, compare_keys, m, keyed + count}, keyed, count);
    qn_span *spans = plan->spans.items;
    for (size_t i = 0; i < count; i++) {
        qn_span *last = plan->spans.count == 0 ? NULL : &spans[plan->spans.count - 1];
        if (last != NULL && last->table == keyed[i].span.table && last->end == keyed[i].span.row) {
            last->end++;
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

// The commonest case, in a loop that does not branch on how the targets are spread.
static void find_table_targets(const qn_store *store, const qn_binding *binding,
                               const qn_entity *entities, uint32_t count, const void **out) {
    const qn_links links = *binding->relation->links;
    const qn_record_ *records = store->index.records;
    qn_arrays_ arrays = binding->info->arrays.items;
    size_t size = binding->info->size;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t link = qn_links_first(&links, entities[i], QN_TARGETS);
        const qn_record_ *record =
            link == 0 ? NULL : &records[qn_entity_slot(qn_link_at(&links, link)->target)];
        out[i] = link == 0 ? NULL : qn_arrays_at_(arrays, record->table, record->row, size);
    }
}

static const void *find_target(const qn_matcher *m, const qn_binding *binding, bool ancestor,
                               qn_entity entity) {
    qn_entity target = qn_links_target(binding->relation->links, entity);
    uint32_t slot = target == 0 ? QN_NO_INDEX
                    : ancestor  ? provider_of(m, binding, target)
                                : qn_entity_slot(target);
    return slot == QN_NO_INDEX ? NULL : qn_value_of(&m->core->store, binding->info, slot);
}

static bool find_targets(qn_matcher *m, const qn_binding *binding, bool ancestor, uint32_t rows) {
    const qn_store *store = &m->core->store;
    qn_plan *plan = &m->plan;
    bool bound = binding->info != NULL && binding->relation != NULL;
    if (!qn_reserve(&store->heap, &plan->targets[binding->target], rows) ||
        (bound && ancestor && !begin_round(&store->heap, plan, binding->relation->links))) {
        return false;
    }
    const void **out = plan->targets[binding->target].items;
    for (uint32_t i = 0; i < plan->spans.count; i++) {
        const qn_span *span = &plan->spans.items[i];
        const qn_entity *entities = span->table->entities + span->row;
        uint32_t count = span->end - span->row;
        if (bound && !ancestor && binding->info->sparse == NULL) {
            find_table_targets(store, binding, entities, count, out);
        } else {
            for (uint32_t row = 0; row < count; row++) {
                out[row] = bound ? find_target(m, binding, ancestor, entities[row]) : NULL;
            }
        }
        out += count;
    }
    return true;
}

static bool lay_out(qn_matcher *m) {
    const qn_program *program = &m->program;
    const qn_heap *heap = &m->core->store.heap;
    qn_plan *plan = &m->plan;
    plan->spans.count = 0;
    if ((program->parents_first != NULL &&
         !begin_round(heap, plan, program->parents_first->links)) ||
        !gather(m) || !qn_reserve(heap, &plan->spans, plan->keyed.count) ||
        (plan->keyed.count > 0 && !(program->sorted ? order_by_field(m) : order_by_depth(m)))) {
        return false;
    }
    uint32_t rows = 0;
    plan->digest = QN_HASH_START;
    for (uint32_t i = 0; i < plan->spans.count; i++) {
        qn_span *span = &plan->spans.items[i];
        span->target_base = rows - span->row;
        rows += span->end - span->row;
        plan->digest = qn_hash_step(qn_hash_step(plan->digest, span->table->number),
                                    qn_pair(span->row, span->end));
    }
    for (uint32_t i = 0; i < program->binding_count; i++) {
        const qn_fetch *fetch = &m->syntax.fetches[i];
        if (fetch->relation_name != NULL &&
            !find_targets(m, &program->bindings[i], fetch->ancestor, rows)) {
            return false;
        }
    }
    return true;
}

bool qn_plan_make(qn_matcher *m) {
    qn_plan *plan = &m->plan;
    uint64_t version = m->core->store.version;
    if (plan->version == version) {
        return true;
    }
    uint64_t digest = plan->digest;
    bool made = lay_out(m);
    // A run of the same query that is under way can go on only if nothing has moved under it.
    m->serial += !made || plan->digest != digest;
    bool lasts = made && !m->program.sorted && (m->driver == NULL || m->program.structural);
    plan->version = lasts ? version : UINT64_MAX;
    return made;
}
