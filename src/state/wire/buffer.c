#include "state/wire/buffer.h"

bool qn_buffer_reserve(qn_buffer *buffer, size_t more) {
    if (buffer->failed) {
        return false;
    }
    if (more < buffer->capacity - buffer->length) {
        return true;
    }
    if (more > SIZE_MAX / 4 || buffer->capacity > SIZE_MAX / 4) {
        buffer->failed = true;
        return qn_no_memory(buffer->world);
    }
    size_t capacity = 64 + buffer->length + QN_MAX(more, buffer->capacity);
    uint8_t *data = qn_memory_resize(buffer->world, buffer->data, capacity);
    if (data == NULL) {
        buffer->failed = true;
        return false;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void qn_buffer_free(qn_buffer *buffer) {
    qn_memory_free(buffer->world, buffer->data);
    *buffer = (qn_buffer){.world = buffer->world};
}

void qn_put_varint(qn_buffer *out, uint64_t number) {
    if (qn_buffer_ensure(out, QN_MOST_VARINT)) {
        out->length = (size_t)(qn_store_varint(out->data + out->length, number) - out->data);
    }
}
