// All-or-nothing edits of many entities.
//
// An edit gathers changes, checking each and copying its values; nothing shows in the world until
// the commit, but for its types and links, and nothing at all if that fails or the edit is
// cancelled. The commit calls remove and unlink observers first, then makes every change, then
// calls add, set and link observers.
//
// While an edit is open, other changes through the world are queued until it ends. After any call
// here has failed, other than for a cycle, the edit can only be cancelled.
#ifndef QUOIN_WORLD_EDIT_EDIT_H
#define QUOIN_WORLD_EDIT_EDIT_H

#include "world/component/origin.h"
#include "world/component/waiver.h"

typedef struct qn_edit qn_edit;

// Fails unless `world` makes changes at once; see qn_defer for the other case.
QN_API qn_edit *qn_edit_begin(qn_world *world);

// Each ends the edit. A commit that succeeded still returns the failure of what its observers
// queued, so the second form also says whether it was applied.
QN_API qn_status qn_edit_commit(qn_edit *edit);
QN_API qn_status qn_edit_commit_telling(qn_edit *edit, bool *applied);
QN_API void qn_edit_cancel(qn_edit *edit);

// Does now what can fail in a commit. The edit must be committed next if it succeeds, and cancelled
// otherwise. A failure of that commit is then an observer's, and the edit stands.
QN_API qn_status qn_edit_reserve(qn_edit *edit);

// Has the commit call `sure` once it can no longer fail, before any observer.
QN_API void qn_edit_when_sure(qn_edit *edit, void (*sure)(void *context), void *context);

// Registers a new component at once; a cancelled edit forgets it again, type and all.
QN_API const qn_component_info *qn_edit_register(qn_edit *edit, const qn_component_desc *desc);

// Whether only edits have ever registered the component, so that no program relies on its layout.
QN_API bool qn_is_provisional(const qn_world *world, qn_component component);

// Migrates such a component at once, unless it has that very type; a cancelled edit takes that
// back. It must come before every call below, and is refused a second time for one component.
QN_API qn_status qn_edit_migrate(qn_edit *edit, const qn_type *type, qn_waiver waiver,
                                 bool *changed);

// The handle of a new entity, which the commit spawns. A cancelled edit gives the slot back
// unused, so that the next spawn gets the handle that it would have got.
QN_API qn_entity qn_edit_spawn(qn_edit *edit);

// Sets and removes components of a live entity, or of one from qn_edit_spawn. Once an entity.
// What is both set and removed is set; what is removed is not added for being required.
QN_API qn_status qn_edit_entity(qn_edit *edit, qn_entity entity, const qn_value *values,
                                size_t value_count, const qn_component *removed,
                                size_t removed_count);

// Changes a value where it lies, which costs far less. The entity must have the component, and keep
// it. The commit calls `write`, which cannot fail, and the value then counts as set. Once a value.
typedef void qn_overwriter(void *value, size_t size, const void *context);
QN_API qn_status qn_edit_overwrite(qn_edit *edit, qn_entity entity, qn_component component,
                                   qn_overwriter *write, const void *context);

typedef struct qn_overwrite_batch {
    qn_component component;
    const qn_entity *entities; // they must last until the edit ends
    size_t count;
    qn_overwriter *write;
    const void *context;
} qn_overwrite_batch;

// The same for many entities. Unless something has to hear of each, the edit keeps only the batch.
QN_API qn_status qn_edit_overwrite_many(qn_edit *edit, qn_overwrite_batch batch);

// Sets a resource. Once a resource, and not also through its entity.
QN_API qn_status qn_edit_resource(qn_edit *edit, qn_value value);

// The same, on the resource's entity, or on one from qn_edit_spawn if it has none.
QN_API qn_status qn_edit_resource_on(qn_edit *edit, qn_entity entity, qn_value value);

// After qn_edit_entity: spares the entity its required components, and unless `resource` is null
// makes it that resource's entity.
QN_API qn_status qn_edit_exactly(qn_edit *edit, qn_entity entity, qn_component resource);

// Gives `origin.entity` its origin. That is a live entity which stays, or one from qn_edit_spawn.
QN_API qn_status qn_edit_origin(qn_edit *edit, qn_origin origin);

// Despawns exactly this live entity, in the order of these calls, and cuts its links.
QN_API qn_status qn_edit_despawn(qn_edit *edit, qn_entity entity);

// These two do as qn_link and qn_unlink, also for entities from qn_edit_spawn, but refuse to touch
// a link twice. Whatever is wrong with a link is found here, not at the commit.
//
// Of a symmetric link, either direction may be given or both, and giving one again does nothing.
// The commit adds the way back where it is missing, and gives both the data that came later.
QN_API qn_status qn_edit_link(qn_edit *edit, qn_entity source, qn_value data, qn_entity target);
QN_API qn_status qn_edit_unlink(qn_edit *edit, qn_entity source, qn_component relation,
                                qn_entity target);

// As qn_edit_link, for a caller to whom a cycle through many targets is the end of the edit. A
// search for each link could take quadratic time, so once the searches have cost as much as one
// over the whole relation, the rest are left to qn_edit_check_cycles.
QN_API qn_status qn_edit_link_in_bulk(qn_edit *edit, qn_entity source, qn_value data,
                                      qn_entity target);

typedef struct qn_edit_cycle {
    qn_component relation;
    qn_entity source;
    qn_entity target;
} qn_edit_cycle;

// Refuses a cycle that such links have closed, and gives the newest of its links. The edit can then
// only be cancelled. The commit does this too.
QN_API qn_status qn_edit_check_cycles(qn_edit *edit, qn_edit_cycle *cycle);

// One of an entity's two lists in a relation.
typedef struct qn_link_list {
    qn_component relation;
    qn_entity entity;
    bool of_sources; // or of its targets
} qn_link_list;

// Reads a list as the edit has made it so far, and returns its whole length.
QN_API size_t qn_edit_list(const qn_edit *edit, qn_link_list list, qn_entity *entities,
                           size_t capacity);

// Whether `other` is in it.
QN_API bool qn_edit_lists(const qn_edit *edit, qn_link_list list, qn_entity other);

// Puts these members of a list last, in this order. No link may be cut afterwards. In a symmetric
// relation the sources follow the targets, and this call and the next do nothing for them.
QN_API qn_status qn_edit_order(qn_edit *edit, qn_link_list list, const qn_entity *entities,
                               size_t count);

// Moves one member of a list next to another, at a cost that does not follow the list's length. No
// link may be cut afterwards.
QN_API qn_status qn_edit_place(qn_edit *edit, qn_link_list list, qn_entity member,
                               qn_entity neighbour, bool after);

// These two are for the core's own calls; see qn_edit_open.
qn_status qn_edit_close(qn_edit *edit, bool commit);

// As qn_edit_spawn, with a handle that the caller has taken.
bool qn_edit_spawn_as(qn_edit *edit, qn_entity entity);

#endif
