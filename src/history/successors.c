#include "history/successors.h"

#include <assert.h>

enum {
    REMEMBERED_SUCCESSORS = 16384
};

bool qn_handle_map_reserve(const qn_heap *heap, qn_handle_map *map, size_t more) {
    size_t needed = map->pairs.count + more;
    return more == 0 ||
           (qn_reserve(heap, &map->pairs, needed) && qn_map_reserve(heap, &map->by_old, needed));
}

void qn_handle_map_put(qn_handle_map *map, qn_handle_pair pair) {
    assert(map->pairs.count < map->pairs.capacity);
    qn_map_put(&map->by_old, pair.old, map->pairs.count);
    map->pairs.items[map->pairs.count++] = pair;
}

void qn_handle_map_free(const qn_heap *heap, qn_handle_map *map) {
    qn_heap_free(heap, map->pairs.items);
    qn_map_free(heap, &map->by_old);
    *map = (qn_handle_map){0};
}

qn_entity qn_handle_map_get(const qn_handle_map *map, qn_entity old) {
    uint32_t index = qn_map_get(&map->by_old, old);
    return index != QN_NO_INDEX ? map->pairs.items[index].successor : 0;
}

bool qn_successors_reserve(const qn_heap *heap, qn_successors *successors, size_t more) {
    return qn_handle_map_reserve(heap, &successors->newer, more);
}

void qn_successors_add(const qn_heap *heap, qn_successors *successors, const qn_handle_map *added) {
    for (uint32_t i = 0; i < added->pairs.count; i++) {
        qn_handle_map_put(&successors->newer, added->pairs.items[i]);
    }
    if (successors->newer.pairs.count >= REMEMBERED_SUCCESSORS) {
        qn_handle_map_free(heap, &successors->older);
        successors->older = successors->newer;
        successors->newer = (qn_handle_map){0};
    }
}

static void rewind_handle_map(qn_handle_map *map, uint64_t clock) {
    while (map->pairs.count > 0 && map->pairs.items[map->pairs.count - 1].clock > clock) {
        qn_map_remove(&map->by_old, map->pairs.items[--map->pairs.count].old);
    }
}

void qn_successors_rewind(qn_successors *successors, uint64_t clock) {
    rewind_handle_map(&successors->newer, clock);
    rewind_handle_map(&successors->older, clock);
}

// A successor is always a new handle, so the chain ends.
static qn_entity follow_in(const qn_handle_map *map, qn_entity entity) {
    for (qn_entity next; (next = qn_handle_map_get(map, entity)) != 0;) {
        entity = next;
    }
    return entity;
}

qn_entity qn_successors_follow(const qn_successors *successors, qn_entity entity) {
    return follow_in(&successors->newer, follow_in(&successors->older, entity));
}

void qn_successors_free(const qn_heap *heap, qn_successors *successors) {
    qn_handle_map_free(heap, &successors->newer);
    qn_handle_map_free(heap, &successors->older);
}
