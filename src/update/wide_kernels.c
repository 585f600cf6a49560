#include "update/wide_kernels.h"

#include "type/scalar.h"

#include <math.h>

_Static_assert(sizeof(qn_wide) * QN_CHUNK <= QN_REGISTER_SIZE, "a register holds a chunk");

static const qn_wide undefined = {.invalid = true};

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

// It has the divisor's sign.
static qn_wide remainder_of(qn_wide a, qn_wide b) {
    if (b.magnitude == 0) {
        return undefined;
    }
    uint64_t rest = a.magnitude % b.magnitude;
    bool crosses = rest != 0 && a.negative != b.negative;
    return make(crosses ? b.magnitude - rest : rest, b.negative);
}

static qn_wide root_of(qn_wide a) {
    if (a.negative) {
        return undefined;
    }
    // The double is rounded, so its root may be off by one.
    uint64_t root = QN_MIN((uint64_t)sqrt((double)a.magnitude), (uint64_t)UINT32_MAX);
    if (root * root > a.magnitude) {
        root--;
    } else if (root < UINT32_MAX && (root + 1) * (root + 1) <= a.magnitude) {
        root++;
    }
    return make(root, false);
}

static bool holds(qn_operation comparison, qn_wide a, qn_wide b) {
    switch (comparison) {
    case QN_OPERATION_EQUAL:
        return !is_less(a, b) && !is_less(b, a);
    case QN_OPERATION_NOT_EQUAL:
        return is_less(a, b) || is_less(b, a);
    case QN_OPERATION_LESS:
        return is_less(a, b);
    case QN_OPERATION_LESS_EQUAL:
        return !is_less(b, a);
    case QN_OPERATION_GREATER:
        return is_less(b, a);
    default:
        return !is_less(a, b);
    }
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
    case QN_OPERATION_DIVIDE:
        return b.magnitude == 0 ? undefined
                                : make(a.magnitude / b.magnitude, a.negative != b.negative);
    case QN_OPERATION_REMAINDER:
        return remainder_of(a, b);
    case QN_OPERATION_ROOT:
        return root_of(a);
    case QN_OPERATION_FLOOR:
        return a;
    case QN_OPERATION_NOT:
        return make(a.magnitude == 0, false);
    default:
        return make(holds(operation, a, b), false);
    }
}

static void apply(qn_operation operation, void *left, const void *right, size_t count) {
    qn_wide *a = left;
    const qn_wide *b = qn_operation_is_binary(operation) ? right : left;
    if (operation == QN_OPERATION_AND || operation == QN_OPERATION_OR) {
        // The right side counts only if the left leaves the answer open.
        uint64_t open = operation == QN_OPERATION_AND;
        for (size_t i = 0; i < count; i++) {
            if (!a[i].invalid && a[i].magnitude == open) {
                a[i] = b[i];
            }
        }
        return;
    }
    for (size_t i = 0; i < count; i++) {
        a[i] = a[i].invalid || b[i].invalid ? undefined : combine(operation, a[i], b[i]);
    }
}

static void choose(void *conditions, const void *if_true, const void *if_false, size_t count) {
    qn_wide *results = conditions;
    for (size_t i = 0; i < count; i++) {
        if (!results[i].invalid) {
            const qn_wide *chosen = results[i].magnitude != 0 ? if_true : if_false;
            results[i] = chosen[i];
        }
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
    static const qn_kernels kernels = {QN_KIND_STRUCT, sizeof(qn_wide), load, apply,
                                       choose,         store,           NULL};
    return &kernels;
}
