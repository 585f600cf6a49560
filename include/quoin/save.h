// Saving a world, or a part of it, as a scene. Link with quoin-scene.
//
// Saving changes no entity, and does not see changes that are still queued. It is not for systems
// other than exclusive ones.
#ifndef QUOIN_SAVE_H
#define QUOIN_SAVE_H

#include "query.h"

QN_BEGIN_DECLARATIONS

#define QN_MAX_SAVE_WARNINGS 100 // one more says how many were left out

// Zero admits everything. What is on both lists is denied.
typedef struct qn_scene_save_filter {
    const qn_component *allow; // unless null, only these, even if there are none
    size_t allow_count;
    const qn_component *deny;
    size_t deny_count;
} qn_scene_save_filter;

// Zero saves the whole world as YAML.
typedef struct qn_scene_save_desc {
    qn_entity root;  // only this entity and those below it
    qn_query *query; // only its matches; no changes are consumed
    // For components and relations. Name and ChildOf need not be allowed, but may be denied.
    qn_scene_save_filter components;
    // Beside a root or a query, only resources that are on the `allow` list are saved.
    qn_scene_save_filter resources;
    bool json; // a path that ends in .json says so too
    // Hears of each thing that the scene cannot keep, such as a reference to an entity that is left
    // out. Changes that it makes are queued until the save ends. Default: print to standard error.
    void (*on_warning)(const char *message, void *context);
    void *context;
} qn_scene_save_desc;

// Writes a file beside `path`, syncs it and renames it, so a failure leaves the old file whole. If
// a scene was loaded from that file, the saved entities become the scene's, and a reload finds
// nothing to change. `desc` may be null.
//
// If that file has what no world holds, as qn_scene_check_replace finds, the call is
// qn_scene_write_back with `adopt_all`. Where `desc` chooses more than components to deny, it then
// fails with QN_ERROR_CONFLICT.
//
// It fails on an opaque component that is neither denied nor transient, on a scene too large to
// load, and on an extension other than .yaml, .yml or .json. With QN_ERROR_CONFLICT it refuses to
// write entities into a file from which a reload would add them again.
QN_API qn_status qn_scene_save(qn_world *world, const char *path, const qn_scene_save_desc *desc);

// Whether a save could take the file's place and lose nothing but values. It changes nothing. It
// fails with QN_ERROR_CONFLICT, naming the line, if the file has what no world holds: a comment, an
// anchor, an entity's `id`, `was` or `from`, an "@name" or "$schema". It also fails on a file that
// is no scene, and on an extension that a save refuses. A missing or empty file passes.
QN_API qn_status qn_scene_check_replace(qn_world *world, const char *path);

// As qn_scene_save, but gives text that ends in a zero byte and holds no other, or null on failure.
// Release it with qn_memory_resize(world, text, 0).
QN_API char *qn_scene_save_text(qn_world *world, const qn_scene_save_desc *desc);

QN_END_DECLARATIONS

#endif
