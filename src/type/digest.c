#include "type/digest.h"

#include "type/shape.h"

// Each step can be reversed, so a change within one word always gives another digest. The shifts
// keep changes to the top bits of two words, such as two signs, from cancelling out.
static uint64_t mix(uint64_t digest, uint64_t word) {
    digest = (digest ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    digest = (digest ^ digest >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return digest ^ digest >> 29;
}

static uint64_t digest_bytes(uint64_t digest, const char *bytes, size_t size) {
    uint64_t word = 0;
    for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        digest = mix(digest, word);
    }
    if (size == 0) {
        return digest;
    }
    word = 0;
    for (size_t i = 0; i < size; i++) {
        word = word << 8 | (uint8_t)bytes[i];
    }
    return mix(digest, word);
}

// Covers what lies outside the value's own bytes.
static uint64_t digest_owned(uint64_t digest, const qn_type *type, const void *value) {
    if ((type->traits & QN_TRAIT_OWNS) == 0) {
        return digest;
    }
    if (type->kind == QN_KIND_STRING) {
        qn_string string = qn_string_read(type->foreign, value);
        return digest_bytes(digest, string, strlen(string) + 1);
    }
    if (type->kind == QN_KIND_LIST) {
        qn_list list = qn_list_read(type->foreign, value);
        digest = digest_bytes(digest, list.items, list.count * type->element->size);
    }
    if (type->kind != QN_KIND_STRUCT && (type->element->traits & QN_TRAIT_OWNS) == 0) {
        return digest;
    }
    for (size_t i = 0; i < qn_subvalue_count(type, value); i++) {
        qn_subvalue inner = qn_subvalue_at(type, value, i);
        digest = digest_owned(digest, inner.type, inner.value);
    }
    return digest;
}

uint64_t qn_digest_value(uint64_t digest, const qn_type *type, const void *value) {
    digest = digest_bytes(digest, value, type->size);
    return (type->traits & QN_TRAIT_OWNS) != 0 ? digest_owned(digest, type, value) : digest;
}
