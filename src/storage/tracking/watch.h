// Who keeps change stamps, and the ticks that they are compared with.
//
// A reader keeps one tick, and sees the stamps above it. Ticks never wrap: before they would, all
// stamps and kept ticks are renumbered in a way that changes no comparison between the two.
#ifndef QUOIN_STORAGE_TRACKING_WATCH_H
#define QUOIN_STORAGE_TRACKING_WATCH_H

#include "storage/tracking/loans.h"

// The first watcher finds everything that is there stamped as new; the last frees the stamps.
bool qn_watch(qn_store *store, qn_info *info, qn_track_kind kind);
void qn_unwatch(qn_store *store, qn_info *info, qn_track_kind kind);

// Enrols a kept tick for renumbering. It must stay at its address until it is dropped.
bool qn_tick_keep(qn_store *store, uint32_t *tick);
void qn_tick_drop(qn_store *store, const uint32_t *tick);

void qn_ticks_renumber(qn_store *store);

void qn_notes_stamp(qn_store *store);

// Makes the stamps of inlined writes. Due before the tick moves on, and before stamps are read.
QN_INLINE void qn_notes_settle(qn_store *store) {
    if (QN_UNLIKELY(store->notes.count > 0)) {
        qn_notes_stamp(store);
    }
}

// Returns the first of `count` ticks, each of which is the caller's alone, and not older than any
// stamp so far.
QN_INLINE uint32_t qn_ticks_take(qn_store *store, uint32_t count) {
    qn_notes_settle(store);
    qn_loans_note(store);
    if (QN_UNLIKELY(store->tick > UINT32_MAX - count)) {
        qn_ticks_renumber(store);
    }
    store->tick += count;
    return store->tick - count;
}

// The tick with which an open loop stamps its writes so as not to see them itself, or zero. It can
// do so only until another tick is taken.
QN_INLINE uint32_t qn_ticks_of_open_loop(const qn_store *store) {
    const qn_ticks *ticks = &store->ticks;
    bool open = ticks->loop + 1 == store->tick && ticks->loop_version == store->version;
    return open ? ticks->loop : 0;
}

#endif
