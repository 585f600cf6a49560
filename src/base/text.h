// Characters and names, in any locale.
#ifndef QUOIN_BASE_TEXT_H
#define QUOIN_BASE_TEXT_H

#include "base/compiler.h"

#include <string.h>

QN_INLINE bool qn_is_digit(char c) {
    return c >= '0' && c <= '9';
}

QN_INLINE bool qn_is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

QN_INLINE bool qn_is_name_start(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (unsigned char)c >= 0x80;
}

QN_INLINE int qn_lower(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

// A digit's value in bases up to 16, or 16.
QN_INLINE unsigned qn_digit_value(char c) {
    int lower = qn_lower(c);
    if (qn_is_digit(c)) {
        return (unsigned)(c - '0');
    }
    return lower >= 'a' && lower <= 'f' ? (unsigned)(lower - 'a' + 10) : 16;
}

// Whether counted text is exactly `word`.
QN_INLINE bool qn_text_is(const char *text, size_t length, const char *word) {
    return strlen(word) == length && memcmp(text, word, length) == 0;
}

// Whether queries or scenes use the word, so that it cannot name a component.
bool qn_is_reserved_word(const char *name);

// As qn_text_is, in either case; `word` is in lower case.
bool qn_text_is_loosely(const char *text, size_t length, const char *word);

// Reads the UTF-8 character that the text begins with, and returns its length; zero if there is
// none, as for an overlong form or a surrogate. It never reads beyond a zero byte.
size_t qn_text_decode(const char *text, size_t length, uint32_t *code);

// Writes a character of at most U+10FFFF as UTF-8, and returns its length, from 1 to 4.
size_t qn_text_encode(uint32_t code, char *text);

// Whether the text can name a type, field or enumerator: 1 to 64 bytes of letters, digits, `_` and
// UTF-8 characters outside ASCII, not beginning with a digit.
bool qn_text_is_identifier(const char *text, size_t length);

// Finds the known name nearest to a misspelt one. Fill in `wanted` and `length`, offer each known
// name, and read `nearest`, which is null if none was close.
typedef struct qn_suggestion {
    const char *wanted;
    size_t length;
    const char *nearest;
    size_t distance;
} qn_suggestion;

void qn_suggestion_offer(qn_suggestion *suggestion, const char *name);

// 64-bit FNV-1a. Component ids are made with it, so it can never change.
#define QN_HASH_START UINT64_C(0xcbf29ce484222325)

QN_INLINE uint64_t qn_hash_step(uint64_t hash, uint64_t next) {
    return (hash ^ next) * UINT64_C(0x100000001b3);
}

uint64_t qn_hash_text(const char *text, size_t length);

#endif
