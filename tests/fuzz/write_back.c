#define _POSIX_C_SOURCE 200809L

#include "write_back.h"
#include "crowd.h"
#include "state/worlds.h"
#include "support/random.h"

#include <quoin/write_back.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_ENTITIES = 32,
    MOST_COMPONENTS = 16,
    EDITS = 4,
};

static size_t list_entities(const qn_world *world, qn_entity host, qn_entity *entities) {
    size_t count = 0;
    qn_walk below = qn_descendants(world, host, ChildOf);
    while (count < MOST_ENTITIES && qn_walk_next(&below)) {
        entities[count++] = below.entity;
    }
    return count;
}

// Gives `to` what `from` has of one component or relation, or takes that away from `from`.
static void copy_or_remove(qn_world *world, random_source *random, qn_entity from, qn_entity to) {
    qn_component components[MOST_COMPONENTS];
    size_t count = qn_components_of(world, from, components, MOST_COMPONENTS);
    count = count < MOST_COMPONENTS ? count : MOST_COMPONENTS;
    const qn_component_info *info =
        qn_component_get_info(world, components[random_below(random, (int)count)]);
    const qn_component component = info->component;
    if (info->is.relation) {
        qn_link_id(world, from, component, to, info->type->size, NULL);
    } else if (from == to || random_one_in(random, 3)) {
        qn_remove_id(world, from, component);
    } else if (info->type->size > 0) {
        qn_set_id(world, to, component, info->type->size,
                  qn_get_id(world, from, component, info->type->size));
    } else {
        qn_add_id(world, to, component);
    }
}

// The world may refuse an edit, such as a move that would make a cycle.
static void edit(fixture *test, random_source *random, qn_scene scene, qn_entity host) {
    qn_world *world = test->world;
    qn_entity entities[MOST_ENTITIES];
    const size_t count = list_entities(world, host, entities);
    if (count == 0) {
        qn_scene_adopt(world, scene, qn_spawn(world, QN(Name, {"first"})));
        return;
    }
    const qn_entity entity = entities[random_below(random, (int)count)];
    const qn_entity other = entities[random_below(random, (int)count)];
    switch (random_below(random, 7)) {
    case 0:
        qn_despawn(world, entity);
        break;
    case 1:
        qn_set(world, entity, Name, {"new: name"});
        break;
    case 2:
        qn_scene_adopt(world, scene, qn_clone(world, entity));
        break;
    case 3:
        qn_scene_revert(world, scene, entity, (qn_component){0});
        break;
    default:
        copy_or_remove(world, random, entity, other);
        break;
    }
}

static qn_status refuse_change(const qn_scene_change *change, void *context) {
    (void)context;
    fail_test("a %s is left after the save", qn_scene_change_name(change->kind));
}

static bool file_is(const char *path, qn_bytes text) {
    FILE *file = fopen(path, "rb");
    char *bytes = malloc(text.length + 1);
    assert_true(file != NULL && bytes != NULL);
    const bool same = fread(bytes, 1, text.length + 1, file) == text.length &&
                      memcmp(bytes, text.data, text.length) == 0;
    free(bytes);
    (void)fclose(file);
    return same;
}

static void edit_and_save(fixture *test, const char *path, qn_bytes text) {
    qn_world *world = test->world;
    const qn_scene_desc desc = {
        .path = path, .under = qn_spawn(world), .allow_unbound = true, .forbid_nesting = true};
    qn_scene scene = {0};
    fuzz_begin(test);
    if (!fuzz_end(test, qn_scene_load(world, &desc, &scene) == QN_OK)) {
        return;
    }
    random_source random = {text.length};
    for (size_t i = 0; i < text.length; i++) {
        random.state = random.state * 31 + text.data[i];
    }
    for (int i = 0; i < EDITS; i++) {
        edit(test, &random, scene, desc.under);
    }
    test->unclaimed_errors = 0;

    const uint64_t before = hash_of(world);
    fuzz_begin(test);
    if (fuzz_end(test, qn_scene_write_back(world, scene, NULL) == QN_OK)) {
        assert_ok(qn_scene_changes(world, scene, NULL, refuse_change, NULL));
        return;
    }
    assert_true(file_is(path, text));
    assert_int_equal(hash_of(world), before);
    // The check of the new text protects the user, but should never have to.
    if (strstr(test->error.message, "would change this too") != NULL ||
        (strstr(test->error.message, "would not load") != NULL &&
         test->error.status != QN_ERROR_LIMIT)) {
        fail_test("the text was patched wrongly: %s", test->error.message);
    }
}

void fuzz_write_back(qn_bytes text) {
    char folder[] = "/tmp/quoin-fuzz-XXXXXX";
    char path[sizeof folder + sizeof "/input.yaml"];
    assert_non_null(mkdtemp(folder));
    (void)snprintf(path, sizeof path, "%s/input.yaml", folder);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(text.data, 1, text.length, file), text.length);
    assert_int_equal(fclose(file), 0);

    fixture test;
    crowd_open(&test, false);
    edit_and_save(&test, path, text);
    fixture_close(&test);
    assert_int_equal(remove(path), 0);
    assert_int_equal(rmdir(folder), 0);
}
