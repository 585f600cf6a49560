// The part of a world that inlined reads and writes look at. Nothing here is for direct use, and
// any change to it raises QN_ABI_VERSION.
//
// An inlined call handles the case in which all is well and the value is plain. It leaves
// every other case, and every message, to the library.
#ifndef QUOIN_DETAIL_INLINE_H
#define QUOIN_DETAIL_INLINE_H

#include "../base.h"

#include <string.h>

QN_BEGIN_DECLARATIONS

struct qn_info;
struct qn_listener_;
struct qn_table;

// The first member of a qn_info.
typedef struct qn_info_head_ {
    const void *defaults;              // up to date while the component has a place
    struct qn_listener_ *set_listener; // of the one observer that hears its sets, or null
} qn_info_head_;

QN_INLINE const qn_info_head_ *qn_head_of_(const struct qn_info *info) {
    return (const qn_info_head_ *)(const void *)info;
}

// Where an entity lives. Table 0 has no columns and stands for "not alive".
typedef struct qn_record_ {
    uint32_t generation;
    uint32_t table;
    uint32_t row;
} qn_record_;

// A component's values, by table; null where the table lacks it. Every table has an entry.
typedef char *const *qn_arrays_;

// The arrays in a place have one more entry: the value of the component's resource, or null.
#define QN_RESOURCE_ENTRY_ (-1)

// The values of a sparse component, packed, and found by slot.
typedef struct qn_sparse_ {
    struct {
        uint32_t *items; // by slot: the entity's row plus one, or zero
        uint32_t count;
        uint32_t capacity;
    } rows;
    qn_entity *entities;
    char *values;
    uint32_t count;
    uint32_t capacity;
    uint32_t member_bit;
    const struct qn_info *heard; // its component, if adding or setting that calls observers
    uint32_t *const *members;    // the world's; they cover every slot that `rows` does
    uint64_t *version;           // of the world's structure
} qn_sparse_;

typedef struct qn_place_ {
    uint64_t key;
    union {
        qn_arrays_ arrays;
        qn_sparse_ *sparse; // under its key only while its values are plain and nobody watches
    };
} qn_place_;

#define QN_PLACES_ 512
#define QN_NOTES_ 64
#define QN_SPAWN_HINTS_ 64

// What overwriting a component's value takes.
enum {
    QN_WRITE_BY_CALL_,
    QN_WRITE_PLAIN_,
    QN_WRITE_HEARD_, // plain, but a set then calls observers
    QN_WRITE_NOTED_
};

// Writes whose change stamps are still to be made. Scattered writes overlap their cache misses only
// while each takes few instructions, so the stamps are made together, before anything reads them.
typedef struct qn_notes_ {
    size_t count;
    struct {
        qn_entity entity;
        uint64_t id;
    } items[QN_NOTES_];
} qn_notes_;

// The table that a recent spawn went to. The next spawn of those components tries it first.
typedef struct qn_spawn_hint_ {
    struct qn_table *table;
    const uint32_t *count; // of its rows; null if there is no hint
    uint32_t capacity;     // it has room for at least so many
    uint32_t number;
} qn_spawn_hint_;

// A component is in one of two places, both known at compile time, or if those are taken in none.
typedef struct qn_index_ {
    qn_record_ *records;
    uint32_t record_count;
    uint64_t moves; // rises when `records` or any `arrays` moves in memory
    qn_notes_ *notes;
    qn_place_ places[QN_PLACES_];
    struct qn_info *placed[QN_PLACES_]; // by place: its component, or null
    uint8_t writes[QN_PLACES_];         // by place
    bool lends[QN_PLACES_];             // by place: whether a pointer can be handed out unannounced
    qn_spawn_hint_ spawns[QN_SPAWN_HINTS_];
    // By place: the low half of the signature of the C++ type that has claimed its component, or
    // zero. It is complemented for a sparse one. See native.h.
    uint32_t claims[QN_PLACES_];
} qn_index_;

// One way into a world: the world itself, or the one that a system or a loop is handed.
struct qn_world {
    const qn_index_ *index_;
    struct qn_core *core_;
    struct qn_queue *queue_;
    struct qn_scope *scope_;
    uint32_t round_; // of the loops' queue, when this loop last added to it
    uint32_t tick_;
    uint32_t era_;
    uint32_t mode_;
};

// One comparison checks both the component and its size.
QN_INLINE uint64_t qn_key_(qn_component component, size_t size) {
    return component.id ^ size;
}

// A table is found by the sum of these. Names that differ in their last letter have ids that lie in
// a row, so the sums of the ids themselves would often be equal.
QN_INLINE uint64_t qn_summand_(uint64_t id) {
    return (id >> 32) * (uint32_t)id + id;
}

QN_INLINE size_t qn_place_of_(uint64_t id, int choice) {
    return (size_t)((id * UINT64_C(0x9e3779b97f4a7c15)) >> (choice == 0 ? 52 : 40)) % QN_PLACES_;
}

QN_INLINE size_t qn_spawn_hint_of_(uint64_t sum) {
    return (size_t)(sum >> 32) % QN_SPAWN_HINTS_;
}

// The place that holds a component, if either does. The key there is qn_key_ for a component of the
// tables, and its complement for a sparse one.
QN_INLINE size_t qn_index_place_(const qn_index_ *index, qn_component component, size_t size) {
    uint64_t key = qn_key_(component, size);
    size_t first = qn_place_of_(component.id, 0);
    if (QN_LIKELY(index->places[first].key == key || index->places[first].key == ~key)) {
        return first;
    }
    return qn_place_of_(component.id, 1);
}

// False unless it is a component of the tables, and has a place.
QN_INLINE bool qn_index_arrays_(const qn_index_ *index, qn_component component, size_t size,
                                qn_arrays_ *arrays) {
    const qn_place_ *first = &index->places[qn_place_of_(component.id, 0)];
    const qn_place_ *second = &index->places[qn_place_of_(component.id, 1)];
    if (QN_ALMOST_SURE_(first->key == qn_key_(component, size))) {
        *arrays = first->arrays;
        return true;
    }
    *arrays = second->arrays;
    return QN_ALMOST_SURE_(second->key == qn_key_(component, size));
}

QN_INLINE void *qn_arrays_at_(qn_arrays_ arrays, uint32_t table, uint32_t row, size_t size) {
    char *array = arrays[table];
    if (!QN_ALMOST_SURE_(array != NULL)) {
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
    if (!QN_ALMOST_SURE_((uint32_t)entity < count)) {
        return NULL;
    }
    const qn_record_ *record = &records[(uint32_t)entity];
    return QN_ALMOST_SURE_(record->generation == (uint32_t)(entity >> 32))
               ? qn_arrays_at_(arrays, record->table, record->row, size)
               : NULL;
}

// Two values of one type are the same or apart. Unlike memmove, this is inlined for any small size.
QN_INLINE void qn_copy_(void *to, const void *from, size_t size) {
    if (size == 4 || size == 8) {
        memmove(to, from, size);
    } else if (QN_LIKELY(to != from)) {
        memcpy(to, from, size);
    }
}

// Whether the entity is alive and the world makes changes at once.
QN_INLINE bool qn_may_change_(const qn_world *world, qn_entity entity) {
    const qn_index_ *index = world->index_;
    uint32_t slot = (uint32_t)entity;
    return QN_LIKELY(world->mode_ == 0 && slot < index->record_count &&
                     index->records[slot].generation == (uint32_t)(entity >> 32) &&
                     index->records[slot].table != 0);
}

// Where a live entity's value lies, or null if it lacks the component.
QN_INLINE void *qn_value_at_(const qn_index_ *index, qn_entity entity, size_t size, size_t place) {
    const qn_record_ *record = &index->records[(uint32_t)entity];
    char *array = index->places[place].arrays[record->table];
    return array != NULL ? array + record->row * size : NULL;
}

// Makes the stamps of a world's notes, and empties those.
QN_API void qn_stamp_notes_(qn_notes_ *notes);

// Notes the change of a value that is about to be overwritten. False leaves that to the library.
QN_INLINE bool qn_note_write_(const qn_index_ *index, qn_entity entity, qn_component component,
                              size_t place, void *value) {
    qn_notes_ *notes = index->notes;
    size_t count = notes->count;
    if (!QN_LIKELY(index->writes[place] == QN_WRITE_NOTED_)) {
        return false;
    }
#if defined(__GNUC__)
    __builtin_prefetch(value, 1);
#else
    (void)value;
#endif
    notes->count = count + 1;
    notes->items[count].entity = entity;
    notes->items[count].id = component.id;
    // Emptied here, rather than by the write that finds them full, they let far more misses
    // overlap.
    if (!QN_LIKELY(count + 1 < QN_NOTES_)) {
        qn_stamp_notes_(notes);
    }
    return true;
}

// Appends a row for a live entity, and leaves its value to the caller.
QN_INLINE uint32_t qn_sparse_append_(qn_sparse_ *sparse, qn_entity entity) {
    uint32_t row = sparse->count++;
    sparse->entities[row] = entity;
    sparse->rows.items[(uint32_t)entity] = row + 1;
    (*sparse->members)[(uint32_t)entity] |= sparse->member_bit;
    ++*sparse->version;
    return row;
}

// Gives an entity's row to the last row's entity, and returns that row, whose value is left to the
// caller.
QN_INLINE uint32_t qn_sparse_drop_row_(qn_sparse_ *sparse, qn_entity entity, uint32_t row) {
    uint32_t last = --sparse->count;
    uint32_t *rows = sparse->rows.items;
    qn_entity moved = sparse->entities[last];
    ++*sparse->version;
    sparse->entities[row] = moved;
    rows[(uint32_t)moved] = row + 1;
    rows[(uint32_t)entity] = 0;
    return last;
}

// False unless the entity is alive and had the component.
QN_INLINE bool qn_sparse_remove_(qn_sparse_ *sparse, qn_entity entity, size_t size) {
    if (!QN_LIKELY((uint32_t)entity < sparse->rows.capacity)) {
        return false;
    }
    uint32_t after = sparse->rows.items[(uint32_t)entity];
    if (!QN_LIKELY(after != 0 && sparse->entities[after - 1] == entity)) {
        return false;
    }
    char *values = sparse->values;
    qn_copy_(values + (after - 1) * size,
             values + qn_sparse_drop_row_(sparse, entity, after - 1) * size, size);
    return true;
}

// The rest of a change to a live entity, for a component that has a place. Null `data` adds the
// defaults if the entity lacks the component.
QN_API qn_status qn_put_at_(qn_world *world, qn_entity entity, struct qn_info *info,
                            const void *data);
QN_API qn_status qn_remove_at_(qn_world *world, qn_entity entity, struct qn_info *info);

// The last step of a call that has added or overwritten `value`: it calls the observers, and
// applies what they queue. Returns the first failure of that.
QN_API qn_status qn_announce_add_(qn_world *world, qn_entity entity, const struct qn_info *info,
                                  const void *value);
QN_API qn_status qn_announce_set_(qn_world *world, qn_entity entity, const struct qn_info *info,
                                  const void *value);

QN_END_DECLARATIONS

#endif
