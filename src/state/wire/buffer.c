#include "state/wire/buffer.h"

bool qn_buffer_reserve(qn_buffer *buffer, size_t more) {
    if (buffer->failed || more < buffer->capacity - buffer->length) {
        return !buffer->failed;
    }
    uint8_t *data = NULL;
    size_t capacity = 64 + buffer->length + (more > buffer->capacity ? more : buffer->capacity);
    if (more > SIZE_MAX / 4 || buffer->capacity > SIZE_MAX / 4) {
        qn_fail(buffer->world, QN_ERROR_MEMORY, "out of memory");
    } else {
        data = qn_memory_resize(buffer->world, buffer->data, capacity);
    }
    buffer->failed = data == NULL;
    if (data != NULL) {
        buffer->data = data;
        buffer->capacity = capacity;
    }
    return data != NULL;
}

void qn_buffer_free(qn_buffer *buffer) {
    qn_wire_release(buffer->world, buffer->data);
    *buffer = (qn_buffer){.world = buffer->world};
}

bool qn_buffer_cover(qn_buffer *buffer, size_t length) {
    if (length <= buffer->length) {
        return true;
    }
    size_t more = length - buffer->length;
    void *added = qn_buffer_add(buffer, more);
    if (added != NULL) {
        memset(added, 0, more);
    }
    return added != NULL;
}

void qn_put_varint(qn_buffer *out, uint64_t number) {
    if (qn_buffer_ensure(out, QN_MOST_VARINT)) {
        out->length = (size_t)(qn_store_varint(out->data + out->length, number) - out->data);
    }
}
