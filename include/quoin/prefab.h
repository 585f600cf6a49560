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
QN_API qn_prefab *qn_prefab_load(qn_world *world, const qn_scene_desc *desc);

// As qn_scene_reload, for the spawns that follow. A failure leaves the prefab as it was.
QN_API qn_status qn_prefab_reload(qn_prefab *prefab, const qn_scene_desc *desc);

// It may be destroyed before or after its world. Spawns that are queued still happen. Null is
// ignored.
QN_API void qn_prefab_destroy(qn_prefab *prefab);

// qn_prefab_spawn(world, bullet, QN(Position, {1, 2})) spawns all of its entities or none, and
// returns the root, as qn_spawn would, queued or not. The values replace or join the root's.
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
// stepping thread, and lasts until the prefab is reloaded or the component registered again.
#define qn_prefab_get(prefab, T) QN_READS_(T, qn_prefab_get_id(prefab, QN_SIZED_(T)))
QN_API const void *qn_prefab_get_id(const qn_prefab *prefab, qn_component component, size_t size);

QN_END_DECLARATIONS

#endif
