#include "storage/table/table.h"

#include "storage/index/directory.h"
#include "storage/index/places.h"

#include <assert.h>

void qn_table_free(const qn_heap *heap, qn_table *table) {
    for (uint32_t i = 0; i < table->column_count; i++) {
        qn_column_free(heap, &table->columns[i]);
    }
    qn_heap_free(heap, table->entities);
    qn_heap_free(heap, table);
}

void qn_tables_free(qn_store *store) {
    const qn_heap *heap = &store->heap;
    for (uint32_t i = 0; i < store->tables.count; i++) {
        qn_table_free(heap, store->tables.items[i]);
    }
    qn_heap_free(heap, store->tables.items);
    qn_heap_free(heap, store->tables.listed.items);
    qn_heap_free(heap, store->tables.sort_scratch.items);
    qn_map_free(heap, &store->tables.by_hash);
}

void qn_table_refresh_flags(qn_table *table) {
    table->flags = 0;
    for (uint32_t i = 0; i < table->column_count; i++) {
        table->flags |= table->columns[i].info->flags & ~(uint32_t)QN_FLAG_RECORDED;
    }
}

static bool reserve_for_table(qn_store *store, qn_info *const *infos, uint32_t count) {
    const qn_heap *heap = &store->heap;
    size_t tables = (size_t)store->tables.count + 1;
    if (tables > store->directories.size) {
        uint32_t size = qn_grown_capacity(store->directories.size, tables);
        if (size == 0 || !qn_directories_resize(store, size)) {
            return false;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        if (!qn_directory_offer(store, infos[i], QN_COLUMN_WEIGHT)) {
            return false;
        }
    }
    return qn_reserve(heap, &store->tables, tables) &&
           qn_reserve(heap, &store->tables.listed, tables) &&
           qn_reserve(heap, &store->tables.sort_scratch, tables) &&
           qn_map_reserve(heap, &store->tables.by_hash, tables);
}

void qn_table_enter(qn_store *store, qn_table *table) {
    assert(table->number == store->tables.count);
    store->tables.items[store->tables.count++] = table;
    uint64_t hash = 0;
    for (uint32_t i = 0; i < table->column_count; i++) {
        qn_column *column = &table->columns[i];
        qn_info *info = column->info;
        column->next = NULL;
        if (info->last_column == NULL) {
            info->first_column = column;
        } else {
            info->last_column->next = column;
        }
        info->last_column = column;
        info->weight += QN_COLUMN_WEIGHT + (uint64_t)table->capacity;
        qn_directory_enter(column);
        hash += qn_summand_(info->id);
    }
    if (table->number != QN_TABLE_DEAD) {
        table->next_alike = qn_map_get(&store->tables.by_hash, hash);
        qn_map_put(&store->tables.by_hash, hash, table->number);
    }
}

static qn_table *create_table(qn_store *store, qn_info *const *infos, uint32_t count) {
    if (!reserve_for_table(store, infos, count)) {
        return NULL;
    }
    qn_table *table =
        qn_heap_zeroed(&store->heap, 1, sizeof(qn_table) + ((size_t)count + 1) * sizeof(qn_column));
    if (table == NULL) {
        return NULL;
    }
    table->number = store->tables.count;
    table->column_count = count;
    for (uint32_t i = 0; i < count; i++) {
        // A column's place is the number of ids below its own.
        uint32_t place = 0;
        for (uint32_t j = 0; j < count; j++) {
            place += infos[j]->id < infos[i]->id;
        }
        table->columns[place] = qn_column_make(infos[i], table->number * 7 + place + 1);
        table->columns[place].table = table->number;
    }
    table->columns[count].id = UINT64_MAX;
    qn_table_refresh_flags(table);
    if (store->tables.on_added != NULL && !store->tables.on_added(store, table)) {
        qn_table_free(&store->heap, table);
        return NULL;
    }
    qn_table_enter(store, table);
    return table;
}

bool qn_tables_init(qn_store *store) {
    return create_table(store, NULL, 0) != NULL && qn_table_find(store, NULL, 0) != NULL;
}

static bool has_exactly(const qn_table *table, qn_info *const *infos, uint32_t count) {
    if (table->column_count != count) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (qn_column_in(infos[i], table->number) == NULL) {
            return false;
        }
    }
    return true;
}

qn_table *qn_table_find(qn_store *store, qn_info *const *infos, uint32_t count) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < count; i++) {
        hash += qn_summand_(infos[i]->id);
    }
    uint32_t number = qn_map_get(&store->tables.by_hash, hash);
    while (number != QN_NO_INDEX) {
        qn_table *table = store->tables.items[number];
        if (has_exactly(table, infos, count)) {
            return table;
        }
        number = table->next_alike;
    }
    return create_table(store, infos, count);
}

qn_table *qn_table_find_edge(qn_store *store, const qn_table *from, qn_info *info) {
    const qn_heap *heap = &store->heap;
    // A component without a directory comes here each time, so the usual case does not allocate.
    qn_info *few[32];
    qn_info **infos = few;
    if (from->column_count >= QN_COUNT_OF(few)) {
        infos = qn_heap_resize(heap, NULL, (size_t)from->column_count + 1, sizeof(void *));
    }
    if (infos == NULL) {
        return NULL;
    }
    uint32_t count = 0;
    for (uint32_t i = 0; i < from->column_count; i++) {
        if (from->columns[i].info != info) {
            infos[count++] = from->columns[i].info;
        }
    }
    if (count == from->column_count) {
        infos[count++] = info;
    }
    qn_table *to = qn_table_find(store, infos, count);
    if (infos != few) {
        qn_heap_free(heap, infos);
    }
    if (to == NULL || info->table_count == 0) {
        return to;
    }
    if (!qn_reserve_zeroed(heap, &info->edges, store->directories.size)) {
        return NULL;
    }
    info->edges.items[from->number] = to;
    info->edges.items[to->number] = store->tables.items[from->number];
    return to;
}

bool qn_table_reserve(qn_store *store, qn_table *table, size_t more) {
    if (more <= table->capacity - table->count) {
        return true;
    }
    uint32_t capacity =
        more > UINT32_MAX ? 0 : qn_grown_capacity(table->capacity, table->count + more);
    if (capacity == 0) {
        return false;
    }
    store->version++;
    qn_rows_in_use used = {.count = table->count};
    for (uint32_t i = 0; i < table->column_count; i++) {
        qn_column *column = &table->columns[i];
        if (!qn_directory_offer(store, column->info, capacity - table->capacity) ||
            !qn_column_reserve(&store->heap, column, used, capacity)) {
            return false;
        }
    }
    // The table's own capacity rises last, so a failure only leaves some columns larger than need
    // be.
    qn_entity *entities = qn_heap_resize(&store->heap, table->entities, capacity, sizeof *entities);
    if (entities == NULL) {
        return false;
    }
    for (uint32_t i = 0; i < table->column_count; i++) {
        table->columns[i].info->weight += capacity - table->capacity;
    }
    table->entities = entities;
    table->capacity = capacity;
    return true;
}

bool qn_table_shrink(qn_store *store, qn_table *table) {
    if (table->count < table->capacity) {
        qn_places_drop_spawn_hints(store);
    }
    // The table's capacity goes down first, so that no column ever has less.
    if (!qn_heap_shrink(&store->heap, &table->entities, &table->capacity, table->count,
                        sizeof(qn_entity))) {
        return false;
    }
    for (uint32_t i = 0; i < table->column_count; i++) {
        if (!qn_column_shrink(&store->heap, &table->columns[i], table->count)) {
            return false;
        }
    }
    return true;
}

void qn_table_append_new(qn_store *store, qn_table *table, uint32_t count) {
    assert(count > 0 && count <= table->capacity - table->count);
    uint32_t end = table->count + count;
    qn_table_append(store, table, qn_slots_take_now(store));
    // Working on copies spares reloading them after every store to a record.
    qn_record_ *records = store->index.records;
    qn_entity *entities = table->entities;
    uint32_t number = table->number;
    uint32_t row = table->count;
    // Free slots are used up first, and then new ones.
    uint32_t slot = store->slots.first_free;
    for (; row < end && slot != QN_NO_INDEX; row++) {
        qn_record_ *record = &records[slot];
        entities[row] = qn_entity_make(slot, record->generation);
        slot = record->row;
        record->table = number;
        record->row = row;
    }
    store->slots.first_free = slot;
    for (slot = store->slots.next; row < end; row++, slot++) {
        entities[row] = qn_entity_make(slot, 1);
        records[slot] = (qn_record_){1, number, row};
    }
    assert(slot <= store->slots.capacity);
    store->slots.next = slot;
    store->index.record_count = slot;
    store->slots.alive += count;
    table->count = end;
}
