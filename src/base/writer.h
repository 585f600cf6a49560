// Writing text into a buffer, fixed or growing, and errors into their messages.
#ifndef QUOIN_BASE_WRITER_H
#define QUOIN_BASE_WRITER_H

#include "base/heap.h"
#include "base/text.h"

#include <stdarg.h>

// As with snprintf, the text is always terminated, and `length` counts what did not fit too.
typedef struct qn_writer {
    char *buffer;
    size_t capacity;
    size_t length;
    const qn_heap *heap; // which the buffer grows in; null if it is fixed
    size_t limit;        // the longest text that it grows for
} qn_writer;

qn_writer qn_writer_make(char *buffer, size_t capacity);

// Its buffer is null until the first write. Past `limit` bytes, or when memory runs out, it stops
// growing and only counts, so one qn_writer_is_whole at the end checks all the writes.
qn_writer qn_writer_growing(const qn_heap *heap, size_t limit);

// Leaves a growing writer empty, and ready for use.
void qn_writer_free(qn_writer *writer);

// Whether the buffer holds all that was written.
QN_INLINE bool qn_writer_is_whole(const qn_writer *writer) {
    return writer->length < writer->capacity || writer->length == 0;
}

// Space at the end for `size` bytes and a zero byte, or null if there is none. Add what you use of
// it to `length`.
char *qn_writer_reserve(qn_writer *writer, size_t size);

// Adds what `print(..., buffer, capacity)` writes. That returns the length, as snprintf does, and
// is called a second time if the buffer had to grow.
#define QN_WRITE_PRINTED(writer, print, ...)                                                \
    do {                                                                                    \
        char *space_ = qn_writer_reserve(writer, 0);                                        \
        size_t left_ = space_ != NULL ? (writer)->capacity - (writer)->length : 0;          \
        size_t length_ = print(__VA_ARGS__, space_, left_);                                 \
        if (length_ >= left_ && qn_writer_reserve(writer, length_) != NULL) {               \
            length_ = print(__VA_ARGS__, (writer)->buffer + (writer)->length, length_ + 1); \
        }                                                                                   \
        (writer)->length += length_;                                                        \
    } while (0)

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
