// Prefabs: scenes with one top-level entity, read once and spawned often. Link with quoin-scene.
#ifndef QUOIN_PREFAB_H
#define QUOIN_PREFAB_H

#include "declare.h"
#include "scene.h"

QN_BEGIN_DECLARATIONS

typedef struct qn_prefab qn_prefab;

// Reads a scene as qn_scene_load does, registers its types and sets its resources, but spawns
// nothing. `under` is the parent of every root that it will spawn. These three are for the stepping
// thread, and the first two are refused where changes are queued.
//
// With `live` the prefab has a record in the world, which snapshots and checkpoints keep. If the
// world has one of the same path, or else text, and with the same host and bindings, this call
// reloads that one and shares it.
QN_API qn_prefab *qn_prefab_load(qn_world *world, const qn_scene_desc *desc);

// As qn_scene_reload, for the spawns that follow and, if the prefab is live, for all its instances.
// A failure changes nothing.
QN_API qn_status qn_prefab_reload(qn_prefab *prefab, const qn_scene_desc *desc);

// It may be destroyed before or after its world. Spawns that are queued still happen, and instances
// stay live. Null is ignored.
QN_API void qn_prefab_destroy(qn_prefab *prefab);

// The record of a live prefab, by which a watcher names it; null if it has none at the moment.
// qn_scene_reload takes it, and qn_scene_unload frees it and leaves the instances as plain
// entities. For the stepping thread.
QN_API qn_scene qn_prefab_record(const qn_prefab *prefab);

// qn_prefab_spawn(world, bullet, QN(Position, {1, 2})) spawns all of its entities or none, and
// returns the root, as qn_spawn would, queued or not. The values replace or join the root's. The
// fields in which they differ from a live prefab's are overrides, which no reload writes.
#define qn_prefab_spawn(world, ...) \
    QN_IF_ALONE_(QN_PREFAB_BARE_, QN_PREFAB_WITH_, __VA_ARGS__)(world, __VA_ARGS__)
#define QN_PREFAB_BARE_(world, prefab) qn_prefab_spawn_values(world, prefab, NULL, 0)
#define QN_PREFAB_WITH_(world, prefab, ...)                                 \
    qn_prefab_spawn_values(world, prefab, QN_ITEMS_(qn_value, __VA_ARGS__), \
                           QN_ITEM_COUNT_(qn_value, __VA_ARGS__))
QN_API qn_entity qn_prefab_spawn_values(qn_world *world, const qn_prefab *prefab,
                                        const qn_value *values, size_t value_count);

// The root's value, or null if it lacks the component, to start an overriding value from. Its
// references to the prefab's entities mean something only to qn_prefab_spawn. It is for the
// stepping thread, and lasts until the prefab is reloaded, the component is registered again, or a
// restore takes a live prefab to another version.
#define qn_prefab_get(prefab, T) QN_READS_(T, qn_prefab_get_id(prefab, QN_SIZED_(T)))
QN_API const void *qn_prefab_get_id(const qn_prefab *prefab, qn_component component, size_t size);

QN_END_DECLARATIONS

#endif
