// Characters and names, in any locale.
#ifndef QUOIN_BASE_TEXT_H
#define QUOIN_BASE_TEXT_H

#include <quoin/text.h>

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

// 64-bit FNV-1a. Component ids are made with it, so it can never change.
#define QN_HASH_START UINT64_C(0xcbf29ce484222325)

QN_INLINE uint64_t qn_hash_step(uint64_t hash, uint64_t next) {
    return (hash ^ next) * UINT64_C(0x100000001b3);
}

uint64_t qn_hash_text(const char *text, size_t length);

#endif
