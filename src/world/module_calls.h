// Calls on a world that only Quoin's own modules need.
#ifndef QUOIN_WORLD_MODULE_CALLS_H
#define QUOIN_WORLD_MODULE_CALLS_H

#include <quoin/quoin.h>

typedef enum qn_storage_kind {
    QN_STORAGE_TABLE,
    QN_STORAGE_SPARSE, // of one sparse component
    QN_STORAGE_LINKS,  // of one relation
} qn_storage_kind;

typedef struct qn_storage_info {
    qn_storage_kind kind;
    size_t component_count;
    size_t count; // of entities, or of links
    size_t capacity;
    size_t bytes; // reserved for values, handles and indexes; without strings, lists and stamps
} qn_storage_info;

// The tables, empty ones too, and then the other storages; false past the last. It lists the
// storage's components as far as `capacity` allows. Not for systems other than exclusive ones.
QN_API bool qn_storage_at(const qn_world *world, size_t index, qn_storage_info *info,
                          qn_component *components, size_t capacity);

// Releases such a value after it was set successfully. A part that has a `free` hook but no `copy`
// hook now belongs to the world, so that hook is not called.
QN_API void qn_value_free_after_set(const qn_world *world, const qn_type *type, void *value);

// What the observer of that name was added with, until the observers next change. Null if there is
// none, which is no failure. Not for systems other than exclusive ones.
QN_API const qn_observer_desc *qn_observer_find(const qn_world *world, const char *name);

// Refuses to do `what`, such as "look back", in a system that is not exclusive.
QN_API qn_status qn_world_need_exclusive(const qn_world *world, const char *what);

// Whether the next entry is QN_LOG_LOST, for a reader of several logs that must know beforehand.
QN_API bool qn_log_fell_behind(const qn_log *log);

#endif
