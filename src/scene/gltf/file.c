#include "scene/gltf/file.h"
#include "scene/file/glb.h"
#include "scene/file/paths.h"
#include "scene/gltf/json.h"

static bool starts_with(const qn_source *source, const char *text) {
    return source->length >= strlen(text) && memcmp(source->text, text, strlen(text)) == 0;
}

bool qn_gltf_detect(const char *name, const qn_source *source) {
    return qn_path_has_extension(name, ".gltf") || qn_path_has_extension(name, ".glb") ||
           qn_glb_detect(source);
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
    bool is_readable = least != NULL ? strcmp(least, "2.0") == 0 : strncmp(version, "2.", 2) == 0;
    if (is_readable) {
        return true;
    }
    return qn_load_fail(load, QN_NOWHERE, QN_ERROR_INVALID,
                        "the file needs glTF %.20s, and Quoin reads glTF 2.0", needed);
}

json_t *qn_gltf_open(qn_load *load, qn_source *source) {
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
    if ((in_chunk && !qn_glb_unwrap(load, source)) || !qn_source_decode(load, source)) {
        return NULL;
    }
    json_t *file = qn_gltf_parse_json(load, source, in_chunk ? "in the JSON chunk: " : "");
    if (file != NULL && !check_version(load, file)) {
        json_decref(file);
        return NULL;
    }
    return file;
}
