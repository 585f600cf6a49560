#include "storage/table/column.h"

#include "storage/index/places.h"
#include "storage/layout/sparse.h"
#include "type/life.h"

#include <assert.h>

enum {
    LINE = 64,
    PAGE = 4096,
    LARGE = 8 * PAGE
};

// Where a column without bytes points.
static _Alignas(LINE) const char nowhere[1];

qn_column qn_column_make(qn_info *info, uint32_t ordinal) {
    // Large arrays that begin at the same place in a page compete for the same cache sets, and
    // their loads wait for each other's stores.
    return (qn_column){.data = (char *)nowhere,
                       .size = info->size,
                       .id = info->id,
                       .info = info,
                       .stagger = ordinal * 11 * LINE % PAGE};
}

void qn_column_publish(const qn_column *column) {
    if (column->info->table_count > 0) {
        column->info->arrays.items[column->table] = column->data;
        qn_places_find_resource(column->info);
    } else if (column->info->sparse != NULL && column == &column->info->sparse->column) {
        column->info->sparse->set.values = column->data;
    }
}

static char *start_in(const qn_column *column, char *block, size_t slack) {
    return block + ((column->stagger - (uintptr_t)block) & (slack - 1));
}

static size_t bytes_per_row(const qn_column *column) {
    return QN_MAX(column->size, column->info->former_size);
}

static void move_values(const qn_column *column, qn_rows_in_use used, char *data) {
    const qn_type *type = column->info->about.type;
    if ((type->traits & QN_TRAIT_MOVES) == 0) {
        memcpy(data, column->data, (size_t)used.count * column->size);
        return;
    }
    for (uint32_t row = 0; row < used.count; row++) {
        if (qn_row_is_used(used, row)) {
            qn_life_move(type, data + (size_t)row * column->size, qn_column_at(column, row));
        }
    }
}

static bool resize_values(const qn_heap *heap, qn_column *column, qn_rows_in_use used,
                          uint32_t capacity) {
    assert(used.count <= capacity);
    if (capacity > (PTRDIFF_MAX - PAGE) / bytes_per_row(column)) {
        return false;
    }
    const qn_type *type = column->info->about.type;
    size_t bytes = capacity * bytes_per_row(column);
    size_t slack = bytes < LARGE ? LINE : PAGE;

    // A `move` hook needs the old value and the new place at once. And a block that shrank in place
    // could lose the last values, which begin at an offset in it.
    bool anew = (type->traits & QN_TRAIT_MOVES) != 0 || capacity < column->capacity;
    size_t offset = column->block == NULL ? 0 : (size_t)(column->data - column->block);
    char *block = qn_heap_resize(heap, anew ? NULL : column->block, bytes + slack, 1);
    if (block == NULL) {
        return false;
    }
    char *data = start_in(column, block, slack);
    if (anew) {
        move_values(column, used, data);
        qn_heap_free(heap, column->block);
    } else if (data != block + offset) {
        // The allocator kept the offset, but the new address calls for another.
        memmove(data, block + offset, (size_t)used.count * column->size);
    }
    column->block = block;
    column->data = data;
    column->info->relocations++;
    qn_column_publish(column);
    return true;
}

static bool reserve_stamps(const qn_heap *heap, qn_column *column, uint32_t capacity) {
    for (int kind = 0; kind < QN_COLUMN_TRACKS; kind++) {
        if (column->info->watchers[kind] > 0 &&
            !qn_track_reserve(heap, &column->tracks[kind], capacity)) {
            return false;
        }
    }
    return true;
}

bool qn_column_reserve(const qn_heap *heap, qn_column *column, qn_rows_in_use used,
                       uint32_t capacity) {
    if (capacity <= column->capacity) {
        return true;
    }
    // A relation's stamps go by entity, not by link.
    if (column->info->links == NULL && !reserve_stamps(heap, column, capacity)) {
        return false;
    }
    if (bytes_per_row(column) > 0 && !resize_values(heap, column, used, capacity)) {
        return false;
    }
    column->capacity = capacity;
    return true;
}

bool qn_column_shrink(const qn_heap *heap, qn_column *column, uint32_t count) {
    if (count >= column->capacity) {
        return true;
    }
    if (bytes_per_row(column) > 0 &&
        !resize_values(heap, column, (qn_rows_in_use){.count = count}, count)) {
        return false;
    }
    column->capacity = count;
    bool shrunk = true;
    for (int kind = 0; kind < QN_COLUMN_TRACKS; kind++) {
        shrunk &=
            column->tracks[kind] == NULL || qn_track_resize(heap, &column->tracks[kind], count);
    }
    return shrunk;
}

void qn_column_relocate(const qn_heap *heap, qn_column *column, qn_rows_in_use used) {
    if (column->block != NULL && bytes_per_row(column) > 0 &&
        (column->info->flags & QN_FLAG_MOVES) == 0) {
        resize_values(heap, column, used, column->capacity);
    }
}

size_t qn_column_detach(const qn_heap *heap, qn_column *column, uint32_t count) {
    assert(column->block != NULL && (column->info->flags & QN_FLAG_MOVES) == 0);
    char *block = column->block;
    char *data = column->data;
    // Without a block, the column gets a new one and has no values to bring along.
    column->block = NULL;
    if (!resize_values(heap, column, (qn_rows_in_use){0}, column->capacity)) {
        column->block = block;
        return 0;
    }
    memcpy(column->data, data, (size_t)count * column->size);
    return (size_t)(data - block) + column->capacity * bytes_per_row(column);
}

void qn_column_free(const qn_heap *heap, qn_column *column) {
    for (int kind = 0; kind < QN_COLUMN_TRACKS; kind++) {
        qn_heap_free(heap, column->tracks[kind]);
    }
    qn_heap_free(heap, column->block);
}

void qn_column_mark_added(const qn_column *column, uint32_t row, uint32_t tick) {
    for (int kind = 0; kind < QN_COLUMN_TRACKS; kind++) {
        if (column->tracks[kind] != NULL) {
            qn_track_put(column->tracks[kind], row, tick);
        }
    }
}

void qn_column_move(const qn_column *to, uint32_t to_row, const qn_column *from,
                    uint32_t from_row) {
    assert(to->info == from->info && to_row < to->capacity && from_row < from->capacity);
    qn_life_move(to->info->about.type, qn_column_at(to, to_row), qn_column_at(from, from_row));
    qn_column_move_stamps(to, to_row, from, from_row);
}
