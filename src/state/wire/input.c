#include "state/wire/input.h"

bool qn_input_fail(qn_input *in) {
    if (in->status == QN_OK) {
        in->status = qn_last_failure(in->world);
    }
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

const qn_type *qn_take_type(qn_input *in) {
    if (in->status != QN_OK) {
        return NULL;
    }
    const qn_type *type = qn_type_decode(in->world, &in->left);
    if (type == NULL) {
        qn_input_fail(in);
    }
    return type;
}
