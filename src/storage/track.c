#include "storage/track.h"

static size_t groups_for(uint32_t capacity) {
    return ((size_t)capacity + QN_GROUP - 1) / QN_GROUP;
}

static size_t stamps_for(uint32_t capacity) {
    return (size_t)capacity + 2 * (size_t)(capacity / QN_BLOCK) + groups_for(capacity);
}

bool qn_track_reserve(const qn_heap *heap, qn_track **track, uint32_t capacity) {
    qn_track *old = *track;
    if (old != NULL && old->capacity >= capacity) {
        return true;
    }
    capacity = (uint32_t)qn_round_up(capacity, QN_BLOCK);
    size_t header = sizeof(qn_track) / sizeof(uint32_t);
    qn_track *grown = qn_heap_zeroed(heap, header + stamps_for(capacity), sizeof(uint32_t));
    if (grown == NULL) {
        return false;
    }
    grown->rows = (uint32_t *)(grown + 1);
    grown->whole = grown->rows + capacity;
    grown->blocks = grown->whole + capacity / QN_BLOCK;
    grown->groups = grown->blocks + capacity / QN_BLOCK;
    grown->capacity = capacity;
    if (old != NULL) {
        memcpy(grown->rows, old->rows, old->capacity * sizeof(uint32_t));
        memcpy(grown->whole, old->whole, old->capacity / QN_BLOCK * sizeof(uint32_t));
        memcpy(grown->blocks, old->blocks, old->capacity / QN_BLOCK * sizeof(uint32_t));
        memcpy(grown->groups, old->groups, groups_for(old->capacity) * sizeof(uint32_t));
        qn_heap_free(heap, old);
    }
    *track = grown;
    return true;
}

uint32_t *qn_track_stamps(const qn_track *track, size_t *count) {
    *count = stamps_for(track->capacity);
    return track->rows;
}

static void raise_all(uint32_t *stamps, size_t first, size_t end, uint32_t tick) {
    for (size_t i = first; i < end; i++) {
        stamps[i] = QN_MAX(stamps[i], tick);
    }
}

static void mark_within_block(qn_track *track, uint32_t first, uint32_t end, uint32_t tick) {
    if (first < end) {
        raise_all(track->rows, first, end, tick);
        qn_stamp_raise(&track->blocks[first / QN_BLOCK], tick);
    }
}

void qn_track_mark_range(qn_track *track, uint32_t first, uint32_t end, uint32_t count,
                         uint32_t tick) {
    uint32_t first_whole = (first + QN_BLOCK - 1) / QN_BLOCK;
    uint32_t end_whole = (end == count ? end + QN_BLOCK - 1 : end) / QN_BLOCK;
    mark_within_block(track, first, QN_MIN(end, first_whole * QN_BLOCK), tick);
    raise_all(track->whole, first_whole, end_whole, tick);
    raise_all(track->blocks, first_whole, end_whole, tick);
    mark_within_block(track, QN_MAX(first_whole, end_whole) * QN_BLOCK, end, tick);
    for (uint32_t group = first / QN_GROUP; group <= (end - 1) / QN_GROUP; group++) {
        qn_stamp_raise(&track->groups[group], tick);
    }
}

void qn_track_put(qn_track *track, uint32_t row, uint32_t stamp) {
    uint32_t block = row / QN_BLOCK;
    if (track->whole[block] > stamp) {
        // The newcomer must not inherit the block's stamp, so that moves down into the rows.
        raise_all(track->rows + (size_t)block * QN_BLOCK, 0, QN_BLOCK, track->whole[block]);
        track->whole[block] = 0;
    }
    track->rows[row] = 0;
    qn_track_mark(track, row, stamp);
}

// Other threads may be writing the stamps that `care` leaves out, so those are not read.
static uint64_t newer(const uint32_t *stamps, uint64_t care, uint32_t since) {
    uint64_t found = 0;
    if (care != UINT64_MAX) {
        for (; care != 0; care &= care - 1) {
            uint32_t bit = qn_lowest_bit(care);
            found |= (uint64_t)(qn_atomic_load(&stamps[bit]) > since) << bit;
        }
        return found;
    }
    // In this form the loop vectorises without intrinsics.
    static const uint32_t bits[32] = {
        1U << 0,  1U << 1,  1U << 2,  1U << 3,  1U << 4,  1U << 5,  1U << 6,  1U << 7,
        1U << 8,  1U << 9,  1U << 10, 1U << 11, 1U << 12, 1U << 13, 1U << 14, 1U << 15,
        1U << 16, 1U << 17, 1U << 18, 1U << 19, 1U << 20, 1U << 21, 1U << 22, 1U << 23,
        1U << 24, 1U << 25, 1U << 26, 1U << 27, 1U << 28, 1U << 29, 1U << 30, 1U << 31};
    uint32_t low = 0;
    uint32_t high = 0;
    for (int i = 0; i < 32; i++) {
        low |= bits[i] & (0U - (stamps[i] > since));
        high |= bits[i] & (0U - (stamps[i + 32] > since));
    }
    return (uint64_t)high << 32 | low;
}

uint64_t qn_track_newer_rows(const qn_track *track, uint32_t first, uint64_t care, uint32_t since) {
    uint32_t block = first / QN_BLOCK;
    if (qn_atomic_load(&track->blocks[block]) <= since) {
        return 0;
    }
    return track->whole[block] > since ? care : newer(track->rows + first, care, since);
}

uint64_t qn_track_newer_blocks(const qn_track *track, uint32_t first, uint64_t care,
                               uint32_t since) {
    if (qn_atomic_load(&track->groups[first / QN_GROUP]) <= since) {
        return 0;
    }
    return newer(track->blocks + first / QN_BLOCK, care, since);
}

uint32_t qn_track_next(const qn_track *track, uint32_t row, uint32_t end, uint32_t since) {
    while (row < end) {
        if (track->groups[row / QN_GROUP] <= since) {
            row = (row / QN_GROUP + 1) * QN_GROUP;
        } else if (track->blocks[row / QN_BLOCK] <= since) {
            row = (row / QN_BLOCK + 1) * QN_BLOCK;
        } else if (qn_track_get(track, row) <= since) {
            row++;
        } else {
            return row;
        }
    }
    return end;
}
