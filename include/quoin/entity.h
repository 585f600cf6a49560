// Entities and their components.
//
// Each typed macro takes a type's name, and wraps the function that follows it, which takes the
// component's id and size. A dead entity, an unregistered component and a wrong size all fail.
#ifndef QUOIN_ENTITY_H
#define QUOIN_ENTITY_H

#include "declare.h"
#include "detail/inline.h"

QN_BEGIN_DECLARATIONS

// qn_spawn(world, QN(Position, {0, 1}), QN(Player)) makes an entity, or returns null. A component
// given twice is refused. A queued spawn returns the handle that the entity will have once it is
// applied, except in a system that declares neither `spawns` nor `exclusive`, where it returns
// null. If it then fails or is dropped, that handle is used up, and is never alive.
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
#define qn_set(world, entity, ...) qn_set_inline_(world, entity, QN_GIVEN_(__VA_ARGS__))
QN_API qn_status qn_set_id(qn_world *world, qn_entity entity, qn_component component, size_t size,
                           const void *data);

// Adds the component with its defaults, unless the entity has it.
#define qn_add(world, entity, T) qn_add_inline_(world, entity, QN_SIZED_(T))
QN_API qn_status qn_add_id(qn_world *world, qn_entity entity, qn_component component);

// Removes the component, if the entity has it.
#define qn_remove(world, entity, T) qn_remove_inline_(world, entity, QN_SIZED_(T))
QN_API qn_status qn_remove_id(qn_world *world, qn_entity entity, qn_component component);

// Sets some components and removes others as one change: all or none, with one move between tables,
// and no observer sees it half made. What is both set and removed is set.
QN_API qn_status qn_modify(qn_world *world, qn_entity entity, const qn_value *values,
                           size_t value_count, const qn_component *removed, size_t removed_count);

// Whether the entity has the component, or a link of the relation. A dead entity has nothing.
#define qn_has(world, entity, T) qn_has_id(world, entity, QN_ID(T))
QN_API bool qn_has_id(const qn_world *world, qn_entity entity, qn_component component);

// The entity's value, or null if it lacks the component, which is no failure.
#define qn_get(world, entity, T) QN_READS_(T, qn_get_inline_(world, entity, QN_SIZED_(T)))
QN_API const void *qn_get_id(const qn_world *world, qn_entity entity, qn_component component,
                             size_t size);

// The same for writing in place, never queued. It marks the value as changed and calls no observer.
// Change a string or a list in it with qn_string_set and qn_list_resize.
#define qn_get_mut(world, entity, T) QN_WRITES_(T, qn_get_mut_inline_(world, entity, QN_SIZED_(T)))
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

// The row that the next entity would get in the table that probably has so many components with
// this sum, or table 0 if there is more to do than to fill that row and enter it.
typedef struct qn_row_ {
    uint32_t table;
    uint32_t row;
} qn_row_;
QN_API qn_row_ qn_spawn_find_row_(const qn_world *world, size_t count, uint64_t sum);
QN_API qn_entity qn_spawn_enter_(qn_world *world, uint32_t table);

#if defined(__GNUC__) && defined(__OPTIMIZE__)
#define QN_MOST_INLINE_VALUES_ 8

// With as many distinct values as the table has columns, and a column for each, it is the right
// table. The row is not in use yet, so a wrong one comes to no harm.
QN_INLINE bool qn_fill_row_(const qn_index_ *index, qn_row_ at, const qn_value *values,
                            size_t count) {
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        qn_value value = values[i];
#pragma GCC unroll 8
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (values[earlier].component.id == value.component.id) {
                return false;
            }
        }
        size_t place = qn_index_place_(index, value.component, value.size);
        void *to = QN_LIKELY(place != QN_PLACES_)
                       ? qn_arrays_at_(index->places[place].arrays, at.table, at.row, value.size)
                       : NULL;
        if (to == NULL || (value.data == NULL && value.size > 0)) {
            return false;
        }
        if (value.size > 0) {
            memcpy(to, value.data, value.size);
        }
    }
    return true;
}
#endif

QN_API qn_entity qn_spawn_summed_(qn_world *world, const qn_value *values, size_t count,
                                  uint64_t sum);

// The compiler does the sum.
QN_INLINE qn_entity qn_spawn_inline_(qn_world *world, const qn_value *values, size_t count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += qn_summand_(values[i].component.id);
    }
#if defined(__GNUC__) && defined(__OPTIMIZE__)
    if (__builtin_constant_p(count) && count <= QN_MOST_INLINE_VALUES_) {
        qn_row_ at = qn_spawn_find_row_(world, count, sum);
        if (QN_LIKELY(qn_fill_row_(world->index_, at, values, count))) {
            return qn_spawn_enter_(world, at.table);
        }
        // If the library saw `values` itself, its ids and sizes would cease to be constants.
        qn_value copies[QN_MOST_INLINE_VALUES_];
#pragma GCC unroll 8
        for (size_t i = 0; i < count; i++) {
            copies[i] = values[i];
        }
        return qn_spawn_summed_(world, copies, count, sum);
    }
#endif
    return qn_spawn_summed_(world, values, count, sum);
}

QN_INLINE const void *qn_get_inline_(const qn_world *world, qn_entity entity,
                                     qn_component component, size_t size) {
    const qn_index_ *index = world->index_;
    size_t place = qn_index_place_(index, component, size);
    const void *value = QN_LIKELY(place != QN_PLACES_)
                            ? qn_arrays_read_(index->places[place].arrays, index->records,
                                              index->record_count, entity, size)
                            : NULL;
    return QN_LIKELY(value != NULL) ? value : qn_get_id(world, entity, component, size);
}

QN_INLINE void *qn_get_mut_inline_(qn_world *world, qn_entity entity, qn_component component,
                                   size_t size) {
    size_t place = qn_index_place_(world->index_, component, size);
    void *value = QN_LIKELY(place != QN_PLACES_) && qn_may_change_(world, entity)
                      ? qn_overwrite_at_(world->index_, entity, component, size, place)
                      : NULL;
    return QN_LIKELY(value != NULL) ? value : qn_get_mut_id(world, entity, component, size);
}

QN_INLINE qn_status qn_set_inline_(qn_world *world, qn_entity entity, qn_component component,
                                   size_t size, const void *data) {
    if (!qn_may_change_(world, entity) || data == NULL || size == 0) {
        return qn_set_id(world, entity, component, size, data);
    }
    const qn_index_ *index = world->index_;
    size_t place = qn_index_place_(index, component, size);
    void *value = place != QN_PLACES_
                      ? qn_overwrite_at_(index, entity, component, size, place)
                      : qn_sparse_put_(qn_index_sparse_(index, component, size), entity, size);
    if (value == NULL) {
        return place != QN_PLACES_ ? qn_put_at_(world, entity, place, data)
                                   : qn_set_id(world, entity, component, size, data);
    }
    qn_copy_(value, data, size);
    return QN_OK;
}

QN_INLINE qn_status qn_add_inline_(qn_world *world, qn_entity entity, qn_component component,
                                   size_t size) {
    if (qn_may_change_(world, entity)) {
        size_t place = qn_index_place_(world->index_, component, size);
        if (place != QN_PLACES_) {
            return qn_put_at_(world, entity, place, NULL);
        }
        if (size == 0 &&
            qn_sparse_put_(qn_index_sparse_(world->index_, component, 0), entity, 0) != NULL) {
            return QN_OK;
        }
    }
    return qn_add_id(world, entity, component);
}

QN_INLINE qn_status qn_remove_inline_(qn_world *world, qn_entity entity, qn_component component,
                                      size_t size) {
    if (world->mode_ == 0 &&
        qn_sparse_remove_(qn_index_sparse_(world->index_, component, size), entity, size)) {
        return QN_OK;
    }
    size_t place = qn_index_place_(world->index_, component, size);
    return place != QN_PLACES_ && qn_may_change_(world, entity)
               ? qn_remove_at_(world, entity, place)
               : qn_remove_id(world, entity, component);
}

QN_INLINE const void *qn_access_(qn_accessor accessor, qn_entity entity, qn_component component,
                                 size_t size) {
    uint32_t count = accessor.key_ == qn_key_(component, size) ? accessor.count_ : 0;
    const void *value =
        QN_LIKELY(accessor.index_->moves == accessor.moves_)
            ? qn_arrays_read_(accessor.arrays_, accessor.records_, count, entity, size)
            : NULL;
    return QN_LIKELY(value != NULL) ? value : qn_get_id(accessor.world_, entity, component, size);
}

QN_END_DECLARATIONS

#endif
