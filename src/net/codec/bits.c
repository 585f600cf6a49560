#include "net/codec/bits.h"

bool qn_net_fault(net_reader *in, const char *fault) {
    if (in->fault == NULL) {
        in->fault = fault;
    }
    return false;
}

static bool has(net_reader *in, size_t bits) {
    if (in->fault != NULL) {
        return false;
    }
    if (bits > in->bytes.length * 8 - in->at) {
        return qn_net_fault(in, "it ends too soon");
    }
    return true;
}

uint64_t qn_net_get(net_reader *in, unsigned count) {
    assert(count <= 64);
    if (!has(in, count)) {
        return 0;
    }
    uint64_t value = 0;
    // One load does it, unless the word would reach past the end.
    if (count <= 56 && in->at / 8 + 8 <= in->bytes.length) {
        value =
            qn_load_u64(in->bytes.data + in->at / 8) >> in->at % 8 & ((UINT64_C(1) << count) - 1);
        in->at += count;
        return value;
    }
    for (unsigned i = 0; i < count; i++, in->at++) {
        value |= (uint64_t)(in->bytes.data[in->at / 8] >> in->at % 8 & 1) << i;
    }
    return value;
}

uint64_t qn_net_get_count(net_reader *in) {
    unsigned zeros = 0;
    while (qn_net_get(in, 1) == 0) {
        if (in->fault != NULL || ++zeros > 32) {
            return qn_net_fault(in, "a count is too large");
        }
    }
    uint64_t count = (UINT64_C(1) << zeros) - 1 + qn_net_get(in, zeros);
    return in->fault == NULL ? count : 0;
}

unsigned qn_net_get_width(net_reader *in) {
    uint64_t width = qn_net_get(in, 4);
    if (width == 15) {
        width += qn_net_get(in, 6);
    }
    if (width > 64) {
        qn_net_fault(in, "a number is too wide");
        return 0;
    }
    return (unsigned)width;
}

uint64_t qn_net_get_number(net_reader *in) {
    return qn_net_get(in, qn_net_get_width(in));
}

void qn_net_get_bytes(net_reader *in, uint8_t *bytes, size_t length) {
    for (size_t i = 0; i < length; i++) {
        bytes[i] = (uint8_t)qn_net_get(in, 8);
    }
}

void qn_net_skip_bytes(net_reader *in, size_t length) {
    if (has(in, length * 8)) {
        in->at += length * 8;
    }
}

bool qn_net_get_end(net_reader *in) {
    size_t left = in->bytes.length * 8 - in->at;
    if (left >= 8 || qn_net_get(in, (unsigned)left) != 0) {
        qn_net_fault(in, "something follows its end");
    }
    return in->fault == NULL;
}

qn_status qn_net_refuse(const qn_world *world, const net_reader *in, const char *what) {
    assert(in->fault != NULL);
    return qn_fail(world, QN_ERROR_INVALID, "%s is refused: %s", what, in->fault);
}
