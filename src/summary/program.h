// A summary on its way from text to rows.
//
// It is parsed once into terms, one for each column, and checked against the components' types
// whenever those change. A run takes its matches a chunk at a time: the keys give each row the
// number of its group, and each measure then adds its values to that group's tally.
#ifndef QUOIN_SUMMARY_PROGRAM_H
#define QUOIN_SUMMARY_PROGRAM_H

#include "update/compile/reference.h"
#include "update/run/sum.h"

#include <quoin/summary.h>

enum {
    QN_SUMMARY_CHUNK = QN_MAX_MASKED_ROWS
};

typedef enum qn_measure {
    QN_MEASURE_NONE, // of a key
    QN_MEASURE_ROWS, // `count` without a field
    QN_MEASURE_COUNT,
    QN_MEASURE_SUM,
    QN_MEASURE_MEAN,
    QN_MEASURE_MIN,
    QN_MEASURE_MAX,
} qn_measure;

// How a term comes by its value in a row.
typedef enum qn_source {
    QN_SOURCE_NOTHING, // it has no field, or that of a component which is not registered yet
    QN_SOURCE_FIELD,
    QN_SOURCE_PRESENCE, // has(Name)
    QN_SOURCE_TARGET,   // of the match's one link
} qn_source;

// What a measure has seen of one group. Zeroed, that is nothing.
typedef struct qn_tally {
    uint64_t rows;
    uint64_t absent; // those of the rows that had no value
    union {
        qn_sum sum;
        uint64_t extreme; // a rank, inverted for `min`, so that the greatest always wins
    } as;
} qn_tally;

// Numbers the values of a key. An integer within the window is numbered by its place there, whether
// it occurs or not. Then comes the number of "absent", and then the other values as they occur.
typedef struct qn_key_numbers {
    uint32_t window; // its width, which is zero for a key that is no integer
    bool placed;
    uint64_t base; // the bits of the window's first value, once it is placed
    qn_map by_rank;
    QN_VECTOR(qn_scalar) values; // outside the window

    // A key after the first divides the groups that those before it make.
    qn_map by_pair;
    QN_VECTOR(uint64_t) pairs; // by group: the group that it is a part of, and the value's number
} qn_key_numbers;

typedef struct qn_summary_term {
    qn_measure measure;
    const char *text; // that it stands in
    uint32_t at;      // of its reference
    qn_reference reference;
    bool tests_presence;

    // What checking finds.
    qn_source source;
    size_t fetch;               // the position of the reference's
    qn_kind kind;               // of its values
    qn_enumerator *enumerators; // copies, since the rows outlast a migration
    size_t enumerator_count;

    qn_key_numbers numbers;
    QN_VECTOR(qn_tally) tallies; // by group
    QN_VECTOR(qn_exact) exact;   // likewise; see merge.h
} qn_summary_term;

// A group's floats within one chunk. Both are doubles, so that one vector addition serves.
typedef struct qn_subtotal {
    double sum;
    double rows;
} qn_subtotal;

// Space to work on a chunk in, which would be too much for some threads' stacks.
typedef struct qn_summary_space {
    uint64_t values[QN_SUMMARY_CHUNK];
    uint64_t ranks[QN_SUMMARY_CHUNK];
    union {
        qn_subtotal reals[QN_SUMMARY_CHUNK];
        uint64_t integers[QN_SUMMARY_CHUNK];
    } subtotals;
    uint32_t groups[QN_SUMMARY_CHUNK];
    uint32_t group_limit; // the chunk's groups are all below it
    uint32_t numbers[QN_SUMMARY_CHUNK];
    float floats[QN_SUMMARY_CHUNK];
    bool absent[QN_SUMMARY_CHUNK];
} qn_summary_space;

struct qn_summary {
    qn_dependent dependent;
    qn_query *query;
    qn_matcher *matcher;              // outlives `query`, if that is a system's
    QN_VECTOR(qn_summary_term) terms; // the keys first
    QN_VECTOR(qn_summary_column) columns;
    uint32_t key_count;
    uint32_t counter;     // the measure whose tallies say how many rows each group has
    uint32_t sort_column; // or QN_NO_INDEX
    bool descending;
    uint64_t revision; // of the components, when it was last checked

    QN_VECTOR(uint32_t) rows; // the groups that have any, in order; with as much again for sorting
    bool is_merged;           // so the groups are those of all shards,
    QN_VECTOR(qn_scalar *) merged; // and these are their keys
    qn_summary_space *space;
    qn_arena arena;
    qn_arena checked; // what checking allocates
    qn_arena strings; // of the keys of the last run
};

QN_INLINE const qn_heap *qn_summary_heap(const qn_summary *summary) {
    return &summary->matcher->core->store.heap;
}

// Whether the measure keeps tallies. A plain `count` reads another's if there is one.
QN_INLINE bool qn_summary_tallies(const qn_summary *summary, uint32_t column) {
    return column == summary->counter || summary->terms.items[column].measure > QN_MEASURE_ROWS;
}

QN_INLINE bool qn_kind_is_real(qn_kind kind) {
    return kind == QN_KIND_F32 || kind == QN_KIND_F64;
}

#endif
