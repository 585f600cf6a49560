#include "scene/save/emitter.h"
#include "scene/parse/node.h"
#include "sdk/text.h"

#include <stdio.h>

enum {
    INDENT = 2,
    MAX_KEY = 128, // YAML allows a key 1024 characters, and an escape takes up to six
};

static char *extend(qn_emitter *emitter, size_t length) {
    if (length > QN_MAX_SCENE_BYTES - emitter->out.count) {
        qn_load_fail(emitter->load, QN_NOWHERE, QN_ERROR_LIMIT, "a scene may be at most %d MiB",
                     QN_MAX_SCENE_BYTES >> 20);
    }
    if (emitter->load->stopped || length == 0) {
        return NULL;
    }
    return QN_EXTEND(emitter->load, &emitter->out, length);
}

void qn_emit_bytes(qn_emitter *emitter, const char *bytes, size_t length) {
    char *to = extend(emitter, length);
    if (to != NULL) {
        memcpy(to, bytes, length);
    }
}

static void put(qn_emitter *emitter, const char *text) {
    qn_emit_bytes(emitter, text, strlen(text));
}

static void start_line(qn_emitter *emitter, size_t level) {
    put(emitter, emitter->out.count > 0 ? "\n" : "");
    char *to = extend(emitter, level * INDENT);
    if (to != NULL) {
        memset(to, ' ', level * INDENT);
    }
}

static void start_member(qn_emitter *emitter) {
    assert(emitter->depth > 0);
    size_t level = emitter->depth - 1;
    bool first = emitter->open[level].empty;
    emitter->open[level].empty = false;
    if (emitter->open[level].one_line) {
        put(emitter, first ? "" : ", ");
    } else if (emitter->json) {
        put(emitter, first ? "" : ",");
        start_line(emitter, level + 1);
    } else {
        start_line(emitter, level);
        put(emitter, emitter->open[level].is_map ? "" : "- ");
    }
}

// For what begins on the line of its key.
static void start_value(qn_emitter *emitter) {
    if (emitter->depth > 0 && emitter->open[emitter->depth - 1].is_map) {
        put(emitter, " ");
    } else if (emitter->depth > 0) {
        start_member(emitter);
    }
}

static void begin(qn_emitter *emitter, bool is_map, qn_spread spread) {
    size_t level = emitter->depth;
    assert(level < QN_MAX_SCENE_DEPTH);
    bool one_line =
        spread == QN_ONE_LINE ||
        (level > 0 && (emitter->open[level - 1].one_line || !emitter->open[level - 1].is_map));
    if (one_line || emitter->json) {
        start_value(emitter);
        put(emitter, is_map ? "{" : "[");
    }
    emitter->open[level].is_map = is_map;
    emitter->open[level].one_line = one_line;
    emitter->open[level].empty = true;
    emitter->depth++;
}

void qn_emit_map(qn_emitter *emitter, qn_spread spread) {
    begin(emitter, true, spread);
}

void qn_emit_sequence(qn_emitter *emitter, qn_spread spread) {
    begin(emitter, false, spread);
}

void qn_emit_end(qn_emitter *emitter) {
    assert(emitter->depth > 0);
    size_t level = --emitter->depth;
    bool is_map = emitter->open[level].is_map;
    if (emitter->open[level].one_line || emitter->json) {
        if (!emitter->open[level].one_line && !emitter->open[level].empty) {
            start_line(emitter, level);
        }
        put(emitter, is_map ? "}" : "]");
    } else if (emitter->open[level].empty) {
        put(emitter, is_map ? " {}" : " []");
    }
    put(emitter, level == 0 ? "\n" : "");
}

// Controls, what YAML takes for a line break or refuses, and what would reorder the line on screen.
static bool needs_escape(uint32_t code) {
    return code < 0x20 || (code >= 0x7F && code <= 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069) || code == 0xFEFF || code == 0xFFFE || code == 0xFFFF;
}

static bool is_letter(uint32_t code) {
    return ((code | 0x20) >= 'a' && (code | 0x20) <= 'z') || code == '_' ||
           (code >= 0x80 && !needs_escape(code));
}

// Whether some YAML reader would take the plain word for a bool or for null.
static bool is_keyword(const char *text) {
    static const char *const keywords[] = {"null", "true", "false", "yes", "no", "on", "off", NULL};
    char lower[sizeof "false"] = "";
    for (size_t i = 0; text[i] != '\0'; i++) {
        if (i + 1 == sizeof lower) {
            return false;
        }
        lower[i] = (char)(text[i] | 0x20);
    }
    size_t i = 0;
    while (keywords[i] != NULL && strcmp(keywords[i], lower) != 0) {
        i++;
    }
    return keywords[i] != NULL;
}

typedef enum text_style {
    PLAIN,
    QUOTED,
    BINARY,
} text_style;

static text_style choose_style(const char *text) {
    bool plain = *text != '\0' && !is_keyword(text);
    for (const char *at = text; *at != '\0';) {
        uint32_t code = 0;
        size_t length = qn_text_decode(at, SIZE_MAX, &code);
        if (length == 0) {
            return BINARY;
        }
        plain &= is_letter(code) || (at > text && strchr("0123456789-./~()", *at) != NULL) ||
                 (at > text && *at == ' ' && at[1] != '\0');
        at += length;
    }
    return plain ? PLAIN : QUOTED;
}

static void put_quoted(qn_emitter *emitter, const char *text) {
    static const char special[] = "\"\\\n\r\t";
    put(emitter, "\"");
    for (size_t length = 0; *text != '\0'; text += length) {
        uint32_t code = 0;
        length = qn_text_decode(text, SIZE_MAX, &code);
        const char *found = strchr(special, *text);
        if (found != NULL) {
            qn_emit_bytes(emitter, (char[]){'\\', "\"\\nrt"[found - special]}, 2);
        } else if (needs_escape(code)) {
            char escape[sizeof "\\u12345678"];
            (void)snprintf(escape, sizeof escape, "\\u%04X", (unsigned)code);
            put(emitter, escape);
        } else {
            qn_emit_bytes(emitter, text, length);
        }
    }
    put(emitter, "\"");
}

static void put_binary(qn_emitter *emitter, const char *text) {
    put(emitter, "!!binary \"");
    size_t length = strlen(text);
    for (size_t start = 0; start < length; start += 3) {
        size_t count = length - start < 3 ? length - start : 3;
        uint32_t bits = 0;
        for (size_t i = 0; i < count; i++) {
            bits |= (uint32_t)(unsigned char)text[start + i] << (16 - 8 * i);
        }
        char digits[] = "====";
        for (size_t i = 0; i <= count; i++) {
            digits[i] = QN_BASE64_DIGITS[bits >> (18 - 6 * i) & 63];
        }
        put(emitter, digits);
    }
    put(emitter, "\"");
}

static void put_text(qn_emitter *emitter, const char *text) {
    text_style chosen = choose_style(text);
    if (chosen == BINARY && emitter->json) {
        qn_load_fail(emitter->load, QN_NOWHERE, QN_ERROR_INVALID,
                     "'%.100s' is not UTF-8, which JSON needs; save as YAML", text);
    } else if (chosen == BINARY) {
        put_binary(emitter, text);
    } else if (chosen == QUOTED || emitter->json) {
        put_quoted(emitter, text);
    } else {
        put(emitter, text);
    }
}

void qn_emit_key(qn_emitter *emitter, const char *key) {
    start_member(emitter);
    put_text(emitter, key);
    put(emitter, ":");
}

void qn_emit_entry(qn_emitter *emitter, const char *section, size_t *count, const char *key) {
    if ((*count)++ == 0) {
        qn_emit_key(emitter, section);
        qn_emit_map(emitter, QN_LINE_EACH);
    }
    qn_emit_key(emitter, key);
}

void qn_emit_end_entries(qn_emitter *emitter, size_t count) {
    if (count > 0) {
        qn_emit_end(emitter);
    }
}

void qn_emit_text(qn_emitter *emitter, const char *text) {
    start_value(emitter);
    put_text(emitter, text);
}

void qn_emit_word(qn_emitter *emitter, const char *word) {
    start_value(emitter);
    put(emitter, word);
}

bool qn_emit_is_utf8(const char *text) {
    return choose_style(text) != BINARY;
}

bool qn_emit_suits_key(const char *text) {
    return *text != '\0' && strlen(text) <= MAX_KEY && qn_emit_is_utf8(text);
}
