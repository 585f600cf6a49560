// Names, for modules that read what people type.
#ifndef QUOIN_TEXT_H
#define QUOIN_TEXT_H

#include "base.h"

QN_BEGIN_DECLARATIONS

// Reads the UTF-8 character that the text begins with, and returns its length; zero if there is
// none, as for an overlong form or a surrogate. It never reads beyond a zero byte.
QN_API size_t qn_text_decode(const char *text, size_t length, uint32_t *code);

// Whether the text can name a type, field or enumerator: 1 to 64 bytes of letters, digits, `_` and
// UTF-8 characters outside ASCII, not beginning with a digit.
QN_API bool qn_text_is_identifier(const char *text, size_t length);

// Finds the known name nearest to a misspelt one. Fill in `wanted` and `length`, offer each known
// name, and read `nearest`, which is null if none was close.
typedef struct qn_suggestion {
    const char *wanted;
    size_t length;
    const char *nearest;
    size_t distance;
} qn_suggestion;

QN_API void qn_suggestion_offer(qn_suggestion *suggestion, const char *name);

QN_END_DECLARATIONS

#endif
