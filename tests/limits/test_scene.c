#include "support/folder.h"
#include "trial.h"

#include <quoin/save.h>
#include <quoin/scene.h>

#include <stdio.h>

static bool load(fixture *test) {
    const qn_scene_desc desc = {.path = "top.yaml", .text = text_end()};
    return qn_scene_load(test->world, &desc, NULL) == QN_OK;
}

// How many pieces of this size it takes to hold `size`.
static size_t pieces(size_t size, size_t piece) {
    return (size + piece - 1) / piece;
}

static void add_uses(size_t count, const char *file) {
    for (size_t i = 0; i < count; i++) {
        text_add("  e%zu: {from: %s}\n", i, file);
    }
}

static bool bytes(fixture *test, size_t size) {
    static const char head[] = "entities: {e: {Note: {text: ";
    text_begin(head);
    text_repeat("x", size - (sizeof head - 1) - 3);
    text_add("}}}");
    write_file("top.yaml", text_end());
    return qn_scene_load(test->world, &(qn_scene_desc){.path = "top.yaml"}, NULL) == QN_OK;
}

static bool nesting(fixture *test, size_t size) {
    text_begin("entities: {leaf: }");
    for (size_t i = 0; i < size; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "%zu.yaml", i);
        write_file(name, text_end());
        text_begin("entities:\n");
        add_uses(1, name);
    }
    return load(test);
}

static bool entities(fixture *test, size_t size) {
    text_begin("entities:\n");
    for (size_t i = 1; i < 2048; i++) {
        text_add("  e%zu:\n", i);
    }
    write_file("part.yaml", text_end());
    text_begin("entities:\n");
    add_uses(size / 2048, "part.yaml");
    text_repeat("  odd:\n", size % 2048);
    return load(test);
}

static bool depth(fixture *test, size_t size) {
    text_begin("{entities: ");
    for (size_t level = 2; level < size; level++) {
        text_repeat(level % 2 == 0 ? "{e: " : "{children: ", 1);
    }
    text_add("{");
    text_repeat("}", size);
    return load(test);
}

// Text counts as one value, and one more for every 16 bytes.
static bool aliased(fixture *test, size_t size) {
    text_begin("types: {Book: {lines: [string]}}\nentities: {e: {Book: {lines: [&one x, &many ");
    text_repeat("sixteen of these", 1023);
    text_repeat(", *many", size / 1024);
    text_repeat(", *one", size % 1024);
    text_add("]}}}");
    return load(test);
}

static bool nested_values(fixture *test, size_t size) {
    text_begin("entities: {e: {Note: {text: ");
    text_repeat("sixteen of these", 65536 - 32);
    text_add("}}}");
    write_file("part.yaml", text_end());
    text_begin("entities:\n");
    add_uses(pieces(size, 65536), "part.yaml");
    return load(test);
}

static bool value_bytes(fixture *test, size_t size) {
    register_bytes(test->world, 0, MIB - 256);
    text_begin("entities:\n");
    for (size_t i = 0; i < pieces(size, MIB); i++) {
        text_add("  e%zu: {T0: }\n", i);
    }
    return load(test);
}

static bool types(fixture *test, size_t size) {
    text_begin("types:\n");
    for (size_t i = 0; i < size; i++) {
        text_add("  T%zu: {x: f32}\n", i);
    }
    return load(test);
}

static bool save_and_load(fixture *test) {
    return qn_scene_save(test->world, "top.yaml", NULL) == QN_OK &&
           qn_scene_load(test[1].world, &(qn_scene_desc){.path = "top.yaml"}, NULL) == QN_OK;
}

static bool deep(fixture *test, size_t size) {
    return spawn_deep(test, size) && save_and_load(test);
}

static bool broad(fixture *test, size_t size) {
    return spawn_broad(test, size) && save_and_load(test);
}

int main(void) {
    static const limit limits[] = {
        DEPTH_LIMIT(deep),
        BREADTH_LIMIT(broad),
        {"A scene, with the files that it nests", QN_MAX_SCENE_BYTES, bytes, "at most 256 MiB",
         2048, 0},
        {"Files within files", QN_MAX_SCENE_NESTING, nesting, "at most 32 deep", 4, 0},
        {"Entities in a scene, nested ones included", QN_MAX_SCENE_ENTITIES, entities,
         "at most 4194304 entities", 6144, 0},
        {"Maps and sequences within each other", QN_MAX_SCENE_DEPTH, depth, "256 deep", 4, 0},
        {"Values that aliases stand for", QN_MAX_SCENE_ALIASED_VALUES, aliased, "aliases may", 1024,
         0},
        {"Values that the uses of nested files stand for", QN_MAX_SCENE_NESTED_VALUES,
         nested_values, "nested files may", 6144, 0},
        {"All component values in a scene", QN_MAX_SCENE_VALUE_BYTES, value_bytes,
         "more than 1024 MiB", 4096, MIB},
        {"Types and relations in a file", QN_MAX_SCENE_TYPES, types, "at most 4096 types", 64, 0},
    };
    return trials_run(limits, COUNT_OF(limits));
}
