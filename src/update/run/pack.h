// Copying some rows of an array of numbers side by side, and back.
#ifndef QUOIN_UPDATE_RUN_PACK_H
#define QUOIN_UPDATE_RUN_PACK_H

#include "update/kernels.h"

typedef struct qn_picked_rows {
    const uint16_t *rows;
    size_t count;
    size_t width; // numbers a row; with more than one, the array is dense
} qn_picked_rows;

// Returns the dense array that it has made in `buffer`.
qn_strided qn_pack_rows(char *buffer, qn_strided from, qn_picked_rows picked);

void qn_unpack_rows(qn_strided to, qn_strided packed, qn_picked_rows picked);

#endif
