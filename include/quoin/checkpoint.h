// Checkpoints: states of a world, kept in memory, to which it can be put back exactly.
//
// The first copies the world. Each later one shares with those before it every block of 64 rows
// that has not changed, so taking and restoring cost what changed. Taking one ends no pointer,
// and a restore also undoes what was written through a pointer from before the checkpoint.
#ifndef QUOIN_CHECKPOINT_H
#define QUOIN_CHECKPOINT_H

#include "base.h"

QN_BEGIN_DECLARATIONS

typedef struct qn_checkpoint qn_checkpoint;

// Keeps all but transient components and links. Values are copied, by their `copy` hook if they
// have one; `move` is not called. Returns null on failure: on a value that has a `free` hook but no
// `copy` hook, on a list whose items have `move` but no `copy`, during a step, and while anything
// is queued.
QN_API qn_checkpoint *qn_checkpoint_take(qn_world *world);

// Brings back the handles, the order in which free slots are reused, values, iteration order, links
// and resources, so that the same steps give the same world. The checkpoint can be restored again.
//
// Transient components and links stay on survivors, and are freed with the other entities. No
// observer is called. Systems' queries get back exactly the changes that were pending; what other
// readers see is told at qn_incarnation. Components, systems and observers are left as they are.
//
// Refused during a step, while anything is queued, and for a checkpoint that is later than one
// since restored, or from before a migration or an exact load of a snapshot.
QN_API qn_status qn_checkpoint_restore(qn_world *world, qn_checkpoint *checkpoint);

// In any order; the last takes the world's copy with it, so take the next one first. Not for
// systems other than exclusive ones. The world destroys those that are left. Null is ignored.
QN_API void qn_checkpoint_destroy(qn_checkpoint *checkpoint);

QN_END_DECLARATIONS

#endif
