// Numbers as text, exactly and in any locale.
#ifndef QUOIN_BASE_NUMBER_H
#define QUOIN_BASE_NUMBER_H

#include "base/writer.h"

#include <quoin/value.h>

typedef enum qn_reading {
    QN_READING_OK,
    QN_READING_MALFORMED,
    QN_READING_FRACTION, // a number, but no integer
    QN_READING_RANGE,
} qn_reading;

// Gives QN_SCALAR_INT, or QN_SCALAR_UINT above INT64_MAX.
qn_reading qn_read_integer(const char *text, size_t length, qn_scalar *result);

// Rounds once: to a float if `single`, which the double then holds exactly.
qn_reading qn_read_real(const char *text, size_t length, bool single, double *result);

// The fewest digits that read back as the same double, or as the same float if `single`, in
// which case the value must be one.
void qn_write_real(qn_writer *writer, double value, bool single);

#endif
