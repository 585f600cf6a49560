// A term's values for a chunk of a batch, as one array.
#ifndef QUOIN_SUMMARY_VALUES_H
#define QUOIN_SUMMARY_VALUES_H

#include "summary/program.h"

// Rows of a batch that are worked on together.
typedef struct qn_summary_chunk {
    const qn_iter *it;
    size_t first;             // without gaps, the row that it begins at
    const uint16_t *selected; // with gaps, its rows
    size_t count;
} qn_summary_chunk;

typedef struct qn_term_values {
    qn_strided array;   // with zero for a row that has no value
    const bool *absent; // by row; null if none is
    size_t count;
} qn_term_values;

// They lie in the world or in the space, until the next call. A null entity counts as absent.
qn_term_values qn_summary_read(const qn_summary_term *term, qn_summary_chunk chunk,
                               qn_summary_space *space);

QN_INLINE const char *qn_term_value_at(qn_term_values values, size_t row) {
    return values.array.first + row * values.array.stride;
}

#endif
