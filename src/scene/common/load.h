// What every stage of reading a text shares: its memory and its list of problems.
#ifndef QUOIN_SCENE_COMMON_LOAD_H
#define QUOIN_SCENE_COMMON_LOAD_H

#include "sdk/text.h"

#include <quoin/quoin.h>
#include <quoin/scene.h>

#include <string.h>

#define QN_NO_INDEX UINT32_MAX

// Both count from 1. Line zero is nowhere or, with a column, one of the load's landmarks.
typedef struct qn_place {
    uint32_t line;
    uint32_t column;
} qn_place;

#define QN_NOWHERE ((qn_place){0, 0})

// A place in one of several files.
typedef struct qn_spot {
    const char *file;
    qn_place place;
} qn_spot;

// Memory that is handed out piece by piece and released all at once.
typedef struct qn_region {
    struct qn_region_block *blocks;
    char *next;
    size_t left;
    size_t total;
} qn_region;

typedef struct qn_load_fault {
    qn_status status;
    qn_place place;
    const char *message;
    const char *file;
} qn_load_fault;

typedef struct qn_load {
    qn_world *world;
    const char *name; // of the file that places are in at the moment
    const char *top_name;
    qn_error_handler on_error; // the world's, which is silenced until the load ends
    bool silenced;
    qn_region scratch;      // lasts until the load ends
    uint32_t added_columns; // put before the first line by us, and so left out of places
    qn_list landmarks;      // const char *: what messages call the places that have no line
    size_t value_bytes;
    bool stopped; // nothing more is worth looking at
    bool out_of_memory;
    bool too_many_faults;
    size_t fault_attempts;
    size_t fault_count;
    qn_load_fault faults[QN_MAX_SCENE_PROBLEMS]; // by file, and in the order of their places
} qn_load;

void qn_load_begin(qn_load *load, qn_world *world, const char *name);

// Reports the problems, if any, to the world and to `desc`, which may be null.
qn_status qn_load_end(qn_load *load, const qn_scene_desc *desc);

bool qn_load_failed(const qn_load *load);

// Escapes control characters, so that a quoted text cannot steer a terminal or forge a line.
void qn_copy_printable(char *to, size_t capacity, const char *from);

// Makes a place for what has no line. Messages about it begin with a copy of `label`.
qn_place qn_load_landmark(qn_load *load, const char *label);

// Turns to the spot's file, for a problem that is about to be recorded at the place returned.
static inline qn_place qn_load_turn_to(qn_load *load, qn_spot spot) {
    load->name = spot.file;
    return spot.place;
}

// These record a problem and return false. A passed limit also stops the load.
bool qn_load_fail(qn_load *load, qn_place place, qn_status status, const char *format, ...)
    QN_PRINTF(4, 5);
bool qn_load_fail_memory(qn_load *load);
// Takes the failure of the last call into the core, and puts `subject`, unless null, before it.
bool qn_load_blame(qn_load *load, qn_place place, const char *subject);
// For a name that is not a known `what`, once the known ones have been offered to `suggestion`.
bool qn_load_fail_unknown(qn_load *load, qn_place place, const char *what,
                          const qn_suggestion *suggestion);

// Counts `count` values of `size` bytes towards QN_MAX_SCENE_VALUE_BYTES.
bool qn_load_charge(qn_load *load, qn_place place, size_t count, size_t size);

// Whatever allocates through a load returns null or false on failure, which it records.
void *qn_load_resize(qn_load *load, void *block, size_t size);
void qn_load_free(const qn_world *world, void *block);

bool qn_load_grow(qn_load *load, qn_list *list, size_t needed, size_t size);
bool qn_region_grow(qn_load *load, qn_region *region, size_t needed);

// Adds one or more uninitialised items to a list, and returns the first. Free the list's `items`.
static inline void *qn_load_append(qn_load *load, qn_list *list, size_t count, size_t size) {
    size_t needed = list->count + count;
    if (needed > list->capacity && !qn_load_grow(load, list, needed, size)) {
        return NULL;
    }
    void *first = (char *)list->items + list->count * size;
    list->count = (uint32_t)needed;
    return first;
}
#define QN_APPEND(load, list, T) ((T *)qn_load_append(load, list, 1, sizeof(T)))

static inline void *qn_region_take(qn_load *load, qn_region *region, size_t size, size_t align) {
    if (region->left < size + align && !qn_region_grow(load, region, size + align)) {
        return NULL;
    }
    size_t padding = (0 - (uintptr_t)region->next) & (align - 1);
    char *piece = region->next + padding;
    region->next = piece + size;
    region->left -= padding + size;
    return piece;
}

static inline char *qn_region_text(qn_load *load, qn_region *region, const char *text,
                                   size_t length) {
    char *copy = qn_region_take(load, region, length + 1, 1);
    if (copy != NULL) {
        memcpy(copy, text, length);
        copy[length] = '\0';
    }
    return copy;
}

void qn_region_free(const qn_world *world, qn_region *region);
#define QN_SCRATCH(load, T, count) \
    ((T *)qn_region_take(load, &(load)->scratch, (count) * sizeof(T), _Alignof(T)))

// A hash map from borrowed strings to pointers. Zero is an empty one.
typedef struct qn_dictionary {
    struct qn_dictionary_slot *slots;
    size_t count;
    size_t capacity;
} qn_dictionary;

void *qn_dictionary_get(const qn_dictionary *dictionary, const char *key);
// Where the key's value is kept until the next put. It holds null if the key is new.
void **qn_dictionary_put(qn_load *load, qn_dictionary *dictionary, const char *key);
bool qn_dictionary_set(qn_load *load, qn_dictionary *dictionary, const char *key, void *value);
void qn_dictionary_free(const qn_world *world, qn_dictionary *dictionary);

#endif
