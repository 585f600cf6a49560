// Streams of bits, lowest first, and the two codes for numbers that docs/internals/protocol.md
// describes.
#ifndef QUOIN_NET_CODEC_BITS_H
#define QUOIN_NET_CODEC_BITS_H

#include "net/codec/vectors.h"
#include "sdk/bytes.h"

// A writer stores whole words, so its buffer needs this many bytes beyond the last that counts.
#define NET_SLACK 16

// The place of the highest bit that is set; zero if none is.
QN_INLINE unsigned net_top_bit(uint64_t value) {
#if defined(__GNUC__)
    return 63 ^ (unsigned)__builtin_clzll(value | 1);
#else
    unsigned place = 0;
    while (value >>= 1) {
        place++;
    }
    return place;
#endif
}

QN_INLINE unsigned net_width(uint64_t value) {
    return net_top_bit(value) + (value != 0);
}

// The difference of two numbers, small whichever is greater.
QN_INLINE uint64_t net_zigzag(uint64_t value, uint64_t base) {
    return qn_zigzag((int64_t)(value - base));
}

QN_INLINE uint64_t net_unzigzag(uint64_t code, uint64_t base) {
    return base + (uint64_t)qn_unzigzag(code);
}

// Whoever writes has made sure of space. A copy of a writer is a place to go back to.
typedef struct net_writer {
    uint8_t *bytes;
    size_t bits;
    uint64_t last; // the bits of the unfinished byte
} net_writer;

QN_INLINE size_t net_length(const net_writer *out) {
    return (out->bits + 7) / 8;
}

// At most 56 bits, which `value` must fit.
QN_INLINE void net_put(net_writer *out, uint64_t value, unsigned count) {
    assert(count <= 56 && value >> count == 0);
    unsigned used = out->bits % 8;
    uint64_t word = out->last | value << used;
    qn_store_little(out->bytes + out->bits / 8, word, sizeof(uint64_t));
    out->last = word >> ((used + count) & ~7U);
    out->bits += count;
}

QN_INLINE void net_put_long(net_writer *out, uint64_t value, unsigned count) {
    if (count > 56) {
        net_put(out, value & UINT32_MAX, 32);
        value >>= 32;
        count -= 32;
    }
    net_put(out, value, count);
}

// Reads whole words of `bytes`.
QN_INLINE void net_put_bits(net_writer *out, const uint8_t *bytes, size_t bits) {
    for (; bits > 56; bits -= 56, bytes += 7) {
        net_put(out, qn_load_u64(bytes) & ((UINT64_C(1) << 56) - 1), 56);
    }
    net_put(out, qn_load_u64(bytes) & ((UINT64_C(1) << bits) - 1), (unsigned)bits);
}

QN_INLINE void net_put_bytes(net_writer *out, const uint8_t *bytes, size_t length) {
    for (size_t i = 0; i < length; i++) {
        net_put(out, bytes[i], 8);
    }
}

// For what is usually tiny, and less than 2^33 - 1: zero takes one bit.
QN_INLINE void net_put_count(net_writer *out, uint64_t count) {
    unsigned zeros = net_top_bit(count + 1);
    uint64_t top = UINT64_C(1) << zeros;
    if (QN_LIKELY(zeros < 28)) {
        net_put(out, top | (count + 1 - top) << (zeros + 1), 2 * zeros + 1);
    } else {
        net_put(out, top, zeros + 1);
        net_put(out, count + 1 - top, zeros);
    }
}

QN_INLINE unsigned net_width_cost(unsigned width) {
    return width < 15 ? 4 : 10;
}

QN_INLINE void net_put_width(net_writer *out, unsigned width) {
    net_put(out, width < 15 ? width : 15 | (width - 15) << 4, net_width_cost(width));
}

QN_INLINE void net_put_number(net_writer *out, uint64_t number) {
    net_put_width(out, net_width(number));
    net_put_long(out, number, net_width(number));
}

// After a fault, such as reading past the end, it gives zeros.
typedef struct net_reader {
    qn_bytes bytes;
    size_t at; // in bits
    const char *fault;
} net_reader;

// Keeps the first fault, and returns false.
bool qn_net_fault(net_reader *in, const char *fault);

uint64_t qn_net_get(net_reader *in, unsigned count);
uint64_t qn_net_get_count(net_reader *in);
unsigned qn_net_get_width(net_reader *in);
uint64_t qn_net_get_number(net_reader *in);
void qn_net_get_bytes(net_reader *in, uint8_t *bytes, size_t length);
void qn_net_skip_bytes(net_reader *in, size_t length);

// Only zero bits may be left, and less than a byte of them.
bool qn_net_get_end(net_reader *in);

// Reports the fault. `what` is the thing that was read.
qn_status qn_net_refuse(const qn_world *world, const net_reader *in, const char *what);

#endif
