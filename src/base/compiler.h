// What the core asks of the compiler beyond C11, each with a portable stand-in.
#ifndef QUOIN_BASE_COMPILER_H
#define QUOIN_BASE_COMPILER_H

#include <quoin/base.h>

#include <string.h>

#if defined(__GNUC__)
#define QN_NOINLINE __attribute__((noinline))
#define QN_COLD __attribute__((cold, noinline))
#define QN_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define QN_PREFETCH(address) __builtin_prefetch(address)
#else
#define QN_NOINLINE
#define QN_COLD
#define QN_UNLIKELY(condition) (condition)
#define QN_PREFETCH(address) ((void)(address))
#endif

// No slot, row or link.
#define QN_NO_INDEX UINT32_MAX

#define QN_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define QN_MIN(a, b) ((a) < (b) ? (a) : (b))
#define QN_MAX(a, b) ((a) > (b) ? (a) : (b))

// `bits` must not be zero.
QN_INLINE uint32_t qn_lowest_bit(uint64_t bits) {
#if defined(__GNUC__)
    return (uint32_t)__builtin_ctzll(bits);
#else
    uint32_t bit = 0;
    while ((bits >> bit & 1) == 0) {
        bit++;
    }
    return bit;
#endif
}

// Loops over the positions of the bits that are set, lowest first.
#define QN_FOR_BITS(bit, bits)                                         \
    for (uint64_t bit##_left = (bits), bit;                            \
         bit##_left != 0 && ((bit) = qn_lowest_bit(bit##_left), true); \
         bit##_left &= bit##_left - 1)

QN_INLINE bool qn_has_bit(uint64_t bits, uint64_t bit) {
    return (bits >> bit & 1) != 0;
}

// The bits from `first` up to, but without, `end`, where first < end <= 64.
QN_INLINE uint64_t qn_bit_range(uint32_t first, uint32_t end) {
    return (UINT64_MAX << first) & (UINT64_MAX >> (64 - end));
}

// `align` is a power of two.
QN_INLINE size_t qn_round_up(size_t size, size_t align) {
    return (size + align - 1) & ~(align - 1);
}

// Runs a statement with `name` as a size_t that holds `size`, and is a constant for the commonest
// sizes of a value, so that copying one takes no call.
#define QN_WITH_SIZE(name, size, statement) \
    switch (size) {                         \
    case 0:                                 \
        break;                              \
        QN_SIZE_CASE(name, 4, statement)    \
        QN_SIZE_CASE(name, 8, statement)    \
        QN_SIZE_CASE(name, 12, statement)   \
        QN_SIZE_CASE(name, 16, statement)   \
    default: {                              \
        const size_t name = (size);         \
        statement;                          \
    }                                       \
    }
#define QN_SIZE_CASE(name, size, statement) \
    case size: {                            \
        const size_t name = (size);         \
        statement;                          \
        break;                              \
    }

// Copies between two places that are either the same or apart.
QN_INLINE void qn_move_bytes(void *to, const void *from, size_t size) {
    if (size > 32 || size % 4 != 0) {
        memmove(to, from, size);
        return;
    }
    // Words of four bytes can be read straight after the stores that wrote the fields.
    for (size_t done = 0; done < size; done += 4) {
        uint32_t word;
        memcpy(&word, (const char *)from + done, sizeof word);
        memcpy((char *)to + done, &word, sizeof word);
    }
}

// The same for a size that is not a constant.
QN_INLINE void qn_copy_bytes(void *to, const void *from, size_t size) {
    QN_WITH_SIZE(known, size, qn_move_bytes(to, from, known))
}

#endif
