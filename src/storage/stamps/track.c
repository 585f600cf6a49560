#include "storage/stamps/track.h"

#include "base/bits.h"

#include <assert.h>

static size_t groups_for(uint32_t capacity) {
    return ((size_t)capacity + QN_GROUP - 1) / QN_GROUP;
}

bool qn_track_reserve(const qn_heap *heap, qn_track **track, uint32_t capacity) {
    return (*track != NULL && (*track)->capacity >= capacity) ||
           qn_track_resize(heap, track, capacity);
}

bool qn_track_resize(const qn_heap *heap, qn_track **track, uint32_t capacity) {
    qn_track *old = *track;
    capacity = (uint32_t)qn_round_up(capacity, QN_BLOCK);
    // One allocation holds the struct, the blocks, the groups and the rows, in that order. It is
    // counted in summaries, each of which is as large as four rows.
    size_t header = (sizeof(qn_track) + sizeof(qn_stamp_summary) - 1) / sizeof(qn_stamp_summary);
    size_t summaries = capacity / QN_BLOCK + groups_for(capacity);
    qn_stamp_summary *memory =
        qn_heap_zeroed(heap, header + summaries + capacity / 4, sizeof(qn_stamp_summary));
    if (memory == NULL) {
        return false;
    }
    qn_track *grown = (qn_track *)memory;
    *grown = (qn_track){.rows = (uint32_t *)(memory + header + summaries),
                        .blocks = memory + header,
                        .groups = memory + header + capacity / QN_BLOCK,
                        .heap = heap,
                        .capacity = capacity};
    if (old != NULL) {
        uint32_t kept = QN_MIN(old->capacity, capacity);
        grown->newest = old->newest;
        grown->newest_of_all = old->newest_of_all;
        memcpy(grown->rows, old->rows, kept * sizeof(uint32_t));
        memcpy(grown->blocks, old->blocks, kept / QN_BLOCK * sizeof(qn_stamp_summary));
        memcpy(grown->groups, old->groups, groups_for(kept) * sizeof(qn_stamp_summary));
        qn_heap_free(heap, old);
    }
    *track = grown;
    return true;
}

// Threads that race here all write the same tick, so no exchange is needed.
QN_INLINE void raise_shared(uint32_t *stamp, uint32_t tick) {
    if (qn_atomic_load(stamp) < tick) {
        qn_atomic_store(stamp, tick);
    }
}

void qn_track_raise_newest(qn_track *track, uint32_t tick) {
    raise_shared(&track->newest, tick);
    if (track->newest_of_all != NULL) {
        raise_shared(track->newest_of_all, tick);
    }
}

QN_INLINE void raise_rows(uint32_t *rows, uint64_t mask, uint32_t tick) {
    for (; mask != 0; mask &= mask - 1) {
        uint32_t *stamp = &rows[qn_lowest_bit(mask)];
        *stamp = QN_MAX(*stamp, tick);
    }
}

QN_INLINE void mark_blocks(qn_track *track, uint32_t group_number, uint64_t blocks, uint32_t tick) {
    qn_stamp_summary *group = &track->groups[group_number];
    if (qn_atomic_load(&track->newest) < tick) {
        qn_track_raise_newest(track, tick);
    }
    // A mask can be changed neither by one of several threads nor for an older tick. Raising `rest`
    // is always right: it only makes readers look at the blocks.
    if (QN_UNLIKELY(track->heap->lock != NULL || tick < group->tick)) {
        raise_shared(&group->rest, tick);
    } else {
        qn_stamp_summary_add(group, blocks, tick);
    }
}

// Before a full mask loses a row, the rows get the stamp that it stood for.
static void spill(qn_track *track, uint32_t block_number) {
    const qn_stamp_summary block = track->blocks[block_number];
    if (block.mask != UINT64_MAX) {
        return;
    }
    uint32_t *rows = track->rows + (size_t)block_number * QN_BLOCK;
    for (int i = 0; i < QN_BLOCK; i++) {
        rows[i] = QN_MAX(rows[i], block.tick);
    }
}

static void mark_rows(qn_track *track, uint32_t block_number, uint64_t mask, uint32_t tick) {
    assert(block_number < track->capacity / QN_BLOCK);
    qn_stamp_summary *block = &track->blocks[block_number];
    raise_rows(track->rows + (size_t)block_number * QN_BLOCK, mask, tick);
    // As in mark_blocks. The rows now have their own stamps, which `rest` sends readers to.
    if (track->heap->lock != NULL || tick < block->tick) {
        raise_shared(&block->rest, tick);
        return;
    }
    if (tick > block->tick) {
        spill(track, block_number);
    }
    qn_stamp_summary_add(block, mask, tick);
}

void qn_track_mark(qn_track *track, uint32_t row, uint32_t tick) {
    assert(row < track->capacity);
    const qn_stamp_summary *group = &track->groups[row / QN_GROUP];
    // No stamp of a group is newer than both its tick and its `rest`.
    if (track->heap->lock == NULL && tick >= group->tick && tick >= group->rest &&
        qn_track_mark_alone(track, row, tick)) {
        return;
    }
    mark_rows(track, row / QN_BLOCK, UINT64_C(1) << row % QN_BLOCK, tick);
    mark_blocks(track, row / QN_GROUP, UINT64_C(1) << row / QN_BLOCK % 64, tick);
}

void qn_track_mark_range(qn_track *track, uint32_t first, uint32_t end, uint32_t count,
                         uint32_t tick) {
    assert(first <= end && end <= track->capacity);
    uint32_t first_block = first / QN_BLOCK;
    uint32_t end_block = (end + QN_BLOCK - 1) / QN_BLOCK;
    for (uint32_t group = first_block / 64; group * 64 < end_block; group++) {
        uint32_t base = group * 64;
        mark_blocks(track, group,
                    qn_bit_range(QN_MAX(first_block, base) - base, QN_MIN(end_block - base, 64)),
                    tick);
    }
    // A block that the range covers is shared with nobody, so a full mask can stand in for its
    // rows. The last block counts as covered if the range has all its rows that are in use.
    uint32_t first_whole = (first + QN_BLOCK - 1) / QN_BLOCK;
    uint32_t end_whole = end == count ? end_block : end / QN_BLOCK;
    for (uint32_t number = first_whole; number < end_whole; number++) {
        qn_stamp_summary *block = &track->blocks[number];
        if (QN_LIKELY(tick >= block->tick)) {
            block->mask = UINT64_MAX;
            block->tick = tick;
        } else {
            mark_rows(track, number, UINT64_MAX, tick);
        }
    }
    // That leaves a piece of a block at either end, unless both ends lie in one block.
    if (first_block < first_whole) {
        mark_rows(track, first_block,
                  qn_bit_range(first % QN_BLOCK, QN_MIN(end - first_block * QN_BLOCK, QN_BLOCK)),
                  tick);
    }
    if (end_whole < end_block && end_whole >= first_whole) {
        mark_rows(track, end_whole, qn_bit_range(0, end % QN_BLOCK), tick);
    }
}

void qn_track_mark_rows(qn_track *track, uint32_t first, uint64_t mask, uint32_t tick) {
    assert(first % QN_BLOCK == 0);
    if (mask == UINT64_MAX) {
        qn_track_mark_range(track, first, first + QN_BLOCK, first + QN_BLOCK, tick);
    } else {
        mark_rows(track, first / QN_BLOCK, mask, tick);
        mark_blocks(track, first / QN_GROUP, UINT64_C(1) << first / QN_BLOCK % 64, tick);
    }
}

void qn_track_mark_listed(qn_track *track, const uint32_t *rows, uint32_t count, uint32_t tick) {
    // Each row misses the cache on its stamp and on its block. Asked for at once, those overlap.
    for (uint32_t i = 0; i < count; i++) {
        QN_PREFETCH(&track->rows[rows[i]]);
        QN_PREFETCH(&track->blocks[rows[i] / QN_BLOCK]);
    }
    qn_track_raise_newest(track, tick);
    qn_track copy = *track; // whose pointers stay in registers
    for (uint32_t i = 0; i < count; i++) {
        if (!qn_track_mark_alone(&copy, rows[i], tick)) {
            qn_track_mark(track, rows[i], tick);
        }
    }
}

void qn_track_put(qn_track *track, uint32_t row, uint32_t stamp) {
    assert(row < track->capacity);
    // Marking never lowers a stamp, so the old one is wiped first, from the mask and from the row.
    spill(track, row / QN_BLOCK);
    track->blocks[row / QN_BLOCK].mask &= ~(UINT64_C(1) << row % QN_BLOCK);
    track->rows[row] = 0;
    qn_track_mark(track, row, stamp);
}

// Other threads may be writing the stamps that `care` leaves out, so those are not read.
uint64_t qn_track_scan_rows(const qn_track *track, uint32_t first, uint64_t care, uint32_t since) {
    const uint32_t *stamps = track->rows + first;
    uint64_t found = 0;
    if (care != UINT64_MAX) {
        for (; care != 0; care &= care - 1) {
            uint32_t bit = qn_lowest_bit(care);
            found |= (uint64_t)(stamps[bit] > since) << bit;
        }
        return found;
    }
    QN_BITS_WHERE(found, bit, stamps[bit] > since);
    return found;
}

uint64_t qn_track_scan_blocks(const qn_track *track, uint32_t first, uint64_t care,
                              uint32_t since) {
    const qn_stamp_summary *blocks = track->blocks + first / QN_BLOCK;
    uint64_t found = 0;
    for (; care != 0; care &= care - 1) {
        uint32_t bit = qn_lowest_bit(care);
        found |=
            (uint64_t)((blocks[bit].tick > since) | (qn_atomic_load(&blocks[bit].rest) > since))
            << bit;
    }
    return found;
}

uint32_t qn_track_next(const qn_track *track, uint32_t row, uint32_t end, uint32_t since) {
    while (row < end && qn_atomic_load(&track->newest) > since) {
        const qn_stamp_summary *group = &track->groups[row / QN_GROUP];
        uint32_t first = row / QN_BLOCK * QN_BLOCK;
        if (group->tick <= since && qn_atomic_load(&group->rest) <= since) {
            row = (row / QN_GROUP + 1) * QN_GROUP;
            continue;
        }
        uint64_t care = qn_bit_range(row - first, QN_MIN(end - first, QN_BLOCK));
        // A caller that walks over many changed rows is spared a scan of the block for each.
        bool at_once = qn_track_get(track, row) > since;
        uint64_t found = at_once ? care : qn_track_newer_rows(track, first, care, since);
        if (found != 0) {
            return first + qn_lowest_bit(found);
        }
        row = first + QN_BLOCK;
    }
    return end;
}

void qn_track_renumber(qn_track *track, uint32_t (*map)(const void *context, uint32_t stamp),
                       const void *context) {
    track->newest = map(context, track->newest);
    for (uint32_t row = 0; row < track->capacity; row++) {
        track->rows[row] = map(context, track->rows[row]);
    }
    // The groups follow the blocks in memory.
    for (size_t i = 0; i < track->capacity / QN_BLOCK + groups_for(track->capacity); i++) {
        track->blocks[i].tick = map(context, track->blocks[i].tick);
        track->blocks[i].rest = map(context, track->blocks[i].rest);
    }
}
