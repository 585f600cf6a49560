// All-or-nothing edits of many entities. This is the one header beyond the public ones that
// modules inside the project may use. It is not installed, and promises nothing to anyone else.
//
// An edit gathers changes, checking each and copying its values; nothing shows in the world until
// the commit, and nothing at all if that fails or the edit is cancelled. The commit calls remove
// and unlink observers first, then makes every change, then calls add, set and link observers.
//
// While an edit is open, other changes through the world are queued until it ends. After any call
// here has failed, the edit can only be cancelled.
#ifndef QUOIN_WORLD_EDIT_H
#define QUOIN_WORLD_EDIT_H

#include <quoin/component.h>

typedef struct qn_edit qn_edit;

// Fails unless `world` makes changes at once; see qn_defer for the other case.
QN_API qn_edit *qn_edit_begin(qn_world *world);

// Both end the edit.
QN_API qn_status qn_edit_commit(qn_edit *edit);
QN_API void qn_edit_cancel(qn_edit *edit);

// Registers a new component at once; a cancelled edit forgets it again, type and all.
QN_API const qn_component_info *qn_edit_register(qn_edit *edit, const qn_component_desc *desc);

// The handle of a new entity, which the commit spawns. A cancelled edit gives the slot back
// unused, so that the next spawn gets the handle that it would have got.
QN_API qn_entity qn_edit_spawn(qn_edit *edit);

// Sets and removes components of a live entity, or of one from qn_edit_spawn. Once an entity.
QN_API qn_status qn_edit_entity(qn_edit *edit, qn_entity entity, const qn_value *values,
                                size_t value_count, const qn_component *removed,
                                size_t removed_count);

// Sets a resource. Once a resource, and not also through its entity.
QN_API qn_status qn_edit_resource(qn_edit *edit, qn_value value);

// Links a source from qn_edit_spawn to any target, last at both ends, with `data` or the defaults.
// A repeated link, a second target where only one is allowed and, in an acyclic relation, a link
// that closes a cycle are refused here, not at the commit.
QN_API qn_status qn_edit_link(qn_edit *edit, qn_entity source, qn_value data, qn_entity target);

#endif
