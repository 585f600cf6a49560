// Writing into a qn_buffer, which also serves as a growing array.
#ifndef QUOIN_STATE_WIRE_BUFFER_H
#define QUOIN_STATE_WIRE_BUFFER_H

#include "sdk/bytes.h"
#include "sdk/memory.h"

#include <quoin/id_map.h>
#include <quoin/quoin.h>
#include <quoin/wire.h>

#include <string.h>

// The status of the failure that was just reported.
QN_INLINE qn_status qn_wire_failure(const qn_world *world) {
    qn_status status = qn_last_error(world)->status;
    return status == QN_OK ? QN_ERROR_STATE : status;
}

QN_INLINE void qn_wire_release(const qn_world *world, const void *block) {
    if (block != NULL) {
        qn_memory_resize(world, (void *)block, 0);
    }
}

// Most maps here lead to an index, plus one.
QN_INLINE uint32_t qn_wire_recall(const qn_id_map *map, uint64_t key) {
    return (uint32_t)qn_id_map_get(map, key);
}

QN_INLINE bool qn_wire_remember(const qn_world *world, qn_id_map *map, uint64_t key,
                                uint32_t number) {
    return qn_id_map_reserve(world, map, 1) && qn_id_map_set(map, key, number);
}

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

// Lengthens it with zeroes, to `length` if it is shorter.
bool qn_buffer_cover(qn_buffer *buffer, size_t length);

#define QN_ITEMS_OF(buffer, type) ((type *)(void *)(buffer)->data)
#define QN_COUNT_IN(buffer, type) ((buffer)->length / sizeof(type))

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
