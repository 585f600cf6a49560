#define _XOPEN_SOURCE 700 // wcwidth

#include "cli/support/text.h"
#include "sdk/core.h"

#include <assert.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

qn_writer text_writer(void) {
    return qn_writer_growing(command_heap(), SIZE_MAX);
}

void text_write_printable(qn_writer *out, const char *string) {
    QN_WRITE_PRINTED(out, qn_print_text, string, strlen(string), QN_PRINT_PLAIN);
}

void text_write_lines(qn_writer *out, const char *string) {
    do {
        size_t length = strcspn(string, "\n");
        QN_WRITE_PRINTED(out, qn_print_text, string, length, QN_PRINT_PLAIN);
        qn_write_text(out, "\n");
        string += length + (string[length] != '\0');
    } while (*string != '\0');
}

char *text_trim(char *words) {
    words += strspn(words, TEXT_SPACES);
    size_t length = strlen(words);
    while (length > 0 && strchr(TEXT_SPACES, words[length - 1]) != NULL) {
        length--;
    }
    words[length] = '\0';
    return words;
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

bool text_flush(qn_writer *out, FILE *stream) {
    assert(qn_writer_is_whole(out));
    size_t length = out->length;
    out->length = 0;
    return length == 0 || fwrite(out->buffer, 1, length, stream) == length;
}

void text_print_message(const char *prefix, const char *message) {
    qn_writer out = text_writer();
    qn_write_text(&out, prefix);
    text_write_lines(&out, message);
    (void)text_flush(&out, stderr);
    qn_writer_free(&out);
}
