#define _XOPEN_SOURCE 700 // wcwidth

#include "cli/support/text.h"
#include "sdk/core.h"
#include "sdk/text.h"

#include <assert.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

char *text_reserve(text_buffer *out, size_t size) {
    assert(out->length <= out->capacity);
    if (out->capacity - out->length <= size) {
        out->bytes = resize_or_exit(out->bytes, out->length + size + 1, 2);
        out->capacity = (out->length + size + 1) * 2;
    }
    return out->bytes + out->length;
}

void text_add_bytes(text_buffer *out, const char *bytes, size_t length) {
    char *space = text_reserve(out, length);
    memcpy(space, bytes, length);
    space[length] = '\0';
    out->length += length;
}

void text_add(text_buffer *out, const char *string) {
    text_add_bytes(out, string, strlen(string));
}

void text_add_printable(text_buffer *out, const char *string) {
    TEXT_ADD_WRITTEN(out, qn_print_text, string, strlen(string), QN_PRINT_PLAIN);
}

void text_add_lines(text_buffer *out, const char *string) {
    do {
        size_t length = strcspn(string, "\n");
        TEXT_ADD_WRITTEN(out, qn_print_text, string, length, QN_PRINT_PLAIN);
        text_add(out, "\n");
        string += length + (string[length] != '\0');
    } while (*string != '\0');
}

void text_use_unicode(void) {
    static bool locale_chosen = false;
    if (!locale_chosen && setlocale(LC_CTYPE, "C.UTF-8") == NULL) {
        (void)setlocale(LC_CTYPE, "");
    }
    locale_chosen = true;
}

static size_t character_width(uint32_t code) {
    text_use_unicode();
    int width = wcwidth((wchar_t)code);
    return width < 0 ? 1 : (size_t)width;
}

size_t text_width(const char *string) {
    size_t width = 0;
    size_t left = strlen(string);
    while (left > 0) {
        uint32_t code = 0;
        size_t length = qn_text_decode(string, left, &code);
        if (length == 0) {
            // A byte that is no character is printed as one replacement.
            code = '?';
            length = 1;
        }
        width += code < 0x80 ? 1 : character_width(code);
        string += length;
        left -= length;
    }
    return width;
}

bool text_flush(text_buffer *out, FILE *stream) {
    size_t length = out->length;
    out->length = 0;
    return length == 0 || fwrite(out->bytes, 1, length, stream) == length;
}

void text_free(text_buffer *out) {
    free(out->bytes);
    *out = (text_buffer){0};
}

void text_print_message(const char *prefix, const char *message) {
    text_buffer out = {0};
    text_add(&out, prefix);
    text_add_lines(&out, message);
    (void)text_flush(&out, stderr);
    text_free(&out);
}
