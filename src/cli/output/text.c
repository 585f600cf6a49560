#define _XOPEN_SOURCE 700 // wcwidth

#include "cli/output/text.h"
#include "cli/options/command.h"

#include <quoin/print.h>

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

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

void text_add_printable(text *out, const char *string) {
    TEXT_ADD_WRITTEN(out, qn_print_text, string, strlen(string), QN_PRINT_PLAIN);
}

void text_add_lines(text *out, const char *string) {
    do {
        size_t length = strcspn(string, "\n");
        TEXT_ADD_WRITTEN(out, qn_print_text, string, length, QN_PRINT_PLAIN);
        text_add(out, "\n");
        string += length + (string[length] != '\0');
    } while (*string != '\0');
}

// Passes one character of printable text, which is always UTF-8.
static uint32_t next_character(const char **string) {
    uint32_t code = (unsigned char)*(*string)++;
    code &= code >= 0xF0 ? 0x07 : code >= 0xE0 ? 0x0F : code >= 0xC0 ? 0x1F : 0x7F;
    for (; ((unsigned char)**string & 0xC0) == 0x80; (*string)++) {
        code = code << 6 | ((unsigned char)**string & 0x3FU);
    }
    return code;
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
