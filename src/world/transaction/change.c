#include "world/transaction/change.h"

#include "storage/off_tag.h"
#include "world/observer/observer.h"
#include "world/transaction/disabled_cause.h"

static uint32_t count_items(const qn_change *change) {
    return change->item_count + change->required_count;
}

static qn_item *item_at(const qn_change *change, uint32_t index) {
    return index < change->item_count ? &change->items[index]
                                      : &change->required[index - change->item_count];
}

static bool had(const qn_store *store, const qn_change *change, const qn_info *info) {
    return !change->spawns && qn_value_of(store, info, change->entity) != NULL;
}

// Leaves `mark` on every component that the change names, and `mark + 1` on those that it removes.
static size_t sort_out(qn_store *store, qn_change *change, uint64_t mark) {
    size_t most_required = 0;
    for (uint32_t i = 0; i < change->item_count; i++) {
        qn_item *item = &change->items[i];
        item->info->mark = mark;
        item->added = !had(store, change, item->info);
        bool is_tag = item->info->size == 0;
        item->skipped = !item->added && (item->if_absent || is_tag);
        most_required += item->added ? item->info->about.required_count : 0;
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < change->removed_count; i++) {
        qn_info *info = change->removed[i];
        // What is both set and removed is set, and what is removed twice is removed once.
        if (info->mark < mark) {
            info->mark = mark + 1;
            change->removed[kept] = info;
            kept += had(store, change, info);
        }
    }
    change->removed_count = kept;
    return most_required;
}

// A component that goes takes along the tag that says that it is off.
QN_COLD static bool remove_off_tags(qn_store *store, qn_arena *arena, qn_change *change,
                                    uint64_t mark) {
    uint32_t count = change->removed_count;
    qn_info **removed = qn_arena_zeroed(&store->heap, arena, 2 * (size_t)count, sizeof(void *));
    if (removed == NULL) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        removed[i] = change->removed[i];
        qn_info *tag = removed[i]->off_tag;
        if (qn_is_off(tag, change->entity) && tag->mark < mark) {
            tag->mark = mark + 1;
            removed[change->removed_count++] = tag;
        }
    }
    change->removed = removed;
    return true;
}

static void list_required(qn_store *store, qn_change *change, uint64_t mark) {
    for (uint32_t i = 0; i < change->item_count; i++) {
        if (!change->items[i].added) {
            continue;
        }
        const qn_component_info *about = &change->items[i].info->about;
        for (size_t j = 0; j < about->required_count; j++) {
            qn_info *info = qn_store_info(store, about->required[j]);
            if (info->mark < mark && !had(store, change, info)) {
                info->mark = mark;
                change->required[change->required_count++] = (qn_item){.info = info, .added = true};
            }
        }
    }
}

static qn_table *find_table(qn_store *store, qn_arena *arena, const qn_change *change,
                            qn_table *from, uint64_t removed_mark) {
    qn_info *few[32];
    size_t most = (size_t)from->column_count + count_items(change);
    qn_info **infos =
        most <= QN_COUNT_OF(few) ? few : qn_arena_zeroed(&store->heap, arena, most, sizeof(void *));
    if (infos == NULL) {
        return NULL;
    }
    uint32_t count = 0;
    for (uint32_t i = 0; i < from->column_count; i++) {
        if (from->columns[i].info->mark != removed_mark) {
            infos[count++] = from->columns[i].info;
        }
    }
    bool same = count == from->column_count;
    for (uint32_t i = 0; i < count_items(change); i++) {
        const qn_item *item = item_at(change, i);
        if (item->added && item->info->sparse == NULL) {
            infos[count++] = item->info;
            same = false;
        }
    }
    return same ? from : qn_table_find(store, infos, count);
}

QN_COLD static bool reserve_old(const qn_heap *heap, qn_arena *arena, qn_change *change,
                                uint32_t index) {
    assert(index < change->item_count);
    if (change->olds == NULL) {
        change->olds = qn_arena_zeroed(heap, arena, change->item_count, sizeof(void *));
    }
    if (change->olds == NULL) {
        return false;
    }
    change->olds[index] = qn_value_space(heap, arena, change->items[index].info);
    return change->olds[index] != NULL;
}

static void *old_of(const qn_change *change, uint32_t index) {
    return change->olds != NULL && index < change->item_count ? change->olds[index] : NULL;
}

bool qn_change_reserve(qn_core *core, qn_arena *arena, qn_change *change) {
    qn_store *store = &core->store;
    assert(change->spawns == (qn_store_record(store, change->entity) == NULL));
    // Two fresh marks tell what the change names from what it removes, without a search.
    store->infos.marks += 2;
    size_t most_required = sort_out(store, change, store->infos.marks);
    uint32_t removed_flags = 0;
    for (uint32_t i = 0; i < change->removed_count; i++) {
        removed_flags |= change->removed[i]->flags;
    }
    if ((removed_flags & QN_FLAG_TOGGLED) != 0 &&
        !remove_off_tags(store, arena, change, store->infos.marks)) {
        return false;
    }
    if (most_required > 0 && !change->exact) {
        change->required = qn_arena_zeroed(&store->heap, arena, most_required, sizeof(qn_item));
        if (change->required == NULL) {
            return false;
        }
        list_required(store, change, store->infos.marks);
    }
    for (uint32_t i = 0; i < count_items(change); i++) {
        qn_item *item = item_at(change, i);
        qn_sparse *sparse = item->added ? item->info->sparse : NULL;
        if ((!item->skipped && !qn_item_ready(&store->heap, arena, item)) ||
            (sparse != NULL && !qn_sparse_claim(store, sparse, change->entity))) {
            return false;
        }
        if (qn_keeps_old(item->info) && !item->added && !item->skipped &&
            !reserve_old(&store->heap, arena, change, i)) {
            return false;
        }
    }
    // Of all that it does, only a spawn and a removal leave no value to stamp, and go to the
    // journal.
    size_t entries = change->spawns && store->journal.spawn_loggers > 0;
    for (uint32_t i = 0; i < change->removed_count; i++) {
        entries += change->removed[i]->loggers > 0;
    }
    uint32_t number = change->spawns ? QN_TABLE_EMPTY : qn_record_of(store, change->entity)->table;
    qn_table *from = store->tables.items[number];
    change->table = find_table(store, arena, change, from, store->infos.marks + 1);
    return change->table != NULL && qn_journal_claim(store, entries) &&
           (!change->spawns || qn_slots_reserve(store, 0)) &&
           qn_table_claim(store, change->table, change->spawns || change->table != from);
}

void qn_change_notify(qn_core *core, const qn_change *change) {
    for (uint32_t i = 0; i < change->removed_count; i++) {
        qn_notify(core, QN_ON_REMOVE, change->removed[i], change->entity);
    }
}

static void store_item(qn_store *store, qn_entity entity, qn_item *item, void *old) {
    const qn_info *info = item->info;
    if (item->added && info->sparse != NULL) {
        qn_sparse_append_(&info->sparse->set, entity);
        if (info->off_tag_of != NULL) {
            qn_off_tag_stamp(store, info, entity, store->tick);
        }
    }
    qn_cell cell = qn_cell_held(info, entity, qn_record_of(store, entity));
    if (item->added) {
        qn_column_mark_added(cell.column, cell.row, store->tick);
    } else {
        qn_value_give_way(&store->heap, info, qn_cell_value(cell), old);
        qn_column_mark(cell.column, cell.row, store->tick);
    }
    qn_item_store(item, qn_cell_value(cell));
}

void qn_change_commit(qn_core *core, qn_change *change) {
    qn_store *store = &core->store;
    qn_entity entity = change->entity;
    assert(change->table != NULL);
    // The removed values end first, since the move leaves their cells behind.
    for (uint32_t i = 0; i < change->removed_count; i++) {
        const qn_info *info = change->removed[i];
        qn_cell cell = qn_cell_of(info, entity, qn_record_of(store, entity));
        qn_life_end(&store->heap, info->about.type, qn_cell_value(cell));
        qn_journal_note(store, QN_LOG_REMOVE, info, entity, 0);
        if (info->sparse != NULL) {
            qn_sparse_close(info, entity, cell.row);
            if (info->off_tag_of != NULL) {
                qn_off_tag_stamp(store, info, entity, store->tick);
            }
        }
    }
    if (change->spawns) {
        assert(change->table->count < change->table->capacity);
        qn_table_append(store, change->table, entity);
        qn_journal_note_life(store, QN_LOG_SPAWN, entity);
        store->slots.alive++;
    } else if (change->table->number != qn_record_of(store, entity)->table) {
        qn_table_move(store, qn_record_of(store, entity), change->table);
    }
    for (uint32_t i = 0; i < count_items(change); i++) {
        if (!item_at(change, i)->skipped) {
            store_item(store, entity, item_at(change, i), old_of(change, i));
        }
    }
    if (change->resource_of != NULL) {
        change->resource_of->resource = entity;
        qn_places_update(store, change->resource_of);
    }
}

void qn_change_announce(qn_core *core, const qn_change *change) {
    for (uint32_t i = 0; i < count_items(change); i++) {
        if (item_at(change, i)->added) {
            qn_notify(core, QN_ON_ADD, item_at(change, i)->info, change->entity);
        }
    }
    for (uint32_t i = 0; i < count_items(change); i++) {
        const qn_item *item = item_at(change, i);
        if (item->added) {
            qn_notify(core, QN_ON_SET, item->info, change->entity);
        } else if (item->skipped && !item->placed) {
            qn_disabled_note_kept(core, item->info, change->entity);
        } else if (qn_overwrite_is_heard(item->info, old_of(change, i))) {
            qn_announce_overwrite(core, (qn_set_place){item->info, change->entity, 0},
                                  old_of(change, i));
        }
    }
}

qn_change qn_resource_change(qn_core *core, qn_item items[2]) {
    qn_entity entity = items[0].info->resource;
    items[1] = (qn_item){.info = core->built_in.is_resource};
    return (qn_change){.entity = entity,
                       .spawns = entity == 0,
                       .resource_of = items[0].info,
                       .items = items,
                       .item_count = 2};
}
