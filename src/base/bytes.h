// Reading bytes that may come from anywhere, and numbers in the formats' byte order, which is
// little-endian. The reader is a qn_bytes. It reports nothing, as each format has its own messages.
#ifndef QUOIN_BASE_BYTES_H
#define QUOIN_BASE_BYTES_H

#include "base/compiler.h"

#include <quoin/encode.h>

#include <assert.h>
#include <string.h>

// The bytes that the varint of a 64-bit number may take.
enum {
    QN_MOST_VARINT = 10
};

QN_INLINE bool qn_is_little_endian(void) {
    const uint16_t probe = 1;
    return *(const uint8_t *)&probe == 1;
}

// Copies a number between the machine's byte order and the formats'.
QN_INLINE void qn_copy_number(void *to, const void *from, size_t size) {
    if (qn_is_little_endian()) {
        memcpy(to, from, size);
        return;
    }
    for (size_t i = 0; i < size; i++) {
        ((uint8_t *)to)[i] = ((const uint8_t *)from)[size - 1 - i];
    }
}

// These two take a number of up to eight bytes.
QN_INLINE uint64_t qn_load_little(const uint8_t *bytes, size_t size) {
    uint8_t widened[sizeof(uint64_t)] = {0};
    memcpy(widened, bytes, size);
    uint64_t number;
    qn_copy_number(&number, widened, sizeof number);
    return number;
}

QN_INLINE void qn_store_little(uint8_t *bytes, uint64_t number, size_t size) {
    uint8_t widened[sizeof number];
    qn_copy_number(widened, &number, sizeof number);
    memcpy(bytes, widened, size);
}

QN_INLINE uint32_t qn_load_u32(const uint8_t *bytes) {
    return (uint32_t)qn_load_little(bytes, sizeof(uint32_t));
}

QN_INLINE uint64_t qn_load_u64(const uint8_t *bytes) {
    return qn_load_little(bytes, sizeof(uint64_t));
}

// Numbers 0, -1, 1, -2... in turn, so that a small one has a short code whatever its sign.
QN_INLINE uint64_t qn_zigzag(int64_t number) {
    return (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0);
}

QN_INLINE int64_t qn_unzigzag(uint64_t number) {
    return (int64_t)(number >> 1 ^ (0 - (number & 1)));
}

// Seven bits a byte, lowest first, with the top bit set in all but the last. Returns the end.
QN_INLINE uint8_t *qn_store_varint(uint8_t *at, uint64_t number) {
    for (; number > 0x7F; number >>= 7) {
        *at++ = (uint8_t)(number | 0x80);
    }
    *at = (uint8_t)number;
    return at + 1;
}

// Moves past `size` bytes and returns them. If there are too few it returns null, and stays.
QN_INLINE const uint8_t *qn_bytes_take(qn_bytes *left, size_t size) {
    if (size > left->length) {
        return NULL;
    }
    const uint8_t *taken = left->data;
    left->data += size;
    left->length -= size;
    return taken;
}

typedef enum qn_varint_result {
    QN_VARINT_OK,
    QN_VARINT_CUT_SHORT,
    QN_VARINT_TOO_LONG,
} qn_varint_result;

// Moves past a varint of at most `most_bytes`.
QN_INLINE qn_varint_result qn_bytes_take_varint(qn_bytes *left, unsigned most_bytes,
                                                uint64_t *number) {
    assert(most_bytes < QN_MOST_VARINT); // a tenth byte could overflow
    *number = 0;
    for (unsigned i = 0; i < most_bytes; i++) {
        const uint8_t *byte = qn_bytes_take(left, 1);
        if (byte == NULL) {
            return QN_VARINT_CUT_SHORT;
        }
        *number |= (uint64_t)(*byte & 0x7F) << 7 * i;
        if (*byte < 0x80) {
            return QN_VARINT_OK;
        }
    }
    return QN_VARINT_TOO_LONG;
}

#endif
