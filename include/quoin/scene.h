// Scenes: YAML, JSON and glTF files of types, resources and entities. Link with quoin-scene.
//
// Memory comes from the world's allocator, except for what libfyaml and Jansson take to parse.
#ifndef QUOIN_SCENE_H
#define QUOIN_SCENE_H

#include "type.h"

QN_BEGIN_DECLARATIONS

#define QN_MAX_SCENE_BYTES (1 << 28)    // in a file or a text, with the files that it nests
#define QN_MAX_SCENE_NESTING 32         // files within files
#define QN_MAX_SCENE_ENTITIES (1 << 22) // with those of nested files
#define QN_MAX_SCENE_DEPTH 256          // maps and sequences within each other
#define QN_MAX_SCENE_ALIASED_VALUES \
    (1 << 23) // values that aliases stand for; 16 bytes of text are one
#define QN_MAX_SCENE_NESTED_VALUES \
    (1 << 26) // likewise, values that all uses of nested files stand for
#define QN_MAX_SCENE_VALUE_BYTES (1 << 30) // in all of a scene's component values
#define QN_MAX_SCENE_TYPES 4096            // types and relations that one file describes
#define QN_MAX_SCENE_PROBLEMS 100          // after so many, a load stops looking for more

// A loaded scene. Its record lives on an entity that queries do not see, and lasts until the scene
// is unloaded or its host is despawned. Zero is null.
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

typedef enum qn_scene_change_kind {
    QN_SCENE_MIGRATE, // a type that the scene defines
    QN_SCENE_SPAWN,   // with all its components and links, which are not reported
    QN_SCENE_DESPAWN,
    QN_SCENE_ADD,
    QN_SCENE_SET, // a component, or a link's data
    QN_SCENE_REMOVE,
    QN_SCENE_LINK,
    QN_SCENE_UNLINK,
    QN_SCENE_REORDER, // a list of the entity's sources or targets
} qn_scene_change_kind;

// The kind in lower case, such as "despawn"; null if there is no such kind.
QN_API const char *qn_scene_change_name(qn_scene_change_kind kind);

// One thing that was applied to the world. Its strings last until the callback returns.
typedef struct qn_scene_change {
    qn_scene_change_kind kind;
    qn_entity entity;       // null for a type and for a resource
    const char *key;        // the entity's key in the scene; null if it is not the scene's
    qn_component component; // with its name; null for a spawn and a despawn
    qn_entity target;       // of a link
    // Of a reload's QN_SCENE_SET: bit N is set if the type's field N was changed. Bit 63 stands for
    // all the later fields too.
    uint64_t fields;
} qn_scene_change;

// Callbacks must not call into the world, except that `on_change` may read it.
typedef struct qn_scene_desc {
    const char *path; // the file to read; beside `text`, only where that is said to come from
    const char *text; // UTF-8 or UTF-16, in place of a file
    size_t length;    // of `text` in bytes; default: up to its first zero byte
    const char *root; // the folder that nested files must stay under; default: that of `path`
    qn_entity under;  // the host, whose children the top-level entities become
    const qn_scene_binding *bindings;
    size_t binding_count;
    bool allow_unbound;  // treat an "@name" without a binding as bound to null
    bool forbid_nesting; // refuse every `from`, so that `text` leads to no file
    bool reset;          // a reload also takes back what the game did to the scene
    bool live;           // for qn_prefab_load: reloads reach the instances
    void (*on_problem)(const qn_scene_problem *problem, void *context); // each fault, on failure
    void (*on_change)(const qn_scene_change *change, void *context);    // each change, on success
    void *context;
} qn_scene_desc;

// Registers the scene's types that the world lacks, sets its resources and spawns its entities: all
// of that or nothing. On failure qn_last_error lists as many of the faults as fit. `scene` may be
// null.
//
// Where changes are queued, so are these three calls: files are read in their turn, `context` must
// last until then, and `*scene` is null. To get the handle there, load from within qn_defer.
QN_API qn_status qn_scene_load(qn_world *world, const qn_scene_desc *desc, qn_scene *scene);

// Applies what the files have changed since they were last applied, and leaves what the game did:
// all of that or nothing. Entities keep their handles. docs/guides/reloading.md is the guide.
//
// `desc` may be null. What it leaves out stays as it was: the path, the root and each binding. The
// host cannot change. A type cannot be migrated during a step, or by a queued reload.
QN_API qn_status qn_scene_reload(qn_world *world, qn_scene scene, const qn_scene_desc *desc);

// Despawns exactly the scene's entities, as a reload of an empty file would, and ends the scene.
// Its resources and types stay.
QN_API qn_status qn_scene_unload(qn_world *world, qn_scene scene);

// Lists the loaded scenes, as qn_components_of lists components. Not for systems other than
// exclusive ones.
QN_API size_t qn_scenes(qn_world *world, qn_scene *scenes, size_t capacity);

typedef struct qn_scene_info {
    const char *path; // null for a text; lasts until the next reload
    qn_entity host;
    size_t entity_count; // that the files list
} qn_scene_info;

// Fails if the scene's record is gone.
QN_API bool qn_scene_get_info(const qn_world *world, qn_scene scene, qn_scene_info *info);

// Finds an entity as a reference in the file would: by the path of keys from the top, or else by a
// key that only one entity has. Null if there is none or it has been despawned, which is no
// failure. Fails if the scene's record is gone.
QN_API qn_entity qn_scene_find(const qn_world *world, qn_scene scene, const char *path);

// A snapshot, a diff or a server can bring in scenes' records, whose files a reload or a watcher
// would then read. Put these two calls around one from a source that is not to choose files. A
// scene that ends up with a file or a root that no scene had at the beginning loses both, and is
// then as one loaded from a text. The second call frees the guard, which may be null, and must come
// before the world's end. They fail only for lack of memory. Not for systems other than exclusive
// ones.
typedef struct qn_scene_guard qn_scene_guard;
QN_API qn_scene_guard *qn_scene_guard_begin(qn_world *world);
QN_API qn_status qn_scene_guard_end(qn_scene_guard *guard);

// Builds the struct type `name` from fields spelt as under a scene's `types`, with or without the
// braces: "hp: f32, max: {type: f32, default: 100}". Fields may name registered components. Nothing
// is registered; release the type with qn_type_destroy. Not for systems other than exclusive ones.
QN_API const qn_type *qn_type_from_yaml(qn_world *world, const char *name, const char *text);

// Makes, in uninitialised memory, a value of a built type from YAML text with a scene's short
// forms: "{hp: 30}", "[1, 2]". References are paths as qn_lookup reads them. Release the value with
// qn_value_free, unless the call fails. Not for systems other than exclusive ones.
QN_API qn_status qn_value_from_yaml(qn_world *world, const qn_type *type, void *value,
                                    const char *text);

QN_END_DECLARATIONS

#endif
