#include "scene/file/source.h"
#include "scene/file/glb.h"

#include <assert.h>
#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <string.h>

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
    uint64_t hash =
        qn_source_open(&load, desc, QN_NOWHERE, &source) ? qn_source_content_hash(&source) : 0;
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
    size_t room = (source->length / 2 + 1) * 3; // two bytes become at most three
    char *text = qn_load_resize(load, NULL, room);
    if (text == NULL) {
        iconv_close(converter);
        return false;
    }
    char *from = (char *)source->text; // iconv does not write to it
    char *to = text;
    size_t left = source->length;
    iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);
    qn_source_free(load->world, source);
    *source = (qn_source){.text = text, .length = (size_t)(to - text), .owned = text};
    return left == 0 || qn_load_fail(load, qn_source_place(source, source->length),
                                     QN_ERROR_INVALID, "this character is not valid %s", encoding);
}

bool qn_source_decode(qn_load *load, qn_source *source) {
    if (source->length < 2) {
        return true;
    }
    // YAML tells UTF-16 by its byte order mark, or else by the zero half of its first character.
    bool big_endian = has_at(source, 0, "\xFE\xFF") || source->text[0] == '\0';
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

qn_place qn_source_seek(const qn_source *source, qn_source_cursor *cursor, size_t offset) {
    assert(offset <= source->length);
    qn_place place = cursor->place;
    size_t at = cursor->offset;
    for (; at < offset; at++) {
        char byte = source->text[at];
        if (byte == '\n' || (byte == '\r' && !has_at(source, at, "\r\n"))) {
            place = (qn_place){place.line + 1, 1};
        } else if ((byte & 0xC0) != 0x80) { // a column is a character, of however many bytes
            place.column++;
        }
    }
    *cursor = (qn_source_cursor){at, place};
    return place;
}

qn_place qn_source_place(const qn_source *source, size_t offset) {
    qn_source_cursor cursor = QN_SOURCE_START;
    return qn_source_seek(source, &cursor, offset);
}
