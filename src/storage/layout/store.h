// Everything that a world stores, as one struct for each owner.
//
// This folder holds only the shapes of the data. The code that works on them lies in the folders
// beside it, so each piece of that code sees the whole store without depending on the others.
#ifndef QUOIN_STORAGE_LAYOUT_STORE_H
#define QUOIN_STORAGE_LAYOUT_STORE_H

#include "storage/layout/directories.h"
#include "storage/layout/infos.h"
#include "storage/layout/journal.h"
#include "storage/layout/links.h"
#include "storage/layout/loans.h"
#include "storage/layout/origins.h"
#include "storage/layout/slots.h"
#include "storage/layout/sparse.h"
#include "storage/layout/tables.h"
#include "storage/layout/ticks.h"

typedef struct qn_store {
    // What all owners share.
    uint32_t tick;    // what a change made now is stamped with; newer than every reader's
    uint64_t version; // rises whenever rows or links come, go or move in memory
    uint64_t call;    // numbers the call that is reserving
    bool recording;   // an edit of the history is open; see QN_FLAG_RECORDED

    qn_infos infos;
    qn_slots slots;
    qn_tables tables;
    qn_directories directories;
    qn_ticks ticks;
    qn_journal journal;
    qn_origin_counts origins;
    qn_heap heap;
    uint64_t stress_debt; // see storage/stress.c

    // What inlined calls see; see storage/index/places.h.
    qn_notes_ notes;
    qn_index_ index;

    qn_loans loans;
} qn_store;

// Starts a round of reservations, voiding the claims of the one before.
QN_INLINE void qn_store_begin_claims(qn_store *store) {
    store->call++;
}

// Adds to what the current round has claimed, and returns the sum.
QN_INLINE size_t qn_claim_add(const qn_store *store, qn_claim *claim, size_t count) {
    claim->count = (claim->call == store->call ? claim->count : 0) + count;
    claim->call = store->call;
    return claim->count;
}

#endif
