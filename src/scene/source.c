#include "source.h"
#include "glb.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ESCAPE_LENGTH = 6, // \ud83d
    PAIR_LENGTH = 2 * ESCAPE_LENGTH,
    HIGH_SURROGATE = 0xD800,
    LOW_SURROGATE = 0xDC00,
};

static bool fail_size(qn_load *load, qn_place asker) {
    return qn_load_fail(load, asker, QN_ERROR_LIMIT, "a scene may be at most %d MiB",
                        QN_MAX_SCENE_BYTES >> 20);
}

static bool fail_file(qn_load *load, qn_place asker, const char *path) {
    return qn_load_fail(load, asker, QN_ERROR_IO, "cannot read %.300s: %s",
                        asker.column > 0 ? path : "the file", strerror(errno));
}

// Only a hint, and zero for a pipe. The file may also grow while it is read.
static size_t expected_size(FILE *file) {
    long position = ftell(file);
    if (position < 0 || fseek(file, 0, SEEK_END) != 0) {
        return 0;
    }
    long size = ftell(file);
    return fseek(file, position, SEEK_SET) == 0 && size > 0 ? (size_t)size : 0;
}

static bool read_up_to(qn_load *load, FILE *file, size_t length, qn_source *source) {
    char *grown = qn_load_resize(load, source->owned, length);
    if (grown == NULL) {
        return false;
    }
    source->owned = grown;
    source->text = grown;
    source->length += fread(grown + source->length, 1, length - source->length, file);
    return true;
}

// A pipe cannot tell its size, so the rest of one is read and dropped.
static uint64_t count_unread(FILE *file, size_t read) {
    size_t size = expected_size(file);
    if (size >= read) {
        return size - read;
    }
    uint64_t count = 0;
    char dropped[BUFSIZ];
    // No GLB file is longer than that, and a pipe may never end.
    while (count <= UINT32_MAX && !feof(file) && !ferror(file)) {
        count += fread(dropped, 1, sizeof dropped, file);
    }
    return count;
}

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static bool read_stream(qn_load *load, qn_place asker, FILE *file, qn_source *source) {
    size_t asked = QN_GLB_JSON_START;
    if (!read_up_to(load, file, asked, source)) {
        return false;
    }
    size_t wanted = qn_glb_bytes_to_read(source);
    while (source->length == asked && source->length < wanted) {
        size_t expected = least(expected_size(file), wanted);
        if (expected > QN_MAX_SCENE_BYTES || source->length > QN_MAX_SCENE_BYTES) {
            return fail_size(load, asker);
        }
        // Asking for a byte more than is expected shows that the file ends there.
        asked = expected >= asked ? expected + 1 : 2 * asked;
        asked = least(asked, least(wanted, QN_MAX_SCENE_BYTES + 1));
        if (!read_up_to(load, file, asked, source)) {
            return false;
        }
    }
    if (source->length == wanted) {
        source->unread = count_unread(file, source->length);
    }
    return !ferror(file);
}

bool qn_source_open(qn_load *load, const qn_scene_desc *desc, qn_place asker, qn_source *source) {
    *source = (qn_source){.text = desc->text};
    if (desc->text != NULL) {
        size_t given = desc->length > 0 ? desc->length : strlen(desc->text);
        source->length = given;
        source->length = least(given, qn_glb_bytes_to_read(source));
        source->unread = given - source->length;
        return source->length <= QN_MAX_SCENE_BYTES || fail_size(load, asker);
    }
    FILE *file = fopen(desc->path, "rb");
    if (file == NULL) {
        return fail_file(load, asker, desc->path);
    }
    bool read = read_stream(load, asker, file, source) || fail_file(load, asker, desc->path);
    (void)fclose(file);
    return read;
}

uint64_t qn_source_content_hash(const qn_source *source) {
    // The header states the file's length, which changes with the meshes. That of a file which is
    // still being written counts, so that the file is news again once it is whole.
    size_t skipped = qn_glb_is_whole(source) ? QN_GLB_HEADER : 0;
    return qn_content_hash(source->text + skipped, source->length - skipped);
}

uint64_t qn_source_hash(qn_world *world, const qn_scene_desc *desc) {
    qn_load load;
    qn_load_begin(&load, world, "");
    qn_source source;
    uint64_t hash = qn_source_open(&load, desc, QN_NOWHERE, &source)
                        ? qn_source_content_hash(&source)
                        : 0;
    qn_source_free(world, &source);
    load.fault_count = 0;
    load.out_of_memory = false;
    qn_load_end(&load, NULL);
    return hash;
}

bool qn_path_has_extension(const char *path, const char *extension) {
    const char *at = strrchr(path, '.');
    for (; at != NULL && *at != '\0'; at++, extension++) {
        if ((*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at) != *extension) {
            return false;
        }
    }
    return at != NULL && *extension == '\0';
}

void qn_source_free(const qn_world *world, qn_source *source) {
    qn_load_free(world, source->owned);
    *source = (qn_source){0};
}

static void replace_text(qn_load *load, qn_source *source, char *text, size_t length) {
    qn_load_free(load->world, source->owned);
    source->owned = text;
    source->text = text;
    source->length = length;
}

static char *writable_text(qn_load *load, qn_source *source) {
    if (source->owned == NULL) {
        char *copy = qn_load_resize(load, NULL, source->length);
        if (copy == NULL) {
            return NULL;
        }
        memcpy(copy, source->text, source->length);
        replace_text(load, source, copy, source->length);
    }
    return source->owned + (source->text - source->owned);
}

static bool has_at(const qn_source *source, size_t offset, const char *text) {
    size_t length = strlen(text);
    return source->length - offset >= length && memcmp(source->text + offset, text, length) == 0;
}

static size_t write_utf8(char *to, uint32_t code) {
    static const unsigned char leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    size_t tail = (size_t)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    for (size_t i = tail; i > 0; i--) {
        to[i] = (char)(0x80 | (code & 0x3F));
        code >>= 6;
    }
    to[0] = (char)(leads[tail] | code);
    return tail + 1;
}

// The character of a surrogate pair, or zero if the two are no pair.
static uint32_t join_surrogates(uint32_t high, uint32_t low) {
    if ((high & 0xFC00) != HIGH_SURROGATE || (low & 0xFC00) != LOW_SURROGATE) {
        return 0;
    }
    return 0x10000 + ((high - HIGH_SURROGATE) << 10) + (low - LOW_SURROGATE);
}

static uint32_t utf16_unit(const qn_source *source, size_t offset, bool big_endian) {
    if (offset + 2 > source->length) {
        return HIGH_SURROGATE;
    }
    const unsigned char *at = (const unsigned char *)source->text + offset;
    return big_endian ? (uint32_t)(at[0] << 8 | at[1]) : (uint32_t)(at[1] << 8 | at[0]);
}

// A broken unit becomes a lone surrogate, which libyaml then refuses with its place.
static bool convert_utf16(qn_load *load, qn_source *source, bool big_endian) {
    char *text = qn_load_resize(load, NULL, (source->length / 2 + 1) * 3);
    if (text == NULL) {
        return false;
    }
    size_t length = 0;
    for (size_t offset = 0; offset < source->length; offset += 2) {
        uint32_t unit = utf16_unit(source, offset, big_endian);
        uint32_t joined = join_surrogates(unit, utf16_unit(source, offset + 2, big_endian));
        length += write_utf8(text + length, joined != 0 ? joined : unit);
        offset += joined != 0 ? 2 : 0;
    }
    replace_text(load, source, text, length);
    return true;
}

bool qn_source_decode(qn_load *load, qn_source *source) {
    if (source->length < 2) {
        return true;
    }
    // Without a byte order mark, YAML tells UTF-16 by the zero half of its first character.
    bool big_endian = has_at(source, 0, "\xFE\xFF") || source->text[0] == '\0';
    bool little_endian = has_at(source, 0, "\xFF\xFE") || source->text[1] == '\0';
    if ((big_endian || little_endian) && !convert_utf16(load, source, big_endian)) {
        return false;
    }
    while (has_at(source, 0, "\xEF\xBB\xBF")) {
        source->text += 3;
        source->length -= 3;
    }
    return true;
}

// The four hexadecimal digits that follow `prefix`, or zero.
static uint32_t escaped_unit(const char *text, const char *prefix, size_t prefix_length) {
    char digits[5] = "";
    memcpy(digits, text + prefix_length, 4);
    if (memcmp(text, prefix, prefix_length) != 0 || strspn(digits, "0123456789abcdefABCDEF") < 4) {
        return 0;
    }
    return (uint32_t)strtoul(digits, NULL, 16);
}

// The character that two escapes stand for, or zero.
static uint32_t escaped_pair(const char *text, size_t left, const char *prefix,
                             size_t prefix_length) {
    size_t half = prefix_length + 4;
    if (left < 2 * half || text[0] != prefix[0]) {
        return 0;
    }
    return join_surrogates(escaped_unit(text, prefix, prefix_length),
                           escaped_unit(text + half, prefix, prefix_length));
}

// The offset of the next pair of escapes, or `length`.
static size_t find_pair(const char *text, size_t length, size_t offset, const char *prefix) {
    while (offset < length) {
        const char *found = memchr(text + offset, '\\', length - offset);
        if (found == NULL) {
            break;
        }
        offset = (size_t)(found - text);
        if (escaped_pair(found, length - offset, prefix, 2) != 0) {
            return offset;
        }
        offset++;
    }
    return length;
}

static void respell_pairs(char *text, size_t length, const char *from, const char *to) {
    for (size_t at = find_pair(text, length, 0, from); at < length;
         at = find_pair(text, length, at + PAIR_LENGTH, from)) {
        text[at + 1] = to[1];
        text[at + ESCAPE_LENGTH + 1] = to[1];
    }
}

// libyaml refuses \ud83d\ude00, and only it knows whether that stands in double quotes, where it is
// an escape. So it is given \0d83d\0de00, which it reads anywhere and which is as long. A text that
// has that spelling of its own is left alone, since the two could not be told apart.
static bool mask_surrogates(qn_load *load, qn_source *source) {
    size_t length = source->length;
    if (find_pair(source->text, length, 0, "\\u") == length ||
        find_pair(source->text, length, 0, "\\0") < length) {
        return true;
    }
    char *text = writable_text(load, source);
    if (text == NULL) {
        return false;
    }
    respell_pairs(text, length, "\\u", "\\0");
    source->masked = true;
    return true;
}

size_t qn_source_unmask(char *text, size_t length, bool double_quoted) {
    if (!double_quoted) {
        respell_pairs(text, length, "\\0", "\\u");
        return length;
    }
    size_t kept = 0;
    for (size_t at = 0; at < length;) {
        // libyaml has turned each \0 into one zero byte.
        uint32_t code = escaped_pair(text + at, length - at, "", 1);
        if (code != 0) {
            kept += write_utf8(text + kept, code);
            at += PAIR_LENGTH - 2;
        } else {
            text[kept++] = text[at++];
        }
    }
    return kept;
}

// YAML allows tabs on a line that is blank or all comment, but libyaml does not. Lines that may
// belong to a block of text, being indented further than one with | or > in it, stay as they are.
static void blank_line_tabs(char *line, size_t length, size_t *block_indent) {
    size_t indent = 0;
    while (indent < length && line[indent] == ' ') {
        indent++;
    }
    if (indent == length || indent > *block_indent) {
        return;
    }
    size_t blanks = indent;
    while (blanks < length && (line[blanks] == ' ' || line[blanks] == '\t')) {
        blanks++;
    }
    bool is_blank = blanks == length || line[blanks] == '#';
    bool may_open_block = !is_blank && (memchr(line, '|', length) || memchr(line, '>', length));
    if (is_blank && *block_indent == SIZE_MAX) {
        memset(line, ' ', blanks);
    }
    *block_indent = may_open_block ? indent : SIZE_MAX;
}

static bool blank_idle_tabs(qn_load *load, qn_source *source) {
    if (memchr(source->text, '\t', source->length) == NULL) {
        return true;
    }
    char *text = writable_text(load, source);
    size_t block_indent = SIZE_MAX;
    for (size_t start = 0, end = 0; text != NULL && end <= source->length; end++) {
        if (end == source->length || text[end] == '\n' || text[end] == '\r') {
            blank_line_tabs(text + start, end - start, &block_indent);
            start = end + 1;
        }
    }
    return text != NULL;
}

bool qn_source_prepare(qn_load *load, qn_source *source) {
    return qn_source_decode(load, source) && mask_surrogates(load, source) &&
           blank_idle_tabs(load, source);
}

// Passes one character, counting lines as libyaml does.
static void advance(const qn_source *source, qn_source_cursor *cursor) {
    size_t at = cursor->offset;
    unsigned char first = (unsigned char)source->text[at];
    bool ends_line = first == '\n' || (first == '\r' && !has_at(source, at, "\r\n"));
    if (first >= 0x80) {
        ends_line = has_at(source, at, "\xC2\x85") || has_at(source, at, "\xE2\x80\xA8") ||
                    has_at(source, at, "\xE2\x80\xA9");
    }
    do {
        at++;
    } while (at < source->length && (source->text[at] & 0xC0) == 0x80);
    cursor->offset = at;
    cursor->place.line += ends_line;
    cursor->place.column = ends_line ? 1 : cursor->place.column + 1;
}

void qn_source_seek(const qn_source *source, qn_source_cursor *cursor, qn_place place) {
    while (cursor->offset < source->length &&
           (cursor->place.line < place.line ||
            (cursor->place.line == place.line && cursor->place.column < place.column))) {
        advance(source, cursor);
    }
}

qn_place qn_source_place(const qn_source *source, size_t offset) {
    qn_source_cursor cursor = QN_SOURCE_START;
    while (cursor.offset < offset && cursor.offset < source->length) {
        advance(source, &cursor);
    }
    return cursor.place;
}
