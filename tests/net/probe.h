// Queries that use an index, a space, a join and inheritance, kept open on a world that others
// change, and checked against reading its entities one by one.
#ifndef QUOIN_TESTS_NET_PROBE_H
#define QUOIN_TESTS_NET_PROBE_H

#include "rig.h"

#include <quoin/summary.h>

enum {
    PROBE_INDEX,
    PROBE_SPACE,
    PROBE_JOIN,
    PROBE_KINDS
};

// Begin with a zeroed one. The world destroys what it holds.
typedef struct probe {
    qn_query *everyone;
    qn_query *queries[PROBE_KINDS];
    qn_summary *inherited;
    size_t rows[PROBE_KINDS]; // that it has checked so far
} probe;

// Does nothing until the world knows the components, which a client's has to learn.
void probe_check(probe *p, qn_world *world);

#endif
