// Values that a program may still write through a pointer, after a reader of changes has gone by.
//
// Handing out a pointer for writing stamps the value, which covers all writes until the next reader
// takes a tick. The pointer lasts longer than that. So at each such tick the world notes a digest
// of every value that is on loan, and before each later read it stamps those whose digest differs.
// Loans end with the pointers: at a change of structure, and around every system.
//
// Which values are on loan is known in one of three ways:
// - The first few pointers are listed.
// - After those, only their component is flagged, so that inlined calls need do nothing. Its newest
//   stamps then tell the rows, among others that were set or spawned, which do no harm.
// - While a run of a query that writes is open, the newest stamps of what it writes count.
#ifndef QUOIN_STORAGE_TRACKING_LOANS_H
#define QUOIN_STORAGE_TRACKING_LOANS_H

#include "storage/layout/store.h"

// For a pointer to an entity's value, or to the data of one of its links, that was stamped with
// `tick`. Not for the threads of systems.
void qn_loans_lend(qn_store *store, qn_info *info, qn_entity entity, uint32_t tick);

// A run that is left without a word stays open until the structure changes.
QN_INLINE void qn_loans_open_run(qn_store *store) {
    qn_loans *loans = &store->loans;
    loans->open_runs = loans->runs_version == store->version ? loans->open_runs + 1 : 1;
    loans->runs_version = store->version;
    loans->newest_run++;
    if (loans->open_runs == 1) {
        loans->first_run = loans->newest_run;
    }
}

// For a component to whose values an open run hands out pointers for writing.
QN_INLINE void qn_loans_lend_to_run(const qn_store *store, qn_info *info) {
    info->lent_to_run = store->loans.newest_run;
}

// `version` is the store's at the time when the run was opened.
QN_INLINE void qn_loans_close_run(qn_store *store, uint64_t version) {
    // A copy of an iterator can end its run a second time.
    if (store->loans.runs_version == version && store->loans.open_runs > 0) {
        store->loans.open_runs--;
    }
}

QN_INLINE bool qn_loans_run_is_open(const qn_store *store) {
    return store->loans.open_runs > 0 && store->loans.runs_version == store->version;
}

void qn_loans_note_slowly(qn_store *store);

// Takes the digests of the values that have been lent. Due before the tick moves on.
QN_INLINE void qn_loans_note(qn_store *store) {
    if (QN_UNLIKELY(store->loans.any_lent || qn_loans_run_is_open(store))) {
        qn_loans_note_slowly(store);
    }
}

QN_INLINE bool qn_loans_any_noted(const qn_store *store) {
    return store->loans.noted.count > 0 || store->loans.lost_track;
}

QN_INLINE bool qn_loans_any_noted_of(const qn_store *store, const qn_info *info) {
    return info->noted_round > store->loans.round || store->loans.lost_track;
}

// Stamps the values that have been written since their digests were taken.
void qn_loans_stamp_written(qn_store *store, uint32_t tick);

// Due before stamps are read.
QN_INLINE void qn_loans_settle(qn_store *store) {
    if (QN_UNLIKELY(qn_loans_any_noted(store))) {
        qn_loans_stamp_written(store, store->tick);
    }
}

// The same, for a reader of just one value.
void qn_loans_settle_one(qn_store *store, const qn_info *info, qn_entity entity);

// A value with hooks may own memory that no digest covers, so a checkpoint takes it as written.
void qn_loans_stamp_hooked(qn_store *store);

// Ends all loans without a last look at their values.
void qn_loans_forget(qn_store *store);

// Due where pointers end although the structure may stay as it is.
QN_INLINE void qn_loans_end(qn_store *store) {
    if (QN_UNLIKELY(store->loans.any_lent || qn_loans_any_noted(store))) {
        qn_loans_settle(store);
        qn_loans_forget(store);
    }
}

// Ends all loans, and gives their memory back.
void qn_loans_free(qn_store *store);

#endif
