#include "query/syntax/scanner.h"

#include "base/number.h"
#include "base/text.h"

#include <quoin/query.h>

enum {
    QUOTED_AROUND_FAULT = 70
};

static bool continues_character(char c) {
    return ((unsigned char)c & 0xc0) == 0x80;
}

static size_t count_characters(const char *start, const char *end) {
    size_t count = 0;
    for (; start < end; start++) {
        count += !continues_character(*start);
    }
    return count;
}

bool qn_error_point(qn_error *error, const char *text, size_t at) {
    if (error->status == QN_ERROR_MEMORY) {
        return false;
    }
    const char *fault = text + at;
    const char *line = text;
    size_t line_number = 1;
    for (const char *c = text; c < fault; c++) {
        line_number += *c == '\n';
        line = *c == '\n' ? c + 1 : line;
    }
    const char *line_end = fault + strcspn(fault, "\r\n");
    const char *start = fault - QN_MIN(fault - line, QUOTED_AROUND_FAULT);
    const char *end = fault + QN_MIN(line_end - fault, QUOTED_AROUND_FAULT);
    while (start < fault && continues_character(*start)) {
        start++;
    }
    while (end > fault && continues_character(*end)) {
        end--;
    }
    char message[QN_MAX_ERROR_TEXT];
    qn_writer writer = qn_writer_make(message, sizeof message);
    if (strchr(text, '\n') != NULL) {
        qn_write_format(&writer, "line %zu, ", line_number);
    }
    qn_write_format(&writer, "column %zu: %s\n  %s", count_characters(line, fault) + 1,
                    error->message, start > line ? "..." : "");
    for (const char *c = start; c < end; c++) {
        qn_write_bytes(&writer, (unsigned char)*c < ' ' || *c == 0x7f ? " " : c, 1);
    }
    int indent = (int)count_characters(start, fault) + (start > line ? 3 : 0);
    qn_write_format(&writer, "%s\n  %*s^", end < line_end ? "..." : "", indent, "");
    qn_error_set(error, error->status, "%s", message);
    return false;
}

bool qn_scan_point(qn_scanner *s, size_t at) {
    s->fault = s->text + at;
    return qn_error_point(s->error, s->text, at);
}

bool qn_scan_fail(qn_scanner *s, qn_status status, const char *format, ...) {
    qn_scan_peek(s);
    va_list arguments;
    va_start(arguments, format);
    qn_error_set_list(s->error, status, format, arguments);
    va_end(arguments);
    return qn_scan_point(s, (size_t)(s->at - s->text));
}

bool qn_scan_fail_at(qn_scanner *s, size_t at, qn_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    qn_error_set_list(s->error, status, format, arguments);
    va_end(arguments);
    return qn_scan_point(s, at);
}

bool qn_scan_keep(qn_scanner *s, const char *what, const char **text) {
    size_t length = 0;
    while ((*text)[length] != '\0' && length <= QN_MAX_QUERY_TEXT) {
        length++;
    }
    if (length > QN_MAX_QUERY_TEXT) {
        return !qn_error_set(s->error, QN_ERROR_LIMIT, "%s may have at most %d bytes of text", what,
                             QN_MAX_QUERY_TEXT);
    }
    *text = qn_arena_string(s->heap, s->arena, *text, length);
    return *text != NULL || !qn_error_memory(s->error);
}

bool qn_scan_expected(qn_scanner *s, const char *what) {
    return qn_scan_fail(s, QN_ERROR_INVALID, "expected %s%s", what,
                        qn_scan_peek(s) == '\0' ? ", but the text ends" : "");
}

void *qn_scan_allocate(qn_scanner *s, size_t count, size_t size) {
    void *memory = qn_arena_zeroed(s->heap, s->arena, count, size);
    if (memory == NULL) {
        qn_error_memory(s->error);
    }
    return memory;
}

char qn_scan_peek(qn_scanner *s) {
    while (qn_is_space(*s->at)) {
        s->at++;
    }
    return *s->at;
}

bool qn_scan_accept(qn_scanner *s, const char *symbol) {
    qn_scan_peek(s);
    size_t length = strlen(symbol);
    bool found = strncmp(s->at, symbol, length) == 0;
    s->at += found ? length : 0;
    return found;
}

bool qn_scan_expect(qn_scanner *s, const char *symbol) {
    char quoted[8];
    qn_writer writer = qn_writer_make(quoted, sizeof quoted);
    qn_write_format(&writer, "'%s'", symbol);
    return qn_scan_accept(s, symbol) || qn_scan_expected(s, quoted);
}

static size_t name_length(const char *at) {
    size_t length = 0;
    while (qn_is_name_start(at[length]) || (length > 0 && qn_is_digit(at[length]))) {
        length++;
    }
    return length;
}

bool qn_scan_keyword(qn_scanner *s, const char *word) {
    qn_scan_peek(s);
    return qn_text_is(s->at, name_length(s->at), word) && qn_scan_accept(s, word);
}

static bool take_word(qn_scanner *s, size_t length, qn_word *word) {
    char *copy = qn_scan_allocate(s, length + 1, 1);
    if (copy == NULL) {
        return false;
    }
    *word = (qn_word){memcpy(copy, s->at, length), (uint32_t)(s->at - s->text)};
    s->at += length;
    return true;
}

bool qn_scan_name(qn_scanner *s, const char *what, qn_word *name) {
    qn_scan_peek(s);
    size_t length = name_length(s->at);
    if (length > QN_MAX_NAME) {
        return qn_scan_fail(s, QN_ERROR_LIMIT, "a name may have at most %d bytes", QN_MAX_NAME);
    }
    return length > 0 ? take_word(s, length, name) : qn_scan_expected(s, what);
}

// Moves past the steps of a path. At a step that is not whole it stops, and says what is missing.
static const char *skip_path(const char **at) {
    while (**at == '.' || (**at == '[' && qn_is_digit((*at)[1]))) {
        bool is_field = **at == '.';
        ++*at;
        if (is_field) {
            size_t length = name_length(*at);
            if (length == 0) {
                return "a field's name right after '.'";
            }
            *at += length;
        } else {
            *at += strspn(*at, "0123456789");
            if (**at != ']') {
                return "']' right after the index";
            }
            ++*at;
        }
    }
    return NULL;
}

bool qn_scan_path(qn_scanner *s, qn_word *path) {
    const char *end = s->at;
    const char *missing = skip_path(&end);
    if (missing != NULL) {
        s->at = end;
        return qn_scan_expected(s, missing);
    }
    return take_word(s, (size_t)(end - s->at), path);
}

bool qn_is_field_path(const char *text) {
    return skip_path(&text) == NULL && *text == '\0';
}

// Escapes other than these keep their backslash, so `\/` in a path needs no second one.
static char unescape(const char **at) {
    const char *c = *at;
    if (c[0] == '\\' && c[1] == 'x' && qn_digit_value(c[2]) < 16 && qn_digit_value(c[3]) < 16) {
        *at += 4;
        return (char)(qn_digit_value(c[2]) * 16 + qn_digit_value(c[3]));
    }
    static const char escapes[] = "\\\"'nt";
    const char *escape = c[0] == '\\' && c[1] != '\0' ? strchr(escapes, c[1]) : NULL;
    if (escape == NULL) {
        return *(*at)++;
    }
    *at += 2;
    return "\\\"'\n\t"[escape - escapes];
}

static bool scan_string(qn_scanner *s, qn_scalar *value) {
    size_t length = 0;
    for (const char *at = s->at + 1; *at != *s->at; length++) {
        if (*at == '\0') {
            return qn_scan_fail(s, QN_ERROR_INVALID, "this string has no closing quote");
        }
        if (unescape(&at) == '\0') {
            return qn_scan_fail(s, QN_ERROR_INVALID, "a string cannot hold a zero byte");
        }
    }
    char *text = qn_scan_allocate(s, length + 1, 1);
    s->at++;
    for (size_t i = 0; text != NULL && i < length; i++) {
        text[i] = unescape(&s->at);
    }
    s->at++;
    *value = qn_scalar_string(text);
    return text != NULL;
}

static bool scan_number(qn_scanner *s, qn_scalar *value) {
    const char *digits = s->at + (*s->at == '-' || *s->at == '+');
    bool decimal = digits[0] != '0' || qn_lower(digits[1]) != 'x';
    const char *end = digits;
    while (qn_is_name_start(*end) || qn_is_digit(*end) || *end == '.' ||
           (decimal && end > digits && (*end == '-' || *end == '+') && qn_lower(end[-1]) == 'e')) {
        end++;
    }
    size_t length = (size_t)(end - s->at);
    qn_reading reading = qn_read_integer(s->at, length, value);
    if (reading != QN_READING_OK) {
        *value = qn_scalar_real(0);
        reading = qn_read_real(s->at, length, false, &value->as.real);
    }
    if (reading != QN_READING_OK) {
        return qn_scan_fail(s, QN_ERROR_INVALID, "'%.*s' is %s", qn_quoted_length(s->at, length),
                            s->at, reading == QN_READING_RANGE ? "out of range" : "not a number");
    }
    s->at = end;
    return true;
}

bool qn_scan_literal(qn_scanner *s, qn_literal *literal) {
    char next = qn_scan_peek(s);
    *literal = (qn_literal){.at = (uint32_t)(s->at - s->text)};
    if (next == '"' || next == '\'') {
        return scan_string(s, &literal->value);
    }
    if (qn_is_digit(next) || next == '-' || next == '+' || next == '.') {
        return scan_number(s, &literal->value);
    }
    if (qn_scan_keyword(s, "true") || qn_scan_keyword(s, "false")) {
        literal->value = qn_scalar_bool(next == 't');
        return true;
    }
    qn_word name = {0};
    if (qn_scan_keyword(s, "null") || !qn_scan_name(s, "a value", &name)) {
        return s->at > s->text + literal->at;
    }
    literal->value = qn_scalar_string(name.text);
    literal->bare = true;
    return true;
}
