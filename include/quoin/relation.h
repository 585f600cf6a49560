// Relations: ordered links from a source to a target, which may carry data.
//
// Register one as a component with `.is.relation`; ChildOf is built in, with the child as the
// source. Links live outside the tables, so linking moves no row. A dead entity, a duplicate and,
// in an acyclic relation, a cycle are refused. A queued call is dropped if the source or the target
// that it is aimed at has died, but is refused if its list holds a dead entity.
//
// In a symmetric relation every call acts on both directions of a link, which hold equal data. An
// entity's sources are its targets, in the same order. With one target, a new link ends the old
// links of both its ends. These calls may allocate, even to unlink.
#ifndef QUOIN_RELATION_H
#define QUOIN_RELATION_H

#include "declare.h"

QN_BEGIN_DECLARATIONS

// qn_link(world, child, ChildOf, parent) or qn_link(world, bob, Likes, ann, {.weight = 2}) puts a
// link last at both ends, in place of the source's old link unless the relation has many targets.
// A link that is there already keeps its place, and takes the data if any is given.
#define qn_link(world, source, R, ...) \
    QN_IF_ALONE_(QN_LINK_BARE_, QN_LINK_WITH_, __VA_ARGS__)(world, source, R, __VA_ARGS__)
#define QN_LINK_BARE_(world, source, R, target) \
    qn_link_id(world, source, QN_ID(R), target, (size_t)qn_size_of_##R, NULL)
#define QN_LINK_WITH_(world, source, R, target, ...)                    \
    qn_link_id(world, source, QN_ID(R), target, (size_t)qn_size_of_##R, \
               QN_TEMPORARY_(qn_c_type_##R, __VA_ARGS__))
QN_API qn_status qn_link_id(qn_world *world, qn_entity source, qn_component relation,
                            qn_entity target, size_t size, const void *data);

// Removes the link, if it is there. A null `target` removes nothing, and is refused if the source
// has links.
#define qn_unlink(world, source, R, target) qn_unlink_id(world, source, QN_ID(R), target)
QN_API qn_status qn_unlink_id(qn_world *world, qn_entity source, qn_component relation,
                              qn_entity target);

// Removes all of the source's links of the relation.
#define qn_unlink_all(world, source, R) qn_unlink_all_id(world, source, QN_ID(R))
QN_API qn_status qn_unlink_all_id(qn_world *world, qn_entity source, qn_component relation);

// The source's first target, or null.
#define qn_target(world, source, R) qn_target_id(world, source, QN_ID(R))
QN_API qn_entity qn_target_id(const qn_world *world, qn_entity source, qn_component relation);

// A link's data, or null if there is no such link, which is no failure.
#define qn_get_link(world, source, R, target) \
    QN_READS_(R, qn_get_link_id(world, source, QN_ID(R), target, (size_t)qn_size_of_##R))
QN_API const void *qn_get_link_id(const qn_world *world, qn_entity source, qn_component relation,
                                  qn_entity target, size_t size);

// The same for writing in place, as qn_get_mut. A symmetric relation refuses it; give the new
// data to qn_link.
#define qn_get_link_mut(world, source, R, target) \
    QN_WRITES_(R, qn_get_link_mut_id(world, source, QN_ID(R), target, (size_t)qn_size_of_##R))
QN_API void *qn_get_link_mut_id(qn_world *world, qn_entity source, qn_component relation,
                                qn_entity target, size_t size);

// A walk along links, which allocates nothing and may be left at any time:
//
//     for (qn_walk child = qn_sources(world, parent, ChildOf); qn_walk_next(&child);) { ... }
//
// Changing the relation's links directly ends it with a failure; queue such changes instead.
typedef struct qn_walk {
    qn_entity entity; // the one reached
    const void *data; // of the link that reached it
    size_t depth;     // how many links from the start
    qn_status status;
    const qn_world *world_;
    const struct qn_info *relation_;
    uint64_t version_;
    qn_entity start_;
    qn_entity landmark_;
    uint32_t link_;
    uint32_t way_;
} qn_walk;

QN_API bool qn_walk_next(qn_walk *walk);

// The entities that link to `target`, and those that `source` links to, in order.
#define qn_sources(world, target, R) qn_sources_id(world, target, QN_ID(R))
#define qn_targets(world, source, R) qn_targets_id(world, source, QN_ID(R))
QN_API qn_walk qn_sources_id(const qn_world *world, qn_entity target, qn_component relation);
QN_API qn_walk qn_targets_id(const qn_world *world, qn_entity source, qn_component relation);

// The entities above one, nearest first, and those below it, depth first and parents before their
// children. Each comes once, cycles or not. For relations with one target; with many, query for
// `Relation+[$target]`.
#define qn_ancestors(world, entity, R) qn_ancestors_id(world, entity, QN_ID(R))
#define qn_descendants(world, entity, R) qn_descendants_id(world, entity, QN_ID(R))
QN_API qn_walk qn_ancestors_id(const qn_world *world, qn_entity entity, qn_component relation);
QN_API qn_walk qn_descendants_id(const qn_world *world, qn_entity entity, qn_component relation);

// How many entities link to `target`, in constant time.
#define qn_source_count(world, target, R) qn_source_count_id(world, target, QN_ID(R))
QN_API size_t qn_source_count_id(const qn_world *world, qn_entity target, qn_component relation);

// What to put into a target's list of sources. A listed entity that is linked elsewhere moves,
// unless the relation has many targets.
typedef struct qn_source_list {
    const qn_entity *entities;
    size_t count;
    // What the caller already knows of the difference. Either may be incomplete, but a false entry
    // is refused. A complete `removed` spares a pass over the old list.
    const qn_entity *added;
    size_t added_count;
    const qn_entity *removed;
    size_t removed_count;
    bool despawn_dropped; // once the list is changed and its events are raised
} qn_source_list;

// qn_replace(world, parent, ChildOf, .entities = rows, .count = 3) sets the target's whole list.
// Kept links keep their data and raise no event, and unlink events come before link events.
#define qn_replace(world, target, R, ...) \
    qn_replace_id(world, target, QN_ID(R), QN_DESIGNATED_(qn_source_list, __VA_ARGS__))
QN_API qn_status qn_replace_id(qn_world *world, qn_entity target, qn_component relation,
                               const qn_source_list *list);

// The same for the `length` sources from position `first` on, counted before the call. An empty
// range inserts, an empty list detaches, and a source listed from outside the range moves there.
// Finding the range costs its distance from the nearer end of the list.
#define qn_splice(world, target, R, first, length, ...)  \
    qn_splice_id(world, target, QN_ID(R), first, length, \
                 QN_DESIGNATED_(qn_source_list, __VA_ARGS__))
QN_API qn_status qn_splice_id(qn_world *world, qn_entity target, qn_component relation,
                              size_t first, size_t length, const qn_source_list *list);

// Sorts the target's sources, stably. `compare` may read the world; when the call is queued it runs
// later, so `context` must last until then.
typedef int qn_entity_order(const qn_world *world, qn_entity a, qn_entity b, void *context);
#define qn_sort_sources(world, target, R, compare, context) \
    qn_sort_sources_id(world, target, QN_ID(R), compare, context)
QN_API qn_status qn_sort_sources_id(qn_world *world, qn_entity target, qn_component relation,
                                    qn_entity_order *compare, void *context);

// Reorders the rows of each table, so that entities with the same first target follow each other.
// A query of `R*:T` then gives them as one batch; see qn_read_shared. It changes no link, value or
// handle, and is no change to any reader. It looks at every entity and moves those that are out of
// place, so call it after loading, and now and then as entities come and go.
#define qn_group_sources(world, R) qn_group_sources_id(world, QN_ID(R))
QN_API qn_status qn_group_sources_id(qn_world *world, qn_component relation);

// Copies an entity with all that it owns and their links, and returns the copy, which goes last
// among its siblings. References and links to what was copied lead to the copies. IsResource and
// all that is transient are left out, and so is what only a transient link holds. Returns null on
// failure; when queued, what qn_spawn would.
QN_API qn_entity qn_clone(qn_world *world, qn_entity entity);

// Switches an entity off or on. While it is off, it and all that is below it through ChildOf have
// Disabled, children that come later included. Switching it on leaves off whatever was disabled in
// its own right, and the entity itself stays off for as long as an ancestor is.
QN_API qn_status qn_enable(qn_world *world, qn_entity root, bool enabled);

QN_END_DECLARATIONS

#endif
