#include "scene/gltf/json.h"
#include "sdk/text.h"

#include <stdlib.h>

enum {
    ESCAPE_LENGTH = 6, // \u00e9
    SURROGATE_MASK = 0xFC00,
    HIGH_SURROGATE = 0xD800,
    LOW_SURROGATE = 0xDC00,
};

typedef struct json_rewriter {
    qn_load *load;
    const qn_source *source;
    size_t offset; // in the source, of what is still to be written
    qn_char_list out;
    size_t depth;
    size_t extras_depth; // of the object whose `extras` are being written, or zero
} json_rewriter;

static bool is_one_of(const json_rewriter *work, size_t offset, const char *set) {
    return offset < work->source->length && work->source->text[offset] != '\0' &&
           strchr(set, work->source->text[offset]) != NULL;
}

static size_t skip(const json_rewriter *work, size_t offset, const char *set) {
    while (is_one_of(work, offset, set)) {
        offset++;
    }
    return offset;
}

// A failure stops the load.
static void put_bytes(json_rewriter *work, const char *bytes, size_t length) {
    char *to = QN_EXTEND(work->load, &work->out, length);
    if (to != NULL) {
        memcpy(to, bytes, length);
    }
}

static void put(json_rewriter *work, const char *text) {
    put_bytes(work, text, strlen(text));
}

static void copy(json_rewriter *work, size_t length) {
    put_bytes(work, work->source->text + work->offset, length);
    work->offset += length;
}

// What an escape such as \u00e9 at the offset stands for, or -1 if there is none.
static long escaped_unit(const json_rewriter *work, size_t offset) {
    if (!is_one_of(work, offset, "\\") || !is_one_of(work, offset + 1, "u")) {
        return -1;
    }
    char digits[sizeof "00e9"] = "";
    for (size_t i = 0; i + 1 < sizeof digits; i++) {
        if (!is_one_of(work, offset + 2 + i, "0123456789abcdefABCDEF")) {
            return -1;
        }
        digits[i] = work->source->text[offset + 2 + i];
    }
    return strtol(digits, NULL, 16);
}

static bool is_surrogate(long unit, long half) {
    return unit >= 0 && (unit & SURROGATE_MASK) == half;
}

// Finds the length of the next character in a string, and returns whether a text can hold it.
static bool measure_character(const json_rewriter *work, size_t *length) {
    size_t left = work->source->length - work->offset;
    long unit = escaped_unit(work, work->offset);
    if (is_surrogate(unit, HIGH_SURROGATE) &&
        is_surrogate(escaped_unit(work, work->offset + ESCAPE_LENGTH), LOW_SURROGATE)) {
        *length = (size_t)2 * ESCAPE_LENGTH;
        return true;
    }
    if (unit >= 0) {
        *length = ESCAPE_LENGTH;
        return unit != 0 && !is_surrogate(unit, HIGH_SURROGATE) &&
               !is_surrogate(unit, LOW_SURROGATE);
    }
    const char *at = work->source->text + work->offset;
    uint32_t code = 0;
    size_t decoded = qn_text_decode(at, left, &code);
    *length = decoded > 0 ? decoded : 1;
    if (*at == '\\' && left > 1) {
        *length = 2;
    }
    return decoded > 0;
}

static void rewrite_string(json_rewriter *work) {
    static const char extras[] = "\"extras\"";
    const qn_source *source = work->source;
    size_t start = work->offset;
    size_t end = start + 1;
    while (end < source->length && source->text[end] != '"') {
        end += source->text[end] == '\\' ? 2 : 1;
    }
    end = end < source->length ? end + 1 : source->length;
    bool is_key = is_one_of(work, skip(work, end, " \t\r\n"), ":");
    if (is_key && work->extras_depth == 0 && end - start == strlen(extras) &&
        memcmp(source->text + start, extras, strlen(extras)) == 0) {
        work->extras_depth = work->depth;
    }
    while (work->offset < end) {
        if (work->load->stopped) {
            return;
        }
        size_t length = 0;
        if (measure_character(work, &length)) {
            copy(work, length);
        } else {
            put(work, is_key ? "\\uFFFD" : "\\u0000");
            work->offset += length;
        }
    }
}

static bool has_code(const json_error_t *error, enum json_error_code code) {
    // Jansson leaves most failed allocations without a message, and then sets no code.
    return error->text[0] != '\0' && json_error_code(error) == code;
}

static bool overflows(const json_rewriter *work, size_t length, size_t flags) {
    json_error_t error;
    json_t *number =
        json_loadb(work->source->text + work->offset, length, JSON_DECODE_ANY | flags, &error);
    bool too_large = number == NULL && has_code(&error, json_error_numeric_overflow);
    json_decref(number);
    return too_large;
}

static void rewrite_number(json_rewriter *work) {
    size_t length = skip(work, work->offset, "+-.0123456789eE") - work->offset;
    if (!overflows(work, length, 0)) {
        copy(work, length);
    } else if (work->extras_depth == 0 && !overflows(work, length, JSON_DECODE_INT_AS_REAL)) {
        copy(work, length);
        put(work, ".0");
    } else {
        // The type of a component's field decides how its value reads, with quotes or without.
        put(work, "\"");
        copy(work, length);
        put(work, "\"");
    }
}

// Goes on until `length` bytes have been written. What is no JSON is left for Jansson to refuse.
static void rewrite(json_rewriter *work, size_t length) {
    while (work->offset < work->source->length && work->out.count < length) {
        if (work->load->stopped) {
            return;
        }
        char byte = work->source->text[work->offset];
        if (byte == '"') {
            rewrite_string(work);
        } else if (is_one_of(work, work->offset, "-0123456789")) {
            rewrite_number(work);
        } else {
            if ((byte == ',' || byte == '}') && work->depth == work->extras_depth) {
                work->extras_depth = 0;
            }
            work->depth += byte == '{' || byte == '[';
            work->depth -= byte == '}' || byte == ']';
            copy(work, 1);
        }
    }
}

static json_t *parse_rewritten(qn_load *load, const qn_source *source, json_error_t *error) {
    json_rewriter work = {.load = load, .source = source};
    rewrite(&work, SIZE_MAX);
    json_t *file = NULL;
    if (!load->stopped) {
        file = json_loadb(work.out.items, work.out.count, JSON_ALLOW_NUL, error);
    }
    // The rewritten text is longer, so an error's column is that of the same token in the source.
    if (file == NULL && !load->stopped) {
        work = (json_rewriter){.load = load, .source = source, .out = work.out};
        work.out.count = 0;
        rewrite(&work, (size_t)error->position);
        qn_place after = qn_source_place(source, work.offset);
        error->line = (int)after.line;
        error->column = (int)after.column - 1;
    }
    qn_heap_free(load->heap, work.out.items);
    return file;
}

static bool is_about_a_value(const json_error_t *error) {
    // Half a surrogate pair has no code of its own.
    return has_code(error, json_error_numeric_overflow) ||
           has_code(error, json_error_null_character) ||
           has_code(error, json_error_null_byte_in_key) ||
           has_code(error, json_error_invalid_utf8) ||
           strstr(error->text, "invalid Unicode") != NULL;
}

json_t *qn_gltf_parse_json(qn_load *load, const qn_source *source, const char *prefix) {
    json_error_t error;
    json_t *file = json_loadb(source->text, source->length, 0, &error);
    if (file == NULL && is_about_a_value(&error)) {
        file = parse_rewritten(load, source, &error);
    }
    if (file != NULL || load->stopped) {
        return file;
    }
    if (error.text[0] == '\0' || has_code(&error, json_error_out_of_memory)) {
        qn_load_fail_memory(load);
        return NULL;
    }
    qn_place place = {error.line > 0 ? (uint32_t)error.line : 1,
                      error.column > 0 ? (uint32_t)error.column : 1};
    qn_load_fail(load, place, QN_ERROR_INVALID, "%s%s", prefix, error.text);
    return NULL;
}
