// Writing into a qn_buffer, and reading back. A failure to grow sticks, so a writer looks only at
// the end.
#ifndef QUOIN_MPI_CORE_BYTES_H
#define QUOIN_MPI_CORE_BYTES_H

#include "sdk/bytes.h"

#include <quoin/wire.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

QN_INLINE qn_bytes qn_bytes_of(const qn_buffer *buffer) {
    return (qn_bytes){buffer->data, buffer->length};
}

QN_INLINE bool qn_append(qn_buffer *out, const void *bytes, size_t size) {
    if (!qn_buffer_reserve(out, size)) {
        return false;
    }
    if (size > 0) {
        memcpy(out->data + out->length, bytes, size);
    }
    out->length += size;
    return true;
}

QN_INLINE bool qn_append_u64(qn_buffer *out, uint64_t number) {
    uint8_t bytes[sizeof number];
    qn_store_little(bytes, number, sizeof number);
    return qn_append(out, bytes, sizeof bytes);
}

QN_INLINE bool qn_append_varint(qn_buffer *out, uint64_t number) {
    uint8_t bytes[QN_MOST_VARINT];
    return qn_append(out, bytes, (size_t)(qn_store_varint(bytes, number) - bytes));
}

// Puts their length before the bytes from `start` on, which makes them a piece.
QN_INLINE bool qn_close_piece(qn_buffer *out, size_t start) {
    if (!qn_buffer_reserve(out, QN_MOST_VARINT)) {
        return false;
    }
    uint8_t prefix[QN_MOST_VARINT];
    const size_t length = out->length - start;
    const size_t size = (size_t)(qn_store_varint(prefix, length) - prefix);
    memmove(out->data + start + size, out->data + start, length);
    memcpy(out->data + start, prefix, size);
    out->length += size;
    return true;
}

QN_INLINE bool qn_append_piece(qn_buffer *out, qn_bytes piece) {
    return qn_append_varint(out, piece.length) && qn_append(out, piece.data, piece.length);
}

// Each of these returns false, without a report, if the bytes are cut short.
QN_INLINE bool qn_take_u64(qn_bytes *left, uint64_t *number) {
    const uint8_t *bytes = qn_bytes_take(left, sizeof *number);
    *number = bytes != NULL ? qn_load_u64(bytes) : 0;
    return bytes != NULL;
}

QN_INLINE bool qn_take_varint(qn_bytes *left, uint64_t *number) {
    return qn_bytes_take_varint(left, QN_MOST_VARINT - 1, number) == QN_VARINT_OK;
}

QN_INLINE bool qn_take_piece(qn_bytes *left, qn_bytes *piece) {
    uint64_t length = 0;
    if (!qn_take_varint(left, &length) || length > left->length) {
        return false;
    }
    *piece = (qn_bytes){qn_bytes_take(left, (size_t)length), (size_t)length};
    return true;
}

QN_INLINE bool qn_bytes_equal(qn_bytes a, qn_bytes b) {
    return a.length == b.length && (a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}

QN_INLINE uint64_t qn_bytes_hash(qn_bytes bytes, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes.data, bytes.length, seed);
}

#endif
