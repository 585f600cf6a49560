#include "loading.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

qn_scene load_with(fixture *test, qn_scene_desc desc) {
    qn_scene scene;
    if (qn_scene_load(test->world, &desc, &scene) != QN_OK) {
        fail_test("the scene was refused: %s", test->error.message);
    }
    return scene;
}

qn_scene load(fixture *test, const char *text) {
    return load_with(test, (qn_scene_desc){.text = text});
}

qn_entity find(fixture *test, qn_scene scene, const char *path) {
    qn_entity entity = qn_scene_find(test->world, scene, path);
    if (entity == 0) {
        fail_test("the scene has no '%s'", path);
    }
    return entity;
}

const qn_component_info *info_of(fixture *test, const char *component) {
    const qn_component_info *info = qn_component_find(test->world, component, strlen(component));
    if (info == NULL) {
        fail_test("%s", test->error.message);
    }
    return info;
}

const void *value_of(fixture *test, qn_entity entity, const char *component) {
    const qn_component_info *info = info_of(test, component);
    return qn_get_id(test->world, entity, info->component, info->type->size);
}

void draft_add(draft *scene, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (scene->length + length >= scene->capacity) {
        scene->capacity = 2 * (scene->length + length + 1);
        char *grown = realloc(scene->text, scene->capacity);
        assert_non_null(grown);
        scene->text = grown;
    }
    va_start(arguments, format);
    (void)vsnprintf(scene->text + scene->length, length + 1, format, arguments);
    va_end(arguments);
    scene->length += length;
}

char *dump_everything(qn_world *world) {
    draft all = {0};
    char *entities = dump_world(world);
    draft_add(&all, "%s\n%zu entities\n", entities, qn_world_get_stats(world).entities);
    free(entities);
    const qn_component_info *info = NULL;
    for (size_t i = 0; (info = qn_component_at(world, i)) != NULL; i++) {
        draft_add(&all, "%s\n", info->name);
    }
    return all.text;
}

void check_rejected(fixture *test, qn_scene_desc desc, qn_status status, const char *part,
                    const char *file, int line) {
    char *before = dump_everything(test->world);
    qn_scene scene = {1};
    qn_status actual = qn_scene_load(test->world, &desc, &scene);
    if (actual == QN_OK || test->unclaimed_errors != 1 || scene.record != 0) {
        fail_test_at(file, line, "expected one error with \"%s\", and got %zu", part,
                     test->unclaimed_errors);
    }
    check_reported(test, status, part, file, line);
    check_status(actual, status, file, line);
    char *after = dump_everything(test->world);
    check_same_text(after, before, file, line);
    free(before);
    free(after);
}

static void reload_with(fixture *test, qn_scene scene, qn_scene_desc desc) {
    if (qn_scene_reload(test->world, scene, &desc) != QN_OK) {
        fail_test("the reload was refused: %s\n%s", test->error.message, desc.text);
    }
}

void reload(fixture *test, qn_scene scene, const char *text) {
    reload_with(test, scene, (qn_scene_desc){.text = text});
}

void reset(fixture *test, qn_scene scene, const char *text) {
    reload_with(test, scene, (qn_scene_desc){.text = text, .reset = true});
}

void assert_reload_rejected(fixture *test, qn_scene scene, const char *text, qn_status status,
                            const char *part) {
    char *before = dump_everything(test->world);
    assert_refused(test, qn_scene_reload(test->world, scene, &(qn_scene_desc){.text = text}),
                   status, part);
    char *after = dump_everything(test->world);
    assert_same_text(after, before);
    free(before);
    free(after);
}

const char *names_of(qn_walk walk, const qn_world *world) {
    static char names[1024];
    size_t used = 0;
    names[0] = '\0';
    while (qn_walk_next(&walk) && used < sizeof names) {
        const qn_name *name = qn_get(world, walk.entity, Name);
        used += (size_t)snprintf(names + used, sizeof names - used, "%s%s", used > 0 ? " " : "",
                                 name != NULL ? name->value : "-");
    }
    return names;
}
