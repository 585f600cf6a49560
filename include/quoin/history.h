// The world's history: named edits that are undone and redone while the game runs.
//
// An edit is all that changes the world between qn_history_begin and qn_history_end, by whatever
// call, with what observers do about it. Everything else is play. Undoing an edit puts back the
// fields, components, links and entities that it changed, and leaves the rest as play has made it.
// Transient components and links are no part of any edit.
//
// Calls that change the history are refused while changes are queued. A system uses qn_defer.
#ifndef QUOIN_HISTORY_H
#define QUOIN_HISTORY_H

#include "base.h"

QN_BEGIN_DECLARATIONS

typedef struct qn_history_desc {
    const char *name; // for a menu: "Move the crate"
    // Joins the edit that was recorded just before, if that has the same name. A drag sets this on
    // every frame but its first.
    bool merge;
} qn_history_desc;

// Begins an edit. Edits do not nest. Until it ends:
// - Write only through pointers that were asked for since.
// - Steps, checkpoints, restores and exact loads of snapshots are refused.
// - A call is refused if it would add, write or remove a value that cannot be copied.
QN_API qn_status qn_history_begin(qn_world *world, const qn_history_desc *desc);

// Makes it the newest edit, and drops those that could be redone. One that changed nothing leaves
// the history as it was. If memory runs out, or the edit alone is above the limit, it is cancelled.
QN_API qn_status qn_history_end(qn_world *world);

// Takes back all that was done since qn_history_begin, as an undo would. Without the memory for
// that, the changes stand and become the newest edit, which can be undone later but not redone.
QN_API qn_status qn_history_cancel(qn_world *world);

// Calls `edit` between a begin and an end. If it fails, that is cancelled and its status returned.
QN_API qn_status qn_history_record(qn_world *world, const qn_history_desc *desc,
                                   qn_status (*edit)(qn_world *world, void *context),
                                   void *context);

// Each is one change, made whole or not at all, which observers and all readers of changes see like
// any other. QN_ERROR_STATE says that there is no such edit. If play has removed an entity, a
// component or a link that it must change, it is refused, and the message says which.
//
// An entity that comes back has a new handle. References to the old one are mended, in the world
// and in the history; that takes a pass over the components that can hold one.
QN_API qn_status qn_history_undo(qn_world *world);
QN_API qn_status qn_history_redo(qn_world *world);

// The same, but they leave out whatever can no longer be done. `left_out` may be null.
QN_API qn_status qn_history_undo_partly(qn_world *world, size_t *left_out);
QN_API qn_status qn_history_redo_partly(qn_world *world, size_t *left_out);

// The newest handle of an entity that undoing or redoing has brought back, for a selection or any
// other handle that is kept outside the world. Any other is returned as it is. It remembers at
// least the last 16,384 that came back, and all those of the last call. Never fails.
QN_API qn_entity qn_history_resolve(const qn_world *world, qn_entity entity);

typedef struct qn_history_entry {
    const char *name; // lasts until the history next changes
    size_t bytes;
    bool undone;
} qn_history_entry;

// The edits, oldest first; false past the last.
QN_API bool qn_history_at(const qn_world *world, size_t index, qn_history_entry *entry);

// Past either, the oldest edits are dropped. Zero stands for the default.
typedef struct qn_history_limits {
    size_t bytes; // default: 128 MiB; what only a hook knows of is not counted
    size_t edits; // default: 1000
} qn_history_limits;

QN_API qn_status qn_history_set_limits(qn_world *world, qn_history_limits limits);

typedef struct qn_history_info {
    size_t count; // of the edits
    size_t done;  // the first so many can be undone, and the others redone
    size_t bytes;
    qn_history_limits limits;
    bool recording;
    // An undo, a redo or a cancel is calling observers. What they did about the edit is part of it,
    // so one that spawns or counts something should do nothing now.
    bool replaying;
} qn_history_info;

// Never fails.
QN_API qn_history_info qn_history_get_info(const qn_world *world);

// Drops every edit, and changes nothing else. Loading a snapshot exactly does so too. Restoring a
// checkpoint keeps the edits that were in effect when it was taken and have been left alone since.
QN_API qn_status qn_history_clear(qn_world *world);

QN_END_DECLARATIONS

#endif
