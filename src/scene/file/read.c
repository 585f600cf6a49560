#include "scene/file/read.h"
#include "scene/file/glb.h"

#include <errno.h>
#include <stdio.h>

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

static bool read_stream(qn_load *load, qn_place asker, FILE *file, qn_source *source) {
    size_t asked = QN_GLB_JSON_START;
    if (!read_up_to(load, file, asked, source)) {
        return false;
    }
    size_t wanted = qn_glb_bytes_to_read(source);
    while (source->length == asked && source->length < wanted) {
        size_t expected = expected_size(file);
        expected = QN_MIN(expected, wanted);
        if (expected > QN_MAX_SCENE_BYTES || source->length > QN_MAX_SCENE_BYTES) {
            return fail_size(load, asker);
        }
        // Asking for a byte more than is expected shows that the file ends there.
        asked = expected >= asked ? expected + 1 : 2 * asked;
        asked = QN_MIN(asked, wanted);
        asked = QN_MIN(asked, QN_MAX_SCENE_BYTES + 1);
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
        size_t wanted = qn_glb_bytes_to_read(source);
        source->length = QN_MIN(given, wanted);
        source->unread = given - source->length;
        if (source->length <= QN_MAX_SCENE_BYTES) {
            return true;
        }
        return fail_size(load, asker);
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
    // still being written counts, so that the file counts as changed again once it is whole.
    size_t skipped = qn_glb_is_whole(source) ? QN_GLB_HEADER : 0;
    return qn_content_hash(source->text + skipped, source->length - skipped);
}

bool qn_source_try_open(qn_world *world, const qn_scene_desc *desc, qn_source *source) {
    qn_load load;
    qn_load_begin(&load, world, "");
    bool opened = qn_source_open(&load, desc, QN_NOWHERE, source);
    load.problem_count = 0;
    load.out_of_memory = false;
    qn_load_end(&load, NULL);
    return opened;
}
