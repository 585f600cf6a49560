// Copying the selected rows of an array of numbers side by side, and back.
#ifndef QUOIN_UPDATE_PACK_H
#define QUOIN_UPDATE_PACK_H

#include "update/kernels.h"

// Returns the dense array that it has made in `buffer`.
qn_strided qn_pack(char *buffer, qn_strided from, const uint16_t *rows, size_t count);

void qn_unpack(qn_strided to, qn_strided packed, const uint16_t *rows, size_t count);

#endif
