// Which blocks of an array had rows come, go or move since it was last mirrored; see mirror.h.
// Change stamps cannot tell, since they travel with their rows.
#ifndef QUOIN_STORAGE_STAMPS_TOUCHED_H
#define QUOIN_STORAGE_STAMPS_TOUCHED_H

#include "storage/stamps/track.h"

typedef struct qn_touched_blocks {
    uint64_t *blocks; // a bit for each; null unless the array is mirrored
    bool *any;        // raised with each bit
    uint32_t rows;    // how many are mirrored; those beyond are known to be new
} qn_touched_blocks;

QN_INLINE void qn_touch(const qn_touched_blocks *touched, uint32_t row) {
    if (QN_UNLIKELY(row < touched->rows)) {
        touched->blocks[row / QN_GROUP] |= UINT64_C(1) << row / QN_BLOCK % 64;
        *touched->any = true;
    }
}

// For a row that the last one is about to fill. Rows are appended only where some have been
// vacated, or beyond the mirror, so appending need not touch.
QN_INLINE void qn_touch_gap(const qn_touched_blocks *touched, uint32_t row, uint32_t last) {
    if (QN_UNLIKELY(row < touched->rows)) {
        qn_touch(touched, row);
        qn_touch(touched, last);
    }
}

#endif
