// Containers on a world's allocator. A call that returns false or null has reported why.
#ifndef QUOIN_NET_STORE_H
#define QUOIN_NET_STORE_H

#include <quoin/id_map.h>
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

// Here a whole entity refers, and is known by its slot or index.
QN_INLINE qn_referrer net_referrer(uint32_t number) {
    return (qn_referrer){.entity = number};
}

#endif
