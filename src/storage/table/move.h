// Moving rows within and between tables.
#ifndef QUOIN_STORAGE_TABLE_MOVE_H
#define QUOIN_STORAGE_TABLE_MOVE_H

#include "storage/table/table.h"
#include "storage/tracking/trail.h"

#include <assert.h>

// The tables in which moving a row takes more than copying its bytes: a hook must be called, stamps
// must follow, or inlined reads must be shown a resource's new address.
#define QN_MOVE_NEEDS_CARE (QN_FLAG_MOVES | QN_FLAG_WATCHED | QN_FLAG_RESOURCE_TAG)

// Due for every row that leaves a table, before the last row's entity takes its place.
QN_INLINE void qn_table_note_gap(qn_store *store, qn_table *table, uint32_t row, uint32_t last) {
    qn_touch_gap(&table->touched, row, last);
    if (QN_UNLIKELY(qn_trail_is_followed(&store->tables.trail))) {
        table->vacated++;
        qn_trail_add(&store->tables.trail, table->entities[row]);
        qn_trail_add(&store->tables.trail, table->entities[last]);
    }
}

// Gives a row to the last row's entity, and returns that row, whose values are left to the caller.
QN_INLINE uint32_t qn_table_drop_row(qn_store *store, qn_table *table, uint32_t row) {
    assert(row < table->count);
    uint32_t last = --table->count;
    qn_table_note_gap(store, table, row, last);
    store->version++;
    if (row == last) {
        store->tables.emptied += last == 0;
        return last;
    }
    qn_entity moved = table->entities[last];
    table->entities[row] = moved;
    qn_record_of(store, moved)->row = row;
    return last;
}

// The first copies bytes alone, and the second sees to all of QN_MOVE_NEEDS_CARE.
QN_INLINE void qn_table_close_plainly(qn_store *store, qn_table *table, uint32_t row) {
    uint32_t last = qn_table_drop_row(store, table, row);
    if (row == last) {
        return;
    }
    for (const qn_column *column = table->columns; column->id != UINT64_MAX; column++) {
        qn_copy_bytes(qn_column_at(column, row), qn_column_at(column, last), column->size);
    }
}
void qn_table_close_carefully(qn_store *store, qn_table *table, uint32_t row);

// Closes the gap of a row whose values have been moved or ended, with the last row.
QN_INLINE void qn_table_close(qn_store *store, qn_table *table, uint32_t row) {
    if (QN_LIKELY((table->flags & QN_MOVE_NEEDS_CARE) == 0)) {
        qn_table_close_plainly(store, table, row);
    } else {
        qn_table_close_carefully(store, table, row);
    }
}

// The same two for qn_table_move.
void qn_table_move_plainly(qn_store *store, qn_record_ *record, qn_table *from, qn_table *to);
void qn_table_move_carefully(qn_store *store, qn_record_ *record, qn_table *from, qn_table *to);

// Moves an entity to the end of another table. The values that `to` has no column for must have
// been ended, and those that only `to` has are left to the caller.
QN_INLINE void qn_table_move(qn_store *store, qn_record_ *record, qn_table *to) {
    qn_table *from = store->tables.items[record->table];
    if (QN_LIKELY((from->flags & QN_MOVE_NEEDS_CARE) == 0)) {
        qn_table_move_plainly(store, record, from, to);
    } else {
        qn_table_move_carefully(store, record, from, to);
    }
}

#endif
