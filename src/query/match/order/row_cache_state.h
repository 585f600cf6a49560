// What a plan keeps about each row of its tables; see row_cache.h.
#ifndef QUOIN_QUERY_MATCH_ORDER_ROW_CACHE_STATE_H
#define QUOIN_QUERY_MATCH_ORDER_ROW_CACHE_STATE_H

#include "query/compile/program.h"

// A row's level says when it runs. That of an entity with sources is its depth plus one.
#define QN_LEVEL_LEAF 0U
#define QN_LEVEL_LEFT_OUT UINT32_MAX // its target lacks what the query must fetch

// The places of one table's rows, which follow each other.
typedef struct qn_region {
    const qn_table *table;
    uint32_t number; // of the table
    uint32_t base;   // the place of its first row
    uint32_t room;
    uint32_t count;   // the table's, at the last update
    uint64_t vacated; // likewise
} qn_region;

typedef struct qn_row_cache {
    QN_VECTOR(qn_region) regions;  // one for each of the matcher's tables
    QN_VECTOR(uint32_t) region_of; // by table; it holds only if that region has the table's number
    QN_VECTOR(uint32_t) levels;    // by place
    QN_VECTOR(uint64_t) steps; // a bit for each place, used or not: its level differs from the last
    QN_VECTOR(uint64_t) turns; // likewise, if it `inherits`: an inherited value is another
    QN_VECTOR(uint64_t) stale; // a bit for each slot whose row is due; clear between updates
    QN_VECTOR(uint64_t) stale_words; // a bit for each word of those that has any
    uint32_t rows;
    bool valid;
    bool inherits;
    bool reshaped; // the last update changed a level, a turn or the length of a table

    // How far it has read the trails of the store and of each relation.
    uint64_t moves_read;
    uint64_t links_read[QN_MAX_TARGET_FETCHES + 1];
    uint64_t relocations; // of the arrays that its targets point into
} qn_row_cache;

#endif
