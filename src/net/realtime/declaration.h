// What a server or a client keeps of its qn_realtime_desc.
#ifndef QUOIN_NET_REALTIME_DECLARATION_H
#define QUOIN_NET_REALTIME_DECLARATION_H

#include "net/codec/vectors.h"

#include <quoin/realtime.h>

typedef struct net_declaration {
    qn_realtime_desc desc; // with its defaults filled in, and its texts in the arena
    qn_arena texts;
    uint32_t interpolated_count;
    qn_component interpolated[QN_MAX_INTERPOLATED];
    qn_component input; // null without prediction
    qn_query *driven;   // the entities that take the input
    qn_query *predicted;
} net_declaration;

// Checks and copies a description, and gives the world what it calls for. With `is_late`, an
// interpolated component may be registered later. Clear it even after a failure.
bool qn_net_declare(qn_world *world, const qn_realtime_desc *desc, bool is_late,
                    net_declaration *declared);
void qn_net_declaration_clear(const qn_world *world, net_declaration *declared);

// Says in NetTick what is about to be run.
qn_status qn_net_set_tick(qn_world *world, uint64_t number, bool replaying);

QN_INLINE qn_status net_first_failure(qn_status first, qn_status second) {
    return first != QN_OK ? first : second;
}

#endif
