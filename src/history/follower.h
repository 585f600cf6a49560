// What scenes need of a history, which lies in an earlier layer. They go on changing between the
// edits, by reloads and saves that are not recorded, and the edits must still fit afterwards.
#ifndef QUOIN_HISTORY_FOLLOWER_H
#define QUOIN_HISTORY_FOLLOWER_H

#include <quoin/history.h>

typedef struct qn_history_follower qn_history_follower;

struct qn_history_follower {
    // The entities that make one whole with this one, parents first. Gives false past the last.
    // When an undo or a redo despawns it, those below it that the edit knows nothing of go too.
    bool (*part_at)(const qn_world *world, qn_entity whole, uint32_t index, qn_entity *part);
    // After each undo, redo or cancel, which stands whatever comes of this.
    qn_status (*settle)(qn_world *world, qn_history_follower *follower);
    void (*release)(const qn_world *world, qn_history_follower *follower);
};

// A history has one at most, until it is cleared. Null if it has none.
QN_API qn_history_follower *qn_history_get_follower(const qn_world *world);

// Releases the one that it had. The history must have been used. `follower` may be null.
QN_API void qn_history_set_follower(qn_world *world, qn_history_follower *follower);

typedef struct qn_succession {
    qn_entity old; // dead
    qn_entity successor;
} qn_succession;

// Has the edits take each successor for the old entity, as if an undo had brought that back.
QN_API qn_status qn_history_succeed(qn_world *world, const qn_succession *pairs, size_t count);

typedef struct qn_last_mention {
    qn_entity entity;
    uint32_t edit; // the index of the newest that mentions it, or QN_NO_INDEX
} qn_last_mention;

// Fills in `edit` for each of these different entities.
QN_API qn_status qn_history_find_mentions(const qn_world *world, qn_last_mention *mentions,
                                          uint32_t count);

// Makes a change as a late part of an edit that is in effect, so that its undo takes both back. No
// later edit may rely on what the change ends. If the two cannot be merged, the change is play's.
QN_API qn_status qn_history_amend(qn_world *world, uint32_t edit,
                                  qn_status (*change)(qn_world *world, void *context),
                                  void *context);

#endif
