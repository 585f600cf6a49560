// The components that every world has.
#ifndef QUOIN_WORLD_CORE_BUILT_INS_H
#define QUOIN_WORLD_CORE_BUILT_INS_H

#include "storage/sparse.h"

typedef struct qn_built_ins {
    qn_info *name;
    qn_info *child_of;
    qn_info *is_resource;
    qn_info *disabled;
} qn_built_ins;

#endif
