// Tables: the entities that have one set of components, with one column a component.
#ifndef QUOIN_STORAGE_TABLE_TABLE_H
#define QUOIN_STORAGE_TABLE_TABLE_H

#include "storage/index/slots.h"
#include "storage/table/column.h"
#include "storage/table/listing.h"

#include <assert.h>

bool qn_tables_init(qn_store *store);
void qn_tables_free(qn_store *store);
void qn_table_refresh_flags(qn_table *table);

// Makes a table, whose number must be the next, known to the store and to its components.
void qn_table_enter(qn_store *store, qn_table *table);
void qn_table_free(const qn_heap *heap, qn_table *table);

// Finds a column without the component's directory, so the table need not have been entered yet.
QN_INLINE qn_column *qn_table_search(const qn_table *table, const qn_info *info) {
    const qn_column *column = table->columns;
    while (column->id < info->id) {
        column++;
    }
    return column->info == info ? (qn_column *)column : NULL;
}

// Null if the table lacks the component.
QN_INLINE qn_column *qn_column_in(const qn_info *info, uint32_t table) {
    if (QN_LIKELY(table < info->table_count)) {
        return info->columns[table];
    }
    if (info->first_column == NULL) {
        return NULL;
    }
    return qn_table_search(info->store->tables.items[table], info);
}

// The table of these distinct components, made if need be. Null if memory runs out.
qn_table *qn_table_find(qn_store *store, qn_info *const *infos, uint32_t count);

qn_table *qn_table_find_edge(qn_store *store, const qn_table *from, qn_info *info);

// Null until qn_table_toggle has gone that way or back, and for a component without a directory.
QN_INLINE qn_table *qn_table_toggled(const qn_info *info, uint32_t from) {
    return from < info->edges.capacity ? info->edges.items[from] : NULL;
}

// The table that has `info` if `from` lacks it, and the other way round; otherwise the same.
QN_INLINE qn_table *qn_table_toggle(qn_store *store, const qn_table *from, qn_info *info) {
    qn_table *to = qn_table_toggled(info, from->number);
    return QN_LIKELY(to != NULL) ? to : qn_table_find_edge(store, from, info);
}

// Makes room for `more` rows.
bool qn_table_reserve(qn_store *store, qn_table *table, size_t more);

// The same on top of what this round has claimed.
QN_INLINE bool qn_table_claim(qn_store *store, qn_table *table, size_t more) {
    more = qn_claim_add(store, &table->claim, more);
    return more <= table->capacity - table->count || qn_table_reserve(store, table, more);
}

// Leaves room for no more rows than it has. If it fails, some of the columns keep theirs.
bool qn_table_shrink(qn_store *store, qn_table *table);

// Appends a row, whose values are left to the caller, and points the entity's record at it.
QN_INLINE uint32_t qn_table_append(qn_store *store, qn_table *table, qn_entity entity) {
    assert(table->number != QN_TABLE_DEAD && table->count < table->capacity);
    qn_table_list(store, table);
    qn_record_ *record = qn_record_of(store, entity);
    uint32_t row = table->count++;
    table->entities[row] = entity;
    record->table = table->number;
    record->row = row;
    store->version++;
    return row;
}

// Appends rows for `count` new entities, whose slots must have been reserved.
void qn_table_append_new(qn_store *store, qn_table *table, uint32_t count);

#endif
