#include "storage/table/move.h"

#include "storage/index/places.h"

#include <assert.h>

// Moves one row's values one by one, with their hooks and stamps, as far as `to` has columns for
// them.
static void move_values_slowly(const qn_table *to, uint32_t to_row, const qn_table *from,
                               uint32_t from_row) {
    for (uint32_t i = 0; i < from->column_count; i++) {
        const qn_column *target = qn_column_in(from->columns[i].info, to->number);
        if (target != NULL) {
            qn_column_move(target, to_row, &from->columns[i], from_row);
        }
    }
}

static void find_resources_in(const qn_table *table) {
    if ((table->flags & QN_FLAG_RESOURCE_TAG) == 0) {
        return;
    }
    for (uint32_t i = 0; i < table->column_count; i++) {
        qn_places_find_resource(table->columns[i].info);
    }
}

void qn_table_close_carefully(qn_store *store, qn_table *table, uint32_t row) {
    uint32_t last = qn_table_drop_row(store, table, row);
    if (row != last) {
        move_values_slowly(table, row, table, last);
    }
    find_resources_in(table);
}

QN_INLINE void shift_piece(char *to, char *from, const char *last, size_t size) {
    qn_copy_piece(to, from, size);
    qn_copy_piece(from, last, size);
}

// A value goes to `to`, and `last` into its place. Any two of them are the same or apart.
QN_INLINE void shift_bytes(char *to, char *from, const char *last, size_t size) {
    if (!qn_is_few_words(size)) {
        QN_FOR_PIECES(at, piece, size, shift_piece(to + at, from + at, last + at, piece));
    } else if (size == 4) {
        shift_piece(to, from, last, 4);
    } else {
        shift_piece(to, from, last, 8);
        if (size == 12) {
            shift_piece(to + 8, from + 8, last + 8, 4);
        } else if (size == 16) {
            shift_piece(to + 8, from + 8, last + 8, 8);
        }
    }
}

// Moves a row's values to another table, and the last row's into their place. Both tables' columns
// are in the order of their ids, so one pass pairs them up.
QN_INLINE void shift_values(const qn_column *column, size_t row, size_t last,
                            const qn_column *target, size_t to_row) {
    for (; column->id != UINT64_MAX; column++) {
        while (target->id < column->id) {
            target++;
        }
        size_t stride = column->size;
        char *value = column->data + row * stride;
        const char *filler = column->data + last * stride;
        // A value that has no column to go to is copied onto itself.
        char *place = value;
        if (QN_LIKELY(target->id == column->id)) {
            place = target->data + to_row * stride;
            target++;
        }
        shift_bytes(place, value, filler, stride);
    }
}

// The same for their stamps, before the table has lost its last row.
static void shift_stamps(const qn_table *from, uint32_t row, uint32_t to_table, uint32_t to_row) {
    for (const qn_column *column = from->columns; column->id != UINT64_MAX; column++) {
        if ((column->info->flags & QN_FLAG_WATCHED) == 0) {
            continue;
        }
        const qn_column *target = qn_column_in(column->info, to_table);
        if (target != NULL) {
            qn_column_move_stamps(target, to_row, column, row);
        }
        if (row != from->count - 1) {
            qn_column_move_stamps(column, row, column, from->count - 1);
        }
    }
}

// This is qn_table_append and qn_table_close in one pass over the columns.
void qn_table_move_plainly(qn_store *store, qn_record_ *record, qn_table *from, qn_table *to) {
    assert(from != to && record->table == from->number);
    assert(record->row < from->count && to->count < to->capacity);
    uint32_t row = record->row;
    uint32_t to_row = to->count++;
    uint32_t last = --from->count;
    qn_table_note_gap(store, from, row, last);
    qn_entity *entities = from->entities;
    qn_entity moved = entities[last];
    to->entities[to_row] = entities[row];
    entities[row] = moved;
    // The entity may itself be in the last row, so its own record is written second.
    qn_record_of(store, moved)->row = row;
    record->table = to->number;
    record->row = to_row;
    store->version++;
    store->tables.row_moves++;
    if (QN_UNLIKELY(last == 0)) {
        store->tables.emptied++;
    }
    qn_table_list(store, to);
    shift_values(from->columns, row, last, to->columns, to_row);
}

void qn_table_move_carefully(qn_store *store, qn_record_ *record, qn_table *from, qn_table *to) {
    uint32_t row = record->row;
    if ((from->flags & QN_FLAG_MOVES) == 0) {
        shift_stamps(from, row, to->number, to->count);
        qn_table_move_plainly(store, record, from, to);
        find_resources_in(from);
    } else {
        move_values_slowly(to, qn_table_append(store, to, from->entities[row]), from, row);
        qn_table_close_carefully(store, from, row);
        store->tables.row_moves++;
    }
    find_resources_in(to);
}
