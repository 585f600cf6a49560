// Who hears of a world's failures; see error.c.
#ifndef QUOIN_WORLD_CORE_ERROR_STATE_H
#define QUOIN_WORLD_CORE_ERROR_STATE_H

#include "base/map.h"

typedef struct qn_error_state {
    qn_error_handler handler;
    qn_map reported;  // the mistakes outside systems that the handler has heard of
    uint32_t misused; // atomic: whether a call on the root has failed while it was locked
} qn_error_state;

#endif
