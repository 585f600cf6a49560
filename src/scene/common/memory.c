// Regions, growing lists and dictionaries, on the world's allocator.
#include "scene/common/load.h"

#include <string.h>

enum {
    SMALLEST_BLOCK = 4096,
    LARGEST_BLOCK = 1 << 20,
    SMALLEST_CAPACITY = 32
};

struct qn_region_block {
    struct qn_region_block *previous;
};

struct qn_dictionary_slot {
    const char *key;
    uint64_t hash;
    void *value;
};

void *qn_load_resize(qn_load *load, void *block, size_t size) {
    void *resized = qn_memory_resize(load->world, block, size > 0 ? size : 1);
    if (resized == NULL) {
        qn_load_fail_memory(load);
    }
    return resized;
}

void qn_load_free(const qn_world *world, void *block) {
    if (block != NULL) {
        qn_memory_resize(world, block, 0);
    }
}

bool qn_load_grow(qn_load *load, qn_list *list, size_t needed, size_t size) {
    if (needed > UINT32_MAX / 2 || needed > SIZE_MAX / 2 / size) {
        return qn_load_fail_memory(load);
    }
    size_t capacity = needed < SMALLEST_CAPACITY ? SMALLEST_CAPACITY : needed * 2;
    void *items = qn_load_resize(load, list->items, capacity * size);
    if (items != NULL) {
        list->items = items;
        list->capacity = (uint32_t)capacity;
    }
    return items != NULL;
}

bool qn_region_grow(qn_load *load, qn_region *region, size_t needed) {
    size_t size = SMALLEST_BLOCK + (region->total < LARGEST_BLOCK ? region->total : LARGEST_BLOCK);
    size = size > needed ? size : needed;
    struct qn_region_block *block = qn_load_resize(load, NULL, sizeof *block + size);
    if (block == NULL) {
        return false;
    }
    block->previous = region->blocks;
    *region = (qn_region){block, (char *)(block + 1), size, region->total + size};
    return true;
}

void qn_region_free(const qn_world *world, qn_region *region) {
    while (region->blocks != NULL) {
        struct qn_region_block *block = region->blocks;
        region->blocks = block->previous;
        qn_load_free(world, block);
    }
    *region = (qn_region){0};
}

static uint64_t hash_of(const char *key) {
    uint64_t hash = qn_component_id(key, strlen(key)).id;
    return hash ^ (hash >> 32);
}

// The key's slot, or the empty one where it would go.
static struct qn_dictionary_slot *probe(const qn_dictionary *dictionary, const char *key,
                                        uint64_t hash) {
    for (size_t i = (size_t)hash;; i++) {
        struct qn_dictionary_slot *slot = &dictionary->slots[i & (dictionary->capacity - 1)];
        if (slot->key == NULL || (slot->hash == hash && strcmp(slot->key, key) == 0)) {
            return slot;
        }
    }
}

static bool grow(qn_load *load, qn_dictionary *dictionary) {
    qn_dictionary grown = *dictionary;
    grown.capacity = grown.capacity > 0 ? grown.capacity * 4 : SMALLEST_CAPACITY;
    grown.slots = qn_load_resize(load, NULL, grown.capacity * sizeof *grown.slots);
    if (grown.slots == NULL) {
        return false;
    }
    memset(grown.slots, 0, grown.capacity * sizeof *grown.slots);
    for (size_t i = 0; i < dictionary->capacity; i++) {
        struct qn_dictionary_slot slot = dictionary->slots[i];
        if (slot.key != NULL) {
            *probe(&grown, slot.key, slot.hash) = slot;
        }
    }
    qn_load_free(load->world, dictionary->slots);
    *dictionary = grown;
    return true;
}

void *qn_dictionary_get(const qn_dictionary *dictionary, const char *key) {
    return dictionary->count > 0 ? probe(dictionary, key, hash_of(key))->value : NULL;
}

void **qn_dictionary_put(qn_load *load, qn_dictionary *dictionary, const char *key) {
    if (dictionary->count * 2 >= dictionary->capacity && !grow(load, dictionary)) {
        return NULL;
    }
    uint64_t hash = hash_of(key);
    struct qn_dictionary_slot *slot = probe(dictionary, key, hash);
    if (slot->key == NULL) {
        *slot = (struct qn_dictionary_slot){key, hash, NULL};
        dictionary->count++;
    }
    return &slot->value;
}

bool qn_dictionary_set(qn_load *load, qn_dictionary *dictionary, const char *key, void *value) {
    void **slot = qn_dictionary_put(load, dictionary, key);
    if (slot != NULL) {
        *slot = value;
    }
    return slot != NULL;
}

void qn_dictionary_free(const qn_world *world, qn_dictionary *dictionary) {
    qn_load_free(world, dictionary->slots);
    *dictionary = (qn_dictionary){0};
}
