#include "world/edit/edit.h"

#include "type/shape.h"
#include "world/command/command.h"
#include "world/edit/link_trial.h"
#include "world/edit/symmetry.h"
#include "world/shard/shard.h"

qn_edit *qn_edit_begin(qn_world *world) {
    if (qn_need_direct(world, "begin an edit") != QN_OK ||
        qn_need_whole(world, "load a scene, a diff or a snapshot") != QN_OK) {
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

// A column keeps space for one former layout, so a second migration could not be taken back.
static qn_status check_migration(const qn_edit *edit, const qn_info *info) {
    for (uint32_t i = 0; i < edit->migrations.count; i++) {
        if (edit->migrations.items[i].info == info) {
            return qn_fail(&edit->core->root, QN_ERROR_CONFLICT,
                           "%s is described in two different ways at once", info->name);
        }
    }
    return qn_migration_check(&edit->core->root);
}

// On success the component has taken over the type.
static qn_status begin_migration(qn_edit *edit, qn_info *info, const qn_type *type,
                                 qn_waiver waiver) {
    qn_world *world = &edit->core->root;
    qn_status status = check_migration(edit, info);
    if (status != QN_OK) {
        return status;
    }
    if (!qn_reserve(qn_heap_of(world), &edit->migrations, edit->migrations.count + 1)) {
        return qn_fail_memory(world);
    }
    if (edit->core->store.recording && !edit->core->undo.hooks->keep_type(edit->core, info, type)) {
        return qn_failure(world);
    }
    status = qn_migration_begin(world, info, type, waiver,
                                &edit->migrations.items[edit->migrations.count]);
    if (status == QN_OK) {
        edit->migrations.count++;
    }
    return status;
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
    if (!*changed) {
        qn_type_destroy(world, built);
        return QN_OK;
    }
    qn_status status = begin_migration(edit, info, built, waiver);
    if (status != QN_OK) {
        qn_type_destroy(world, built);
    }
    return status;
}

// Null after reporting that memory ran out.
static qn_change *add_change(qn_edit *edit, qn_change change) {
    const qn_heap *heap = &edit->core->store.heap;
    uint32_t index = edit->changes.count;
    if (!qn_map_reserve(heap, &edit->by_slot, (size_t)edit->by_slot.count + 1) ||
        !qn_push(heap, &edit->changes, change)) {
        qn_report_memory(&edit->core->root);
        return NULL;
    }
    if (qn_edit_position_in_row(edit, change.entity) != index) {
        qn_map_put(&edit->by_slot, qn_entity_slot(change.entity), index);
    }
    return &edit->changes.items[index];
}

bool qn_edit_spawn_as(qn_edit *edit, qn_entity entity) {
    return add_change(edit, (qn_change){.entity = entity, .spawns = true}) != NULL;
}

qn_entity qn_edit_spawn(qn_edit *edit) {
    qn_change change = {.spawns = true};
    if (qn_change_take_slot(edit->core, &change) != QN_OK) {
        return 0;
    }
    if (add_change(edit, change) == NULL) {
        qn_slots_untake(&edit->core->store, change.entity);
        return 0;
    }
    return change.entity;
}

// Refuses an entity that is dead, or that the edit has met before.
static qn_status check_first_mention(const qn_edit *edit, qn_entity entity,
                                     const qn_change *change) {
    const qn_world *world = &edit->core->root;
    if (change == NULL && qn_need_alive(world, entity) == NULL) {
        return qn_failure(world);
    }
    if (change != NULL || qn_edit_despawns(edit, entity)) {
        return qn_fail(world, QN_ERROR_CONFLICT, "%s is edited twice",
                       qn_mention_of(world, entity).text);
    }
    return QN_OK;
}

// The entity's change, which has yet to be filled, or null after reporting why there is none.
static qn_change *claim_change(qn_edit *edit, qn_entity entity) {
    qn_change *change = qn_edit_find(edit, entity);
    if (change != NULL && change->items == NULL) {
        return change;
    }
    if (check_first_mention(edit, entity, change) != QN_OK) {
        return NULL;
    }
    return add_change(edit, (qn_change){.entity = entity});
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
    if (info == NULL) {
        return qn_failure(world);
    }
    qn_entity entity = info->resource != 0 ? info->resource : qn_edit_spawn(edit);
    if (entity == 0) {
        return qn_failure(world);
    }
    return qn_edit_resource_on(edit, entity, value);
}

qn_status qn_edit_resource_on(qn_edit *edit, qn_entity entity, qn_value value) {
    const qn_world *world = &edit->core->root;
    if (qn_edit_entity(edit, entity, &value, 1, NULL, 0) != QN_OK) {
        return qn_failure(world);
    }
    qn_change *change = qn_edit_find(edit, entity);
    assert(change != NULL);
    qn_item *items = qn_arena_zeroed(qn_heap_of(world), &edit->arena, 2, sizeof *items);
    if (items == NULL) {
        return qn_fail_memory(world);
    }
    items[0] = change->items[0];
    bool took_slot = change->took_slot;
    *change = qn_resource_change(edit->core, items);
    change->entity = entity;
    change->took_slot = took_slot;
    return QN_OK;
}

qn_status qn_edit_exactly(qn_edit *edit, qn_entity entity, qn_component resource) {
    qn_core *core = edit->core;
    qn_change *change = qn_edit_find(edit, entity);
    assert(change != NULL);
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

qn_status qn_edit_overwrite(qn_edit *edit, qn_entity entity, qn_component component,
                            qn_overwriter *write, const void *context) {
    const qn_world *world = &edit->core->root;
    const qn_info *info = qn_need_component(world, component, QN_ANY_SIZE);
    if (info == NULL) {
        return qn_failure(world);
    }
    qn_overwrite overwrite = {info, entity, write, context, NULL};
    return qn_push(qn_heap_of(world), &edit->overwrites, overwrite) ? QN_OK : qn_fail_memory(world);
}

qn_status qn_edit_overwrite_many(qn_edit *edit, qn_overwrite_batch batch) {
    const qn_world *world = &edit->core->root;
    const qn_heap *heap = qn_heap_of(world);
    const qn_info *info = qn_need_component(world, batch.component, QN_ANY_SIZE);
    if (info == NULL) {
        return qn_failure(world);
    }
    if (!qn_overwrite_is_heard(info, NULL) && !qn_keeps_old(info) && !edit->core->store.recording) {
        const qn_quiet_overwrites quiet = {info, batch.entities, batch.count, batch.write,
                                           batch.context};
        return qn_push(heap, &edit->quiet, quiet) ? QN_OK : qn_fail_memory(world);
    }
    if (!qn_reserve(heap, &edit->overwrites, edit->overwrites.count + batch.count)) {
        return qn_fail_memory(world);
    }
    for (size_t i = 0; i < batch.count; i++) {
        edit->overwrites.items[edit->overwrites.count++] =
            (qn_overwrite){info, batch.entities[i], batch.write, batch.context, NULL};
    }
    return QN_OK;
}

qn_status qn_edit_origin(qn_edit *edit, qn_origin origin) {
    const qn_world *world = &edit->core->root;
    if (edit->origins.count == 0 &&
        qn_need_component(world, QN_ID(QuoinOrigin), sizeof(qn_origin)) == NULL) {
        return qn_failure(world);
    }
    return qn_push(qn_heap_of(world), &edit->origins, origin) ? QN_OK : qn_fail_memory(world);
}

qn_status qn_edit_despawn(qn_edit *edit, qn_entity entity) {
    const qn_world *world = &edit->core->root;
    const qn_heap *heap = qn_heap_of(world);
    if (qn_need_alive(world, entity) == NULL ||
        check_first_mention(edit, entity, qn_edit_find(edit, entity)) != QN_OK) {
        return qn_failure(world);
    }
    if (!qn_map_reserve(heap, &edit->by_slot, (size_t)edit->by_slot.count + 1) ||
        !qn_push(heap, &edit->despawns, entity)) {
        return qn_fail_memory(world);
    }
    qn_map_put(&edit->by_slot, qn_entity_slot(entity), QN_EDIT_DESPAWNED);
    return qn_trial_cut_all(edit, entity);
}

static qn_transaction transaction_of(qn_edit *edit) {
    return (qn_transaction){.arena = &edit->arena,
                            .cuts = edit->cuts.items,
                            .cut_count = edit->cuts.count,
                            .despawns = edit->despawns.count > 0,
                            .changes = edit->changes.items,
                            .change_count = edit->changes.count,
                            .overwrites = edit->overwrites.items,
                            .overwrite_count = edit->overwrites.count,
                            .quiet = edit->quiet.items,
                            .quiet_count = edit->quiet.count,
                            .origins = edit->origins.items,
                            .origin_count = edit->origins.count,
                            .links = edit->links.items,
                            .link_count = edit->links.count,
                            .any_symmetric = edit->any_symmetric,
                            .orders = edit->orders.items,
                            .order_count = edit->orders.count};
}

qn_status qn_edit_reserve(qn_edit *edit) {
    qn_core *core = edit->core;
    assert(!edit->reserved);
    if (edit->unchecked != 0 && qn_edit_check_cycles(edit, &(qn_edit_cycle){0}) != QN_OK) {
        return qn_failure(&core->root);
    }
    if (edit->any_symmetric && qn_symmetry_complete(edit) != QN_OK) {
        return qn_failure(&core->root);
    }
    qn_trial_withdraw(edit);
    for (uint32_t i = 0; i < edit->despawns.count; i++) {
        if (!qn_gather_alone(core, edit->despawns.items[i])) {
            qn_gather_end(core);
            return qn_fail_memory(&core->root);
        }
    }
    qn_transaction transaction = transaction_of(edit);
    qn_status status = qn_transaction_reserve(core, &transaction);
    edit->reserved = status == QN_OK;
    return status;
}

static void drop_values(qn_edit *edit, bool accepted) {
    const qn_heap *heap = &edit->core->store.heap;
    for (uint32_t i = 0; i < edit->changes.count; i++) {
        const qn_change *change = &edit->changes.items[i];
        qn_items_drop(heap, change->items, change->item_count, accepted);
    }
    for (uint32_t i = 0; i < edit->links.count; i++) {
        qn_items_drop(heap, edit->links.items[i].data, 1, accepted);
    }
}

static void apply(qn_edit *edit) {
    if (edit->sure != NULL) {
        edit->sure(edit->sure_context);
    }
    for (uint32_t i = 0; i < edit->migrations.count; i++) {
        qn_migration_end(edit->core, &edit->migrations.items[i], true);
    }
    qn_transaction transaction = transaction_of(edit);
    qn_transaction_finish(edit->core, &transaction);
    drop_values(edit, true);
}

static void undo(qn_edit *edit) {
    qn_trial_withdraw(edit);
    qn_transaction transaction = transaction_of(edit);
    qn_transaction_cancel(edit->core, &transaction);
    // The values go before the types that say how to free them.
    drop_values(edit, false);
    for (uint32_t i = edit->migrations.count; i-- > 0;) {
        qn_migration_end(edit->core, &edit->migrations.items[i], false);
    }
    for (uint32_t i = 0; i < edit->registered; i++) {
        qn_store_forget_info(&edit->core->store);
    }
}

static void free_lists(qn_edit *edit) {
    const qn_heap *heap = &edit->core->store.heap;
    qn_heap_free(heap, edit->cuts.items);
    qn_heap_free(heap, edit->despawns.items);
    qn_heap_free(heap, edit->changes.items);
    qn_heap_free(heap, edit->overwrites.items);
    qn_heap_free(heap, edit->quiet.items);
    qn_heap_free(heap, edit->origins.items);
    qn_heap_free(heap, edit->links.items);
    qn_heap_free(heap, edit->orders.items);
    qn_heap_free(heap, edit->migrations.items);
    qn_map_free(heap, &edit->by_slot);
    qn_map_free(heap, &edit->touched);
    qn_arena_free(heap, &edit->arena);
}

qn_status qn_edit_close(qn_edit *edit, bool commit) {
    assert(commit || !edit->reserved);
    qn_status status = QN_OK;
    if (commit && !edit->reserved) {
        status = qn_edit_reserve(edit);
    }
    if (edit->reserved) {
        apply(edit);
    } else {
        undo(edit);
    }
    free_lists(edit);
    return status;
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
