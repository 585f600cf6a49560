// The part of a world that inlined reads look at. Nothing here is for direct use, and any change
// to it raises QN_ABI_VERSION.
//
// An inlined read handles the case in which all is well and the value is in a table. It leaves
// every other case, and every message, to the library.
#ifndef QUOIN_DETAIL_INLINE_H
#define QUOIN_DETAIL_INLINE_H

#include "../base.h"

QN_BEGIN_DECLARATIONS

// Where an entity lives. Table 0 has no columns and stands for "not alive".
typedef struct qn_record_ {
    uint32_t generation;
    uint32_t table;
    uint32_t row;
} qn_record_;

// A component's values, by table; null where the table lacks it. Every table has an entry.
typedef char *const *qn_arrays_;

typedef struct qn_place_ {
    uint64_t key;
    qn_arrays_ arrays;
} qn_place_;

#define QN_PLACES_ 512

// A component is in one of two places, both known at compile time, or if those are taken in none.
typedef struct qn_index_ {
    qn_record_ *records;
    uint32_t record_count;
    uint64_t moves; // rises when `records` or any `arrays` moves in memory
    qn_place_ places[QN_PLACES_];
    uint32_t resources[QN_PLACES_]; // by place: the slot of the resource's entity, or UINT32_MAX
} qn_index_;

// One way into a world: the world itself, or the one that a system or a loop is handed.
struct qn_world {
    const qn_index_ *index_;
    struct qn_core *core_;
    struct qn_queue *queue_;
    struct qn_scope *scope_;
    uint32_t lease_;
    uint32_t tick_;
    uint32_t era_;
    uint32_t mode_;
};

// One comparison checks both the component and its size.
QN_INLINE uint64_t qn_key_(qn_component component, size_t size) {
    return component.id ^ size;
}

QN_INLINE size_t qn_place_of_(uint64_t id, int choice) {
    return (size_t)((id * UINT64_C(0x9e3779b97f4a7c15)) >> (choice == 0 ? 52 : 40)) % QN_PLACES_;
}

// The place that holds the component, if either does.
QN_INLINE size_t qn_index_place_(const qn_index_ *index, qn_component component, size_t size) {
    size_t first = qn_place_of_(component.id, 0);
    if (QN_LIKELY(index->places[first].key == qn_key_(component, size))) {
        return first;
    }
    size_t second = qn_place_of_(component.id, 1);
    return index->places[second].key == qn_key_(component, size) ? second : QN_PLACES_;
}

QN_INLINE void *qn_arrays_at_(qn_arrays_ arrays, uint32_t table, uint32_t row, size_t size) {
    char *array = arrays[table];
    if (!QN_LIKELY(array != NULL)) {
        return NULL;
    }
    char *value = array + row * size;
#if defined(__GNUC__)
    if (value == NULL) {
        __builtin_unreachable();
    }
#endif
    return value;
}

QN_INLINE void *qn_arrays_read_(qn_arrays_ arrays, const qn_record_ *records, uint32_t count,
                                qn_entity entity, size_t size) {
    if (!QN_LIKELY((uint32_t)entity < count)) {
        return NULL;
    }
    const qn_record_ *record = &records[(uint32_t)entity];
    return QN_LIKELY(record->generation == (uint32_t)(entity >> 32))
               ? qn_arrays_at_(arrays, record->table, record->row, size)
               : NULL;
}

QN_END_DECLARATIONS

#endif
