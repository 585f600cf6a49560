#include "update/wide_kernels.h"

#include "type/scalar.h"

_Static_assert(sizeof(qn_wide) * QN_CHUNK <= QN_REGISTER_SIZE, "a register holds a chunk");

static qn_wide make(uint64_t magnitude, bool negative) {
    return (qn_wide){magnitude, negative && magnitude != 0, false};
}

static qn_wide add(qn_wide a, qn_wide b) {
    if (a.negative == b.negative) {
        uint64_t sum = a.magnitude + b.magnitude;
        return make(sum < a.magnitude ? UINT64_MAX : sum, a.negative);
    }
    return a.magnitude >= b.magnitude ? make(a.magnitude - b.magnitude, a.negative)
                                      : make(b.magnitude - a.magnitude, b.negative);
}

static qn_wide multiply(qn_wide a, qn_wide b) {
    // Two numbers of 32 bits cannot overflow, which spares most products the division.
    bool small = (a.magnitude | b.magnitude) <= UINT32_MAX;
    bool fits = small || a.magnitude == 0 || b.magnitude <= UINT64_MAX / a.magnitude;
    return make(fits ? a.magnitude * b.magnitude : UINT64_MAX, a.negative != b.negative);
}

static bool is_less(qn_wide a, qn_wide b) {
    if (a.negative != b.negative) {
        return a.negative;
    }
    return a.negative ? a.magnitude > b.magnitude : a.magnitude < b.magnitude;
}

static qn_wide combine(qn_operation operation, qn_wide a, qn_wide b) {
    switch (operation) {
    case QN_OPERATION_NEGATE:
        return make(a.magnitude, !a.negative);
    case QN_OPERATION_ABSOLUTE:
        return make(a.magnitude, false);
    case QN_OPERATION_ADD:
        return add(a, b);
    case QN_OPERATION_SUBTRACT:
        return add(a, make(b.magnitude, !b.negative));
    case QN_OPERATION_MULTIPLY:
        return multiply(a, b);
    case QN_OPERATION_MINIMUM:
        return is_less(a, b) ? a : b;
    case QN_OPERATION_MAXIMUM:
        return is_less(a, b) ? b : a;
    default:
        return b.magnitude == 0 ? (qn_wide){.invalid = true}
                                : make(a.magnitude / b.magnitude, a.negative != b.negative);
    }
}

static void apply(qn_operation operation, void *left, const void *right, size_t count) {
    qn_wide *a = left;
    const qn_wide *b = qn_operation_is_binary(operation) ? right : left;
    for (size_t i = 0; i < count; i++) {
        bool invalid = a[i].invalid || b[i].invalid;
        a[i] = combine(operation, a[i], b[i]);
        a[i].invalid |= invalid;
    }
}

static void load(void *to, qn_strided from, size_t count) {
    const qn_type *type = qn_type_primitive(from.kind);
    for (size_t i = 0; i < count; i++) {
        qn_scalar value = qn_scalar_load(type, from.first + i * from.stride);
        bool negative = value.kind == QN_SCALAR_INT && value.as.integer < 0;
        ((qn_wide *)to)[i] = make(negative ? 0 - value.as.natural : value.as.natural, negative);
    }
}

static void store_bits(void *field, size_t size, uint64_t bits) {
    if (size == 8) {
        *(uint64_t *)field = bits;
    } else if (size == 4) {
        *(uint32_t *)field = (uint32_t)bits;
    } else if (size == 2) {
        *(uint16_t *)field = (uint16_t)bits;
    } else {
        *(uint8_t *)field = (uint8_t)bits;
    }
}

static void store(qn_strided to, const void *from, size_t count) {
    size_t size = qn_type_primitive(to.kind)->size;
    bool is_signed = to.kind <= QN_KIND_I64;
    // The largest magnitudes that the field holds on either side of zero.
    uint64_t above = UINT64_MAX >> (64 - 8 * size + is_signed);
    uint64_t below = is_signed ? above + 1 : 0;
    for (size_t i = 0; i < count; i++) {
        qn_wide value = ((const qn_wide *)from)[i];
        if (!value.invalid) {
            store_bits(to.first + i * to.stride, size,
                       value.negative ? 0 - QN_MIN(value.magnitude, below)
                                      : QN_MIN(value.magnitude, above));
        }
    }
}

const qn_kernels *qn_wide_kernels(void) {
    static const qn_kernels kernels = {QN_KIND_STRUCT, sizeof(qn_wide), load, apply, store, NULL};
    return &kernels;
}
