// A copy of a store's arrays in blocks of 64 rows, and the search for the blocks that differ.
//
// A block's state never changes once it is made. Bringing the mirror up to date replaces blocks,
// and whoever needs an older state keeps those that were replaced.
#ifndef QUOIN_CHECKPOINT_MIRROR_H
#define QUOIN_CHECKPOINT_MIRROR_H

#include "storage/links.h"

typedef struct qn_block {
    struct qn_block *next;
    struct qn_strip *strip;
    char *data;    // with copies of all that the values own
    uint64_t born; // the number of the update that made it
    uint64_t used; // the rows that hold values
    uint32_t index;
    uint32_t rows;
} qn_block;

typedef struct qn_shelf {
    qn_block *kept;
    qn_block *wanted; // its successor, during an update or a rewind
} qn_shelf;

// One array.
typedef struct qn_strip {
    struct qn_sheet *sheet;
    qn_column *column;   // null in a sheet's first strip
    const qn_type *type; // of the blocks' values, which a migration leaves behind
    uint32_t size;
    QN_VECTOR(qn_shelf) shelves;
    QN_VECTOR(uint64_t) dirty; // a bit for each block that may differ
    qn_block *spare;
} qn_strip;

typedef enum qn_sheet_kind {
    QN_SHEET_RECORDS,
    QN_SHEET_TABLE,
    QN_SHEET_SPARSE,
    QN_SHEET_LINKS,
    QN_SHEET_ENDS,
} qn_sheet_kind;

// Arrays that share their rows. The first says whose each row is, and the rest are columns.
typedef struct qn_sheet {
    qn_sheet_kind kind;
    qn_table *table;
    qn_info *info; // of a sparse set or a relation
    qn_touched *touched;
    uint32_t *live_count;
    const void *array; // the address of the pointer to the first array
    bool dirty;        // unless it is set, no block of any strip is
    uint32_t strip_count;
    qn_strip strips[];
} qn_sheet;

typedef struct qn_spot {
    qn_strip *strip;
    uint32_t index;
} qn_spot;

typedef struct qn_mirror {
    qn_store *store;
    QN_VECTOR(qn_sheet *) sheets; // the records come first
    QN_VECTOR(qn_spot) spots;     // see qn_mirror_list
    uint32_t seen;
    uint64_t updates;
} qn_mirror;

// It must stay at its address. After a failure, qn_mirror_free is still to be called.
bool qn_mirror_init(qn_mirror *mirror, qn_store *store);
void qn_mirror_free(qn_mirror *mirror);

// Ceases to mirror a sheet, which the caller takes off the list.
void qn_sheet_free(qn_store *store, qn_sheet *sheet);

// Takes in the arrays that are new, and marks as dirty every block that may differ.
bool qn_mirror_survey(qn_mirror *mirror);

// Lists the dirty blocks in `spots`, sheet by sheet.
bool qn_mirror_list(qn_mirror *mirror);

// Declares that, with the spots dealt with, the mirror equals the store as of this tick.
void qn_mirror_settle(qn_mirror *mirror, uint32_t tick);

// Marks the blocks of the rows between two counts, given in either order.
void qn_strip_mark_between(qn_strip *strip, uint32_t count, uint32_t other);

QN_INLINE void qn_strip_mark(qn_strip *strip, uint32_t index) {
    strip->dirty.items[index / 64] |= UINT64_C(1) << index % 64;
    strip->sheet->dirty = true;
}

QN_INLINE bool qn_strip_is_dirty(const qn_strip *strip, uint32_t index) {
    return (strip->dirty.items[index / 64] >> index % 64 & 1) != 0;
}

// Where a block's rows lie in the store.
QN_INLINE char *qn_spot_live(qn_spot spot) {
    const qn_strip *strip = spot.strip;
    char *array = NULL;
    memcpy(&array, strip->column != NULL ? &strip->column->data : strip->sheet->array,
           sizeof array);
    return array + (size_t)spot.index * QN_BLOCK * strip->size;
}

// How many of `count` rows fall into a block.
QN_INLINE uint32_t qn_rows_in_block(uint32_t count, uint32_t index) {
    return count <= index * QN_BLOCK ? 0 : QN_MIN(count - index * QN_BLOCK, QN_BLOCK);
}

// The rows of a block that are in use in the store.
uint64_t qn_sheet_used(const qn_sheet *sheet, uint32_t index);

QN_INLINE bool qn_strip_owns(const qn_strip *strip) {
    return strip->type != NULL && (strip->type->traits & QN_TRAIT_OWNS) != 0;
}

// Copies a block that has rows from the store. Null if memory runs out or a `copy` hook fails.
qn_block *qn_block_make(const qn_mirror *mirror, qn_spot spot);
void qn_block_free(const qn_heap *heap, qn_block *block);

#endif
