#include "cli/shell/spawn.h"
#include "cli/support/text.h"

#include <quoin/scene.h>

#include <stdlib.h>
#include <string.h>

typedef QN_VECTOR(qn_scene_binding) binding_list;

// The user's text is the second line of the scene.
static void print_problem(const qn_scene_problem *problem, void *context) {
    session *work = context;
    work->problems_listed = true;
    if (problem->line == 2) {
        (void)fprintf(stderr, "quoin: column %u: %s\n", (unsigned)problem->column,
                      problem->message);
    } else {
        (void)fprintf(stderr, "quoin: %s\n", problem->message);
    }
}

// Binds each quoted "@path" that leads to an entity. The names are cut out of `words`.
static binding_list bind_paths(const qn_world *world, char *words) {
    binding_list bindings = {0};
    for (char *at = words; (at = strpbrk(at, "\"'")) != NULL; at++) {
        char *end = at[1] == '@' ? strchr(at + 1, *at) : NULL;
        if (end == NULL) {
            continue;
        }
        *end = '\0';
        qn_scene_binding found = {at + 2, qn_lookup(world, 0, at + 2)};
        if (found.entity != 0) {
            push_or_exit(&bindings, found);
        }
        at = end;
    }
    return bindings;
}

bool spawn_described(session *work, const char *entities) {
    if (entities[0] == '\0' || entities[0] == '{') {
        return !qn_fail(work->world, QN_ERROR_INVALID,
                        "spawn takes a key and components, as in: spawn orc: {Health: {hp: 5}}");
    }
    qn_writer scene = text_writer();
    qn_writer names = text_writer();
    qn_write_format(&scene, "entities: {\n%s\n}", entities);
    qn_write_text(&names, entities);
    qn_scene_desc desc = {.text = scene.buffer, .on_problem = print_problem, .context = work};
    binding_list bindings = bind_paths(work->world, names.buffer);
    desc.bindings = bindings.items;
    desc.binding_count = bindings.count;
    qn_scene loaded;
    bool spawned = qn_scene_load(work->world, &desc, &loaded) == QN_OK &&
                   qn_despawn(work->world, loaded.record) == QN_OK;
    work->problems_listed = false;
    free(bindings.items);
    qn_writer_free(&names);
    qn_writer_free(&scene);
    return spawned;
}
