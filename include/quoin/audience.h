// The components that say which of a server's peers may see an entity. net.h includes this, and
// docs/guides/visibility.md is the guide.
//
// An entity is visible to the peers that have joined its group, and to its owner. Peers start in
// group zero, and so is an entity for which nothing says otherwise.
//
// The components are state of the world, which a spawn can set and which checkpoints, snapshots and
// clones keep. A capture reads them, and never sends them. An entity that lacks one has its
// parent's through ChildOf, but one with a NetGroup of its own inherits neither an owner nor a
// peer's being shown it. To give one in a spawn, register it first, best with `.is.sparse`.
#ifndef QUOIN_AUDIENCE_H
#define QUOIN_AUDIENCE_H

#include "declare.h"

QN_BEGIN_DECLARATIONS

QN_COMPONENT(NetGroup, (uint32_t, id));

// A peer's id, or zero for nobody.
QN_COMPONENT(NetOwner, (uint64_t, peer));

// Peers' ids. These count whatever the group or owner, and `hidden` counts before `shown`.
QN_COMPONENT(NetVisibility, (uint64_t, hidden, QN_LIST), (uint64_t, shown, QN_LIST));

// The entity's owner sees what is within this radius of it, in the server's `space`. Unlike the
// others, it is not inherited.
QN_COMPONENT(NetSight, (float, radius));

QN_END_DECLARATIONS

#endif
