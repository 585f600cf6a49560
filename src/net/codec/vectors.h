// The kinds of vector that replication uses throughout. Here as there, a call that returns false or
// null has told the world's error handler why.
#ifndef QUOIN_NET_CODEC_VECTORS_H
#define QUOIN_NET_CODEC_VECTORS_H

#include "sdk/world_memory.h"

#include <quoin/id_map.h>
#include <quoin/net.h>
#include <quoin/quoin.h>
#include <quoin/selection.h>

#include <assert.h>
#include <string.h>

// The entities that change lie far apart, so loops over them go in batches, and ask for each one's
// memory a pass before they need it.
#define NET_BATCH 32

typedef QN_VECTOR(uint8_t) net_bytes;
typedef QN_VECTOR(uint32_t) net_numbers;
typedef QN_VECTOR(uint64_t) net_cells;

// QN_OK, or the status of the failure that was just reported.
QN_INLINE qn_status qn_net_status(const qn_world *world, bool succeeded) {
    return succeeded ? QN_OK : qn_last_failure(world);
}

// Drops items from the front of a vector.
#define net_shift(vector, dropped) \
    qn_net_shift((vector)->items, &(vector)->count, dropped, sizeof *(vector)->items)
void qn_net_shift(void *items, uint32_t *count, uint32_t dropped, size_t size);

bool qn_net_append_bytes(const qn_world *world, net_bytes *bytes, const void *data, size_t length);

// Sorts, and drops repeats.
bool qn_net_sort_numbers(const qn_world *world, net_numbers *numbers);

// Takes everything back. The memory is kept for next time only if there is little of it.
void qn_net_arena_reset(const qn_world *world, qn_arena *arena);

// Here a whole entity refers, and is known by its slot or index.
QN_INLINE qn_referrer net_referrer(uint32_t number) {
    return (qn_referrer){.entity = number};
}

#endif
