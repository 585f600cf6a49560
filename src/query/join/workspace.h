// The memory in which runs of a join work, which their query owns.
//
// A run may be left without a word, so a workspace cannot wait to be given back. It is taken back
// when the world's structure has changed, or when another run begins in the same iterator. If too
// many are still out, the one that began first goes. A ticket tells a run that this has happened.
#ifndef QUOIN_QUERY_JOIN_WORKSPACE_H
#define QUOIN_QUERY_JOIN_WORKSPACE_H

#include "query/join/rounds.h"
#include "query/join/step/block.h"

#include <quoin/iter.h>

enum {
    QN_MAX_OPEN_JOINS = 64
};

// Where the matches of a run stand.
typedef struct qn_join_progress {
    qn_cursor_ candidates; // its table and row are those of the stretch that is being joined
    uint32_t row;          // the match that is being joined, or the next
    uint32_t end;
    bool is_over;
    bool in_rounds;
    bool resumes;       // that match may have more results
    bool holds_result;  // the variables have one that did not fit into the last batch
    uint32_t most_rows; // of the next batch

    // Of a plan that runs in blocks: the rows that have been run, and those not yet handed out.
    uint32_t block_row;
    uint32_t block_end;
    uint64_t passed;
} qn_join_progress;

typedef struct qn_workspace {
    qn_execution run;
    qn_join_progress progress;
    qn_join_block block;
    qn_entity matches[QN_JOIN_BATCH];
    qn_rounds *rounds; // null until a run has gone in rounds

    // The only rows that can match, as table and row in rising order, if a shortcut has found them.
    const qn_operator *shortcut;
    bool has_tried_shortcuts;
    QN_VECTOR(uint64_t) places;

    uint64_t round;   // of the pool, for which its operators know what they do
    uint64_t ticket;  // zero while it is free; a later one is greater
    uint64_t version; // of the store
    const void *iterator;
    const void *scope;
    struct qn_workspace *next;
    qn_join_column columns[]; // one for each fetch of a variable
} qn_workspace;

typedef struct qn_workspaces {
    qn_workspace *first;
    uint32_t column_count;
    uint64_t round; // rises whenever values, parameters or the plan may have changed
    uint64_t tickets;
    qn_target_copy copies[QN_TARGET_COPIES];
    uint64_t blocks_run; // by runs that have ended, since the copies were last free to start anew
    qn_mutex lock;       // for the parts of a parallel system
} qn_workspaces;

// Null if memory runs out.
qn_workspaces *qn_workspaces_create(const qn_heap *heap, uint32_t column_count);
void qn_workspaces_destroy(const qn_heap *heap, qn_workspaces *pool);

// A workspace that is ready to run the join, with a new ticket. Null if memory runs out.
qn_workspace *qn_workspace_take(qn_workspaces *pool, const qn_join *join, const qn_world *world,
                                const void *iterator);

// Does nothing if the ticket is no longer the workspace's.
void qn_workspace_give_back(qn_workspaces *pool, qn_workspace *workspace, uint64_t ticket);

// Takes back all that were taken through worlds with this scope, whose runs must be over.
void qn_workspaces_reclaim(qn_workspaces *pool, const void *scope);

#endif
