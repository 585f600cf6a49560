// Growing text, and making any bytes safe for a terminal or for JSON.
//
// The command has nothing to save, so running out of memory here ends it with status 1.
#ifndef QUOIN_CLI_OUTPUT_TEXT_H
#define QUOIN_CLI_OUTPUT_TEXT_H

#include <stdbool.h>
#include <stdio.h>

// Zero is an empty one.
typedef struct text {
    char *bytes;
    size_t length;
    size_t capacity;
} text;

// Returns room for `size` bytes and a zero byte at the end. Add what is used of it to `length`.
char *text_reserve(text *out, size_t size);

void text_add_bytes(text *out, const char *bytes, size_t length);
void text_add(text *out, const char *string);

// Adds what `write(..., buffer, capacity)` writes. It returns the length, as snprintf, and may be
// called twice.
#define TEXT_ADD_WRITTEN(out, write, ...)                                \
    do {                                                                 \
        char *room_ = text_reserve(out, 0);                              \
        size_t capacity_ = (out)->capacity - (out)->length;              \
        size_t length_ = write(__VA_ARGS__, room_, capacity_);           \
        if (length_ >= capacity_) {                                      \
            write(__VA_ARGS__, text_reserve(out, length_), length_ + 1); \
        }                                                                \
        (out)->length += length_;                                        \
    } while (0)

// Escapes control characters and those that reorder a line, and replaces what is not UTF-8.
void text_add_printable(text *out, const char *string);
// The same, but it keeps line breaks, and ends in one.
void text_add_lines(text *out, const char *string);

// Makes the C library's characters those of UTF-8, whatever the user's locale, if it can.
void text_use_unicode(void);

// The columns that printable text takes in a terminal.
size_t text_width(const char *string);

// Writes the text out and empties it.
bool text_flush(text *out, FILE *stream);
void text_free(text *out);

// As realloc, for `count` items.
void *resize_or_exit(void *block, size_t count, size_t size);

#endif
