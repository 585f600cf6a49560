// A field's value as 64 bits, which are equal when the values are, and in the same order.
//
// The two zeros have one key. All NaNs have the last key, which no lookup asks for. Strings are the
// exception: their key is a hash, which only says where to look.
#ifndef QUOIN_INDEX_VALUE_KEY_H
#define QUOIN_INDEX_VALUE_KEY_H

#include "type/scalar.h"

#define QN_KEY_SIGN (UINT64_C(1) << 63)

// Whether an int64_t holds every value of the kind. Its key is then that with the sign flipped.
QN_INLINE bool qn_kind_fits_int64(qn_kind kind) {
    return (kind >= QN_KIND_I8 && kind <= QN_KIND_U32) || kind == QN_KIND_ENUM;
}

uint64_t qn_key_of_field(const qn_type *type, const void *field);

// The value that has the key. Not for strings.
qn_scalar qn_key_value(qn_kind kind, uint64_t key);

// The key of the value of that kind which equals a scalar that suits it. False if there is none.
bool qn_key_of_scalar(qn_kind kind, qn_scalar scalar, uint64_t *key);

#endif
