#include "scene/parse/patterns.h"

#include <errno.h>

enum {
    LONGEST_MATCH = UINT8_MAX, // bytes of the source
    // A byte is looked at again for each bracket around it, which this bounds.
    DEEPEST_MATCH = 6,
    // A text that has more is too varied to gain from further ones.
    MOST_PATTERNS = 4096,
};

typedef enum byte_class {
    CLASS_OTHER, // it may mean more to YAML than a pattern could show, or ends the line
    CLASS_WORD,
    CLASS_MARK,
    CLASS_OPENING,
    CLASS_CLOSING,
} byte_class;

// One stretch of the source, with each word cut to a letter.
typedef struct pattern_text {
    char text[LONGEST_MATCH + 1];
    uint8_t offsets[LONGEST_MATCH + 1]; // one more than there are bytes, for the end
    size_t length;
} pattern_text;

static void set_class(qn_patterns *patterns, const char *bytes, byte_class kind) {
    for (; *bytes != '\0'; bytes++) {
        patterns->classes[(unsigned char)*bytes] = (uint8_t)kind;
    }
}

static void fill_classes(qn_patterns *patterns) {
    set_class(patterns, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-/~",
              CLASS_WORD);
    set_class(patterns, " ,:\"'@", CLASS_MARK);
    set_class(patterns, "{[", CLASS_OPENING);
    set_class(patterns, "}]", CLASS_CLOSING);
}

// False unless the brackets close soon, with nothing but words and marks between them. One in
// quotes is miscounted here, which scanning the pattern brings to light.
static bool read_pattern(const uint8_t *classes, const unsigned char *bytes, size_t available,
                         pattern_text *made) {
    const size_t end = QN_MIN(available, LONGEST_MATCH);
    size_t depth = 0;
    size_t length = 0;
    for (size_t at = 0; at < end; length++) {
        made->offsets[length] = (uint8_t)at;
        const unsigned char byte = bytes[at++];
        const uint8_t kind = classes[byte];
        made->text[length] = (char)byte;
        if (kind == CLASS_WORD) {
            while (at < end && classes[bytes[at]] == CLASS_WORD) {
                at++;
            }
            // A dash is a part of a word only if more of the word follows.
            if (bytes[at - 1] == '-') {
                return false;
            }
            made->text[length] = 'w';
        } else if (kind == CLASS_OPENING) {
            if (++depth > DEEPEST_MATCH) {
                return false;
            }
        } else if (kind == CLASS_CLOSING) {
            if (--depth == 0) {
                made->length = length + 1;
                made->text[made->length] = '\0';
                made->offsets[made->length] = (uint8_t)at;
                return true;
            }
        } else if (kind == CLASS_OTHER) {
            return false;
        }
    }
    return false;
}

static bool take_token(struct fy_parser *parser, qn_pattern_token *token) {
    struct fy_token *given = fy_scan(parser);
    if (given == NULL) {
        return false;
    }
    *token = (qn_pattern_token){.type = fy_token_get_type(given),
                                .style = FYSS_PLAIN,
                                .start = (uint8_t)fy_token_start_mark(given)->input_pos,
                                .end = (uint8_t)fy_token_end_mark(given)->input_pos};
    if (token->type == FYTT_SCALAR) {
        token->style = fy_token_scalar_style(given);
    }
    // libfyaml's marks enclose only a scalar's content.
    if (token->style != FYSS_PLAIN) {
        token->start--;
        token->end++;
    }
    fy_scan_token_free(parser, given);
    return true;
}

static bool is_opening(enum fy_token_type type) {
    return type == FYTT_FLOW_MAPPING_START || type == FYTT_FLOW_SEQUENCE_START;
}

static bool is_closing(enum fy_token_type type) {
    return type == FYTT_FLOW_MAPPING_END || type == FYTT_FLOW_SEQUENCE_END;
}

// Returns how many tokens stand between the first byte and the last, or zero unless those two are a
// pair of brackets.
static size_t take_inner_tokens(struct fy_parser *parser, size_t length, qn_pattern_token *tokens,
                                size_t capacity) {
    qn_pattern_token token;
    if (!take_token(parser, &token) || token.type != FYTT_STREAM_START) {
        return 0;
    }
    if (!take_token(parser, &token) || !is_opening(token.type)) {
        return 0;
    }
    size_t depth = 1;
    for (size_t count = 0; count < capacity; count++) {
        if (!take_token(parser, &token) || token.type == FYTT_STREAM_END) {
            return 0;
        }
        depth += is_opening(token.type);
        depth -= is_closing(token.type);
        if (depth == 0) {
            return token.end == length ? count : 0;
        }
        tokens[count] = token;
    }
    return 0;
}

static void scan(qn_load *load, qn_patterns *patterns, const pattern_text *text,
                 qn_pattern *pattern) {
    // As a scene's own text does, it ends in a line break.
    char line[LONGEST_MATCH + 1];
    memcpy(line, text->text, text->length);
    line[text->length] = '\n';
    qn_pattern_token tokens[2 * LONGEST_MATCH]; // a colon makes two, and no byte more
    size_t count = 0;
    qn_fyaml library;
    if (qn_fyaml_open(load, line, text->length + 1, &library)) {
        count = take_inner_tokens(library.parser, text->length, tokens, QN_COUNT_OF(tokens));
        if (errno == ENOMEM && count == 0) {
            qn_load_fail_memory(load);
        }
    }
    qn_fyaml_close(&library);
    if (count == 0) {
        return;
    }
    const size_t size = count * sizeof *tokens;
    void *kept = qn_load_take(load, &patterns->memory, size, _Alignof(qn_pattern_token));
    if (kept != NULL) {
        pattern->tokens = memcpy(kept, tokens, size);
        pattern->token_count = (uint32_t)count;
    }
}

static void add_pattern(qn_load *load, qn_patterns *patterns, const pattern_text *text) {
    if (patterns->by_text.entries.count == MOST_PATTERNS) {
        return;
    }
    const char *key = qn_load_copy_text(load, &patterns->memory, text->text, text->length);
    qn_pattern *added = qn_load_take(load, &patterns->memory, sizeof *added, _Alignof(qn_pattern));
    if (key != NULL && added != NULL) {
        *added = (qn_pattern){0};
        qn_dictionary_set(load, &patterns->by_text, key, added);
    }
}

size_t qn_patterns_match(qn_load *load, qn_patterns *patterns, const qn_source *source,
                         size_t start) {
    if (patterns->classes['{'] == CLASS_OTHER) {
        fill_classes(patterns);
    }
    const unsigned char *bytes = (const unsigned char *)source->text + start;
    assert(patterns->classes[*bytes] == CLASS_OPENING);
    pattern_text text;
    if (!read_pattern(patterns->classes, bytes, source->length - start, &text)) {
        return 0;
    }
    qn_pattern *pattern = qn_dictionary_get(&patterns->by_text, text.text);
    if (pattern == NULL) {
        add_pattern(load, patterns, &text);
        return 0;
    }
    // Starting libfyaml costs more than a pattern saves that is used only a few times.
    if (++pattern->repeats == QN_REPEATS_BEFORE_REUSE) {
        scan(load, patterns, &text, pattern);
    }
    if (pattern->token_count == 0) {
        return 0;
    }
    uint8_t *offsets = qn_load_take(load, &patterns->memory, text.length + 1, 1);
    if (offsets == NULL ||
        !qn_load_push(load, &patterns->uses, (qn_pattern_use){pattern, offsets, start})) {
        return 0;
    }
    memcpy(offsets, text.offsets, text.length + 1);
    return (size_t)offsets[text.length] - 2;
}

void qn_patterns_free(const qn_heap *heap, qn_patterns *patterns) {
    qn_dictionary_free(heap, &patterns->by_text);
    qn_heap_free(heap, patterns->uses.items);
    qn_arena_free(heap, &patterns->memory);
}
