// The containers of sdk/memory.h in a world's memory, for calls that report. Throughout
// replication, a call that returns false or null has told the world's error handler why.
#ifndef QUOIN_NET_CODEC_MEMORY_H
#define QUOIN_NET_CODEC_MEMORY_H

#include "sdk/memory.h"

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

// Reports, and returns false.
QN_INLINE bool net_out_of_memory(const qn_world *world) {
    qn_world_out_of_memory(world);
    return false;
}

// The status of the failure that was just reported.
QN_INLINE qn_status qn_net_status(const qn_world *world, bool succeeded) {
    return succeeded ? QN_OK : qn_last_error(world)->status;
}

void *qn_net_zeroed(const qn_world *world, size_t size);
void qn_net_free(const qn_world *world, void *block);

#define NET_FREE(world, ...)                        \
    qn_net_free_all(world, (void *[]){__VA_ARGS__}, \
                    sizeof((void *[]){__VA_ARGS__}) / sizeof(void *))
void qn_net_free_all(const qn_world *world, void *const *blocks, size_t count);

// New items are zeroed, since many vectors are indexed directly up to their capacity.
#define net_reserve(world, vector, wanted) \
    (QN_LIKELY(qn_reserve_zeroed(qn_world_heap(world), vector, wanted)) || net_out_of_memory(world))
#define net_reserve_more(world, vector, more) \
    net_reserve(world, vector, (size_t)(vector)->count + (more))

// Adds an item for which space was reserved.
#define net_append(vector, ...) ((vector)->items[(vector)->count++] = (__VA_ARGS__))
#define net_push(world, vector, ...) \
    (net_reserve_more(world, vector, 1) && (net_append(vector, __VA_ARGS__), true))

// Drops items from the front of a vector.
#define net_shift(vector, dropped) \
    qn_net_shift((vector)->items, &(vector)->count, dropped, sizeof *(vector)->items)
void qn_net_shift(void *items, uint32_t *count, uint32_t dropped, size_t size);

bool qn_net_append_bytes(const qn_world *world, net_bytes *bytes, const void *data, size_t length);

// Sorts, and drops repeats.
bool qn_net_sort_numbers(const qn_world *world, net_numbers *numbers);

QN_INLINE void *net_arena_take(const qn_world *world, qn_arena *arena, size_t size, size_t align) {
    void *block = qn_arena_take(qn_world_heap(world), arena, size, QN_MAX(align, 1));
    if (block == NULL) {
        qn_world_out_of_memory(world);
    }
    return block;
}

// Takes everything back. The memory is kept for next time only if there is little of it.
void qn_net_arena_reset(const qn_world *world, qn_arena *arena);

// Here a whole entity refers, and is known by its slot or index.
QN_INLINE qn_referrer net_referrer(uint32_t number) {
    return (qn_referrer){.entity = number};
}

#endif
