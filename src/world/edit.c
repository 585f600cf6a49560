#include "world/edit_state.h"
#include "world/link.h"

qn_edit qn_edit_open(qn_core *core) {
    return (qn_edit){.core = core};
}

qn_edit *qn_edit_begin(qn_world *world) {
    if (qn_need_direct(world, "begin an edit") != QN_OK) {
        return NULL;
    }
    qn_edit *edit = qn_memory_resize(world, NULL, sizeof *edit);
    if (edit != NULL) {
        *edit = qn_edit_open(world->core_);
        qn_call_begin(world->core_);
    }
    return edit;
}

const qn_component_info *qn_edit_register(qn_edit *edit, const qn_component_desc *desc) {
    qn_core *core = edit->core;
    uint32_t before = core->store.infos.count;
    qn_component component = qn_component_register(&core->root, desc);
    edit->registered += core->store.infos.count - before;
    return qn_component_get_info(&core->root, component);
}

// New entities mostly take slots in a row. Those that do are found by position, and stay out of the
// map, where each would cost a cache miss.
static uint32_t position_in_row(const qn_edit *edit, qn_entity entity) {
    return qn_entity_slot(entity) - qn_entity_slot(edit->changes.items[0].change.entity);
}

static qn_edit_change *find_change(const qn_edit *edit, qn_entity entity) {
    uint32_t index = edit->changes.count > 0 ? position_in_row(edit, entity) : QN_NO_INDEX;
    if (index >= edit->changes.count || edit->changes.items[index].change.entity != entity) {
        index = qn_map_get(&edit->by_slot, qn_entity_slot(entity));
    }
    bool found = index != QN_NO_INDEX && edit->changes.items[index].change.entity == entity;
    return found ? &edit->changes.items[index] : NULL;
}

static qn_edit_change *add_change(qn_edit *edit, qn_change change) {
    const qn_heap *heap = &edit->core->store.heap;
    if (!qn_map_reserve(heap, &edit->by_slot, (size_t)edit->by_slot.count + 1) ||
        !qn_push(heap, &edit->changes, (qn_edit_change){.change = change})) {
        qn_report_memory(&edit->core->root);
        return NULL;
    }
    if (position_in_row(edit, change.entity) != edit->changes.count - 1) {
        qn_map_put(&edit->by_slot, qn_entity_slot(change.entity), edit->changes.count - 1);
    }
    return &edit->changes.items[edit->changes.count - 1];
}

bool qn_edit_spawn_as(qn_edit *edit, qn_entity entity) {
    return add_change(edit, (qn_change){.entity = entity, .spawns = true}) != NULL;
}

qn_entity qn_edit_spawn(qn_edit *edit) {
    qn_entity entity = qn_slots_take(&edit->core->store);
    if (entity == 0) {
        qn_fail(&edit->core->root, QN_ERROR_LIMIT, "the world has no entity slots left");
        return 0;
    }
    if (!qn_edit_spawn_as(edit, entity)) {
        qn_slots_untake(&edit->core->store, entity);
        return 0;
    }
    edit->changes.items[edit->changes.count - 1].took_slot = true;
    return entity;
}

static qn_change *claim_change(qn_edit *edit, qn_entity entity) {
    const qn_world *world = &edit->core->root;
    qn_edit_change *entry = find_change(edit, entity);
    if (entry == NULL && qn_need_alive(world, entity) != NULL) {
        entry = add_change(edit, (qn_change){.entity = entity});
    }
    if (entry == NULL) {
        return NULL;
    }
    if (entry->filled) {
        qn_fail(world, QN_ERROR_CONFLICT, "%s is edited twice", qn_mention_of(world, entity).text);
        return NULL;
    }
    entry->filled = true;
    return &entry->change;
}

static void translate(const qn_edit *edit, const qn_item *item) {
    if (edit->translate != NULL && item->value != NULL) {
        qn_value_visit_entities(item->info->about.type, item->value, edit->translate,
                                edit->context);
    }
}

qn_status qn_edit_entity(qn_edit *edit, qn_entity entity, const qn_value *values,
                         size_t value_count, const qn_component *removed, size_t removed_count) {
    const qn_world *world = &edit->core->root;
    qn_change *change = claim_change(edit, entity);
    qn_item *items =
        change == NULL ? NULL : qn_items_make(world, &edit->arena, values, value_count);
    if (items == NULL) {
        return qn_failure(world);
    }
    change->items = items;
    change->item_count = (uint32_t)value_count;
    for (size_t i = 0; i < value_count; i++) {
        translate(edit, &items[i]);
    }
    change->removed =
        qn_arena_zeroed(qn_heap_of(world), &edit->arena, removed_count, sizeof(void *));
    if (change->removed == NULL) {
        return qn_fail_memory(world);
    }
    for (; change->removed_count < removed_count; change->removed_count++) {
        qn_info *info = qn_need_settable(world, removed[change->removed_count], QN_ANY_SIZE);
        if (info == NULL) {
            return qn_failure(world);
        }
        change->removed[change->removed_count] = info;
    }
    return QN_OK;
}

qn_status qn_edit_resource(qn_edit *edit, qn_value value) {
    const qn_world *world = &edit->core->root;
    const qn_info *info = qn_need_settable(world, value.component, value.size);
    qn_entity entity = info == NULL ? 0 : info->resource;
    if (info != NULL && entity == 0) {
        entity = qn_edit_spawn(edit);
    }
    if (entity == 0 || qn_edit_entity(edit, entity, &value, 1, NULL, 0) != QN_OK) {
        return qn_failure(world);
    }
    qn_change *change = &find_change(edit, entity)->change;
    qn_item *items = qn_arena_zeroed(qn_heap_of(world), &edit->arena, 2, sizeof *items);
    if (items == NULL) {
        return qn_fail_memory(world);
    }
    items[0] = change->items[0];
    *change = qn_resource_change(edit->core, items);
    change->entity = entity;
    return QN_OK;
}

static qn_status check_link(qn_edit *edit, const qn_info *info, qn_entity source,
                            qn_entity target) {
    const qn_world *world = &edit->core->root;
    qn_store *store = &edit->core->store;
    const qn_edit_change *entry = find_change(edit, source);
    if (entry == NULL || !entry->change.spawns) {
        return qn_fail(world, QN_ERROR_INVALID, "%s was not spawned by this edit",
                       qn_mention_of(world, source).text);
    }
    if (find_change(edit, target) == NULL && qn_need_alive(world, target) == NULL) {
        return QN_ERROR_DEAD;
    }
    qn_store_begin_claims(store);
    if (!qn_links_cover(store, info, source) || !qn_links_cover(store, info, target) ||
        !qn_links_claim(store, info, 1)) {
        return qn_fail_memory(world);
    }
    if (qn_links_find(info, source, target) != 0) {
        return qn_fail(world, QN_ERROR_CONFLICT, "this %s link is given twice", info->name);
    }
    if (!info->about.is.many && qn_links_target(info->links, source) != 0) {
        return qn_fail(world, QN_ERROR_CONFLICT, "%s allows an entity only one target", info->name);
    }
    return qn_link_check_cycle(edit->core, info, source, target);
}

qn_status qn_edit_link(qn_edit *edit, qn_entity source, qn_value data, qn_entity target) {
    const qn_world *world = &edit->core->root;
    qn_store *store = &edit->core->store;
    qn_info *info = qn_need_relation(world, data.component, data.size);
    if (info == NULL || check_link(edit, info, source, target) != QN_OK) {
        return qn_failure(world);
    }
    qn_edit_link_state state = {.item.info = info, .source = source, .target = target};
    if (!qn_reserve(&store->heap, &edit->links, (size_t)edit->links.count + 1) ||
        !qn_item_fill(&store->heap, &edit->arena, &state.item, data.data)) {
        return qn_fail_memory(world);
    }
    translate(edit, &state.item);
    state.parked = state.item.value;
    state.link = qn_links_insert(store, info, source, target);
    qn_item_store(&state.item, qn_column_at(&info->links->data, state.link));
    edit->links.items[edit->links.count++] = state;
    return QN_OK;
}

// The room that the links took stays, so putting them back cannot fail.
static void withdraw_links(qn_edit *edit) {
    qn_store *store = &edit->core->store;
    for (uint32_t i = edit->links.count; i-- > 0;) {
        qn_edit_link_state *state = &edit->links.items[i];
        const qn_info *info = state->item.info;
        qn_life_move(info->about.type, state->parked,
                     qn_column_at(&info->links->data, state->link));
        state->item.value = state->parked;
        qn_links_erase(store, info, state->link);
    }
}

static bool reserve(qn_edit *edit) {
    qn_store *store = &edit->core->store;
    qn_store_begin_claims(store);
    bool reserved = true;
    for (uint32_t i = 0; reserved && i < edit->changes.count; i++) {
        reserved = qn_change_reserve(edit->core, &edit->arena, &edit->changes.items[i].change);
    }
    for (uint32_t i = 0; reserved && i < edit->links.count; i++) {
        reserved = qn_journal_claim_for(store, edit->links.items[i].item.info, 1);
    }
    for (uint32_t i = 0; reserved && i < edit->orders.count; i++) {
        reserved = qn_journal_claim_for(store, edit->orders.items[i].info, 1);
    }
    return reserved;
}

static void apply(qn_edit *edit) {
    qn_core *core = edit->core;
    for (uint32_t i = 0; i < edit->changes.count; i++) {
        qn_change_farewell(core, &edit->changes.items[i].change);
    }
    for (uint32_t i = 0; i < edit->changes.count; i++) {
        qn_change_commit(core, &edit->changes.items[i].change);
    }
    for (uint32_t i = 0; i < edit->links.count; i++) {
        qn_edit_link_state *state = &edit->links.items[i];
        state->link = qn_link_commit(&core->store, &state->item, state->source, state->target);
    }
    for (uint32_t i = 0; i < edit->orders.count; i++) {
        const qn_edit_order *order = &edit->orders.items[i];
        qn_order_commit(&core->store, order->info, order->target, order->sources, order->count, 0);
    }
    for (uint32_t i = 0; i < edit->changes.count; i++) {
        qn_change_announce(core, &edit->changes.items[i].change);
    }
    for (uint32_t i = 0; i < edit->links.count; i++) {
        qn_notify_link(core, QN_ON_LINK, edit->links.items[i].item.info, edit->links.items[i].link);
    }
}

static void drop_values(qn_edit *edit, bool accepted) {
    const qn_heap *heap = &edit->core->store.heap;
    for (uint32_t i = 0; i < edit->changes.count; i++) {
        qn_change *change = &edit->changes.items[i].change;
        qn_items_drop(heap, change->items, change->item_count, accepted);
        qn_change_drop_required(edit->core, change);
    }
    for (uint32_t i = 0; i < edit->links.count; i++) {
        qn_items_drop(heap, &edit->links.items[i].item, 1, accepted);
    }
}

static void undo(qn_edit *edit) {
    qn_store *store = &edit->core->store;
    for (uint32_t i = edit->changes.count; i-- > 0;) {
        if (edit->changes.items[i].took_slot) {
            qn_slots_untake(store, edit->changes.items[i].change.entity);
        }
    }
    for (uint32_t i = 0; i < edit->registered; i++) {
        qn_store_forget_info(store);
    }
}

qn_status qn_edit_close(qn_edit *edit, bool commit) {
    const qn_heap *heap = &edit->core->store.heap;
    withdraw_links(edit);
    bool applied = commit && reserve(edit);
    if (applied) {
        apply(edit);
    }
    drop_values(edit, applied);
    if (!applied) {
        undo(edit);
    }
    qn_heap_free(heap, edit->changes.items);
    qn_heap_free(heap, edit->links.items);
    qn_heap_free(heap, edit->orders.items);
    qn_map_free(heap, &edit->by_slot);
    qn_arena_free(heap, &edit->arena);
    return applied == commit ? QN_OK : qn_fail_memory(&edit->core->root);
}

static qn_status end(qn_edit *edit, bool commit) {
    qn_core *core = edit->core;
    qn_status status = qn_edit_close(edit, commit);
    qn_heap_free(&core->store.heap, edit);
    return qn_call_end(core, status);
}

qn_status qn_edit_commit(qn_edit *edit) {
    return end(edit, true);
}

void qn_edit_cancel(qn_edit *edit) {
    end(edit, false);
}
