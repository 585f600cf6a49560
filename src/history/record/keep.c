#include "history/record/keep.h"

#include "history/stack.h"
#include "storage/registry.h"
#include "world/transaction/disabled_cause.h"

// An entity's life stands for its IsResource, and its origin is its receiver's affair.
static bool is_recorded(const qn_core *core, const qn_info *info) {
    return (info->flags & QN_FLAG_RECORDED) != 0 && info != core->built_in.is_resource &&
           info->id != QN_ID(QuoinOrigin).id;
}

static bool take_before(qn_core *core, qn_fact *fact, const qn_info *info) {
    qn_undo_stack *stack = core->undo.stack;
    qn_fact_state *before = &fact->states[QN_BEFORE];
    *before = qn_fact_read(&core->store, fact);
    if (before->value == NULL && fact->kind != QN_FACT_TYPE) {
        return true;
    }
    before->layout = qn_layouts_find(core, &stack->layouts, info);
    if (before->layout == NULL) {
        return false;
    }
    void *place = qn_value_space(&core->store.heap, &stack->open.facts.values, info);
    return qn_fact_state_own(core, before, place);
}

// The open edit's fact about the subject, until the next is kept. Null after reporting a failure.
static qn_fact *keep_fact(qn_core *core, qn_fact subject, const qn_info *info) {
    qn_undo_stack *stack = core->undo.stack;
    qn_facts *facts = &stack->open.facts;
    uint32_t position = qn_fact_find(&stack->open_index, facts->list.items, &subject);
    if (position != QN_NO_INDEX) {
        return &facts->list.items[position];
    }
    if (info != NULL && (info->about.type->traits & QN_TRAIT_UNIQUE) != 0) {
        qn_fail(&core->root, QN_ERROR_INVALID,
                "cannot record a change of %s: it has a `free` hook but no `copy` hook; give it "
                "one, or make it transient",
                info->name);
        return NULL;
    }
    position = facts->list.count;
    if (!qn_reserve(&core->store.heap, &facts->list, (size_t)position + 1) ||
        !qn_map_reserve(&core->store.heap, &stack->open_index.positions, (size_t)position + 1)) {
        qn_report_memory(&core->root);
        return NULL;
    }
    if (!take_before(core, &subject, info)) {
        return NULL;
    }
    facts->list.items[facts->list.count++] = subject;
    qn_fact_enter(&stack->open_index, facts->list.items, position);
    return &facts->list.items[position];
}

static bool keep_component(qn_core *core, const qn_info *info, qn_entity entity) {
    if (!is_recorded(core, info)) {
        return true;
    }
    qn_fact subject = {.kind = QN_FACT_VALUE, .component = info->id, .entity = entity};
    return keep_fact(core, subject, info) != NULL;
}

static bool keep_life(qn_core *core, qn_entity entity, const qn_component_info *resource) {
    qn_fact *fact = keep_fact(core, (qn_fact){.kind = QN_FACT_LIFE, .entity = entity}, NULL);
    if (fact != NULL) {
        fact->component = resource != NULL ? resource->component.id : 0;
    }
    return fact != NULL;
}

static qn_fact *keep_pair(qn_core *core, const qn_info *info, qn_entity source, qn_entity target) {
    qn_fact subject = {
        .kind = QN_FACT_LINK, .component = info->id, .entity = source, .target = target};
    return keep_fact(core, subject, info);
}

// For a link whose data is about to change, or the member before it in one of its lists. Zero is no
// link.
static bool keep_link(qn_core *core, const qn_info *info, uint32_t link) {
    if (link == 0 || !is_recorded(core, info)) {
        return true;
    }
    const qn_link *ends = qn_link_at(info->links, link);
    if (info->about.is.symmetric && keep_pair(core, info, ends->target, ends->source) == NULL) {
        return false;
    }
    return keep_pair(core, info, ends->source, ends->target) != NULL;
}

static bool keep_place(qn_core *core, const qn_info *info, qn_link ends, qn_side side) {
    qn_fact *fact = keep_pair(core, info, ends.source, ends.target);
    if (fact == NULL) {
        return false;
    }
    fact->moved[side] = true;
    bool exists = qn_store_record(&core->store, ends.source) != NULL &&
                  qn_store_record(&core->store, ends.target) != NULL;
    uint32_t link = exists ? qn_links_find(info, ends.source, ends.target) : 0;
    return link == 0 || keep_link(core, info, qn_link_at(info->links, link)->next[side]);
}

// For a link that is about to come, go or move in one of its lists. It need not exist.
static bool keep_move(qn_core *core, const qn_info *info, qn_link ends, qn_side side) {
    if (!is_recorded(core, info)) {
        return true;
    }
    // An entity's two lists in a symmetric relation are in the same order.
    qn_link back = {.source = ends.target, .target = ends.source};
    qn_side other_side = side == QN_SOURCES ? QN_TARGETS : QN_SOURCES;
    if (info->about.is.symmetric && !keep_place(core, info, back, other_side)) {
        return false;
    }
    return keep_place(core, info, ends, side);
}

static bool keep_both_moves(qn_core *core, const qn_info *info, qn_link ends) {
    return keep_move(core, info, ends, QN_SOURCES) && keep_move(core, info, ends, QN_TARGETS);
}

static bool keep_cut(qn_core *core, const qn_link_cut *cut) {
    uint32_t link = cut->link;
    for (uint32_t i = 0; i < cut->count; i++) {
        const qn_link *ends = qn_link_at(cut->info->links, link);
        if (!keep_both_moves(core, cut->info, *ends)) {
            return false;
        }
        link = ends->next[QN_TARGETS];
    }
    return true;
}

static bool keep_list(qn_core *core, const qn_info *info, qn_entity entity, qn_side side) {
    QN_FOR_LINKS(link, info->links, entity, side) {
        if (!keep_both_moves(core, info, *qn_link_at(info->links, link))) {
            return false;
        }
    }
    return true;
}

static bool keep_despawn(qn_core *core, qn_entity entity) {
    const qn_store *store = &core->store;
    if (!keep_life(core, entity, qn_resource_of(&core->root, entity))) {
        return false;
    }
    uint32_t position = 0;
    for (const qn_info *info; (info = qn_next_component(store, entity, &position)) != NULL;) {
        if (!keep_component(core, info, entity)) {
            return false;
        }
    }
    position = 0;
    for (const qn_info *info; (info = qn_next_relation(store, entity, &position)) != NULL;) {
        if (!keep_list(core, info, entity, QN_SOURCES) ||
            !keep_list(core, info, entity, QN_TARGETS)) {
            return false;
        }
    }
    return true;
}

static bool keep_item(qn_core *core, const qn_item *item, qn_entity entity) {
    if (!item->skipped) {
        return keep_component(core, item->info, entity);
    }
    // See qn_disabled_note_kept.
    const qn_info *cause = qn_disabled_cause_info(core);
    return item->info != core->built_in.disabled || cause == NULL ||
           keep_component(core, cause, entity);
}

static bool keep_change(qn_core *core, const qn_change *change) {
    const qn_info *resource = change->resource_of;
    if (change->spawns &&
        !keep_life(core, change->entity, resource != NULL ? &resource->about : NULL)) {
        return false;
    }
    bool kept = true;
    for (uint32_t i = 0; i < change->item_count; i++) {
        kept = kept && keep_item(core, &change->items[i], change->entity);
    }
    for (uint32_t i = 0; i < change->required_count; i++) {
        kept = kept && keep_component(core, change->required[i].info, change->entity);
    }
    for (uint32_t i = 0; i < change->removed_count; i++) {
        kept = kept && keep_component(core, change->removed[i], change->entity);
    }
    return kept;
}

// A new link goes last in its lists, where it comes before no other.
static bool keep_link_change(qn_core *core, const qn_link_change *change) {
    const qn_info *info = change->data->info;
    if (change->exists) {
        return keep_link(core, info, change->link);
    }
    return keep_both_moves(core, info,
                           (qn_link){.source = change->source, .target = change->target});
}

static qn_link link_in_list(qn_entity entity, qn_side side, qn_entity member) {
    if (side == QN_SOURCES) {
        return (qn_link){.source = member, .target = entity};
    }
    return (qn_link){.source = entity, .target = member};
}

static bool keep_order(qn_core *core, const qn_order_change *order) {
    const qn_info *info = order->info;
    for (size_t i = 0; i < order->count; i++) {
        qn_link ends = link_in_list(order->entity, order->side, order->members[i]);
        if (!keep_move(core, info, ends, order->side)) {
            return false;
        }
    }
    // The neighbour may be one that the transaction spawns or links, and so keeps anyway.
    if (qn_store_record(&core->store, order->entity) == NULL ||
        qn_store_record(&core->store, order->neighbour) == NULL) {
        return true;
    }
    uint32_t link = qn_links_find_in(info, order->entity, order->side, order->neighbour);
    if (link != 0 && order->after) {
        link = qn_link_at(info->links, link)->next[order->side];
    }
    return keep_link(core, info, link);
}

static bool keep_listed_source(qn_core *core, const qn_source_splice *s, qn_entity source) {
    const qn_link ends = {.source = source, .target = s->target};
    if (qn_splice_mark_of(s, source) == QN_SPLICE_KEPT) {
        return keep_move(core, s->info, ends, QN_SOURCES);
    }
    uint32_t displaced = qn_splice_displaced(s, source);
    if (displaced != 0 && !keep_both_moves(core, s->info, *qn_link_at(s->info->links, displaced))) {
        return false;
    }
    return keep_both_moves(core, s->info, ends);
}

static bool keep_splice(qn_core *core, const qn_source_splice *s) {
    const qn_links *links = s->info->links;
    for (size_t i = 0; i < s->dropped_count; i++) {
        if (!keep_both_moves(core, s->info, *qn_link_at(links, links->scratch.departures[i]))) {
            return false;
        }
    }
    for (size_t i = 0; i < s->list->count; i++) {
        if (!keep_listed_source(core, s, s->list->entities[i])) {
            return false;
        }
    }
    return keep_link(core, s->info, s->end);
}

bool qn_keep_transaction(qn_core *core, const qn_transaction *t) {
    bool kept = true;
    for (size_t i = 0; i < t->cut_count; i++) {
        kept = kept && keep_cut(core, &t->cuts[i]);
    }
    for (uint32_t i = 0; t->despawns && i < core->gathering.entities.count; i++) {
        kept = kept && keep_despawn(core, core->gathering.entities.items[i]);
    }
    for (size_t i = 0; i < t->change_count; i++) {
        kept = kept && keep_change(core, &t->changes[i]);
    }
    for (size_t i = 0; i < t->overwrite_count; i++) {
        kept = kept && keep_component(core, t->overwrites[i].info, t->overwrites[i].entity);
    }
    for (size_t i = 0; i < t->link_count; i++) {
        kept = kept && keep_link_change(core, &t->links[i]);
    }
    for (size_t i = 0; i < t->order_count; i++) {
        kept = kept && keep_order(core, &t->orders[i]);
    }
    return kept && (t->splice == NULL || keep_splice(core, t->splice));
}

static bool keep_held_value(qn_core *core, const qn_info *info, qn_entity entity) {
    if (info->links == NULL) {
        return qn_value_of(&core->store, info, entity) == NULL ||
               keep_component(core, info, entity);
    }
    QN_FOR_LINKS(link, info->links, entity, QN_TARGETS) {
        if (!keep_link(core, info, link)) {
            return false;
        }
    }
    return true;
}

bool qn_keep_value(qn_core *core, const qn_info *info, qn_entity entity) {
    // What a `copy` hook changes waits for the end of the next call.
    bool at_rest = qn_is_at_rest(&core->root);
    if (at_rest) {
        qn_call_begin(core);
    }
    bool kept = info->size == 0 || keep_held_value(core, info, entity);
    if (at_rest) {
        qn_call_cancel(core);
    }
    return kept;
}

static bool keep_column(qn_column *column, const qn_rows_in_use *used, void *context) {
    qn_core *core = context;
    const qn_info *info = column->info;
    for (uint32_t row = 0; row < used->count; row++) {
        if (!qn_row_is_used(*used, row)) {
            continue;
        }
        bool kept =
            info->links != NULL
                ? keep_link(core, info, row)
                : keep_component(core, info, qn_cell_owner(&core->root, (qn_cell){column, row}));
        if (!kept) {
            return false;
        }
    }
    return true;
}

bool qn_keep_type(qn_core *core, const qn_info *info, const qn_type *type) {
    if (!is_recorded(core, info) || (info->about.type->traits & QN_TRAIT_HOOKS) != 0) {
        return true;
    }
    if (keep_fact(core, (qn_fact){.kind = QN_FACT_TYPE, .component = info->id}, info) == NULL) {
        return false;
    }
    // Converting may lose a field, or round one.
    return qn_type_same_layout(info->about.type, type) ||
           qn_store_each_column(info, &core->store, keep_column, core);
}
