// Writing bytes into a qn_buffer. A failure sticks, so a writer has to look only at the end.
#ifndef QUOIN_STATE_WIRE_BUFFER_H
#define QUOIN_STATE_WIRE_BUFFER_H

#include "sdk/bytes.h"
#include "sdk/world_memory.h"

#include <quoin/wire.h>

#include <string.h>

// As qn_buffer_reserve, without a call while the bytes fit.
QN_INLINE bool qn_buffer_ensure(qn_buffer *buffer, size_t more) {
    return (more < buffer->capacity - buffer->length && !buffer->failed) ||
           qn_buffer_reserve(buffer, more);
}

// Appends bytes that the caller is to fill. Null on failure.
QN_INLINE void *qn_buffer_add(qn_buffer *buffer, size_t size) {
    if (!qn_buffer_ensure(buffer, size)) {
        return NULL;
    }
    buffer->length += size;
    return buffer->data + buffer->length - size;
}

QN_INLINE bool qn_put(qn_buffer *out, const void *bytes, size_t size) {
    void *place = qn_buffer_add(out, size);
    if (place != NULL && size > 0) {
        memcpy(place, bytes, size);
    }
    return place != NULL;
}

QN_INLINE void qn_put_byte(qn_buffer *out, unsigned byte) {
    qn_put(out, &(uint8_t){(uint8_t)byte}, 1);
}

QN_INLINE void qn_put_number(qn_buffer *out, const void *number, size_t size) {
    void *place = qn_buffer_add(out, size);
    if (place != NULL) {
        qn_copy_number(place, number, size);
    }
}

void qn_put_varint(qn_buffer *out, uint64_t number);

#endif
