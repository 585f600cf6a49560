#include "scene/file/glb.h"
#include "sdk/bytes.h"

enum {
    GLB_VERSION = 2,
    // The offsets of the words after the magic one.
    VERSION_WORD = 4,
    FILE_LENGTH_WORD = 8,
    CHUNK_LENGTH_WORD = 12,
    CHUNK_TYPE_WORD = 16,
};

static uint32_t word_at(const qn_source *source, size_t offset) {
    assert(offset + sizeof(uint32_t) <= source->length);
    return qn_load_u32((const uint8_t *)source->text + offset);
}

static uint64_t file_length(const qn_source *source) {
    return source->length + source->unread;
}

static uint64_t json_end(const qn_source *source) {
    return (uint64_t)QN_GLB_JSON_START + word_at(source, CHUNK_LENGTH_WORD);
}

bool qn_glb_detect(const qn_source *source) {
    // The version's high byte tells a container from text that starts with the same word.
    return source->length >= FILE_LENGTH_WORD && memcmp(source->text, "glTF", 4) == 0 &&
           source->text[VERSION_WORD + 3] == '\0';
}

size_t qn_glb_bytes_to_read(const qn_source *source) {
    if (source->length < QN_GLB_JSON_START || !qn_glb_detect(source) ||
        json_end(source) > UINT32_MAX) {
        return SIZE_MAX;
    }
    return (size_t)json_end(source);
}

bool qn_glb_is_whole(const qn_source *source) {
    return source->length >= QN_GLB_JSON_START && qn_glb_detect(source) &&
           word_at(source, VERSION_WORD) == GLB_VERSION && json_end(source) <= source->length &&
           json_end(source) <= word_at(source, FILE_LENGTH_WORD) &&
           word_at(source, FILE_LENGTH_WORD) <= file_length(source);
}

static bool fail_container(qn_load *load, const qn_source *source) {
    if (source->length < QN_GLB_HEADER) {
        return qn_load_fail(load, QN_NOWHERE, QN_ERROR_INVALID,
                            "the GLB file is cut short inside its header");
    }
    if (word_at(source, VERSION_WORD) != GLB_VERSION) {
        return qn_load_fail(load, QN_NOWHERE, QN_ERROR_INVALID,
                            "the GLB container has version %u, and Quoin reads version %d",
                            (unsigned)word_at(source, VERSION_WORD), GLB_VERSION);
    }
    if (word_at(source, FILE_LENGTH_WORD) > file_length(source)) {
        return qn_load_fail(load, QN_NOWHERE, QN_ERROR_INVALID,
                            "the GLB file is cut short: it has %u of its %u bytes",
                            (unsigned)file_length(source),
                            (unsigned)word_at(source, FILE_LENGTH_WORD));
    }
    return qn_load_fail(load, QN_NOWHERE, QN_ERROR_INVALID,
                        "the GLB chunk at byte %d runs past the end of the file", QN_GLB_HEADER);
}

bool qn_glb_unwrap(qn_load *load, qn_source *source) {
    if (!qn_glb_is_whole(source)) {
        return fail_container(load, source);
    }
    if (memcmp(source->text + CHUNK_TYPE_WORD, "JSON", 4) != 0) {
        return qn_load_fail(load, QN_NOWHERE, QN_ERROR_INVALID, "the first GLB chunk is not JSON");
    }
    source->length = word_at(source, CHUNK_LENGTH_WORD);
    source->text += QN_GLB_JSON_START;
    // The padding should be spaces, but zeros say the same.
    while (source->length > 0 && source->text[source->length - 1] == '\0') {
        source->length--;
    }
    return true;
}
