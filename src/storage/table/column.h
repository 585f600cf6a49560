// One component's values in one array, with their change stamps.
#ifndef QUOIN_STORAGE_TABLE_COLUMN_H
#define QUOIN_STORAGE_TABLE_COLUMN_H

#include "storage/layout/column.h"

#include <assert.h>

// Which rows hold values: the first `count`, except those for which `is_hole` says so.
typedef struct qn_rows_in_use {
    uint32_t count;
    bool (*is_hole)(const void *context, uint32_t row);
    const void *context;
} qn_rows_in_use;

QN_INLINE bool qn_row_is_used(qn_rows_in_use used, uint32_t row) {
    return used.is_hole == NULL || !used.is_hole(used.context, row);
}

// Columns that are used together should get neighbouring ordinals.
qn_column qn_column_make(qn_info *info, uint32_t ordinal);
bool qn_column_reserve(const qn_heap *heap, qn_column *column, qn_rows_in_use used,
                       uint32_t capacity);

// Leaves room for just its first `count` rows, all of which hold values.
bool qn_column_shrink(const qn_heap *heap, qn_column *column, uint32_t count);

// For the stress build. Values with a `move` hook stay, since its calls can be observed.
void qn_column_relocate(const qn_heap *heap, qn_column *column, qn_rows_in_use used);

// Goes on with a copy of the first `count` values, and leaves the old block to the caller. Returns
// how far the values could reach into that, or zero if memory runs out.
size_t qn_column_detach(const qn_heap *heap, qn_column *column, uint32_t count);

// Shows inlined calls where the values now lie.
void qn_column_publish(const qn_column *column);

// Frees the arrays; the values must have been ended.
void qn_column_free(const qn_heap *heap, qn_column *column);

QN_INLINE void *qn_column_at(const qn_column *column, uint32_t row) {
    assert(column != NULL);
    return column->data + (size_t)row * column->size;
}

QN_INLINE void qn_column_mark(const qn_column *column, uint32_t row, uint32_t tick) {
    assert(column != NULL);
    if (QN_UNLIKELY(column->tracks[QN_TRACK_CHANGED] != NULL)) {
        qn_track_mark(column->tracks[QN_TRACK_CHANGED], row, tick);
    }
}

// Stamps a row as just added, which is a change too.
void qn_column_mark_added(const qn_column *column, uint32_t row, uint32_t tick);

QN_INLINE void qn_column_move_stamps(const qn_column *to, uint32_t to_row, const qn_column *from,
                                     uint32_t from_row) {
    for (int kind = 0; kind < QN_COLUMN_TRACKS; kind++) {
        if (to->info->watchers[kind] > 0) {
            qn_track_put(to->tracks[kind], to_row, qn_track_get(from->tracks[kind], from_row));
        }
    }
}

// Moves a value with its stamps, into a row that holds none.
void qn_column_move(const qn_column *to, uint32_t to_row, const qn_column *from, uint32_t from_row);

#endif
