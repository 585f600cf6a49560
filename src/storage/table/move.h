// Moving rows within and between tables.
#ifndef QUOIN_STORAGE_TABLE_MOVE_H
#define QUOIN_STORAGE_TABLE_MOVE_H

#include "storage/table/table.h"
#include "storage/tracking/trail.h"

#include <assert.h>

// Moves one row's values one by one, with their hooks and stamps, as far as `to` has columns for
// them.
void qn_table_move_values_slowly(const qn_table *to, uint32_t to_row, const qn_table *from,
                                 uint32_t from_row);

// Due for every row that leaves a table, before the last row's entity takes its place.
QN_INLINE void qn_table_note_gap(qn_store *store, qn_table *table, uint32_t row, uint32_t last) {
    qn_touch_gap(&table->touched, row, last);
    if (QN_UNLIKELY(qn_trail_is_followed(&store->tables.trail))) {
        table->vacated++;
        qn_trail_add(&store->tables.trail, table->entities[row]);
        qn_trail_add(&store->tables.trail, table->entities[last]);
    }
}

// Closes the gap of a row whose values have been moved or ended, with the last row.
QN_INLINE void qn_table_close(qn_store *store, qn_table *table, uint32_t row) {
    assert(row < table->count);
    uint32_t last = --table->count;
    qn_table_note_gap(store, table, row, last);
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

// The first copies bytes alone, and the second sees to `move` hooks and stamps too.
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
