#include "gltf_file.h"
#include "gltf.h"

enum {
    GLB_VERSION = 2,
    GLB_HEADER = 12,  // magic, version, length of the file
    CHUNK_HEADER = 8, // length of the data, type
};

static bool starts_with(const qn_source *source, const char *text) {
    return source->length >= strlen(text) && memcmp(source->text, text, strlen(text)) == 0;
}

bool qn_gltf_detect(const char *name, const qn_source *source) {
    // The version's high byte tells a container from text that starts with the same word.
    return qn_path_has_extension(name, ".gltf") || qn_path_has_extension(name, ".glb") ||
           (source->length >= 8 && starts_with(source, "glTF") && source->text[7] == '\0');
}

static uint32_t word_at(const qn_source *source, size_t offset) {
    const unsigned char *at = (const unsigned char *)source->text + offset;
    return (uint32_t)at[3] << 24 | (uint32_t)at[2] << 16 | (uint32_t)at[1] << 8 | at[0];
}

size_t qn_gltf_drop_binary(char *start, size_t size) {
    qn_source head = {.text = start, .length = GLB_HEADER + CHUNK_HEADER};
    if (!qn_gltf_detect("", &head) || word_at(&head, 8) != size ||
        word_at(&head, GLB_HEADER) > size - head.length) {
        return size;
    }
    size_t kept = head.length + word_at(&head, GLB_HEADER);
    for (size_t i = 0; i < 4; i++) {
        start[8 + i] = (char)(kept >> 8 * i);
    }
    return kept;
}

static bool check_chunks(qn_load *load, const qn_source *source, size_t length) {
    size_t offset = GLB_HEADER;
    do {
        if (length < offset + CHUNK_HEADER ||
            word_at(source, offset) > length - offset - CHUNK_HEADER) {
            return qn_load_fail(load, QN_NOWHERE, QN_ERROR_INVALID,
                                "the GLB chunk at byte %zu runs past the end of the file", offset);
        }
        offset += CHUNK_HEADER + (size_t)word_at(source, offset);
    } while (offset + CHUNK_HEADER <= length);
    return memcmp(source->text + GLB_HEADER + 4, "JSON", 4) == 0 ||
           qn_load_fail(load, QN_NOWHERE, QN_ERROR_INVALID, "the first GLB chunk is not JSON");
}

// Narrows the source to the first chunk.
static bool unwrap(qn_load *load, qn_source *source) {
    if (source->length < GLB_HEADER) {
        return qn_load_fail(load, QN_NOWHERE, QN_ERROR_INVALID,
                            "the GLB file is cut short inside its header");
    }
    if (word_at(source, 4) != GLB_VERSION) {
        return qn_load_fail(load, QN_NOWHERE, QN_ERROR_INVALID,
                            "the GLB container has version %u, and Quoin reads version %d",
                            (unsigned)word_at(source, 4), GLB_VERSION);
    }
    size_t length = word_at(source, 8);
    if (length > source->length) {
        return qn_load_fail(load, QN_NOWHERE, QN_ERROR_INVALID,
                            "the GLB file is cut short: it has %zu of its %zu bytes",
                            source->length, length);
    }
    if (!check_chunks(load, source, length)) {
        return false;
    }
    source->length = word_at(source, GLB_HEADER);
    source->text += GLB_HEADER + CHUNK_HEADER;
    // The padding should be spaces, but zeros say the same.
    while (source->length > 0 && source->text[source->length - 1] == '\0') {
        source->length--;
    }
    return true;
}

static void fail_syntax(qn_load *load, const json_error_t *error, bool in_chunk) {
    // Jansson leaves most failed allocations without a message.
    if (error->text[0] == '\0' || json_error_code(error) == json_error_out_of_memory) {
        qn_load_fail_memory(load);
        return;
    }
    qn_place place = {error->line > 0 ? (uint32_t)error->line : 1,
                      error->column > 0 ? (uint32_t)error->column : 1};
    bool has_zero = json_error_code(error) == json_error_null_character;
    qn_load_fail(load, place, QN_ERROR_INVALID, "%s%s", in_chunk ? "in the JSON chunk: " : "",
                 has_zero ? "text cannot hold a zero character" : error->text);
}

static bool check_version(qn_load *load, const json_t *file) {
    const json_t *asset = json_object_get(file, "asset");
    const char *version = json_string_value(json_object_get(asset, "version"));
    const char *least = json_string_value(json_object_get(asset, "minVersion"));
    if (version == NULL) {
        return qn_load_fail(load, QN_NOWHERE, QN_ERROR_INVALID,
                            "this is not glTF: it lacks the string asset.version");
    }
    // Minor versions are compatible both ways, unless the file says that it needs a later one.
    const char *needed = least != NULL ? least : version;
    return (least != NULL ? strcmp(least, "2.0") == 0 : strncmp(version, "2.", 2) == 0) ||
           qn_load_fail(load, QN_NOWHERE, QN_ERROR_INVALID,
                        "the file needs glTF %.20s, and Quoin reads glTF 2.0", needed);
}

json_t *qn_gltf_open(qn_load *load, qn_source *source, bool *rounded) {
    if (starts_with(source, "version https://git-lfs")) {
        qn_load_fail(load, QN_NOWHERE, QN_ERROR_INVALID,
                     "this is a Git LFS pointer, not the model; run git lfs pull");
        return NULL;
    }
    if (source->length == 0) {
        qn_load_fail(load, QN_NOWHERE, QN_ERROR_INVALID, "the file is empty");
        return NULL;
    }
    bool in_chunk = starts_with(source, "glTF");
    if ((in_chunk && !unwrap(load, source)) || !qn_source_decode(load, source)) {
        return NULL;
    }
    json_error_t error;
    json_t *file = json_loadb(source->text, source->length, 0, &error);
    *rounded = file == NULL && error.text[0] != '\0' &&
               json_error_code(&error) == json_error_numeric_overflow;
    if (*rounded) {
        file = json_loadb(source->text, source->length, JSON_DECODE_INT_AS_REAL, &error);
    }
    if (file == NULL) {
        fail_syntax(load, &error, in_chunk);
    } else if (!check_version(load, file)) {
        json_decref(file);
        return NULL;
    }
    return file;
}
