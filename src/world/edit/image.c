#include "world/edit/image.h"

#include "world/command/command.h"
#include "world/core/checkpoint_hooks.h"
#include "world/core/history_hooks.h"
#include "world/edit/edit_state.h"
#include "world/random/streams.h"
#include "world/shard/shard.h"

qn_status qn_edit_check_install(const qn_world *world, bool replace) {
    if (qn_need_rest(world, "load a snapshot exactly") != QN_OK ||
        qn_need_whole(world, "load a snapshot exactly") != QN_OK ||
        qn_need_unrecorded(world, "load a snapshot exactly") != QN_OK) {
        return QN_ERROR_STATE;
    }
    // A world that was made with a seed is as new as one that was not.
    uint32_t given = qn_random_is_only_seeded(world->core_) ? 1 : 0;
    if (!replace && qn_store_of(world)->slots.alive > given) {
        return qn_fail(world, QN_ERROR_STATE,
                       "the world has entities or resources; load with `replace` or `merge`");
    }
    return QN_OK;
}

// A component may be stored otherwise than it was, so each entity's table is worked out by itself.
typedef struct installation {
    qn_core *core;
    qn_store *store;
    const qn_image *image;
    uint32_t *homes; // by slot: the number of its table
    bool scattered;  // the rows of a batch may go to several tables
    size_t entries;  // for the journal
} installation;

static qn_info *info_of(const installation *in, const qn_image_column *column) {
    return qn_store_info(in->store, column->info->component);
}

// The table of those of the batch's components that this world keeps in tables, or null.
static const qn_table *find_table(const installation *in, const qn_image_batch *batch) {
    qn_info **infos = qn_heap_resize(&in->store->heap, NULL, batch->column_count, sizeof(void *));
    if (infos == NULL) {
        return NULL;
    }
    uint32_t count = 0;
    for (uint32_t i = 0; i < batch->column_count; i++) {
        qn_info *info = info_of(in, &batch->columns[i]);
        if (info->sparse == NULL) {
            infos[count++] = info;
        }
    }
    const qn_table *table = qn_table_find(in->store, infos, count);
    qn_heap_free(&in->store->heap, infos);
    return table;
}

static bool choose_homes(installation *in, const qn_image_batch *batch) {
    const qn_table *table = find_table(in, batch);
    if (table == NULL) {
        return false;
    }
    const uint32_t count = batch->count;
    const uint32_t number = table->number;
    for (uint32_t row = 0; row < count; row++) {
        in->homes[qn_entity_slot(batch->entities[row])] = number;
    }
    if (in->store->journal.spawn_loggers > 0) {
        in->entries += batch->count;
    }
    return true;
}

// For a component that was sparse when it was saved, and is in the tables here.
static bool widen_homes(installation *in, const qn_image_batch *batch, qn_info *info) {
    for (uint32_t row = 0; row < batch->count; row++) {
        uint32_t *home = &in->homes[qn_entity_slot(batch->entities[row])];
        const qn_table *table = qn_table_toggle(in->store, in->store->tables.items[*home], info);
        if (table == NULL) {
            return false;
        }
        *home = table->number;
        in->scattered = true;
    }
    return true;
}

static bool reserve_links(installation *in, const qn_image_batch *batch, const qn_info *info) {
    uint32_t last = 0;
    for (uint32_t row = 0; row < batch->count; row++) {
        last = QN_MAX(last, qn_entity_slot(batch->entities[row]));
        last = QN_MAX(last, qn_entity_slot(batch->targets[row]));
    }
    if (info->loggers > 0) {
        // Ordering the targets of a symmetric relation orders its sources too, which is logged.
        in->entries += (size_t)batch->count * (info->about.is.symmetric ? 2 : 1);
    }
    return qn_links_cover(in->store, info, last) && qn_links_claim(in->store, info, batch->count);
}

static bool reserve_sparse(const installation *in, const qn_image_batch *batch, qn_sparse *sparse) {
    for (uint32_t row = 0; row < batch->count; row++) {
        if (!qn_sparse_claim(in->store, sparse, batch->entities[row])) {
            return false;
        }
    }
    return true;
}

static bool reserve_column(installation *in, const qn_image_batch *batch, qn_info *info) {
    if (info->links != NULL) {
        return reserve_links(in, batch, info);
    }
    if (info->sparse != NULL) {
        return reserve_sparse(in, batch, info->sparse);
    }
    return batch->kind != QN_IMAGE_MEMBERS || widen_homes(in, batch, info);
}

static bool reserve_batch(installation *in, const qn_image_batch *batch) {
    if (batch->kind == QN_IMAGE_TABLE && !choose_homes(in, batch)) {
        return false;
    }
    for (uint32_t i = 0; i < batch->column_count; i++) {
        if (!reserve_column(in, batch, info_of(in, &batch->columns[i]))) {
            return false;
        }
    }
    return true;
}

static qn_table *home_of(const installation *in, qn_entity entity) {
    return in->store->tables.items[in->homes[qn_entity_slot(entity)]];
}

// Claims each run of rows that go to one table at once. Unless they are scattered, that is all.
static bool claim_rows(const installation *in, const qn_image_batch *batch) {
    for (uint32_t first = 0; first < batch->count;) {
        qn_table *table = home_of(in, batch->entities[first]);
        uint32_t end = in->scattered ? first : batch->count;
        while (end < batch->count && home_of(in, batch->entities[end]) == table) {
            end++;
        }
        if (!qn_table_claim(in->store, table, end - first)) {
            return false;
        }
        first = end;
    }
    return true;
}

static bool reserve(installation *in) {
    qn_store *store = in->store;
    const qn_image *image = in->image;
    qn_store_begin_claims(store);
    for (uint32_t i = 0; i < image->batch_count; i++) {
        if (!reserve_batch(in, &image->batches[i])) {
            return false;
        }
    }
    // Only now is each entity's table known.
    for (uint32_t i = 0; i < image->batch_count; i++) {
        if (image->batches[i].kind == QN_IMAGE_TABLE && !claim_rows(in, &image->batches[i])) {
            return false;
        }
    }
    uint32_t more_slots = QN_MAX(image->slot_count, store->slots.next) - store->slots.next;
    return qn_journal_claim(store, in->entries) && qn_gather_all(in->core) &&
           qn_despawn_reserve(in->core) &&
           qn_reserve_zeroed(&store->heap, &store->slots.incarnations, store->slots.next) &&
           qn_slots_reserve(store, more_slots);
}

// What the observers queue is dropped, since its handles are about to mean other entities.
static void end_old_entities(qn_core *core) {
    const uint32_t used_slots = core->store.slots.next;
    qn_transaction_finish(core, &(qn_transaction){.despawns = true});
    core->lifetime.closing = true;
    qn_reactions_apply(core);
    core->lifetime.closing = false;
    for (uint32_t slot = 0; slot < used_slots; slot++) {
        core->store.slots.incarnations.items[slot]++;
    }
}

static void install_slots(qn_store *store, const qn_image *image) {
    for (uint32_t slot = 0; slot < image->slot_count; slot++) {
        store->index.records[slot] = (qn_record_){.generation = image->generations[slot]};
    }
    store->index.record_count = image->slot_count;
    store->slots.next = image->slot_count;
    store->slots.first_free = QN_NO_INDEX;
    for (uint32_t i = image->free_count; i-- > 0;) {
        qn_record_of(store, image->free_handles[i])->row = store->slots.first_free;
        store->slots.first_free = qn_entity_slot(image->free_handles[i]);
    }
    store->index.moves++;
}

static void install_links(const installation *in, const qn_image_batch *batch) {
    qn_info *info = info_of(in, batch->columns);
    bool bare = info->size == 0 && (info->flags & (QN_FLAG_WATCHED | QN_FLAG_LOGGED)) == 0;
    if (bare) {
        qn_links_insert_all(in->store, info, batch->entities, batch->targets, batch->count);
    } else {
        for (uint32_t row = 0; row < batch->count; row++) {
            qn_item item = {.info = info,
                            .value = batch->columns->values + (size_t)row * info->size};
            qn_link_commit(in->store, &item, batch->entities[row], batch->targets[row]);
        }
    }
    if (batch->ordered_sources == NULL) {
        return;
    }
    for (uint32_t row = 0; row < batch->count; row++) {
        qn_order_change order = {.info = info,
                                 .entity = batch->ordered_sources[row],
                                 .members = &batch->ordered_targets[row],
                                 .count = 1,
                                 .side = QN_TARGETS};
        qn_order_commit(in->store, &order);
    }
}

static void install_column(const installation *in, const qn_image_batch *batch, const qn_info *info,
                           char *values) {
    qn_store *store = in->store;
    if (!in->scattered && batch->count > 0 &&
        (info->flags & (QN_FLAG_SPARSE | QN_FLAG_MOVES | QN_FLAG_WATCHED)) == 0) {
        memcpy(qn_value_of(store, info, batch->entities[0]), values,
               (size_t)batch->count * info->size);
        return;
    }
    for (uint32_t row = 0; row < batch->count; row++) {
        qn_entity entity = batch->entities[row];
        if (info->sparse != NULL) {
            qn_sparse_append_(&info->sparse->set, entity);
        }
        qn_cell cell = qn_cell_of(info, entity, qn_record_of(store, entity));
        qn_life_move(info->about.type, qn_cell_value(cell), values + (size_t)row * info->size);
        if ((info->flags & QN_FLAG_WATCHED) != 0) {
            qn_column_mark_added(cell.column, cell.row, store->tick);
        }
    }
}

// The rows of a batch that all go to one table.
static void install_rows(qn_store *store, qn_table *table, const qn_image_batch *batch) {
    qn_table_append(store, table, batch->entities[0]);
    // Working on copies spares reloading them after every store to a record.
    const qn_entity *entities = batch->entities;
    qn_record_ *records = store->index.records;
    const uint32_t count = batch->count;
    const uint32_t number = table->number;
    const uint32_t first = table->count - 1;
    memcpy(table->entities + first, entities, count * sizeof *entities);
    for (uint32_t i = 1; i < count; i++) {
        qn_record_ *record = &records[qn_entity_slot(entities[i])];
        record->table = number;
        record->row = first + i;
    }
    table->count = first + count;
}

static void install_entities(const installation *in, const qn_image_batch *batch) {
    qn_store *store = in->store;
    if (in->scattered) {
        for (uint32_t row = 0; row < batch->count; row++) {
            qn_table_append(store, home_of(in, batch->entities[row]), batch->entities[row]);
        }
    } else if (batch->count > 0) {
        install_rows(store, home_of(in, batch->entities[0]), batch);
    }
    if (store->journal.spawn_loggers > 0) {
        for (uint32_t row = 0; row < batch->count; row++) {
            qn_journal_note_life(store, QN_LOG_SPAWN, batch->entities[row]);
        }
    }
    store->slots.alive += batch->count;
}

static void install_batch(const installation *in, const qn_image_batch *batch) {
    if (batch->kind == QN_IMAGE_LINKS) {
        install_links(in, batch);
        return;
    }
    if (batch->kind == QN_IMAGE_TABLE) {
        install_entities(in, batch);
    }
    for (uint32_t i = 0; i < batch->column_count; i++) {
        install_column(in, batch, info_of(in, &batch->columns[i]), batch->columns[i].values);
    }
}

static void announce(const installation *in, const qn_image_batch *batch, qn_event_kind kind) {
    for (uint32_t i = 0; i < batch->column_count; i++) {
        const qn_info *info = info_of(in, &batch->columns[i]);
        if ((info->flags & QN_FLAG_OBSERVED(kind)) == 0) {
            continue;
        }
        for (uint32_t row = 0; row < batch->count; row++) {
            if (kind == QN_ON_LINK) {
                qn_notify_link(in->core, kind, info,
                               qn_links_find(info, batch->entities[row], batch->targets[row]));
            } else if (info->links == NULL) {
                qn_notify(in->core, kind, info, batch->entities[row]);
            }
        }
    }
}

qn_status qn_edit_install(qn_edit *edit, const qn_image *image) {
    qn_store *store = &edit->core->store;
    installation in = {.core = edit->core, .store = store, .image = image};
    in.homes = qn_heap_resize(&store->heap, NULL, image->slot_count, sizeof *in.homes);
    if (in.homes == NULL || !reserve(&in)) {
        qn_gather_end(edit->core);
        qn_heap_free(&store->heap, in.homes);
        return qn_fail_memory(&edit->core->root);
    }
    qn_checkpoints_refuse(edit->core, "a snapshot has been loaded since it was taken");
    qn_history_note_rewind(edit->core, 0);
    end_old_entities(edit->core);
    edit->core->store.origins.replacements++;
    edit->core->store.origins.setbacks++;
    install_slots(store, image);
    for (uint32_t i = 0; i < image->batch_count; i++) {
        install_batch(&in, &image->batches[i]);
    }
    for (uint32_t i = 0; i < image->resource_count; i++) {
        qn_info *info = qn_store_info(store, image->resources[i].component);
        info->resource = image->resources[i].entity;
        qn_places_update(store, info);
    }
    qn_heap_free(&store->heap, in.homes);
    for (qn_attachment *each = in.core->attachments; each != NULL; each = each->next) {
        if (each->on_loaded != NULL) {
            each->on_loaded(&in.core->root, each);
        }
    }
    static const qn_event_kind kinds[] = {QN_ON_ADD, QN_ON_SET, QN_ON_LINK};
    for (size_t kind = 0; kind < QN_COUNT_OF(kinds); kind++) {
        for (uint32_t i = 0; i < image->batch_count; i++) {
            announce(&in, &image->batches[i], kinds[kind]);
        }
    }
    return QN_OK;
}
