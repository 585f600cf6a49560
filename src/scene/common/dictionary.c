#include "scene/common/dictionary.h"

// Among the entries of one hash, from `index` on. Null if none has the key.
static qn_dictionary_entry *find(const qn_dictionary *dictionary, uint32_t index, const char *key) {
    while (index != QN_NO_INDEX) {
        qn_dictionary_entry *entry = &dictionary->entries.items[index];
        if (strcmp(entry->key, key) == 0) {
            return entry;
        }
        index = entry->next;
    }
    return NULL;
}

void *qn_dictionary_get(const qn_dictionary *dictionary, const char *key) {
    if (dictionary->entries.count == 0) {
        return NULL;
    }
    uint32_t latest = qn_map_get(&dictionary->by_hash, qn_hash_text(key, strlen(key)));
    const qn_dictionary_entry *entry = find(dictionary, latest, key);
    return entry != NULL ? entry->value : NULL;
}

// The map grows first, so that it always has space for as many keys as the vector has.
static bool grow(qn_load *load, qn_dictionary *dictionary) {
    // Fourfold, since each growth places every key anew.
    size_t capacity = QN_MAX((size_t)dictionary->entries.capacity * 4, QN_LOAD_FIRST_CAPACITY);
    return qn_load_allocated(load, qn_map_reserve(load->heap, &dictionary->by_hash, capacity)) &&
           qn_load_reserve(load, &dictionary->entries, capacity);
}

void **qn_dictionary_put(qn_load *load, qn_dictionary *dictionary, const char *key) {
    if (dictionary->entries.count == dictionary->entries.capacity && !grow(load, dictionary)) {
        return NULL;
    }
    assert(dictionary->by_hash.count <= qn_map_capacity(&dictionary->by_hash));
    uint64_t hash = qn_hash_text(key, strlen(key));
    uint32_t latest = qn_map_get(&dictionary->by_hash, hash);
    qn_dictionary_entry *entry = find(dictionary, latest, key);
    if (entry == NULL) {
        qn_map_put(&dictionary->by_hash, hash, dictionary->entries.count);
        entry = &dictionary->entries.items[dictionary->entries.count++];
        *entry = (qn_dictionary_entry){key, NULL, latest};
    }
    return &entry->value;
}

bool qn_dictionary_set(qn_load *load, qn_dictionary *dictionary, const char *key, void *value) {
    void **slot = qn_dictionary_put(load, dictionary, key);
    if (slot == NULL) {
        return false;
    }
    *slot = value;
    return true;
}

void qn_dictionary_free(const qn_heap *heap, qn_dictionary *dictionary) {
    qn_heap_free(heap, dictionary->entries.items);
    qn_map_free(heap, &dictionary->by_hash);
    *dictionary = (qn_dictionary){0};
}
