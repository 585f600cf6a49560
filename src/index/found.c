#include "index/found.h"

#include "base/sort.h"
#include "world/core/core.h"
#include "world/shard/shard.h"

enum {
    SHORT_LIST = 64
};

static int compare_slots(const void *a, const void *b, void *context) {
    (void)context;
    uint32_t x = qn_entity_slot(*(const qn_entity *)a);
    uint32_t y = qn_entity_slot(*(const qn_entity *)b);
    return (x > y) - (x < y);
}

// An entity's place is the number of those before it. Counting them takes no branch that could be
// mispredicted, and is done several at a time.
static void sort_by_counting(qn_entity *entities, size_t count) {
    qn_entity unsorted[SHORT_LIST];
    uint32_t slots[SHORT_LIST];
    for (size_t i = 0; i < count; i++) {
        unsorted[i] = entities[i];
        slots[i] = qn_entity_slot(entities[i]);
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t place = 0;
        for (size_t j = 0; j < count; j++) {
            place += slots[j] < slots[i];
        }
        entities[place] = unsorted[i];
    }
}

bool qn_found_sort(const qn_heap *heap, qn_found *found) {
    if (found->count <= SHORT_LIST) {
        sort_by_counting(found->entities, found->count);
        return true;
    }
    if (!qn_found_reserve(heap, found, 2 * found->count)) {
        return false;
    }
    qn_sorter sorter = {sizeof(qn_entity), compare_slots, NULL, found->entities + found->count};
    qn_sort(&sorter, found->entities, found->count);
    return true;
}

static int compare_shard_keys(const void *a, const void *b, void *context) {
    const uint64_t *keys = context;
    uint64_t x = keys[qn_entity_slot(*(const qn_entity *)a)];
    uint64_t y = keys[qn_entity_slot(*(const qn_entity *)b)];
    return (x > y) - (x < y);
}

static void sort_by_counting_keys(qn_entity *entities, size_t count, const uint64_t *keys) {
    qn_entity unsorted[SHORT_LIST];
    uint64_t own_keys[SHORT_LIST];
    for (size_t i = 0; i < count; i++) {
        unsorted[i] = entities[i];
        own_keys[i] = keys[qn_entity_slot(entities[i])];
    }
    for (size_t i = 0; i < count; i++) {
        // Keys lack the top bit, so that of a difference compares them, which vectorises anywhere.
        uint64_t place = 0;
        for (size_t j = 0; j < count; j++) {
            place += (own_keys[j] - own_keys[i]) >> 63;
        }
        entities[place] = unsorted[i];
    }
}

bool qn_found_order(const qn_core *core, qn_found *found) {
    const qn_heap *heap = &core->store.heap;
    if (QN_LIKELY(core->shard == NULL)) {
        return qn_found_sort(heap, found);
    }
    uint64_t *keys = core->shard->keys.items;
    if (found->count <= SHORT_LIST) {
        sort_by_counting_keys(found->entities, found->count, keys);
        return true;
    }
    if (!qn_found_reserve(heap, found, 2 * found->count)) {
        return false;
    }
    qn_sorter sorter = {sizeof(qn_entity), compare_shard_keys, keys,
                        found->entities + found->count};
    qn_sort(&sorter, found->entities, found->count);
    return true;
}

void qn_found_free(const qn_world *world, qn_found *found) {
    qn_heap_free(qn_heap_of(world), found->entities);
    *found = (qn_found){0};
}
