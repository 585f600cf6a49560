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

// The bits from `first` up to, but without, `end`, where first < end <= 64.
QN_INLINE uint64_t qn_bit_range(uint32_t first, uint32_t end) {
    return (UINT64_MAX << first) & (UINT64_MAX >> (64 - end));
}

// `align` is a power of two.
QN_INLINE size_t qn_round_up(size_t size, size_t align) {
    return (size + align - 1) & ~(align - 1);
}

// memcpy for values, most of which are too small to be worth a call.
QN_INLINE void qn_copy_bytes(void *to, const void *from, size_t size) {
    char *target = to;
    const char *source = from;
    if (size - 4 <= 8) {
        // Words of four bytes, which can be read straight after the stores that wrote the fields.
        size_t middle = (size >> 3) << 2;
        middle = QN_MIN(middle, size - 4);
        memcpy(target, source, 4);
        memcpy(target + middle, source + middle, 4);
        memcpy(target + size - 4, source + size - 4, 4);
    } else if (size - 16 <= 16) {
        memcpy(target, source, 16);
        memcpy(target + size - 16, source + size - 16, 16);
    } else if (size != 0) {
        memcpy(target, source, size);
    }
}

#endif
