// Loading a text into a fixture's world, and looking at what it gave.
#ifndef QUOIN_TESTS_SCENE_LOADING_H
#define QUOIN_TESTS_SCENE_LOADING_H

#include "support/dump.h"
#include "support/fixture.h"

#include <quoin/scene.h>

// The load must succeed.
qn_scene load_with(fixture *test, qn_scene_desc desc);
qn_scene load(fixture *test, const char *text);

// The entity must exist.
qn_entity find(fixture *test, qn_scene scene, const char *path);

// The component must be registered. The value is null if the entity lacks it.
const qn_component_info *info_of(fixture *test, const char *component);
const void *value_of(fixture *test, qn_entity entity, const char *component);

#define assert_component(test, entity, component, expected) \
    assert_value(info_of(test, component)->type, value_of(test, entity, component), expected)

// The world's entities, links and registered components as text. The caller frees it.
char *dump_everything(qn_world *world);

// The load must fail with this status and `part` in its message, and change nothing.
#define assert_rejected(test, text_, status, part) \
    check_rejected(test, (qn_scene_desc){.text = (text_)}, status, part, __FILE__, __LINE__)
#define assert_rejected_with(test, desc, status, part) \
    check_rejected(test, desc, status, part, __FILE__, __LINE__)
void check_rejected(fixture *test, qn_scene_desc desc, qn_status status, const char *part,
                    const char *file, int line);

// The reload must succeed.
void reload(fixture *test, qn_scene scene, const char *text);
void reset(fixture *test, qn_scene scene, const char *text);

// The reload must fail with this status and `part` in its message, and change nothing.
void assert_reload_rejected(fixture *test, qn_scene scene, const char *text, qn_status status,
                            const char *part);

// The names of an entity's sources or targets, parted by spaces. It lasts until the next call.
const char *names_of(qn_walk walk, const qn_world *world);
#define assert_children(test, parent, expected)                                              \
    assert_string_equal(names_of(qn_sources((test)->world, parent, ChildOf), (test)->world), \
                        expected)

// A growing text, for scenes too long to write out. The caller frees `text`.
typedef struct draft {
    char *text;
    size_t length;
    size_t capacity;
} draft;

void draft_add(draft *scene, const char *format, ...) QN_PRINTF(2, 3);

#endif
