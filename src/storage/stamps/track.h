// Change stamps for one array of rows: the tick at which each row was last added or changed.
//
// Each block of 64 rows remembers, as a mask, which of them were stamped with its latest tick, so a
// reader that keeps up reads no row's stamp. A full mask stands in for the rows' own stamps, so a
// writer of whole blocks writes none. Each group of 64 blocks has a mask of its blocks, so a reader
// skips what is old.
//
// The parts of a parallel system share groups, and may share blocks. They all write the same tick,
// and leave alone the masks of what they share.
#ifndef QUOIN_STORAGE_STAMPS_TRACK_H
#define QUOIN_STORAGE_STAMPS_TRACK_H

#include "base/heap.h"

#include <assert.h>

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

// Of a block about its rows, or of a group about its blocks.
typedef struct qn_stamp_summary {
    uint64_t mask; // these are at least as new as `tick`
    uint32_t tick;
    uint32_t rest; // nothing is newer than this, but for what the mask says
} qn_stamp_summary;

typedef struct qn_track {
    uint32_t *rows;
    qn_stamp_summary *blocks;
    qn_stamp_summary *groups;
    const qn_heap *heap; // whose lock is set while several threads run
    uint32_t capacity;   // a multiple of QN_BLOCK
    uint32_t newest;     // no stamp is above it, so a reader with nothing to see looks at no group
    uint32_t *newest_of_all; // if not null, it is raised with `newest`, for several tracks
} qn_track;

// Makes the track if `*track` is null. New rows have the stamp zero, which no reader sees.
bool qn_track_reserve(const qn_heap *heap, qn_track **track, uint32_t capacity);

// The same, but it may also drop the last rows.
bool qn_track_resize(const qn_heap *heap, qn_track **track, uint32_t capacity);

QN_INLINE uint32_t qn_track_get(const qn_track *track, uint32_t row) {
    assert(row < track->capacity);
    const qn_stamp_summary *block = &track->blocks[row / QN_BLOCK];
    uint32_t masked = qn_has_bit(block->mask, row % QN_BLOCK) ? block->tick : 0;
    // The row's own stamp is read only if it could be newer than what the mask says.
    if (qn_atomic_load(&block->rest) <= masked) {
        return masked;
    }
    return QN_MAX(masked, track->rows[row]);
}

// Makes the summary's mask that of a tick which is not older than its own.
QN_INLINE void qn_stamp_summary_add(qn_stamp_summary *summary, uint64_t mask, uint32_t tick) {
    assert(tick >= summary->tick);
    // The same tick adds to the mask. A newer one replaces it, and the old tick becomes part of
    // `rest`. Which of the two it is cannot be predicted, so this is not a branch.
    uint64_t kept = 0 - (uint64_t)(tick == summary->tick);
    uint32_t demoted = summary->tick & ~(uint32_t)kept;
    summary->rest = QN_MAX(summary->rest, demoted);
    summary->mask = (summary->mask & kept) | mask;
    summary->tick = tick;
}

// Threads that race here may leave the lesser of their ticks in `newest_of_all`.
void qn_track_raise_newest(qn_track *track, uint32_t tick);

// The usual case of qn_track_mark, for a thread that is alone and a tick that no stamp is newer
// than. In a block with a full mask it does nothing and returns false.
QN_INLINE bool qn_track_mark_alone(qn_track *track, uint32_t row, uint32_t tick) {
    assert(row < track->capacity);
    qn_stamp_summary *block = &track->blocks[row / QN_BLOCK];
    qn_stamp_summary *group = &track->groups[row / QN_GROUP];
    // A full mask is all that holds its rows' stamps, so it cannot just be replaced.
    if (QN_UNLIKELY(block->mask == UINT64_MAX)) {
        return false;
    }
    track->rows[row] = tick;
    if (QN_UNLIKELY(tick > track->newest)) {
        qn_track_raise_newest(track, tick);
    }
    qn_stamp_summary_add(block, UINT64_C(1) << row % QN_BLOCK, tick);
    qn_stamp_summary_add(group, UINT64_C(1) << row / QN_BLOCK % 64, tick);
    return true;
}

// Notes a change. A stamp is never lowered.
void qn_track_mark(qn_track *track, uint32_t row, uint32_t tick);

// The same for the rows from `first` up to `end`, of `count` that are in use.
void qn_track_mark_range(qn_track *track, uint32_t first, uint32_t end, uint32_t count,
                         uint32_t tick);

// The same for the rows that `mask` picks from the block that begins at `first`.
void qn_track_mark_rows(qn_track *track, uint32_t first, uint64_t mask, uint32_t tick);

// The same for scattered rows, by a thread that is alone, with a tick that no stamp is newer than.
void qn_track_mark_listed(qn_track *track, const uint32_t *rows, uint32_t count, uint32_t tick);

// Gives a row exactly this stamp, when another entity comes to stand in it.
void qn_track_put(qn_track *track, uint32_t row, uint32_t stamp);

uint64_t qn_track_scan_rows(const qn_track *track, uint32_t first, uint64_t care, uint32_t since);
uint64_t qn_track_scan_blocks(const qn_track *track, uint32_t first, uint64_t care, uint32_t since);

// Of the rows that `care` picks from the block that begins at `first`, those newer than `since`.
QN_INLINE uint64_t qn_track_newer_rows(const qn_track *track, uint32_t first, uint64_t care,
                                       uint32_t since) {
    assert(first % QN_BLOCK == 0 && first < track->capacity);
    const qn_stamp_summary *block = &track->blocks[first / QN_BLOCK];
    uint64_t found = block->tick > since ? block->mask & care : 0;
    // The mask is the whole answer unless the reader has missed an earlier tick too.
    if (QN_LIKELY(qn_atomic_load(&block->rest) <= since) || found == care) {
        return found;
    }
    return found | qn_track_scan_rows(track, first, care, since);
}

// The same for the blocks of the group that begins at row `first`; it may give too many.
QN_INLINE uint64_t qn_track_newer_blocks(const qn_track *track, uint32_t first, uint64_t care,
                                         uint32_t since) {
    assert(first % QN_GROUP == 0 && first < track->capacity);
    const qn_stamp_summary *group = &track->groups[first / QN_GROUP];
    uint64_t found = group->mask & care & (0 - (uint64_t)(group->tick > since));
    if (QN_LIKELY(qn_atomic_load(&group->rest) <= since)) {
        return found;
    }
    return found | qn_track_scan_blocks(track, first, care & ~found, since);
}

// From the group that begins at row `first`, moves on to one that may be newer, or to `end` or
// past.
QN_INLINE uint32_t qn_track_skip_groups(const qn_track *track, uint32_t first, uint32_t end,
                                        uint32_t since) {
    if (qn_atomic_load(&track->newest) <= since) {
        return QN_MAX(first, end);
    }
    const qn_stamp_summary *group = &track->groups[first / QN_GROUP];
    while (first < end && QN_MAX(group->tick, qn_atomic_load(&group->rest)) <= since) {
        group++;
        first += QN_GROUP;
    }
    return first;
}

// The first row from `row` up to `end` that is newer than `since`, or else `end`.
uint32_t qn_track_next(const qn_track *track, uint32_t row, uint32_t end, uint32_t since);

// Loops over the rows below `end` that are newer than `since`. Without rows, `track` may be null.
#define QN_FOR_NEWER_ROWS(row, track, end, since)                           \
    for (uint32_t row = qn_track_next(track, 0, end, since); (row) < (end); \
         (row) = qn_track_next(track, (row) + 1, end, since))

// Replaces every stamp by what `map` makes of it, which must keep their order.
void qn_track_renumber(qn_track *track, uint32_t (*map)(const void *context, uint32_t stamp),
                       const void *context);

#endif
