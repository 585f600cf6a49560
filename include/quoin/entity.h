// Entities and their components.
//
// Each typed macro takes a type's name, and wraps the function that follows it, which takes the
// component's id and size. A dead entity, an unregistered component and a wrong size all fail.
#ifndef QUOIN_ENTITY_H
#define QUOIN_ENTITY_H

#include "declare.h"
#include "detail/fast_paths.h"

QN_BEGIN_DECLARATIONS

// qn_spawn(world, QN(Position, {0, 1}), QN(Player)) makes an entity, or returns null. A component
// given twice is refused. A queued spawn returns the handle that the entity will have once it is
// applied. If it then fails or is dropped, that handle is used up, and is never alive.
#define qn_spawn(...) QN_IF_ALONE_(QN_SPAWN_EMPTY_, QN_SPAWN_WITH_, __VA_ARGS__)(__VA_ARGS__)
#define QN_SPAWN_EMPTY_(world) qn_spawn_values(world, NULL, 0)
#define QN_SPAWN_WITH_(world, ...) \
    qn_spawn_inline_(world, QN_ITEMS_(qn_value, __VA_ARGS__), QN_ITEM_COUNT_(qn_value, __VA_ARGS__))
QN_API qn_entity qn_spawn_values(qn_world *world, const qn_value *values, size_t value_count);

// qn_spawn_many(world, 1000, handles, QN_ARRAY(Position, positions), QN(Player)) makes `count`
// entities, all or none, from arrays of `count` values or from defaults. `handles` may be null.
#define qn_spawn_many(world, count, handles, ...)                            \
    qn_spawn_arrays(world, count, handles, QN_ITEMS_(qn_value, __VA_ARGS__), \
                    QN_ITEM_COUNT_(qn_value, __VA_ARGS__))
#define QN_ARRAY(T, values) \
    QN_LITERAL_(qn_value, QN_SIZED_(T), 1 ? (values) : (const qn_c_type_##T *)NULL)
QN_API qn_status qn_spawn_arrays(qn_world *world, size_t count, qn_entity *handles,
                                 const qn_value *arrays, size_t array_count);

// Despawns entities with all that they own, children before parents. Other links to them go.
QN_API qn_status qn_despawn(qn_world *world, qn_entity entity);
QN_API qn_status qn_despawn_many(qn_world *world, const qn_entity *entities, size_t count);

// Removes all of an entity's components. It keeps its handle and its links.
QN_API qn_status qn_clear(qn_world *world, qn_entity entity);

// Never fails.
QN_API bool qn_alive(const qn_world *world, qn_entity entity);

// Tells apart the lives of one handle. Restoring a checkpoint, or loading a snapshot exactly, can
// revive a dead handle and lets later spawns reissue handles, so whoever remembers entities across
// that keeps this number beside each. It stays the same for as long as an entity lives, restores
// that it survives included, is higher for each new life of its handle, and is never rewound. It
// is zero in a world that was never restored, and means nothing for a dead handle. Never fails.
//
// To logs, and to change queries outside systems, a restore is an ordinary set of changes:
// - An entity that it ends has its QN_LOG_UNLINK and QN_LOG_REMOVE entries, then QN_LOG_DESPAWN.
// - One that it revives has QN_LOG_SPAWN, after all despawns, and a QN_LOG_LINK for each link at
//   either end. All that it has counts as added and changed.
// - A survivor has entries for the components and links that it loses and the links that it gains.
//   What it gains counts as added, and each value that differs as changed.
// - A target whose sources differ, or stand in another order, has QN_LOG_REORDER after the links,
//   unless none are left. A source whose targets or link data differ has that relation changed.
// - Whatever was pending for a system at the checkpoint may count as added or changed once more.
// So a log that is read late may give one handle's despawn and then its spawn, or two spawns.
QN_API uint32_t qn_incarnation(const qn_world *world, qn_entity entity);

// qn_set(world, entity, Position, {1, 2}) adds the component or replaces its value.
#define qn_set(world, entity, ...) qn_set_inline_(qn_set_id, world, entity, QN_GIVEN_(__VA_ARGS__))
QN_API qn_status qn_set_id(qn_world *world, qn_entity entity, qn_component component, size_t size,
                           const void *data);

// Adds the component with its defaults, unless the entity has it.
#define qn_add(world, entity, T) qn_add_inline_(qn_add_id, world, entity, QN_SIZED_(T))
QN_API qn_status qn_add_id(qn_world *world, qn_entity entity, qn_component component);

// Removes the component, if the entity has it.
#define qn_remove(world, entity, T) qn_remove_inline_(qn_remove_id, world, entity, QN_SIZED_(T))
QN_API qn_status qn_remove_id(qn_world *world, qn_entity entity, qn_component component);

// Sets some components and removes others as one change: all or none, with one move between tables,
// and no observer sees it half made. What is both set and removed is set.
QN_API qn_status qn_modify(qn_world *world, qn_entity entity, const qn_value *values,
                           size_t value_count, const qn_component *removed, size_t removed_count);

// Whether the entity has the component, or a link of the relation. A dead entity has nothing.
#define qn_has(world, entity, T) qn_has_id(world, entity, QN_ID(T))
QN_API bool qn_has_id(const qn_world *world, qn_entity entity, qn_component component);

// The entity's value, or null if it lacks the component, which is no failure.
#define qn_get(world, entity, T) \
    QN_READS_(T, qn_get_inline_(qn_get_id, world, entity, QN_SIZED_(T)))
QN_API const void *qn_get_id(const qn_world *world, qn_entity entity, qn_component component,
                             size_t size);

// The same for writing in place, never queued. It marks the value as changed and calls no observer.
// A write that is made after a query, a checkpoint or a diff has read that mark is seen as well.
// Change a string or a list in it with qn_string_set and qn_list_resize.
#define qn_get_mut(world, entity, T) \
    QN_WRITES_(T, qn_get_mut_inline_(qn_get_mut_id, world, entity, QN_SIZED_(T)))
QN_API void *qn_get_mut_id(qn_world *world, qn_entity entity, qn_component component, size_t size);

// Remembers where a component is, for many reads in a row. It is right for as long as `world`
// lasts, but is quicker than qn_get only until the world grows.
typedef struct qn_accessor {
    const qn_world *world_;
    const qn_index_ *index_;
    const qn_record_ *records_;
    qn_arrays_ arrays_;
    uint64_t key_;
    uint64_t moves_;
    uint32_t count_;
} qn_accessor;

#define qn_accessor_of(world, T) qn_accessor_of_id(world, QN_ID(T))
QN_API qn_accessor qn_accessor_of_id(const qn_world *world, qn_component component);

// qn_get through an accessor that was made for T.
#define qn_access(accessor, entity, T) QN_READS_(T, qn_access_(accessor, entity, QN_SIZED_(T)))

// Lists an entity's components, and the relations in which it has a target, in the order of their
// ids. Returns how many there are; the list is whole only if that is at most `capacity`.
QN_API size_t qn_components_of(const qn_world *world, qn_entity entity, qn_component *components,
                               size_t capacity);

// Finds an entity by the names from a root down through ChildOf: "ship/turret". In a name, `\/`,
// `\\` and `\#` stand for their second character. With a `parent`, the path starts at its children.
// Of siblings that share a name the first is found; of roots, the one in the lowest slot. Null if
// there is none, which is no failure. In a system, this and qn_path need a query that reads Name.
QN_API qn_entity qn_lookup(const qn_world *world, qn_entity parent, const char *path);

// Writes the entity's path, with `#slot.generation` for a nameless entity and in place of all above
// it. A name that has that form itself gets `\#` for its `#`. qn_lookup reads both. A dead entity
// is written as a nameless one. Returns the length, as snprintf.
QN_API size_t qn_path(const qn_world *world, qn_entity entity, char *buffer, size_t capacity);

QN_INLINE const void *qn_access_(qn_accessor accessor, qn_entity entity, qn_component component,
                                 size_t size) {
    uint32_t count = accessor.key_ == qn_key_(component, size) ? accessor.count_ : 0;
    const void *value =
        QN_ALMOST_SURE_(accessor.index_->moves == accessor.moves_)
            ? qn_arrays_read_(accessor.arrays_, accessor.records_, count, entity, size)
            : NULL;
    return QN_ALMOST_SURE_(value != NULL) ? value
                                          : qn_get_id(accessor.world_, entity, component, size);
}

QN_END_DECLARATIONS

#endif
