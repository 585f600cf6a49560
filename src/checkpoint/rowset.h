// The pieces of a mirror. A rowset stands for arrays of the store that share their rows, such as a
// table's entities and its columns. Each of those arrays is copied in blocks of 64 rows.
//
// A block never changes once it is made. Bringing the mirror up to date replaces blocks, and
// whoever needs an older state keeps those that were replaced.
#ifndef QUOIN_CHECKPOINT_ROWSET_H
#define QUOIN_CHECKPOINT_ROWSET_H

#include "storage/links.h"

#include <assert.h>

typedef struct qn_block {
    struct qn_block *next; // in a checkpoint's list, or among its array's spares
    struct qn_mirror_array *array;
    char *data;    // with copies of all that the values own
    uint64_t born; // the number of the mirror's update that made it
    uint64_t used; // the rows that hold values
    uint32_t index;
    uint32_t rows;
} qn_block;

typedef struct qn_block_versions {
    qn_block *current; // as of the last take or restore
    qn_block *wanted;  // its successor, while a take or a restore is under way
} qn_block_versions;

// The copy of one array.
typedef struct qn_mirror_array {
    struct qn_rowset *rowset;
    qn_column *column;                     // null in a rowset's first array
    const qn_type *type;                   // of the blocks' values, which a migration leaves behind
    uint32_t size;                         // of a row
    QN_VECTOR(qn_block_versions) versions; // by block
    QN_VECTOR(uint64_t) dirty;             // a bit for each block that may differ from the store
    qn_block *spare;                       // full blocks that are kept for reuse
} qn_mirror_array;

typedef enum qn_rowset_kind {
    QN_ROWSET_RECORDS, // by slot
    QN_ROWSET_TABLE,
    QN_ROWSET_SPARSE,
    QN_ROWSET_LINKS, // a relation's pool of links, and their data
    QN_ROWSET_ENDS,  // a relation's list heads, by slot
} qn_rowset_kind;

// The first array says which entity or link owns each row, and the rest are columns.
typedef struct qn_rowset {
    qn_rowset_kind kind;
    qn_table *table;
    qn_info *info; // of a sparse set or a relation
    qn_touched_blocks *touched;
    uint32_t *live_count; // the store's count of its rows
    const void *owners;   // the address of the store's pointer to the first array
    bool dirty;           // unless it is set, no block of any array is
    uint32_t array_count;
    qn_mirror_array arrays[];
} qn_rowset;

// Names the rows of one block, in the mirror and in the store alike.
typedef struct qn_block_ref {
    qn_mirror_array *array;
    uint32_t index;
} qn_block_ref;

QN_INLINE qn_block_versions *qn_block_versions_of(qn_block_ref ref) {
    assert(ref.index < ref.array->versions.capacity);
    return &ref.array->versions.items[ref.index];
}

// Where a block's rows lie in the store.
QN_INLINE char *qn_block_in_store(qn_block_ref ref) {
    const qn_mirror_array *array = ref.array;
    char *rows = NULL;
    if (array->column != NULL) {
        rows = array->column->data;
    } else {
        memcpy(&rows, array->rowset->owners, sizeof rows);
    }
    return rows + (size_t)ref.index * QN_BLOCK * array->size;
}

// How many of `count` rows fall into a block.
QN_INLINE uint32_t qn_rows_in_block(uint32_t count, uint32_t index) {
    uint32_t first = index * QN_BLOCK;
    if (count <= first) {
        return 0;
    }
    return QN_MIN(count - first, QN_BLOCK);
}

QN_INLINE void qn_mirror_array_mark(qn_mirror_array *array, uint32_t index) {
    assert(index / 64 < array->dirty.capacity);
    array->dirty.items[index / 64] |= UINT64_C(1) << index % 64;
    array->rowset->dirty = true;
}

QN_INLINE bool qn_mirror_array_is_dirty(const qn_mirror_array *array, uint32_t index) {
    return qn_has_bit(array->dirty.items[index / 64], index % 64);
}

// Whether its values own memory or have hooks, and so cannot be copied as bytes.
QN_INLINE bool qn_mirror_array_owns(const qn_mirror_array *array) {
    return array->type != NULL && (array->type->traits & QN_TRAIT_OWNS) != 0;
}

#endif
