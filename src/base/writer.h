// Writing text into a buffer of fixed size, and errors into their messages.
#ifndef QUOIN_BASE_WRITER_H
#define QUOIN_BASE_WRITER_H

#include "base/text.h"

#include <stdarg.h>

// As with snprintf, the text is always terminated, and `length` counts what did not fit too.
typedef struct qn_writer {
    char *buffer;
    size_t capacity;
    size_t length;
} qn_writer;

qn_writer qn_writer_make(char *buffer, size_t capacity);
void qn_write_bytes(qn_writer *writer, const char *text, size_t length);
void qn_write_text(qn_writer *writer, const char *text);
void qn_write_format(qn_writer *writer, const char *format, ...) QN_PRINTF(2, 3);

// In double quotes, with backslash escapes for quotes, backslashes and control characters.
void qn_write_quoted(qn_writer *writer, const char *text);

// `#slot.generation`, or `null`.
void qn_write_entity(qn_writer *writer, qn_entity entity);

typedef struct qn_label {
    char text[24];
} qn_label;

// The same, for a message: qn_entity_label(entity).text.
qn_label qn_entity_label(qn_entity entity);

// Each returns the error's status. The arguments may point into the old message.
qn_status qn_error_set(qn_error *error, qn_status status, const char *format, ...) QN_PRINTF(3, 4);
qn_status qn_error_set_list(qn_error *error, qn_status status, const char *format,
                            va_list arguments) QN_PRINTF(3, 0);
qn_status qn_error_memory(qn_error *error);

// "unknown <what> 'wanted'", followed by the suggestion's nearest name if it has one.
qn_status qn_error_unknown(qn_error *error, const char *what, const qn_suggestion *suggestion);

// How many of the text's bytes a message should quote: few enough, and whole characters.
int qn_quoted_length(const char *text, size_t length);

#endif
