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
    if (qn_buffer_room(out, QN_MOST_VARINT)) {
        out->length = (size_t)(qn_store_varint(out->data + out->length, number) - out->data);
    }
}

bool qn_input_fail(qn_input *in) {
    in->status = in->status == QN_OK ? qn_wire_failure(in->world) : in->status;
    return false;
}

bool qn_input_refuse(qn_input *in, const char *why) {
    if (in->status == QN_OK) {
        in->status = qn_fail(in->world, QN_ERROR_INVALID, "what was sent is malformed: %s", why);
    }
    return false;
}

const uint8_t *qn_take(qn_input *in, size_t size) {
    const uint8_t *bytes = in->status == QN_OK ? qn_bytes_take(&in->left, size) : NULL;
    if (bytes == NULL) {
        qn_input_refuse(in, "it ends too soon");
    }
    return bytes;
}

uint8_t qn_take_byte(qn_input *in) {
    const uint8_t *byte = qn_take(in, 1);
    return byte == NULL ? 0 : *byte;
}

uint64_t qn_take_varint(qn_input *in, uint64_t most) {
    if (in->status != QN_OK) {
        return 0;
    }
    uint64_t number = 0;
    qn_varint_result result = qn_bytes_take_varint(&in->left, 9, &number);
    if (result == QN_VARINT_OK && number <= most) {
        return number;
    }
    bool is_short = result == QN_VARINT_CUT_SHORT;
    qn_input_refuse(in, is_short ? "it ends too soon" : "a number is too large");
    return 0;
}
