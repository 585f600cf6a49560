// The scanner has checked the scalar, so its escapes and its header are whole.
#include "scene/parse/token_text.h"

#include <assert.h>
#include <stdlib.h>

enum {
    HIGH_SURROGATE = 0xD800,
    LOW_SURROGATE = 0xDC00,
};

typedef struct scalar_copier {
    const char *from;
    const char *end;
    char *to;
    bool has_unicode_breaks; // see qn_unicode_break_length
} scalar_copier;

static void put_bytes(scalar_copier *work, const char *bytes, size_t length) {
    memcpy(work->to, bytes, length);
    work->to += length;
}

static void put_character(scalar_copier *work, uint32_t code) {
    work->to += qn_text_encode(code, work->to);
}

// The length of the line break that comes next, or zero.
static size_t break_length(const scalar_copier *work) {
    if (work->from == work->end) {
        return 0;
    }
    if (qn_is_line_break(*work->from)) {
        bool is_pair = work->end - work->from >= 2 && memcmp(work->from, "\r\n", 2) == 0;
        return is_pair ? 2 : 1;
    }
    if (work->has_unicode_breaks && (unsigned char)*work->from >= 0x80) {
        return qn_unicode_break_length(work->from, work->end);
    }
    return 0;
}

// Passes a line break, if one comes next.
static bool skip_line_break(scalar_copier *work) {
    size_t length = break_length(work);
    work->from += length;
    return length > 0;
}

// Passes blanks and line breaks, and returns the number of the latter.
static size_t skip_white_space(scalar_copier *work) {
    size_t breaks = 0;
    while (work->from < work->end) {
        if (qn_is_blank(*work->from)) {
            work->from++;
        } else if (skip_line_break(work)) {
            breaks++;
        } else {
            break;
        }
    }
    return breaks;
}

// Copies so many line breaks, from `first` on. Where lines fold, a single one becomes a space, and
// of several the first is dropped.
static void put_line_breaks(scalar_copier *work, const char *first, size_t count, bool folds) {
    scalar_copier gap = *work;
    gap.from = first;
    for (size_t i = 0; i < count; i++) {
        while (break_length(&gap) == 0) {
            gap.from++;
        }
        size_t length = break_length(&gap);
        if (length == strlen("\u2028")) {
            put_bytes(work, gap.from, length); // this and U+2029 are never changed
        } else if (!folds || i > 0) {
            *work->to++ = '\n';
        } else if (count == 1) {
            *work->to++ = ' ';
        }
        gap.from += length;
    }
}

static uint32_t read_hexadecimal(scalar_copier *work, size_t count) {
    char digits[sizeof "0010FFFF"] = "";
    assert(count <= (size_t)(work->end - work->from));
    memcpy(digits, work->from, count);
    work->from += count;
    return (uint32_t)strtoul(digits, NULL, 16);
}

// JSON writes a character past U+FFFF as two escapes.
static uint32_t read_utf16(scalar_copier *work) {
    uint32_t high = read_hexadecimal(work, 4);
    if (high < HIGH_SURROGATE || high >= LOW_SURROGATE) {
        return high;
    }
    work->from += strlen("\\u");
    uint32_t low = read_hexadecimal(work, 4);
    return 0x10000 + ((high - HIGH_SURROGATE) << 10) + (low - LOW_SURROGATE);
}

// Begins after the backslash.
static void copy_escape(scalar_copier *work) {
    static const char letters[] = "0abtnvfreN_LP";
    static const uint16_t meanings[] = {0,    '\a', '\b', '\t', '\n',   '\v',  '\f',
                                        '\r', 0x1B, 0x85, 0xA0, 0x2028, 0x2029};
    if (skip_line_break(work)) {
        const char *gap = work->from;
        put_line_breaks(work, gap, skip_white_space(work), false);
        return;
    }
    char letter = *work->from++;
    const char *known = strchr(letters, letter);
    if (known != NULL) {
        put_character(work, meanings[known - letters]);
    } else if (letter == 'u') {
        put_character(work, read_utf16(work));
    } else if (letter == 'x' || letter == 'U') {
        put_character(work, read_hexadecimal(work, letter == 'x' ? 2 : 8));
    } else {
        *work->to++ = letter;
    }
}

// For a scalar without quotes, or the inside of one that has them.
static void copy_flow_text(scalar_copier *work, enum fy_scalar_style style) {
    while (work->from < work->end) {
        const char *start = work->from;
        if (qn_is_blank(*start) || break_length(work) > 0) {
            size_t breaks = skip_white_space(work);
            if (breaks > 0) {
                put_line_breaks(work, start, breaks, true);
            } else {
                put_bytes(work, start, (size_t)(work->from - start));
            }
        } else if (*start == '\\' && style == FYSS_DOUBLE_QUOTED) {
            work->from++;
            copy_escape(work);
        } else {
            bool is_doubled = *start == '\'' && style == FYSS_SINGLE_QUOTED;
            work->from += is_doubled ? 2 : 1;
            *work->to++ = *start;
        }
    }
}

static size_t skip_spaces(scalar_copier *work, size_t most) {
    size_t count = 0;
    while (count < most && work->from < work->end && *work->from == ' ') {
        work->from++;
        count++;
    }
    return count;
}

static void skip_to_line_end(scalar_copier *work) {
    while (work->from < work->end && break_length(work) == 0) {
        work->from++;
    }
}

// A block is indented as its first line of text is. One of blank lines alone has no text at all.
static size_t find_indent(scalar_copier lines, size_t outer_indent) {
    do {
        size_t spaces = skip_spaces(&lines, SIZE_MAX);
        // A tab is text only where it is indented as text would be.
        while (spaces <= outer_indent && lines.from < lines.end && qn_is_blank(*lines.from)) {
            lines.from++;
        }
        if (lines.from < lines.end && break_length(&lines) == 0) {
            return spaces;
        }
    } while (skip_line_break(&lines));
    return SIZE_MAX;
}

typedef struct yaml_block_header {
    bool folds;
    char ending; // + keeps every line break after the text, - keeps none, and zero keeps one
    size_t indent;
} yaml_block_header;

static yaml_block_header read_block_header(scalar_copier *work, size_t outer_indent) {
    yaml_block_header header = {.folds = *work->from++ == '>'};
    for (; work->from < work->end && strchr("+-123456789", *work->from) != NULL; work->from++) {
        if (*work->from == '+' || *work->from == '-') {
            header.ending = *work->from;
        } else {
            header.indent = outer_indent + (size_t)(*work->from - '0');
        }
    }
    skip_to_line_end(work);
    skip_line_break(work);
    work->has_unicode_breaks = true;
    if (header.indent == 0) {
        header.indent = find_indent(*work, outer_indent);
    }
    return header;
}

static void copy_block_text(scalar_copier *work, size_t outer_indent) {
    yaml_block_header header = read_block_header(work, outer_indent);
    const char *first = work->to;
    const char *gap = work->from; // after the last line of text
    size_t breaks = 0;            // since then
    bool last_folded = false;     // a line folds unless it is indented further than the block
    while (work->from < work->end) {
        bool is_indented = skip_spaces(work, header.indent) == header.indent;
        const char *line = work->from;
        skip_to_line_end(work);
        if (is_indented && work->from > line) {
            bool folds = header.folds && !qn_is_blank(*line);
            put_line_breaks(work, gap, breaks, folds && last_folded);
            put_bytes(work, line, (size_t)(work->from - line));
            gap = work->from;
            breaks = 0;
            last_folded = folds;
        }
        breaks += skip_line_break(work);
    }
    if (header.ending == '+') {
        put_line_breaks(work, gap, breaks, false);
    } else if (header.ending == '\0' && breaks > 0 && work->to > first) {
        put_line_breaks(work, gap, 1, false);
    }
}

// Most scalars stand for just their bytes. Copies such a one, and otherwise returns false.
static bool copy_verbatim(scalar_copier *work) {
    const char *from = work->from;
    char *to = work->to;
    const size_t length = (size_t)(work->end - from);
    for (size_t i = 0; i < length; i++) {
        const unsigned char byte = (unsigned char)from[i];
        if (byte < ' ' || byte >= 0x80 || byte == '\\' || byte == '\'') {
            return false;
        }
        to[i] = (char)byte;
    }
    work->to += length;
    return true;
}

char *qn_yaml_token_text(qn_load *load, const qn_source *source, const qn_yaml_token *token,
                         size_t outer_indent, size_t *length) {
    scalar_copier work = {.from = source->text + token->start,
                          .end = source->text + token->end,
                          .has_unicode_breaks = token->style == FYSS_SINGLE_QUOTED};
    if (token->style == FYSS_SINGLE_QUOTED || token->style == FYSS_DOUBLE_QUOTED) {
        work.from++;
        work.end--;
    }
    size_t capacity = (size_t)(work.end - work.from);
    // Only \L and \P grow, from two bytes to three.
    if (token->style == FYSS_DOUBLE_QUOTED && memchr(work.from, '\\', capacity) != NULL) {
        capacity += capacity / 2;
    }
    char *text = QN_SCRATCH(load, char, capacity + 1);
    if (text == NULL) {
        return NULL;
    }
    work.to = text;
    if (qn_yaml_token_is_block(token)) {
        copy_block_text(&work, outer_indent);
    } else if (!copy_verbatim(&work)) {
        copy_flow_text(&work, token->style);
    }
    *length = (size_t)(work.to - text);
    assert(*length <= capacity);
    text[*length] = '\0';
    return text;
}
