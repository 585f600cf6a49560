#include "summary/rank.h"

#include <math.h>

#define RANK_SIGN (UINT64_C(1) << 63)

// As integers, the bits of positive reals rise with them and those of negative ones fall.
static uint64_t rank_of_real(double real) {
    if (isnan(real)) {
        return QN_RANK_OF_NAN;
    }
    double unsigned_zero = real + 0.0;
    uint64_t bits;
    memcpy(&bits, &unsigned_zero, sizeof bits);
    uint64_t all_if_negative = 0 - (bits >> 63);
    return bits ^ (all_if_negative | RANK_SIGN);
}

static double real_of_rank(uint64_t rank) {
    if (rank == QN_RANK_OF_NAN) {
        return (double)NAN;
    }
    uint64_t bits = rank >= RANK_SIGN ? rank ^ RANK_SIGN : ~rank;
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

QN_INLINE void rank_wholes(uint64_t *ranks, qn_term_values values, qn_kind kind) {
    uint64_t sign = kind == QN_KIND_U64 ? 0 : RANK_SIGN;
    for (size_t i = 0; i < values.count; i++) {
        ranks[i] = qn_whole_at(kind, qn_term_value_at(values, i)) ^ sign;
    }
}

QN_INLINE void rank_reals(uint64_t *ranks, qn_term_values values, qn_kind kind) {
    for (size_t i = 0; i < values.count; i++) {
        ranks[i] = rank_of_real(qn_real_at(kind, qn_term_value_at(values, i)));
    }
}

static void hash_strings(uint64_t *ranks, qn_term_values values) {
    for (size_t i = 0; i < values.count; i++) {
        const char *string = qn_string_load(qn_term_value_at(values, i));
        ranks[i] = qn_hash_text(string, strlen(string));
    }
}

#define RANK_CASE(kind, size)             \
    case kind:                            \
        rank_wholes(ranks, values, kind); \
        break;

void qn_rank_all(uint64_t *ranks, qn_term_values values) {
    switch (values.array.kind) {
        QN_WHOLE_KINDS(RANK_CASE)
    case QN_KIND_F32:
        rank_reals(ranks, values, QN_KIND_F32);
        break;
    case QN_KIND_F64:
        rank_reals(ranks, values, QN_KIND_F64);
        break;
    case QN_KIND_ENTITY:
        rank_wholes(ranks, values, QN_KIND_U64);
        break;
    default:
        assert(values.array.kind == QN_KIND_STRING);
        hash_strings(ranks, values);
    }
}

qn_scalar qn_rank_value(qn_kind kind, uint64_t rank) {
    switch (kind) {
    case QN_KIND_BOOL:
        return qn_scalar_bool(rank != RANK_SIGN);
    case QN_KIND_U64:
        return rank > INT64_MAX ? qn_scalar_uint(rank) : qn_scalar_int((int64_t)rank);
    case QN_KIND_F32:
    case QN_KIND_F64:
        return qn_scalar_real(real_of_rank(rank));
    case QN_KIND_ENTITY:
        return qn_scalar_entity(rank);
    default:
        assert(kind != QN_KIND_STRING);
        return qn_scalar_int((int64_t)(rank ^ RANK_SIGN));
    }
}
