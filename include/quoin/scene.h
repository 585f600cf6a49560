// Scenes: YAML and JSON files of types, resources and entities. Link with quoin-scene.
//
// Memory comes from the world's allocator, except for what libyaml takes while it parses.
#ifndef QUOIN_SCENE_H
#define QUOIN_SCENE_H

#include "type.h"

QN_BEGIN_DECLARATIONS

#define QN_MAX_SCENE_BYTES (1 << 28)   // in a file or a text
#define QN_MAX_SCENE_DEPTH 256         // maps and sequences within each other
#define QN_MAX_SCENE_ALIASED (1 << 23) // values that aliases stand for; 16 bytes of text are one
#define QN_MAX_SCENE_VALUE_BYTES (1 << 30) // in all of a scene's component values
#define QN_MAX_SCENE_TYPES 4096            // types and relations that one scene describes
#define QN_MAX_SCENE_PROBLEMS 100          // after so many, a load stops looking for more

// A loaded scene. Its record lives on an entity that queries do not see, and lasts until that
// entity, or the scene's host, is despawned. Zero is null.
typedef struct qn_scene {
    qn_entity record;
} qn_scene;

// Gives the reference "@name" its meaning. A null entity makes it null, and leaves out links to it.
typedef struct qn_scene_binding {
    const char *name; // without the @
    qn_entity entity;
} qn_scene_binding;

// One fault in a scene. Its strings last until the callback returns.
typedef struct qn_scene_problem {
    qn_status status;
    const char *file;
    uint32_t line;       // from 1; zero if the fault has no place, as when a file is missing
    uint32_t column;     // from 1, in characters
    const char *message; // one line of UTF-8, free of control characters
    const char *text;    // all of the above, as `file:line:column: message`
} qn_scene_problem;

typedef struct qn_scene_desc {
    const char *path; // the file to read; beside `text`, only what messages call it
    const char *text; // UTF-8 or UTF-16, in place of a file
    size_t length;    // of `text` in bytes; default: up to its first zero byte
    qn_entity under;  // the host, whose children the top-level entities become
    const qn_scene_binding *bindings;
    size_t binding_count;
    bool allow_unbound; // treat an "@name" without a binding as bound to null
    // Hears of each fault of a failed load, in the file's order. It must not call into the world.
    void (*on_problem)(const qn_scene_problem *problem, void *context);
    void *context;
} qn_scene_desc;

// Registers the scene's types that the world lacks, sets its resources and spawns its entities: all
// of that or nothing. On failure qn_last_error lists as many of the faults as fit. `scene` may be
// null.
//
// Where changes are queued, the file is read at once and loaded in its turn, so `context` must last
// until then and `*scene` is null. To get the handle there, load from a call given to qn_defer.
QN_API qn_status qn_scene_load(qn_world *world, const qn_scene_desc *desc, qn_scene *scene);

// Finds an entity as a reference in the file would: by the path of keys from the top, or else by a
// key that only one entity has. Null if there is none or it has been despawned, which is no
// failure. Fails if the scene's record is gone.
QN_API qn_entity qn_scene_find(const qn_world *world, qn_scene scene, const char *path);

// Builds the struct type `name` from fields spelt as under a scene's `types`, with or without the
// braces: "hp: f32, max: {type: f32, default: 100}". Fields may name registered components. Nothing
// is registered; release the type with qn_type_destroy. Not for systems other than exclusive ones.
QN_API const qn_type *qn_type_from_text(qn_world *world, const char *name, const char *text);

// Makes, in uninitialised memory, a value of a built type from YAML text with a scene's short
// forms: "{hp: 30}", "[1, 2]". References are paths as qn_lookup reads them. Release the value with
// qn_value_free, unless the call fails. Not for systems other than exclusive ones.
QN_API qn_status qn_value_from_text(qn_world *world, const qn_type *type, void *value,
                                    const char *text);

QN_END_DECLARATIONS

#endif
