#include "base/text.h"

#include "base/compiler.h"

#include <quoin/type.h>

size_t qn_text_decode(const char *text, size_t length, uint32_t *code) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *at = (const unsigned char *)text;
    *code = length > 0 ? at[0] : 0;
    // Any byte that cannot begin a longer character is either ASCII or invalid.
    if (*code < 0xC0 || *code >= 0xF8) {
        return length > 0 && *code < 0x80;
    }
    const size_t size = 2 + (size_t)(at[0] >= 0xE0) + (at[0] >= 0xF0);
    *code &= 0x7FU >> size;
    for (size_t i = 1; i < size; i++) {
        if (i == length || (at[i] & 0xC0) != 0x80) {
            return 0;
        }
        *code = *code << 6 | (at[i] & 0x3FU);
    }
    bool overlong = *code < least[size];
    bool surrogate = (*code & ~0x7FFU) == 0xD800;
    if (overlong || surrogate || *code > 0x10FFFF) {
        return 0;
    }
    return size;
}

size_t qn_text_encode(uint32_t code, char *text) {
    static const unsigned char leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    const size_t tail = (size_t)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    for (size_t i = tail; i > 0; i--) {
        text[i] = (char)(0x80 | (code & 0x3F));
        code >>= 6;
    }
    text[0] = (char)(leads[tail] | code);
    return tail + 1;
}

bool qn_text_is_identifier(const char *text, size_t length) {
    if (length == 0 || length > QN_MAX_NAME || !qn_is_name_start(text[0])) {
        return false;
    }
    for (size_t i = 0, size = 0; i < length; i += size) {
        size = qn_text_decode(text + i, length - i, &(uint32_t){0});
        if (size == 0 || (!qn_is_name_start(text[i]) && !qn_is_digit(text[i]))) {
            return false;
        }
    }
    return true;
}

bool qn_is_reserved_word(const char *name) {
    static const char *const reserved[] = {"Entity", "mut",     "res",      "has",  "any", "except",
                                           "allow",  "sources", "children", "from", "id",  "was"};
    for (size_t i = 0; i < QN_COUNT_OF(reserved); i++) {
        if (strcmp(name, reserved[i]) == 0) {
            return true;
        }
    }
    return false;
}

bool qn_text_is_loosely(const char *text, size_t length, const char *word) {
    if (strlen(word) != length) {
        return false;
    }
    for (size_t i = 0; i < length; i++) {
        if (qn_lower(text[i]) != word[i]) {
            return false;
        }
    }
    return true;
}

uint64_t qn_hash_text(const char *text, size_t length) {
    uint64_t hash = QN_HASH_START;
    for (size_t i = 0; i < length; i++) {
        hash = qn_hash_step(hash, (unsigned char)text[i]);
    }
    return hash;
}

enum {
    LONGEST_COMPARED = 128
};

// How many letters must be added, dropped, replaced or swapped with the next, case aside.
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    uint8_t rows[3][LONGEST_COMPARED + 1] = {{0}};
    for (size_t j = 0; j <= b_length; j++) {
        rows[0][j] = (uint8_t)j;
    }
    for (size_t i = 1; i <= a_length; i++) {
        uint8_t *row = rows[i % 3];
        const uint8_t *above = rows[(i + 2) % 3];
        const uint8_t *two_above = rows[(i + 1) % 3];
        row[0] = (uint8_t)i;
        for (size_t j = 1; j <= b_length; j++) {
            int best = above[j - 1] + (qn_lower(a[i - 1]) != qn_lower(b[j - 1]));
            best = QN_MIN(best, QN_MIN(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                best = QN_MIN(best, two_above[j - 2] + 1);
            }
            row[j] = (uint8_t)best;
        }
    }
    return rows[a_length % 3][b_length];
}

void qn_suggestion_offer(qn_suggestion *suggestion, const char *name) {
    size_t length = strlen(name);
    size_t longer = QN_MAX(length, suggestion->length);
    size_t allowed = (longer + 2) / 3;
    if (longer > LONGEST_COMPARED || longer - QN_MIN(length, suggestion->length) > allowed) {
        return;
    }
    size_t distance = edit_distance(suggestion->wanted, suggestion->length, name, length);
    if (distance <= allowed && (suggestion->nearest == NULL || distance < suggestion->distance)) {
        suggestion->nearest = name;
        suggestion->distance = distance;
    }
}
