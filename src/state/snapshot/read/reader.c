#include "state/snapshot/read/reader.h"

bool qn_read_damaged(const qn_snapshot_reader *r, const char *why) {
    qn_fail(r->world, QN_ERROR_INVALID, "it is damaged: %s", why);
    return false;
}

const uint8_t *qn_read_bytes(qn_snapshot_reader *r, size_t count, size_t size) {
    uint64_t length = (uint64_t)count * size;
    const uint8_t *bytes = length <= SIZE_MAX ? qn_bytes_take(&r->left, (size_t)length) : NULL;
    if (bytes == NULL) {
        qn_read_damaged(r, "its body ends too soon");
    }
    return bytes;
}

bool qn_read_number(qn_snapshot_reader *r, size_t size, uint64_t *number) {
    const uint8_t *bytes = qn_read_bytes(r, 1, size);
    *number = bytes == NULL ? 0 : qn_load_little(bytes, size);
    return bytes != NULL;
}

bool qn_read_count(qn_snapshot_reader *r, size_t least, uint32_t *count) {
    const uint8_t *bytes = qn_read_bytes(r, 1, sizeof(uint32_t));
    uint64_t number = bytes == NULL ? 0 : qn_load_u32(bytes);
    bool read = bytes != NULL &&
                (number * least <= r->left.length || qn_read_damaged(r, "a count is too large"));
    *count = read ? (uint32_t)number : 0;
    return read;
}
