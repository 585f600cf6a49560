#include "transport/token/printable.h"

#include "sdk/text.h"

// The length of the character that the text begins with; zero unless it is printable.
static size_t printable_length(const char *text, size_t length) {
    uint32_t code = 0;
    size_t taken = qn_text_decode(text, length, &code);
    bool is_control = code < 0x20 || (code >= 0x7F && code < 0xA0);
    return is_control ? 0 : taken;
}

bool qn_printable_check(const char *text) {
    for (size_t left = strlen(text); left > 0;) {
        size_t taken = printable_length(text, left);
        if (taken == 0) {
            return false;
        }
        text += taken;
        left -= taken;
    }
    return true;
}

void qn_printable_copy(char *to, size_t size, qn_bytes text) {
    const char *from = (const char *)text.data;
    size_t at = 0;
    while (at < text.length && from[at] != '\0') {
        size_t taken = printable_length(from + at, text.length - at);
        if (at + QN_MAX(taken, 1) >= size) {
            break;
        }
        if (taken == 0) {
            to[at++] = '?';
        } else {
            memcpy(to + at, from + at, taken);
            at += taken;
        }
    }
    to[at] = '\0';
}
