// Looking pointers up by strings, through the support layer's map of their hashes.
#ifndef QUOIN_SCENE_COMMON_DICTIONARY_H
#define QUOIN_SCENE_COMMON_DICTIONARY_H

#include "scene/common/load.h"

typedef struct qn_dictionary_entry {
    const char *key; // borrowed
    void *value;
    uint32_t next; // an earlier entry whose key has the same hash, or QN_NO_INDEX
} qn_dictionary_entry;

// Zero is an empty one.
typedef struct qn_dictionary {
    QN_VECTOR(qn_dictionary_entry) entries;
    qn_map by_hash; // to the latest entry with that hash
} qn_dictionary;

// Null if the key is absent.
void *qn_dictionary_get(const qn_dictionary *dictionary, const char *key);

// Where the key's value is kept until the next put. It holds null if the key is new.
void **qn_dictionary_put(qn_load *load, qn_dictionary *dictionary, const char *key);

bool qn_dictionary_set(qn_load *load, qn_dictionary *dictionary, const char *key, void *value);

void qn_dictionary_free(const qn_heap *heap, qn_dictionary *dictionary);

#endif
