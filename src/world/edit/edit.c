#include "type/shape.h"
#include "world/edit/edit_state.h"
#include "world/edit/restore.h"
#include "world/transaction/despawn.h"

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

void qn_edit_when_sure(qn_edit *edit, void (*sure)(void *context), void *context) {
    edit->sure = sure;
    edit->sure_context = context;
}

const qn_component_info *qn_edit_register(qn_edit *edit, const qn_component_desc *desc) {
    qn_core *core = edit->core;
    uint32_t before = core->store.infos.count;
    qn_component component = qn_component_register(&core->root, desc);
    if (core->store.infos.count > before) {
        edit->registered++;
        core->store.infos.items[before]->provisional = true;
    }
    return qn_component_get_info(&core->root, component);
}

bool qn_is_provisional(const qn_world *world, qn_component component) {
    const qn_info *info = qn_store_info(qn_store_of(world), component);
    return info != NULL && info->provisional;
}

// A column keeps room for one former layout, so a second migration could not be taken back.
static qn_status check_migration(const qn_edit *edit, const qn_info *info) {
    for (uint32_t i = 0; i < edit->migrations.count; i++) {
        if (edit->migrations.items[i].info == info) {
            return qn_fail(&edit->core->root, QN_ERROR_CONFLICT,
                           "%s is described in two different ways at once", info->name);
        }
    }
    return qn_migration_check(&edit->core->root);
}

qn_status qn_edit_migrate(qn_edit *edit, const qn_type *type, qn_waiver waiver, bool *changed) {
    qn_world *world = &edit->core->root;
    qn_info *info = qn_need_registered(world, qn_component_id(type->name, strlen(type->name)));
    const qn_type *built = info == NULL ? NULL : qn_type_create(world, type);
    if (built == NULL) {
        return qn_failure(world);
    }
    *changed = !qn_type_same_layout(info->about.type, built) ||
               !qn_type_same_options(info->about.type, built);
    qn_status status = *changed ? check_migration(edit, info) : QN_OK;
    if (*changed && status == QN_OK) {
        status = qn_reserve(qn_heap_of(world), &edit->migrations, edit->migrations.count + 1)
                     ? qn_migration_begin(world, info, built, waiver,
                                          &edit->migrations.items[edit->migrations.count])
                     : qn_fail_memory(world);
    }
    if (*changed && status == QN_OK) {
        edit->migrations.count++;
    } else {
        qn_type_destroy(world, built);
    }
    return status;
}

// New entities mostly take slots in a row. Those that do are found by position, and stay out of the
// map, where each would cost a cache miss.
static uint32_t position_in_row(const qn_edit *edit, qn_entity entity) {
    return qn_entity_slot(entity) - qn_entity_slot(edit->changes.items[0].change.entity);
}

qn_edit_change *qn_edit_find(const qn_edit *edit, qn_entity entity) {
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
    qn_edit_change *entry = qn_edit_find(edit, entity);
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

void qn_edit_translate(const qn_edit *edit, const qn_item *item) {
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
    for (size_t i = 0; i < value_count && !edit->borrows; i++) {
        qn_item_accept(&items[i]);
        qn_edit_translate(edit, &items[i]);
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
    return entity == 0 ? qn_failure(world) : qn_edit_resource_on(edit, entity, value);
}

qn_status qn_edit_resource_on(qn_edit *edit, qn_entity entity, qn_value value) {
    const qn_world *world = &edit->core->root;
    if (qn_edit_entity(edit, entity, &value, 1, NULL, 0) != QN_OK) {
        return qn_failure(world);
    }
    qn_change *change = &qn_edit_find(edit, entity)->change;
    qn_item *items = qn_arena_zeroed(qn_heap_of(world), &edit->arena, 2, sizeof *items);
    if (items == NULL) {
        return qn_fail_memory(world);
    }
    items[0] = change->items[0];
    *change = qn_resource_change(edit->core, items);
    change->entity = entity;
    return QN_OK;
}

qn_status qn_edit_exactly(qn_edit *edit, qn_entity entity, qn_component resource) {
    qn_core *core = edit->core;
    qn_change *change = &qn_edit_find(edit, entity)->change;
    change->exact = true;
    if (resource.id == 0) {
        return QN_OK;
    }
    qn_item *items = qn_arena_zeroed(&core->store.heap, &edit->arena,
                                     (size_t)change->item_count + 1, sizeof *items);
    if (items == NULL) {
        return qn_fail_memory(&core->root);
    }
    memcpy(items, change->items, change->item_count * sizeof *items);
    items[change->item_count++].info = core->built_in.is_resource;
    change->items = items;
    change->resource_of = qn_store_info(&core->store, resource);
    return QN_OK;
}

qn_status qn_edit_despawn(qn_edit *edit, qn_entity entity) {
    const qn_world *world = &edit->core->root;
    if (qn_need_alive(world, entity) == NULL || claim_change(edit, entity) == NULL) {
        return qn_failure(world);
    }
    qn_edit_find(edit, entity)->doomed = true;
    return qn_edit_cut_links(edit, entity);
}

static bool reserve(qn_edit *edit) {
    qn_core *core = edit->core;
    qn_store_begin_claims(&core->store);
    bool reserved = true;
    for (uint32_t i = 0; reserved && i < edit->changes.count; i++) {
        qn_edit_change *entry = &edit->changes.items[i];
        reserved = entry->doomed ? qn_gather_alone(core, entry->change.entity)
                                 : qn_change_reserve(core, &edit->arena, &entry->change);
    }
    if (reserved && qn_despawn_reserve(core) && qn_edit_reserve_links(edit) &&
        qn_edit_reserve_origins(edit)) {
        return true;
    }
    qn_gather_end(core);
    return false;
}

static void apply(qn_edit *edit) {
    qn_core *core = edit->core;
    if (edit->sure != NULL) {
        edit->sure(edit->sure_context);
    }
    for (uint32_t i = 0; i < edit->migrations.count; i++) {
        qn_migration_end(core, &edit->migrations.items[i], true);
    }
    qn_despawn_farewell(core);
    for (uint32_t i = 0; i < edit->changes.count; i++) {
        qn_change_farewell(core, &edit->changes.items[i].change);
    }
    qn_edit_farewell_links(edit);

    qn_edit_commit_unlinks(edit);
    qn_despawn_commit(core);
    for (uint32_t i = 0; i < edit->changes.count; i++) {
        if (!edit->changes.items[i].doomed) {
            qn_change_commit(core, &edit->changes.items[i].change);
        }
    }
    qn_edit_commit_overwrites(edit);
    qn_edit_commit_origins(edit);
    qn_edit_commit_links(edit);

    for (uint32_t i = 0; i < edit->changes.count; i++) {
        qn_change_announce(core, &edit->changes.items[i].change);
    }
    qn_edit_announce_overwrites(edit);
    qn_edit_announce_links(edit);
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
    for (uint32_t i = edit->migrations.count; i-- > 0;) {
        qn_migration_end(edit->core, &edit->migrations.items[i], false);
    }
    for (uint32_t i = 0; i < edit->registered; i++) {
        qn_store_forget_info(store);
    }
}

static bool prepare(qn_edit *edit, bool commit) {
    if (!edit->prepared) {
        qn_edit_withdraw_links(edit);
        edit->reserved = commit && reserve(edit);
        edit->prepared = true;
    }
    return edit->reserved;
}

qn_status qn_edit_reserve(qn_edit *edit) {
    return prepare(edit, true) ? QN_OK : qn_fail_memory(&edit->core->root);
}

qn_status qn_edit_close(qn_edit *edit, bool commit) {
    const qn_heap *heap = &edit->core->store.heap;
    bool applied = prepare(edit, commit);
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
    qn_heap_free(heap, edit->overwrites.items);
    qn_heap_free(heap, edit->origins.items);
    qn_heap_free(heap, edit->migrations.items);
    qn_map_free(heap, &edit->by_slot);
    qn_map_free(heap, &edit->touched);
    qn_arena_free(heap, &edit->arena);
    return applied == commit ? QN_OK : qn_fail_memory(&edit->core->root);
}

static qn_status end(qn_edit *edit, bool *commit) {
    qn_core *core = edit->core;
    qn_status status = qn_edit_close(edit, *commit);
    *commit = *commit && status == QN_OK;
    qn_heap_free(&core->store.heap, edit);
    return qn_call_end(core, status);
}

qn_status qn_edit_commit_telling(qn_edit *edit, bool *applied) {
    *applied = true;
    return end(edit, applied);
}

qn_status qn_edit_commit(qn_edit *edit) {
    return end(edit, &(bool){true});
}

void qn_edit_cancel(qn_edit *edit) {
    end(edit, &(bool){false});
}
