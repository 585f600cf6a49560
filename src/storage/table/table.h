// Tables: the entities that have one set of components, with one column a component.
#ifndef QUOIN_STORAGE_TABLE_TABLE_H
#define QUOIN_STORAGE_TABLE_TABLE_H

#include "storage/index/slots.h"
#include "storage/table/column.h"

bool qn_tables_init(qn_store *store);
void qn_tables_free(qn_store *store);
void qn_table_refresh_flags(qn_table *table);

// Makes a table, whose number must be the next, known to the store and to its components.
void qn_table_enter(qn_store *store, qn_table *table);
void qn_table_free(const qn_heap *heap, qn_table *table);

// Frees the empty tables that are not mirrored, and renumbers the rest. `numbers` has room for
// every table, and gets the new number for each old one.
void qn_tables_drop_empty(qn_store *store, uint32_t *numbers);

// Leaves room for no more tables than there are.
bool qn_tables_shrink_indexes(qn_store *store);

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

// Puts the listed tables in order. There is work only after a change of structure, which has ended
// every iteration anyway.
void qn_tables_sort_listed(qn_store *store);

QN_INLINE void qn_tables_settle(qn_store *store) {
    if (QN_UNLIKELY(store->tables.listed_sorted != store->tables.listed.count ||
                    store->tables.emptied > 8 + store->tables.listed.count / 4)) {
        qn_tables_sort_listed(store);
    }
}

// Due before a table gets rows.
QN_INLINE void qn_table_list(qn_store *store, qn_table *table) {
    if (QN_UNLIKELY(!table->listed)) {
        table->listed = true;
        store->tables.listed.items[store->tables.listed.count++] = table;
    }
}

// Appends a row, whose values are left to the caller, and points the entity's record at it.
QN_INLINE uint32_t qn_table_append(qn_store *store, qn_table *table, qn_entity entity) {
    qn_table_list(store, table);
    uint32_t row = table->count++;
    table->entities[row] = entity;
    qn_record_ *record = qn_record_of(store, entity);
    record->table = table->number;
    record->row = row;
    store->version++;
    return row;
}

// Appends rows for `count` new entities, whose slots must have been reserved.
void qn_table_append_new(qn_store *store, qn_table *table, uint32_t count);

void qn_table_move_values_slowly(const qn_table *to, uint32_t to_row, const qn_table *from,
                                 uint32_t from_row);

// Closes the gap of a row whose values have been moved or ended, with the last row.
QN_INLINE void qn_table_close(qn_store *store, qn_table *table, uint32_t row) {
    uint32_t last = --table->count;
    qn_touch_gap(&table->touched, row, last);
    store->version++;
    if (row == last) {
        store->tables.emptied += last == 0;
        return;
    }
    qn_entity moved = table->entities[last];
    table->entities[row] = moved;
    qn_record_of(store, moved)->row = row;
    if (QN_UNLIKELY((table->flags & (QN_FLAG_MOVES | QN_FLAG_WATCHED)) != 0)) {
        qn_table_move_values_slowly(table, row, table, last);
        return;
    }
    const qn_column *end = table->columns + table->column_count;
    for (const qn_column *column = table->columns; column < end; column++) {
        qn_copy_bytes(qn_column_at(column, row), qn_column_at(column, last), column->size);
    }
}

void qn_table_move_plainly(qn_store *store, qn_record_ *record, qn_table *from, qn_table *to);
void qn_table_move_carefully(qn_store *store, qn_record_ *record, qn_table *from, qn_table *to);

// Moves an entity to the end of another table. The values that `to` has no column for must have
// been ended, and those that only `to` has are left to the caller.
QN_INLINE void qn_table_move(qn_store *store, qn_record_ *record, qn_table *to) {
    qn_table *from = store->tables.items[record->table];
    if (QN_LIKELY((from->flags & (QN_FLAG_MOVES | QN_FLAG_WATCHED)) == 0)) {
        qn_table_move_plainly(store, record, from, to);
    } else {
        qn_table_move_carefully(store, record, from, to);
    }
}

#endif
