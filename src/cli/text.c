#define _XOPEN_SOURCE 700 // wcwidth

#include "text.h"
#include "command.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum {
    REPLACEMENT = 0xFFFD
};

void *resize_or_exit(void *block, size_t count, size_t size) {
    void *resized = count < SIZE_MAX / size ? realloc(block, (count + 1) * size) : NULL;
    if (resized == NULL) {
        (void)fputs("quoin: out of memory\n", stderr);
        exit(STATUS_FAILED);
    }
    return resized;
}

char *text_reserve(text *out, size_t size) {
    if (out->capacity - out->length <= size) {
        out->bytes = resize_or_exit(out->bytes, out->length + size + 1, 2);
        out->capacity = (out->length + size + 1) * 2;
    }
    return out->bytes + out->length;
}

void text_add_bytes(text *out, const char *bytes, size_t length) {
    char *room = text_reserve(out, length);
    memcpy(room, bytes, length);
    room[length] = '\0';
    out->length += length;
}

void text_add(text *out, const char *string) {
    text_add_bytes(out, string, strlen(string));
}

// Passes one character, or one byte that starts none, which gives REPLACEMENT.
static uint32_t next_character(const char **string) {
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *at = (const unsigned char *)(*string)++;
    if (at[0] < 0xC0 || at[0] >= 0xF8) {
        return at[0] < 0x80 ? at[0] : REPLACEMENT;
    }
    size_t tail = (size_t)1 + (at[0] >= 0xE0) + (at[0] >= 0xF0);
    uint32_t code = at[0] & (0x3FU >> tail);
    for (size_t i = 1; i <= tail; i++) {
        if ((at[i] & 0xC0) != 0x80) {
            return REPLACEMENT;
        }
        code = code << 6 | (at[i] & 0x3FU);
    }
    if (code < least[tail] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) {
        return REPLACEMENT;
    }
    *string += tail;
    return code;
}

static bool needs_escape(uint32_t code) {
    bool controls = code < 0x20 || (code >= 0x7F && code <= 0x9F);
    bool breaks_or_reorders =
        (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return controls || breaks_or_reorders || code == REPLACEMENT;
}

typedef enum setting {
    IN_LINE,
    IN_LINES,
    IN_QUOTES
} setting;

static void add_escaped(text *out, const char *string, setting where) {
    while (*string != '\0') {
        const char *start = string;
        uint32_t code = next_character(&string);
        if (code == '\n' && where == IN_LINES) {
            text_add(out, *string != '\0' ? "\n" : "");
        } else if (code == '\n' || code == '\t') {
            text_add(out, code == '\n' ? "\\n" : "\\t");
        } else if (needs_escape(code)) {
            out->length += (size_t)snprintf(text_reserve(out, 6), 7, "\\u%04x", (unsigned)code);
        } else {
            text_add(out, where == IN_QUOTES && (code == '"' || code == '\\') ? "\\" : "");
            text_add_bytes(out, start, (size_t)(string - start));
        }
    }
}

void text_add_printable(text *out, const char *string) {
    add_escaped(out, string, IN_LINE);
}

void text_add_lines(text *out, const char *string) {
    add_escaped(out, string, IN_LINES);
    text_add(out, "\n");
}

void text_add_quoted(text *out, const char *string) {
    text_add(out, "\"");
    add_escaped(out, string, IN_QUOTES);
    text_add(out, "\"");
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
    while (*string != '\0') {
        uint32_t code = next_character(&string);
        width += code < 0x80 ? 1 : character_width(code);
    }
    return width;
}

bool text_flush(text *out, FILE *stream) {
    size_t length = out->length;
    out->length = 0;
    return length == 0 || fwrite(out->bytes, 1, length, stream) == length;
}

void text_free(text *out) {
    free(out->bytes);
    *out = (text){0};
}
