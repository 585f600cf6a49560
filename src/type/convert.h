// Converting a value to another type, by the names of its fields.
#ifndef QUOIN_TYPE_CONVERT_H
#define QUOIN_TYPE_CONVERT_H

#include "type/life.h"

// As qn_value_convert with QN_BIRTH_INIT. With QN_BIRTH_RAW the result is meant to take the place
// of `from`, so no hook runs, and what could not be carried over without one is refused.
qn_status qn_convert(const qn_heap *heap, const qn_type *to_type, void *to,
                     const qn_type *from_type, const void *from, qn_birth birth, qn_error *error);

// As qn_value_overwrite.
qn_status qn_convert_over(const qn_heap *heap, const qn_type *to_type, void *to,
                          const qn_type *from_type, const void *from, qn_error *error);

#endif
