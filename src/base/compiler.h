// What the core asks of the compiler beyond C11, each with a portable stand-in.
#ifndef QUOIN_BASE_COMPILER_H
#define QUOIN_BASE_COMPILER_H

#include <quoin/base.h>

#include <assert.h>
#include <string.h>

#if defined(__GNUC__)
#define QN_NOINLINE __attribute__((noinline))
#define QN_COLD __attribute__((cold, noinline))
#define QN_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define QN_PREFETCH(address) __builtin_prefetch(address)
#define QN_UNROLL _Pragma("GCC unroll 8")
#else
#define QN_NOINLINE
#define QN_COLD
#define QN_UNLIKELY(condition) (condition)
#define QN_PREFETCH(address) ((void)(address))
#define QN_UNROLL
#endif

// What malloc aligns to. MSVC's C has no max_align_t.
#ifdef _MSC_VER
#define QN_MALLOC_ALIGN (2 * sizeof(void *))
#else
#define QN_MALLOC_ALIGN _Alignof(max_align_t)
#endif

// No slot, row or link.
#define QN_NO_INDEX UINT32_MAX

#define QN_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// Whether this is the stress build; see storage/stress.h.
#ifndef QN_STRESS
#define QN_STRESS 0
#endif

#define QN_MIN(a, b) ((a) < (b) ? (a) : (b))
#define QN_MAX(a, b) ((a) > (b) ? (a) : (b))

// `bits` must not be zero.
QN_INLINE uint32_t qn_lowest_bit(uint64_t bits) {
    assert(bits != 0);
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
    assert(first < 64 && end > 0 && end <= 64);
    return (UINT64_MAX << first) & (UINT64_MAX >> (64 - end));
}

// `align` is a power of two.
QN_INLINE size_t qn_round_up(size_t size, size_t align) {
    return (size + align - 1) & ~(align - 1);
}

// Runs a statement for each piece of `size` bytes, with `at` as its offset and `piece` as its size,
// a constant of at most 32.
#define QN_FOR_PIECES(at, piece, size, statement) \
    do {                                          \
        size_t at = 0;                            \
        for (; at + 32 <= (size); at += 32) {     \
            const size_t piece = 32;              \
            statement;                            \
        }                                         \
        QN_PIECE(at, piece, size, 16, statement)  \
        QN_PIECE(at, piece, size, 8, statement)   \
        QN_PIECE(at, piece, size, 4, statement)   \
        QN_PIECE(at, piece, size, 2, statement)   \
        QN_PIECE(at, piece, size, 1, statement)   \
    } while (0)
#define QN_PIECE(at, piece, size, bit, statement) \
    if (((size) & (bit)) != 0) {                  \
        const size_t piece = (bit);               \
        at = (size) & ~(2 * piece - 1);           \
        statement;                                \
    }

QN_INLINE bool qn_is_few_words(size_t size) {
    return QN_LIKELY(size - 4 <= 12 && size % 4 == 0);
}

// `size` is a constant of at most 32. Where it has no registers that wide, gcc would write a piece
// of 32 bytes to the stack as well, so that goes in halves.
QN_INLINE void qn_copy_piece(char *to, const char *from, size_t size) {
    char piece[16];
    size_t part = QN_MIN(size, sizeof piece);
    memcpy(piece, from, part);
    memcpy(to, piece, part);
    if (size > part) {
        memcpy(piece, from + part, part);
        memcpy(to + part, piece, part);
    }
}

// Copies between two places that are either the same or apart. A call to memmove here, even one
// that is not taken, would make each caller save its registers.
QN_INLINE void qn_copy_bytes(void *target, const void *source, size_t size) {
    char *to = target;
    const char *from = source;
    if (!qn_is_few_words(size)) {
        QN_FOR_PIECES(at, piece, size, qn_copy_piece(to + at, from + at, piece));
        return;
    }
    // Words of four bytes can be read straight after the stores that wrote the fields.
    qn_copy_piece(to, from, 4);
    if (size > 4) {
        qn_copy_piece(to + 4, from + 4, 4);
        if (size > 8) {
            qn_copy_piece(to + 8, from + 8, 4);
            if (size > 12) {
                qn_copy_piece(to + 12, from + 12, 4);
            }
        }
    }
}

#endif
