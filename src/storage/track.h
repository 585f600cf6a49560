// Change stamps for one array of rows: the tick at which each row was last added or changed.
//
// Above the rows stand the newest stamp of each block of 64 rows and of each group of 64 blocks, so
// a reader skips what is old. A block can also be stamped as a whole, so a writer of many rows need
// not touch each. A row's stamp is the newer of its own and its block's `whole`.
//
// The parts of a parallel system share groups, and may share blocks, but all write the same tick.
#ifndef QUOIN_STORAGE_TRACK_H
#define QUOIN_STORAGE_TRACK_H

#include "base/heap.h"

enum {
    QN_BLOCK = 64,
    QN_GROUP = 64 * QN_BLOCK
};

typedef enum qn_track_kind {
    QN_TRACK_CHANGED,
    QN_TRACK_ADDED,
    QN_TRACK_SOURCES, // of a relation, by target
    QN_TRACK_KINDS,
} qn_track_kind;

typedef struct qn_track {
    uint32_t *rows;
    uint32_t *whole;
    uint32_t *blocks;
    uint32_t *groups;
    uint32_t capacity; // a multiple of QN_BLOCK
} qn_track;

// Makes the track if `*track` is null. New rows have the stamp zero, which no reader sees.
bool qn_track_reserve(const qn_heap *heap, qn_track **track, uint32_t capacity);

QN_INLINE uint32_t qn_track_get(const qn_track *track, uint32_t row) {
    return QN_MAX(track->rows[row], track->whole[row / QN_BLOCK]);
}

QN_INLINE void qn_stamp_raise(uint32_t *stamp, uint32_t tick) {
    if (qn_atomic_load(stamp) < tick) {
        qn_atomic_store(stamp, tick);
    }
}

// Notes a change. A stamp is never lowered.
QN_INLINE void qn_track_mark(qn_track *track, uint32_t row, uint32_t tick) {
    track->rows[row] = QN_MAX(track->rows[row], tick);
    qn_stamp_raise(&track->blocks[row / QN_BLOCK], tick);
    qn_stamp_raise(&track->groups[row / QN_GROUP], tick);
}

// The same for the rows from `first` up to `end`, of `count` that are in use.
void qn_track_mark_range(qn_track *track, uint32_t first, uint32_t end, uint32_t count,
                         uint32_t tick);

// Gives a row exactly this stamp, when another entity comes to stand in it.
void qn_track_put(qn_track *track, uint32_t row, uint32_t stamp);

// Of the rows that `care` picks from the block that begins at `first`, those newer than `since`.
uint64_t qn_track_newer_rows(const qn_track *track, uint32_t first, uint64_t care, uint32_t since);

// The same for the blocks of the group that begins at row `first`; it may give too many.
uint64_t qn_track_newer_blocks(const qn_track *track, uint32_t first, uint64_t care,
                               uint32_t since);

// The first row from `row` up to `end` that is newer than `since`, or else `end`.
uint32_t qn_track_next(const qn_track *track, uint32_t row, uint32_t end, uint32_t since);

// All of the track's stamps, as one array.
uint32_t *qn_track_stamps(const qn_track *track, size_t *count);

#endif
