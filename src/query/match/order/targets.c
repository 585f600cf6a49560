#include "query/match/order/targets.h"

const void *qn_target_value(const qn_store *store, const qn_binding *binding, bool ancestor,
                            qn_entity entity) {
    if (binding->info == NULL) {
        return NULL;
    }
    const void *own = binding->inherited ? qn_binding_value(store, binding, entity) : NULL;
    if (own != NULL || binding->relation == NULL) {
        return own;
    }
    // No way up that is longer than the number of links leads anywhere new.
    const qn_links *links = binding->relation->links;
    for (uint32_t steps = ancestor ? links->count : 1; steps > 0; steps--) {
        entity = qn_links_target(links, entity);
        const void *value = entity == 0 ? NULL : qn_binding_value(store, binding, entity);
        if (entity == 0 || value != NULL) {
            return value;
        }
    }
    return NULL;
}

// The slot of the nearest entity from a target upwards that has a component, or QN_NO_INDEX.
static uint32_t provider_of(const qn_matcher *m, const qn_binding *binding, qn_entity target) {
    const qn_memos *memos = &m->plan.providers[binding->target];
    const qn_links *links = binding->relation->links;
    // Up to a provider or a memo, marking the way so that a cycle ends the walk with none.
    uint32_t unknown = 0;
    uint32_t provider = QN_NO_INDEX;
    for (qn_entity at = target; at != 0; at = qn_links_target(links, at), unknown++) {
        qn_memo *memo = qn_memo_of(memos, at);
        if (memo->round == memos->round) {
            provider = memo->value;
            break;
        }
        if (qn_binding_value(&m->core->store, binding, at) != NULL) {
            provider = qn_entity_slot(at);
            break;
        }
        *memo = (qn_memo){memos->round, QN_NO_INDEX};
    }
    // Every entity on the way has the same provider.
    for (; unknown > 0; unknown--, target = qn_links_target(links, target)) {
        qn_memo_of(memos, target)->value = provider;
    }
    return provider;
}

static const void *find_target(const qn_matcher *m, const qn_binding *binding, bool ancestor,
                               qn_entity entity) {
    qn_entity target = qn_links_target(binding->relation->links, entity);
    if (target == 0) {
        return NULL;
    }
    uint32_t slot = ancestor ? provider_of(m, binding, target) : qn_entity_slot(target);
    return slot == QN_NO_INDEX ? NULL : qn_binding_value(&m->core->store, binding, slot);
}

// The commonest case, in a loop that does not branch on how the targets are spread. Both of these
// return whether all were found.
static bool find_in_tables(const qn_store *store, const qn_binding *binding,
                           const qn_entity *entities, uint32_t count, const void **out) {
    const qn_links links = *binding->relation->links;
    const qn_record_ *records = store->index.records;
    qn_arrays_ arrays = binding->info->arrays.items;
    size_t size = binding->info->size;
    bool all = true;
    for (size_t i = 0; i < count; i++) {
        uint32_t link = qn_links_first(&links, entities[i], QN_TARGETS);
        const void *value = NULL;
        if (QN_LIKELY(link != 0)) {
            const qn_record_ *record = &records[qn_entity_slot(qn_link_at(&links, link)->target)];
            value = qn_arrays_at_(arrays, record->table, record->row, size);
        }
        out[i] = value;
        if (QN_UNLIKELY(value == NULL)) {
            all = false;
        }
    }
    return all;
}

static bool find_anywhere(const qn_matcher *m, const qn_binding *binding, bool ancestor,
                          const qn_entity *entities, uint32_t count, const void **out) {
    bool bound = binding->info != NULL && binding->relation != NULL;
    bool inherits = binding->info != NULL && binding->inherited;
    bool all = true;
    for (uint32_t i = 0; i < count; i++) {
        out[i] = inherits ? qn_binding_value(&m->core->store, binding, entities[i]) : NULL;
        if (out[i] == NULL && bound) {
            out[i] = find_target(m, binding, ancestor, entities[i]);
        }
        all &= out[i] != NULL;
    }
    return all;
}

bool qn_plan_look_up(const qn_matcher *m, const qn_binding *binding, bool ancestor,
                     const qn_entity *entities, uint32_t count, const void **out) {
    bool bound = binding->info != NULL && binding->relation != NULL;
    if (bound && !ancestor && binding->info->table_count > 0 && binding->off == NULL) {
        return find_in_tables(&m->core->store, binding, entities, count, out);
    }
    return find_anywhere(m, binding, ancestor, entities, count, out);
}

// Takes the rows that found nothing out of the spans. They keep their places among the targets.
static bool drop_rows_without(qn_matcher *m, const void *const *targets) {
    qn_plan *plan = &m->plan;
    // The pieces are added after the old spans, and then moved down over them.
    uint32_t count = plan->spans.count;
    for (uint32_t i = 0; i < count; i++) {
        const qn_span span = plan->spans.items[i];
        for (qn_span piece = span; piece.row < span.end; piece.row = piece.end + 1) {
            piece.end = piece.row;
            while (piece.end < span.end && targets[(uint32_t)(span.target_base + piece.end)]) {
                piece.end++;
            }
            if (piece.end > piece.row && !qn_push(&m->core->store.heap, &plan->spans, piece)) {
                return false;
            }
        }
    }
    plan->spans.count -= count;
    memmove(plan->spans.items, plan->spans.items + count, plan->spans.count * sizeof(qn_span));
    return true;
}

static bool find_for_fetch(qn_matcher *m, const qn_binding *binding, bool ancestor, uint32_t rows) {
    const qn_store *store = &m->core->store;
    qn_plan *plan = &m->plan;
    bool bound = binding->info != NULL && binding->relation != NULL;
    if (!qn_reserve(&store->heap, &plan->targets[binding->target], rows) ||
        (bound && ancestor &&
         !qn_memos_begin_round(&store->heap, &plan->providers[binding->target],
                               binding->relation->links))) {
        return false;
    }
    const void **targets = plan->targets[binding->target].items;
    bool all = true;
    for (uint32_t i = 0; i < plan->spans.count; i++) {
        const qn_span *span = &plan->spans.items[i];
        const qn_entity *entities = span->table->entities + span->row;
        const void **out = targets + (uint32_t)(span->target_base + span->row);
        all &= qn_plan_look_up(m, binding, ancestor, entities, span->end - span->row, out);
    }
    return all || !binding->by_plan || drop_rows_without(m, targets);
}

bool qn_plan_find_targets(qn_matcher *m, uint32_t rows) {
    m->plan.moves = m->core->store.index.moves;
    for (uint32_t i = 0; i < m->program.binding_count; i++) {
        const qn_fetch *fetch = &m->syntax.fetches[i];
        if (fetch->relation_name != NULL &&
            !find_for_fetch(m, &m->program.bindings[i], fetch->ancestor, rows)) {
            return false;
        }
    }
    return true;
}
