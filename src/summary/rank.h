// Ranks: values of any kind as 64-bit integers, which are equal and ordered as the values are.
//
// Both zeros of a real have one rank, and so have all NaNs, above every number. A string's is only
// a hash.
#ifndef QUOIN_SUMMARY_RANK_H
#define QUOIN_SUMMARY_RANK_H

#include "summary/values.h"

#define QN_RANK_OF_NAN UINT64_MAX

void qn_rank_all(uint64_t *ranks, qn_term_values values);

// Of any kind but a string. An enum gives its number.
qn_scalar qn_rank_value(qn_kind kind, uint64_t rank);

// The bits of a bool, an enum or an integer, with its sign extended. `kind` is best a constant.
QN_INLINE uint64_t qn_whole_at(qn_kind kind, const char *place) {
    switch (kind) {
    case QN_KIND_BOOL:
        return *(const uint8_t *)place != 0;
    case QN_KIND_I8:
        return (uint64_t)(*(const int8_t *)place);
    case QN_KIND_I16:
        return (uint64_t)(*(const int16_t *)place);
    case QN_KIND_I32:
    case QN_KIND_ENUM:
        return (uint64_t)(*(const int32_t *)place);
    case QN_KIND_U8:
        return *(const uint8_t *)place;
    case QN_KIND_U16:
        return *(const uint16_t *)place;
    case QN_KIND_U32:
        return *(const uint32_t *)place;
    default:
        return *(const uint64_t *)place;
    }
}

// Such bits as a term of a sum.
QN_INLINE qn_wide qn_widen(uint64_t bits, bool is_signed) {
    const bool negative = is_signed && bits >> 63 != 0;
    return (qn_wide){.magnitude = negative ? 0 - bits : bits, .negative = negative};
}

// Of a number or a bool: whether it is whole and has up to 32 bits. A chunk of those cannot
// overflow 48 bits.
QN_INLINE bool qn_kind_is_narrow(qn_kind kind) {
    return !qn_kind_is_real(kind) && kind != QN_KIND_I64 && kind != QN_KIND_U64;
}

// The kinds that qn_whole_at takes, with their sizes, for switches that give a loop its kind as a
// constant.
#define QN_WHOLE_KINDS(X) \
    X(QN_KIND_BOOL, 1)    \
    X(QN_KIND_I8, 1)      \
    X(QN_KIND_I16, 2)     \
    X(QN_KIND_I32, 4)     \
    X(QN_KIND_ENUM, 4)    \
    X(QN_KIND_I64, 8) X(QN_KIND_U8, 1) X(QN_KIND_U16, 2) X(QN_KIND_U32, 4) X(QN_KIND_U64, 8)

QN_INLINE double qn_real_at(qn_kind kind, const char *place) {
    return kind == QN_KIND_F32 ? (double)*(const float *)place : *(const double *)place;
}

#endif
