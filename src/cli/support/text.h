// Growing text, and making any bytes safe for a terminal or for JSON.
//
// As in memory.h, running out of memory ends the command.
#ifndef QUOIN_CLI_SUPPORT_TEXT_H
#define QUOIN_CLI_SUPPORT_TEXT_H

#include "cli/support/memory.h"

#include <stdbool.h>
#include <stdio.h>

// Zero is an empty one.
typedef struct text_buffer {
    char *bytes;
    size_t length;
    size_t capacity;
} text_buffer;

// Returns space for `size` bytes and a zero byte at the end. Add what is used of it to `length`.
char *text_reserve(text_buffer *out, size_t size);

void text_add_bytes(text_buffer *out, const char *bytes, size_t length);
void text_add(text_buffer *out, const char *string);

// Adds what `write(..., buffer, capacity)` writes. It returns the length, as snprintf, and may be
// called twice.
#define TEXT_ADD_WRITTEN(out, write, ...)                                \
    do {                                                                 \
        char *space_ = text_reserve(out, 0);                             \
        size_t capacity_ = (out)->capacity - (out)->length;              \
        size_t length_ = write(__VA_ARGS__, space_, capacity_);          \
        if (length_ >= capacity_) {                                      \
            write(__VA_ARGS__, text_reserve(out, length_), length_ + 1); \
        }                                                                \
        (out)->length += length_;                                        \
    } while (0)

// Escapes control characters and those that reorder a line, and replaces what is not UTF-8.
void text_add_printable(text_buffer *out, const char *string);
// The same, but it keeps line breaks, and ends in one.
void text_add_lines(text_buffer *out, const char *string);

// Makes the C library's characters those of UTF-8, whatever the user's locale, if it can.
void text_use_unicode(void);

// The columns that printable text takes in a terminal.
size_t text_width(const char *string);

// Writes the text out and empties it.
bool text_flush(text_buffer *out, FILE *stream);
void text_free(text_buffer *out);

// Prints a message, which may quote the user's text, on standard error.
void text_print_message(const char *prefix, const char *message);

#endif
