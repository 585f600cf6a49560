// Following the values of one component, for a structure that keeps a copy of something in them.
//
// It reads removals from the journal, and new and changed values from the stamps. While nobody
// asks, it keeps nothing: once it is far behind, it lets the journal go and later starts anew.
#ifndef QUOIN_INDEX_FOLLOWER_H
#define QUOIN_INDEX_FOLLOWER_H

#include "storage/tracking/loans.h"
#include "world/core/core.h"

enum {
    QN_FOLLOWED_ROWS = 256
};

// Rows of one column whose values may be new.
typedef struct qn_followed_rows {
    const qn_column *column;
    const qn_entity *entities; // by row
    uint32_t count;
    uint32_t rows[QN_FOLLOWED_ROWS];
} qn_followed_rows;

// How the owner is told. Those that return false have run out of memory.
typedef struct qn_follower_calls {
    void (*clear)(void *owner);
    void (*remove)(void *owner, uint32_t slot); // which may hold nothing
    bool (*put)(void *owner, const qn_followed_rows *rows);
} qn_follower_calls;

typedef struct qn_follower {
    qn_core *core;
    qn_info *info;
    qn_log *log;
    uint32_t seen;    // the tick up to which the stamps have been read
    bool lost;        // the owner's copy is to be made anew
    uint64_t version; // of the store, at the last catching up

    QN_VECTOR(const qn_info *) hiders; // the world's components that hide, and its own off tag
    uint64_t hiders_revision;
    bool any_hidden; // may be true although no entity with the component is hidden
} qn_follower;

// It must stay at its address until it is ended. False if memory runs out.
bool qn_follower_begin(qn_follower *follower, qn_core *core, qn_info *info);
void qn_follower_end(qn_follower *follower);

// Whether any stamp of the component is one that it has not read. The store's version must be the
// same as when it caught up.
QN_INLINE bool qn_follower_has_stamps_to_read(const qn_follower *follower) {
    return follower->info->newest_change > follower->seen;
}

// Stamps what has been written through kept pointers, if any is of this component. Returns how many
// values it had to look at.
uint32_t qn_follower_settle_loans(qn_store *store, const qn_info *info);

// Tells the owner what has happened. Only on the stepping thread, while no system runs. After a
// failure, the next call starts anew.
bool qn_follower_catch_up(qn_follower *follower, const qn_follower_calls *calls, void *owner);

// Whether a live entity is hidden. Only once it has caught up.
bool qn_follower_hides(const qn_follower *follower, qn_entity entity);

// Refuses a search of the component by a system that has not declared it.
qn_status qn_need_declared_search(const qn_world *world, const qn_info *info);

// Whether searches through this world bring an index up to date, or else take it as it is.
QN_INLINE bool qn_may_catch_up(const qn_world *world) {
    return !world->core_->schedule.in_segment;
}

#endif
