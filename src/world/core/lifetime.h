// How far the destruction of a world has come; see world.c.
#ifndef QUOIN_WORLD_CORE_LIFETIME_H
#define QUOIN_WORLD_CORE_LIFETIME_H

#include <quoin/base.h>

typedef struct qn_lifetime {
    bool closing;       // queued commands are dropped
    bool destroyed;     // only those who retain it keep its memory
    uint32_t retainers; // see qn_world_retain
} qn_lifetime;

#endif
