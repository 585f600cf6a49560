// Reading the words of a query or an update, and pointing at a fault in its text.
//
// A function that fails returns false or null and leaves a message, without reporting it.
#ifndef QUOIN_QUERY_SYNTAX_SCANNER_H
#define QUOIN_QUERY_SYNTAX_SCANNER_H

#include "base/arena.h"
#include "base/writer.h"

#include <quoin/value.h>

typedef struct qn_scanner {
    const char *text;
    const char *at;
    const qn_heap *heap;
    qn_arena *arena; // where what is read is kept
    qn_error *error;
    const char *fault; // where the message points
} qn_scanner;

// A piece of the text, copied, with its offset.
typedef struct qn_word {
    const char *text;
    uint32_t at;
} qn_word;

// A number, a string, true, false or null; or a bare name, given as a string.
typedef struct qn_literal {
    qn_scalar value;
    bool bare;
    uint32_t at;
} qn_literal;

// Adds the column to the error's message, and the text around it with a caret. Returns false.
bool qn_error_point(qn_error *error, const char *text, size_t at);

// Likewise for the scanner's own text and error.
bool qn_scan_point(qn_scanner *s, size_t at);

// Fails at the next character that is not white space.
bool qn_scan_fail(qn_scanner *s, qn_status status, const char *format, ...) QN_PRINTF(3, 4);
bool qn_scan_expected(qn_scanner *s, const char *what);

// Fails at an offset in the text.
bool qn_scan_fail_at(qn_scanner *s, size_t at, qn_status status, const char *format, ...)
    QN_PRINTF(4, 5);

// Replaces `*text` by a copy, unless it is longer than a query may be. `what` is for the message.
bool qn_scan_keep(qn_scanner *s, const char *what, const char **text);

// Zeroed memory from the scanner's arena.
void *qn_scan_allocate(qn_scanner *s, size_t count, size_t size);

// All of these pass over white space first.
char qn_scan_peek(qn_scanner *s);
bool qn_scan_accept(qn_scanner *s, const char *symbol);
bool qn_scan_expect(qn_scanner *s, const char *symbol);
bool qn_scan_keyword(qn_scanner *s, const char *word);
bool qn_scan_name(qn_scanner *s, const char *what, qn_word *name);
bool qn_scan_literal(qn_scanner *s, qn_literal *literal);

// Any number of `.field` and `[index]`, which must begin right at the scanner's position.
bool qn_scan_path(qn_scanner *s, qn_word *path);

// Whether qn_scan_path would read all of a text.
bool qn_is_field_path(const char *text);

#endif
