// Going through the entities of an index that pass comparisons. A walk reads the index alone,
// allocates nothing, and ends with the next update.
//
// Each value must have been suited to the field by qn_scalar_suit.
#ifndef QUOIN_INDEX_VALUE_WALK_H
#define QUOIN_INDEX_VALUE_WALK_H

#include "index/value/index.h"

// Those that have one value, in no fixed order.
typedef struct qn_equal_walk {
    const qn_index *index;
    const char *text; // the value, if it is a string
    uint32_t next;    // a slot counted from one
    uint32_t tag;     // of the chain
} qn_equal_walk;

qn_equal_walk qn_walk_equal(const qn_index *index, qn_scalar value);

// Null after the last.
qn_entity qn_equal_walk_next(qn_equal_walk *walk);

// Those in a range, in order of value and then of slot. The index must be ordered.
typedef struct qn_range_walk {
    const qn_index *index;
    qn_order_place first;
    qn_order_place end;
} qn_range_walk;

// All but the NaNs, and just those.
qn_range_walk qn_walk_ordered(const qn_index *index);
qn_range_walk qn_walk_unordered(const qn_index *index);

// Leaves those that also pass a comparison, other than `!=`.
void qn_range_walk_narrow(qn_range_walk *walk, qn_compare compare, qn_scalar value);

// How many are left, or any number above `limit` if they are more.
size_t qn_range_walk_count(const qn_range_walk *walk, size_t limit);

// Takes the least, or with `backwards` the greatest. Null after the last.
qn_entity qn_range_walk_next(qn_range_walk *walk, bool backwards);

// A range in either direction, and after it the NaNs.
typedef struct qn_sorted_walk {
    qn_range_walk ordered;
    qn_range_walk unordered;
    bool descending;
} qn_sorted_walk;

// Null after the last.
qn_entity qn_sorted_walk_next(qn_sorted_walk *walk);

// Whether two entities of the index have the same value. Here a NaN is the same as any other.
bool qn_index_ties(const qn_index *index, qn_entity a, qn_entity b);

#endif
