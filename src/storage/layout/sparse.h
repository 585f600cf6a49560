// A sparse set: one component's values outside the tables.
#ifndef QUOIN_STORAGE_LAYOUT_SPARSE_H
#define QUOIN_STORAGE_LAYOUT_SPARSE_H

#include "storage/layout/claim.h"
#include "storage/layout/column.h"
#include "storage/stamps/touched.h"

typedef struct qn_sparse {
    qn_sparse_ set;
    qn_column column;
    qn_claim claim;
    qn_touched_blocks touched;
} qn_sparse;

#endif
