#include "scene/gltf/mesh.h"

// Saved games hold fingerprints, so this step is a part of their format and must not change.
static uint64_t add_word(uint64_t digest, uint64_t word) {
    digest = ((digest ^ word) + 1) * UINT64_C(0x9e3779b97f4a7c15);
    digest = (digest ^ (digest >> 32)) * UINT64_C(0x9e3779b97f4a7c15);
    return digest ^ (digest >> 32);
}

static uint64_t add_number(uint64_t digest, const json_t *number) {
    return add_word(digest, qn_rounded_bits(json_number_value(number)));
}

static uint64_t add_numbers(uint64_t digest, const json_t *array) {
    // A position has three, and a longer array would be read again for each of its meshes.
    for (size_t i = 0; i < 3; i++) {
        digest = add_number(digest, json_array_get(array, i));
    }
    return digest;
}

// The accessor that holds a primitive's vertex positions, or null.
static const json_t *find_positions(const json_t *accessors, const json_t *primitive) {
    const json_t *index = json_object_get(json_object_get(primitive, "attributes"), "POSITION");
    double number = json_number_value(index);
    if (!json_is_number(index) || number < 0 || number >= (double)json_array_size(accessors)) {
        return NULL;
    }
    return json_array_get(accessors, (size_t)number);
}

// The specification requires the count and the bounds of positions in the JSON, so the vertices
// themselves need not be read.
static qn_mesh_fingerprint fingerprint(const json_t *accessors, const json_t *mesh) {
    qn_mesh_fingerprint result = {0};
    const json_t *primitives = json_object_get(mesh, "primitives");
    uint64_t digest = 0;
    for (size_t i = 0; i < json_array_size(primitives); i++) {
        const json_t *positions = find_positions(accessors, json_array_get(primitives, i));
        if (positions != NULL) {
            digest = add_number(digest, json_object_get(positions, "count"));
            digest = add_numbers(digest, json_object_get(positions, "min"));
            digest = add_numbers(digest, json_object_get(positions, "max"));
            result.geometry = (uint32_t)digest | 1;
        }
    }
    const json_t *name = json_object_get(mesh, "name");
    if (json_string_length(name) > 0) {
        uint64_t hash = qn_hash_text(json_string_value(name), json_string_length(name));
        result.name = (uint32_t)add_word(0, hash) | 1;
    }
    return result;
}

const qn_mesh_fingerprint *qn_gltf_fingerprint_meshes(qn_load *load, const json_t *file) {
    const json_t *meshes = json_object_get(file, "meshes");
    const json_t *accessors = json_object_get(file, "accessors");
    qn_mesh_fingerprint *all = QN_SCRATCH(load, qn_mesh_fingerprint, json_array_size(meshes));
    if (all == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < json_array_size(meshes); i++) {
        all[i] = fingerprint(accessors, json_array_get(meshes, i));
    }
    return all;
}
