// Tables, which hold the entities that have one set of components, and the store's lists of them.
#ifndef QUOIN_STORAGE_LAYOUT_TABLES_H
#define QUOIN_STORAGE_LAYOUT_TABLES_H

#include "base/map.h"
#include "storage/layout/claim.h"
#include "storage/layout/column.h"
#include "storage/layout/trail.h"
#include "storage/stamps/touched.h"

// The table that stands for "not alive", and the one of entities without a component in a table.
enum {
    QN_TABLE_DEAD,
    QN_TABLE_EMPTY
};

typedef struct qn_table {
    qn_entity *entities;
    uint32_t count;
    uint32_t capacity;
    uint32_t number; // apart from `count`: one load of both would wait for the last store to that
    uint32_t flags;
    uint32_t column_count;
    bool listed;
    uint32_t next_alike; // in the chain of tables with this hash
    qn_claim claim;
    qn_touched_blocks touched;
    uint64_t vacated;    // how many rows have left it while the tables' trail was followed
    qn_column columns[]; // by id, and then one whose id is UINT64_MAX
} qn_table;

struct qn_store;

typedef struct qn_tables {
    qn_table **items; // by number; with the two counts, a vector
    uint32_t count;
    uint32_t capacity;
    qn_map by_hash; // to the first of a chain of tables

    // The tables that have rows, and some that had. The first `listed_sorted` are in order.
    QN_VECTOR(qn_table *) listed;
    QN_VECTOR(qn_table *) sort_scratch;
    uint32_t listed_sorted;
    uint32_t emptied; // times since the list was last swept
    uint64_t listing; // rises when the sorted list changes

    qn_trail trail; // of the entities that left a row, to die or for another
    uint64_t row_moves;
    bool (*on_added)(struct qn_store *store, const qn_table *table); // false fails its creation
    void (*on_renumbered)(struct qn_store *store);
} qn_tables;

#endif
