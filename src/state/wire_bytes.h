// Numbers in and out of bytes, and buffers as growing arrays.
#ifndef QUOIN_STATE_WIRE_BYTES_H
#define QUOIN_STATE_WIRE_BYTES_H

#include <quoin/id_map.h>
#include <quoin/quoin.h>
#include <quoin/wire.h>

#include <string.h>

enum {
    QN_MOST_VARINT = 10
};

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

QN_INLINE bool qn_is_little_endian(void) {
    const uint16_t probe = 1;
    return *(const uint8_t *)&probe == 1;
}

// Between the machine's byte order and the format's.
QN_INLINE void qn_copy_number(void *to, const void *from, size_t size) {
    for (size_t i = 0; i < size; i++) {
        ((uint8_t *)to)[i] = ((const uint8_t *)from)[qn_is_little_endian() ? i : size - 1 - i];
    }
}

QN_INLINE uint32_t qn_load_u32(const uint8_t *bytes) {
    uint32_t number;
    qn_copy_number(&number, bytes, sizeof number);
    return number;
}

QN_INLINE uint64_t qn_load_u64(const uint8_t *bytes) {
    uint64_t number;
    qn_copy_number(&number, bytes, sizeof number);
    return number;
}

QN_INLINE uint64_t qn_join(uint32_t high, uint32_t low) {
    return (uint64_t)high << 32 | low;
}

QN_INLINE uint64_t qn_zigzag(int64_t number) {
    return (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0);
}

QN_INLINE int64_t qn_unzigzag(uint64_t number) {
    return (int64_t)(number >> 1 ^ (0 - (number & 1)));
}

QN_INLINE bool qn_buffer_room(qn_buffer *buffer, size_t more) {
    return (more < buffer->capacity - buffer->length && !buffer->failed) ||
           qn_buffer_reserve(buffer, more);
}

// Appends bytes that the caller is to fill. Null on failure.
QN_INLINE void *qn_buffer_add(qn_buffer *buffer, size_t size) {
    if (!qn_buffer_room(buffer, size)) {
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

QN_INLINE uint8_t *qn_store_varint(uint8_t *at, uint64_t number) {
    for (; number > 0x7F; number >>= 7) {
        *at++ = (uint8_t)(number | 0x80);
    }
    *at = (uint8_t)number;
    return at + 1;
}

void qn_put_varint(qn_buffer *out, uint64_t number);

// Bytes from anywhere. Only the first fault is reported; from then on every read gives zero.
typedef struct qn_input {
    const qn_world *world;
    qn_bytes left;
    qn_status status;
} qn_input;

// Both return false. The second is for a failure that has been reported.
bool qn_input_refuse(qn_input *in, const char *why);
bool qn_input_fail(qn_input *in);

// Null if there are too few.
const uint8_t *qn_take(qn_input *in, size_t size);
uint8_t qn_take_byte(qn_input *in);
uint64_t qn_take_varint(qn_input *in, uint64_t most);

#endif
