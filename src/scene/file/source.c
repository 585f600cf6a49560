#include "scene/file/source.h"

#include <assert.h>
#include <errno.h>
#include <iconv.h>

#include <string.h>

void qn_source_free(const qn_world *world, qn_source *source) {
    qn_heap_free(qn_world_heap(world), source->owned);
    *source = (qn_source){0};
}

static bool has_at(const qn_source *source, size_t offset, const char *text) {
    size_t length = strlen(text);
    return source->length - offset >= length && memcmp(source->text + offset, text, length) == 0;
}

static bool convert_utf16(qn_load *load, qn_source *source, const char *encoding) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        return qn_load_fail(load, QN_NOWHERE, QN_ERROR_IO, "cannot convert %s: %s", encoding,
                            strerror(errno));
    }
    size_t capacity = (source->length / 2 + 1) * 3; // two bytes become at most three
    char *text = qn_load_resize(load, NULL, capacity);
    if (text == NULL) {
        iconv_close(converter);
        return false;
    }
    char *from = (char *)source->text; // iconv does not write to it
    char *to = text;
    size_t left = source->length;
    iconv(converter, &from, &left, &to, &capacity);
    iconv_close(converter);
    qn_source_free(load->world, source);
    *source = (qn_source){.text = text, .length = (size_t)(to - text), .owned = text};
    if (left == 0) {
        return true;
    }
    return qn_load_fail(load, qn_source_place(source, source->length), QN_ERROR_INVALID,
                        "this character is not valid %s", encoding);
}

bool qn_source_is_big_endian(const qn_source *source) {
    return has_at(source, 0, "\xFE\xFF") || source->text[0] == '\0';
}

bool qn_source_decode(qn_load *load, qn_source *source) {
    if (source->length < 2) {
        return true;
    }
    // YAML tells UTF-16 by its byte order mark, or else by the zero half of its first character.
    bool big_endian = qn_source_is_big_endian(source);
    bool little_endian = has_at(source, 0, "\xFF\xFE") || source->text[1] == '\0';
    if ((big_endian || little_endian) &&
        !convert_utf16(load, source, big_endian ? "UTF-16BE" : "UTF-16LE")) {
        return false;
    }
    while (has_at(source, 0, "\xEF\xBB\xBF")) {
        source->text += 3;
        source->length -= 3;
    }
    return true;
}

static size_t separator_length(const char *at, const char *end) {
    if (end - at >= 2 && memcmp(at, "\xC2\x85", 2) == 0) {
        return 2;
    }
    if (end - at >= 3 &&
        (memcmp(at, "\xE2\x80\xA8", 3) == 0 || memcmp(at, "\xE2\x80\xA9", 3) == 0)) {
        return 3;
    }
    return 0;
}

size_t qn_unicode_break_length(const char *at, const char *end) {
    size_t length = separator_length(at, end);
    if (length == 0) {
        return 0;
    }
    const char *word = at + length;
    const char *after = word;
    while (after < end && !qn_is_blank(*after) && !qn_is_line_break(*after) &&
           separator_length(after, end) == 0) {
        after++;
    }
    bool is_key = after > word && after[-1] == ':';
    bool ends_document = after - word == 3 && memcmp(word, "...", 3) == 0;
    return after == word || is_key || ends_document ? length : 0;
}

size_t qn_source_skip_ascii(const qn_source *source, size_t offset) {
    const uint64_t each_byte = UINT64_C(0x0101010101010101);
    // Eight at a time: taking a space off a control character sets the top bit that is not ASCII's.
    for (uint64_t word = 0; source->length - offset >= sizeof word; offset += sizeof word) {
        memcpy(&word, source->text + offset, sizeof word);
        if (((word | (word - ' ' * each_byte)) & (0x80 * each_byte)) != 0) {
            break;
        }
    }
    for (; offset < source->length; offset++) {
        const unsigned char byte = (unsigned char)source->text[offset];
        if (byte < ' ' || byte >= 0x80) {
            break;
        }
    }
    return offset;
}

void qn_source_approach(const qn_source *source, qn_source_cursor *cursor, size_t offset) {
    assert(offset <= source->length);
    while (cursor->ascii_end < offset) {
        const size_t at = cursor->ascii_end;
        const char byte = source->text[at];
        cursor->place.column += (uint32_t)(at - cursor->offset);
        if (byte == '\n' || (byte == '\r' && !has_at(source, at, "\r\n"))) {
            cursor->place = (qn_place){cursor->place.line + 1, 1};
        } else if ((byte & 0xC0) != 0x80) { // a column is a character, of however many bytes
            cursor->place.column++;
        }
        cursor->offset = at + 1;
        cursor->ascii_end = qn_source_skip_ascii(source, at + 1);
    }
}

qn_place qn_source_place(const qn_source *source, size_t offset) {
    qn_source_cursor cursor = QN_SOURCE_START;
    return qn_source_seek(source, &cursor, offset);
}

size_t qn_source_skip_gap(const qn_source *source, size_t offset) {
    bool in_comment = false;
    for (; offset < source->length; offset++) {
        char byte = source->text[offset];
        if (byte == '#') {
            in_comment = true;
        } else if (qn_is_line_break(byte)) {
            in_comment = false;
        } else if (!in_comment && !qn_is_blank(byte)) {
            break;
        }
    }
    return offset;
}

size_t qn_source_line_end(const qn_source *source, size_t offset) {
    while (offset < source->length && !qn_is_line_break(source->text[offset])) {
        offset++;
    }
    return offset;
}
