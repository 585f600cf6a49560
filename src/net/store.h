// Containers on a world's allocator. A call that returns false or null has reported why.
#ifndef QUOIN_NET_STORE_H
#define QUOIN_NET_STORE_H

#include <quoin/net.h>
#include <quoin/quoin.h>
#include <quoin/selection.h>

#include <string.h>

#define NET_MIN(a, b) ((a) < (b) ? (a) : (b))
#define NET_MAX(a, b) ((a) > (b) ? (a) : (b))

// The entities that change lie far apart, so loops over them go in batches, and ask for each one's
// memory a pass before they need it.
#define NET_BATCH 32
#if defined(__GNUC__)
#define NET_PREFETCH(address) __builtin_prefetch(address)
#else
#define NET_PREFETCH(address) (void)(address)
#endif

void *qn_net_zeroed(const qn_world *world, size_t size);
void qn_net_free(const qn_world *world, void *block);

#define NET_FREE(world, ...)                        \
    qn_net_free_all(world, (void *[]){__VA_ARGS__}, \
                    sizeof((void *[]){__VA_ARGS__}) / sizeof(void *))
void qn_net_free_all(const qn_world *world, void *const *blocks, size_t count);

// The status of the failure that was just reported.
QN_INLINE qn_status qn_net_status(const qn_world *world, bool succeeded) {
    return succeeded ? QN_OK : qn_last_error(world)->status;
}

// New room is zeroed.
#define NET_VECTOR(T)      \
    struct {               \
        T *items;          \
        uint32_t count;    \
        uint32_t capacity; \
    }
#define net_reserve(world, vector, wanted)                                       \
    (QN_LIKELY((size_t)(wanted) <= (vector)->capacity) ||                        \
     qn_net_grow(world, &(vector)->items, &(vector)->capacity, (size_t)(wanted), \
                 sizeof *(vector)->items))
#define net_room(world, vector, more) net_reserve(world, vector, (size_t)(vector)->count + (more))
#define net_append(vector, ...) ((vector)->items[(vector)->count++] = (__VA_ARGS__))
#define net_push(world, vector, ...) \
    (net_room(world, vector, 1) && (net_append(vector, __VA_ARGS__), true))
bool qn_net_grow(const qn_world *world, void *items, uint32_t *capacity, size_t wanted,
                 size_t size);

// Drops a vector's first `count` items.
#define net_shift(vector, dropped) \
    qn_net_shift((vector)->items, &(vector)->count, dropped, sizeof *(vector)->items)
void qn_net_shift(void *items, uint32_t *count, uint32_t dropped, size_t size);

typedef NET_VECTOR(uint8_t) net_bytes;
typedef NET_VECTOR(uint32_t) net_numbers;
typedef NET_VECTOR(uint64_t) net_cells;

bool qn_net_append_bytes(const qn_world *world, net_bytes *bytes, const void *data, size_t length);

// Sorts, and drops repeats.
void qn_net_sort_numbers(net_numbers *numbers);

// Memory that is given back all at once.
typedef struct net_arena {
    struct net_block *newest;
    size_t used;
} net_arena;

void *qn_net_arena_take(const qn_world *world, net_arena *arena, size_t size, size_t align);

// Keeps a small block for next time, unless `wholly`.
void qn_net_arena_clear(const qn_world *world, net_arena *arena, bool wholly);

// From any key to a value other than zero.
typedef struct net_pair {
    uint64_t key;
    uint64_t value;
} net_pair;

typedef struct net_map {
    net_pair *pairs;
    uint32_t count;
    uint32_t capacity;
} net_map;

uint64_t qn_net_map_get(const net_map *map, uint64_t key);
bool qn_net_map_room(const qn_world *world, net_map *map, size_t more);

// Zero removes the key. A new key needs room.
void qn_net_map_put(net_map *map, uint64_t key, uint64_t value);
void qn_net_map_clear(const qn_world *world, net_map *map);

// Who refers to what: sources are small numbers, and targets any. Adding an edge costs O(1), and
// dropping a source's edges costs their number.
typedef struct net_edge {
    uint32_t source;
    uint32_t target;
    uint32_t previous; // among the target's; edge zero stands for none
    uint32_t next;
    uint32_t sibling; // the source's next
} net_edge;

typedef struct net_edges {
    NET_VECTOR(net_edge) all;
    net_numbers by_source;
    net_map by_target;
    uint32_t spare;
} net_edges;

// After the first succeeds, one edge from that source can be added without fail.
bool qn_net_edges_room(const qn_world *world, net_edges *edges, uint32_t source);
bool qn_net_edge_add(const qn_world *world, net_edges *edges, uint32_t source, uint32_t target);
void qn_net_edges_drop(net_edges *edges, uint32_t source);
void qn_net_edges_clear(const qn_world *world, net_edges *edges);

#define NET_FOR_EDGES(edge, edges, target)                                                 \
    for (uint32_t edge = (uint32_t)qn_net_map_get(&(edges)->by_target, target); edge != 0; \
         edge = (edges)->all.items[edge].next)

#endif
