// Values that are not composite: reading, writing, ordering, and their text.
#ifndef QUOIN_TYPE_SCALAR_H
#define QUOIN_TYPE_SCALAR_H

#include "base/heap.h"
#include "base/writer.h"

#include <quoin/value.h>

// As qn_scalar_write and qn_scalar_parse.
qn_status qn_scalar_store(const qn_heap *heap, const qn_type *type, void *value, qn_scalar scalar,
                          qn_error *error);
qn_status qn_scalar_store_text(const qn_heap *heap, const qn_type *type, void *value,
                               const char *text, size_t length, qn_error *error);

// As qn_scalar_read, except that an enum gives its number and a null entity is an entity.
qn_scalar qn_scalar_load(const qn_type *type, const void *value);

// Turns a scalar into one that compares with what qn_scalar_load gives for the type: an
// enumerator's name into its number, and a real into the nearest f32 if the type is that.
qn_status qn_scalar_suit(const qn_type *type, qn_scalar *scalar, qn_error *error);

enum {
    QN_UNORDERED = 2
};

// -1, 0 or 1, exactly, across the kinds of number; QN_UNORDERED for a NaN. Strings go by bytes.
int qn_scalar_order(qn_scalar a, qn_scalar b);

QN_INLINE bool qn_scalar_is_number(qn_scalar scalar) {
    return scalar.kind >= QN_SCALAR_INT && scalar.kind <= QN_SCALAR_REAL;
}

// Of a number.
double qn_scalar_as_real(qn_scalar scalar);

// As a query spells it; strings are quoted.
void qn_write_scalar(qn_writer *writer, qn_scalar scalar);

#endif
