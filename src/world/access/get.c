// Reading an entity's components, and writing them in place.
#include "world/access/get.h"

#include "storage/tracking/watch.h"
#include "world/binding.h"
#include "world/command/loop_queue.h"
#include "world/component/bookkeeping.h"
#include "world/core/history_hooks.h"
#include "world/name/name_index.h"
#include "world/shard/rules.h"

bool qn_alive(const qn_world *world, qn_entity entity) {
    return qn_store_record(qn_store_of(world), entity) != NULL ||
           (QN_UNLIKELY(world->core_->shard != NULL) && qn_shard_is_alive(world, entity));
}

uint32_t qn_incarnation(const qn_world *world, qn_entity entity) {
    const qn_store *store = qn_store_of(world);
    uint32_t slot = qn_entity_slot(entity);
    return slot < store->slots.incarnations.capacity ? store->slots.incarnations.items[slot] : 0;
}

bool qn_has_id(const qn_world *world, qn_entity entity, qn_component component) {
    const qn_info *info = qn_need_registered(world, component);
    if (QN_UNLIKELY(world->core_->shard != NULL) && info != NULL && entity != 0 &&
        (entity & QN_NAME_DEAD) == 0) {
        entity = qn_shard_admit(world, entity, info, QN_SHARD_TESTS);
    }
    const qn_record_ *record = qn_store_record(qn_store_of(world), entity);
    return info != NULL && record != NULL && qn_entity_has(info, entity, record);
}

QN_INLINE qn_cell find_cell(const qn_world *world, qn_entity entity, qn_component component,
                            size_t size, bool writes) {
    const qn_info *info = qn_need_component(world, component, size);
    if (QN_UNLIKELY(world->core_->shard != NULL) && info != NULL) {
        entity = qn_shard_admit(world, entity, info, writes ? QN_SHARD_WRITES : QN_SHARD_READS);
        info = entity != 0 ? info : NULL;
    }
    const qn_record_ *record = info == NULL ? NULL : qn_need_alive(world, entity);
    if (record == NULL) {
        return (qn_cell){0};
    }
    qn_cell cell = qn_cell_of(info, entity, record);
    if (cell.column != NULL) {
        qn_check_access(world, entity, info, writes);
    }
    return cell;
}

const void *qn_get_id(const qn_world *world, qn_entity entity, qn_component component,
                      size_t size) {
    return qn_cell_value(find_cell(world, entity, component, size, false));
}

QN_INLINE void *get_mut(qn_world *world, qn_entity entity, qn_component component, size_t size,
                        bool lends) {
    qn_cell cell = find_cell(world, entity, component, size, true);
    if (QN_UNLIKELY(world->core_->shard != NULL) && cell.column != NULL) {
        entity = qn_cell_owner(world, cell);
    }
    if (cell.column == NULL || !qn_ready_to_write(world, entity, cell.column->info)) {
        return NULL;
    }
    if (!qn_history_keep_value(world->core_, cell.column->info, entity)) {
        return NULL;
    }
    qn_column_mark(cell.column, cell.row, qn_write_tick(world));
    if (lends) {
        qn_lend(world, cell.column->info, entity);
    }
    if (QN_UNLIKELY(world->scope_->names_indexed) &&
        cell.column->info == world->core_->built_in.name) {
        qn_name_index_doubt(world, entity);
    }
    return qn_cell_value(cell);
}

void *qn_get_mut_id(qn_world *world, qn_entity entity, qn_component component, size_t size) {
    return get_mut(world, entity, component, size, true);
}

void *qn_get_mut_once_(qn_world *world, qn_entity entity, qn_component component, size_t size) {
    return get_mut(world, entity, component, size, false);
}

qn_status qn_prepare_write_id(qn_world *world, qn_entity entity, qn_component component) {
    const qn_info *info = qn_need_registered(world, component);
    if (info == NULL || qn_need_alive(world, entity) == NULL ||
        !qn_history_keep_value(world->core_, info, entity)) {
        return qn_failure(world);
    }
    return QN_OK;
}

qn_accessor qn_accessor_of_id(const qn_world *world, qn_component component) {
    // One for a component that has no place just takes the slow way, which reports any fault.
    const qn_index_ *index = world->index_;
    const qn_info *info = qn_store_info(qn_store_of(world), component);
    qn_accessor accessor = {.world_ = world, .index_ = index, .moves_ = index->moves};
    if (info != NULL && info->arrays.items != NULL) {
        accessor.records_ = index->records;
        accessor.count_ = index->record_count;
        accessor.arrays_ = info->arrays.items;
        accessor.key_ = qn_key_(component, info->size);
    }
    return accessor;
}

void qn_list_component(qn_component *list, size_t capacity, size_t *count, const qn_info *info) {
    size_t place = (*count)++;
    if (place >= capacity) {
        return;
    }
    for (; place > 0 && list[place - 1].id > info->id; place--) {
        list[place] = list[place - 1];
    }
    list[place] = info->about.component;
}

size_t qn_components_of(const qn_world *world, qn_entity entity, qn_component *components,
                        size_t capacity) {
    const qn_store *store = qn_store_of(world);
    const qn_record_ *record = qn_need_alive(world, entity);
    if (record == NULL) {
        return 0;
    }
    if (QN_UNLIKELY(world->core_->shard != NULL) && qn_ghost_of(world->core_, entity) != NULL) {
        qn_need_whole(world, "list the components of another rank's entity");
        return 0;
    }
    size_t count = 0;
    const qn_table *table = store->tables.items[record->table];
    for (uint32_t i = 0; i < table->column_count; i++) {
        if (!qn_is_bookkeeping(table->columns[i].info->id)) {
            qn_list_component(components, capacity, &count, table->columns[i].info);
        }
    }
    for (uint32_t i = 0; i < store->infos.outsiders.count; i++) {
        const qn_info *info = store->infos.outsiders.items[i];
        if (qn_entity_has(info, entity, record) && !qn_is_bookkeeping(info->id)) {
            qn_list_component(components, capacity, &count, info);
        }
    }
    return count;
}
