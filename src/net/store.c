#include "store.h"

#include <stdlib.h>

void *qn_net_zeroed(const qn_world *world, size_t size) {
    void *block = qn_memory_resize(world, NULL, NET_MAX(size, 1));
    return block == NULL ? NULL : memset(block, 0, size);
}

void qn_net_free(const qn_world *world, void *block) {
    if (block != NULL) {
        qn_memory_resize(world, block, 0);
    }
}

void qn_net_free_all(const qn_world *world, void *const *blocks, size_t count) {
    for (size_t i = 0; i < count; i++) {
        qn_net_free(world, blocks[i]);
    }
}

bool qn_net_grow(const qn_world *world, void *items, uint32_t *capacity, size_t wanted,
                 size_t size) {
    if (wanted > UINT32_MAX / 2 || wanted > SIZE_MAX / 2 / size) {
        qn_fail(world, QN_ERROR_LIMIT, "replication cannot keep a list of %zu items", wanted);
        return false;
    }
    size_t count = NET_MAX(wanted, (size_t)*capacity * 2);
    char *block = NULL;
    memcpy(&block, items, sizeof block);
    block = qn_memory_resize(world, block, count * size);
    if (block == NULL) {
        return false;
    }
    memset(block + *capacity * size, 0, (count - *capacity) * size);
    memcpy(items, &block, sizeof block);
    *capacity = (uint32_t)count;
    return true;
}

void qn_net_shift(void *items, uint32_t *count, uint32_t dropped, size_t size) {
    *count -= dropped;
    if (dropped > 0) {
        memmove(items, (char *)items + dropped * size, *count * size);
    }
}

bool qn_net_append_bytes(const qn_world *world, net_bytes *bytes, const void *data, size_t length) {
    if (!net_room(world, bytes, length)) {
        return false;
    }
    if (length > 0) {
        memcpy(bytes->items + bytes->count, data, length);
    }
    bytes->count += (uint32_t)length;
    return true;
}

static int compare_numbers(const void *a, const void *b) {
    uint32_t left = *(const uint32_t *)a;
    uint32_t right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

void qn_net_sort_numbers(net_numbers *numbers) {
    if (numbers->count < 2) {
        return;
    }
    qsort(numbers->items, numbers->count, sizeof *numbers->items, compare_numbers);
    uint32_t kept = 1;
    for (uint32_t i = 1; i < numbers->count; i++) {
        if (numbers->items[i] != numbers->items[kept - 1]) {
            numbers->items[kept++] = numbers->items[i];
        }
    }
    numbers->count = kept;
}

typedef struct net_block {
    struct net_block *older;
    size_t size;
} net_block;

enum {
    BLOCK_SIZE = 4096
};

void *qn_net_arena_take(const qn_world *world, net_arena *arena, size_t size, size_t align) {
    if (arena->newest == NULL || size + align > arena->newest->size - arena->used) {
        size_t room = NET_MAX(size + align, BLOCK_SIZE);
        net_block *block = qn_memory_resize(world, NULL, sizeof *block + room);
        if (block == NULL) {
            return NULL;
        }
        *block = (net_block){arena->newest, room};
        *arena = (net_arena){block, 0};
    }
    char *start = (char *)(arena->newest + 1) + arena->used;
    size_t padding = align > 1 ? (0 - (uintptr_t)start) & (align - 1) : 0;
    arena->used += padding + size;
    return start + padding;
}

void qn_net_arena_clear(const qn_world *world, net_arena *arena, bool wholly) {
    while (arena->newest != NULL &&
           (wholly || arena->newest->older != NULL || arena->newest->size > BLOCK_SIZE)) {
        net_block *older = arena->newest->older;
        qn_net_free(world, arena->newest);
        arena->newest = older;
    }
    arena->used = 0;
}

static uint32_t home_of(const net_map *map, uint64_t key) {
    return (uint32_t)((key ^ key >> 32) * UINT64_C(0x9E3779B97F4A7C15) >> 32) & (map->capacity - 1);
}

static uint32_t place_of(const net_map *map, uint64_t key) {
    uint32_t place = home_of(map, key);
    while (map->pairs[place].value != 0 && map->pairs[place].key != key) {
        place = (place + 1) & (map->capacity - 1);
    }
    return place;
}

uint64_t qn_net_map_get(const net_map *map, uint64_t key) {
    return map->count == 0 ? 0 : map->pairs[place_of(map, key)].value;
}

bool qn_net_map_room(const qn_world *world, net_map *map, size_t more) {
    size_t capacity = NET_MAX(map->capacity, 8);
    while (capacity < (map->count + more) * 2) {
        capacity *= 2;
    }
    if (capacity == map->capacity) {
        return true;
    }
    net_map grown = {.count = map->count};
    if (!qn_net_grow(world, &grown.pairs, &grown.capacity, capacity, sizeof *grown.pairs)) {
        return false;
    }
    for (uint32_t i = 0; i < map->capacity; i++) {
        if (map->pairs[i].value != 0) {
            grown.pairs[place_of(&grown, map->pairs[i].key)] = map->pairs[i];
        }
    }
    qn_net_free(world, map->pairs);
    *map = grown;
    return true;
}

// Moves back each later pair of the run that the hole would cut off from its home.
static void close_hole(net_map *map, uint32_t hole) {
    uint32_t mask = map->capacity - 1;
    for (uint32_t at = (hole + 1) & mask; map->pairs[at].value != 0; at = (at + 1) & mask) {
        if (((at - home_of(map, map->pairs[at].key)) & mask) >= ((at - hole) & mask)) {
            map->pairs[hole] = map->pairs[at];
            hole = at;
        }
    }
    map->pairs[hole].value = 0;
    map->count--;
}

void qn_net_map_put(net_map *map, uint64_t key, uint64_t value) {
    if (value != 0) {
        net_pair *pair = &map->pairs[place_of(map, key)];
        map->count += pair->value == 0;
        *pair = (net_pair){key, value};
    } else if (qn_net_map_get(map, key) != 0) {
        close_hole(map, place_of(map, key));
    }
}

void qn_net_map_clear(const qn_world *world, net_map *map) {
    qn_net_free(world, map->pairs);
    *map = (net_map){0};
}

bool qn_net_edges_room(const qn_world *world, net_edges *edges, uint32_t source) {
    return net_room(world, &edges->all, 2) &&
           net_reserve(world, &edges->by_source, (size_t)source + 1) &&
           qn_net_map_room(world, &edges->by_target, 1);
}

bool qn_net_edge_add(const qn_world *world, net_edges *edges, uint32_t source, uint32_t target) {
    if (!qn_net_edges_room(world, edges, source)) {
        return false;
    }
    net_edge *all = edges->all.items;
    uint32_t edge = edges->spare;
    if (edge != 0) {
        edges->spare = all[edge].sibling;
    } else {
        edge = NET_MAX(edges->all.count, 1);
        edges->all.count = edge + 1;
    }
    uint32_t first = (uint32_t)qn_net_map_get(&edges->by_target, target);
    all[edge] = (net_edge){source, target, 0, first, edges->by_source.items[source]};
    all[first].previous = edge;
    edges->by_source.items[source] = edge;
    qn_net_map_put(&edges->by_target, target, edge);
    return true;
}

void qn_net_edges_drop(net_edges *edges, uint32_t source) {
    net_edge *all = edges->all.items;
    while (source < edges->by_source.capacity && edges->by_source.items[source] != 0) {
        uint32_t number = edges->by_source.items[source];
        net_edge edge = all[number];
        all[edge.next].previous = edge.previous;
        if (edge.previous != 0) {
            all[edge.previous].next = edge.next;
        } else {
            qn_net_map_put(&edges->by_target, edge.target, edge.next);
        }
        edges->by_source.items[source] = edge.sibling;
        all[number].sibling = edges->spare;
        edges->spare = number;
    }
}

void qn_net_edges_clear(const qn_world *world, net_edges *edges) {
    qn_net_free(world, edges->all.items);
    qn_net_free(world, edges->by_source.items);
    qn_net_free(world, edges->by_target.pairs);
    *edges = (net_edges){0};
}
