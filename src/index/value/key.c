#include "index/value/key.h"

#include "type/shape.h"

#include <math.h>

// Positive numbers are in the order of their bits already, and negative ones in the opposite.
static uint64_t key_of_real(double real) {
    if (isnan(real)) {
        return UINT64_MAX;
    }
    if (real == 0) {
        return QN_KEY_SIGN;
    }
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return real > 0 ? bits | QN_KEY_SIGN : ~bits;
}

static double real_of_key(uint64_t key) {
    uint64_t bits = (key & QN_KEY_SIGN) != 0 ? key & ~QN_KEY_SIGN : ~key;
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

// The scalar is what qn_scalar_load gives for the kind.
static uint64_t key_of_loaded(qn_kind kind, qn_scalar scalar) {
    switch (scalar.kind) {
    case QN_SCALAR_BOOL:
        return scalar.as.boolean;
    case QN_SCALAR_REAL:
        return key_of_real(scalar.as.real);
    case QN_SCALAR_STRING:
        return qn_hash_text(scalar.as.string, strlen(scalar.as.string));
    default:
        return qn_kind_fits_int64(kind) ? scalar.as.natural ^ QN_KEY_SIGN : scalar.as.natural;
    }
}

uint64_t qn_key_of_field(const qn_type *type, const void *field) {
    return key_of_loaded(type->kind, qn_scalar_load(type, field));
}

qn_scalar qn_key_value(qn_kind kind, uint64_t key) {
    assert(kind != QN_KIND_STRING);
    switch (kind) {
    case QN_KIND_BOOL:
        return qn_scalar_bool(key != 0);
    case QN_KIND_F32:
    case QN_KIND_F64:
        return qn_scalar_real(real_of_key(key));
    case QN_KIND_ENTITY:
        return qn_scalar_entity(key);
    default:
        return qn_kind_fits_int64(kind) ? qn_scalar_int((int64_t)(key ^ QN_KEY_SIGN))
                                        : qn_scalar_uint(key);
    }
}

bool qn_key_of_scalar(qn_kind kind, qn_scalar scalar, uint64_t *key) {
    if (!qn_scalar_is_number(scalar)) {
        *key = key_of_loaded(kind, scalar);
        return true;
    }
    // The number is turned into one of the field's sort, and then checked to be still the same.
    qn_scalar near = scalar;
    if (kind == QN_KIND_F32 || kind == QN_KIND_F64) {
        near = qn_scalar_real(qn_scalar_as_real(scalar));
    } else if (scalar.kind == QN_SCALAR_REAL) {
        double real = scalar.as.real;
        if (!(real >= -0x1p63 && real < 0x1p64)) {
            return false;
        }
        near = real < 0 ? qn_scalar_int((int64_t)real) : qn_scalar_uint((uint64_t)real);
    }
    *key = key_of_loaded(kind, near);
    return qn_scalar_order(qn_key_value(kind, *key), scalar) == 0;
}
