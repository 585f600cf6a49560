// Indexes on fields. Queries use one by themselves, and give the same results with and without it.
//
// An index follows every change by itself, and does its upkeep when it is next asked. A system
// other than an exclusive one may make the lookups here only if it names the component in its
// `searches`. They then answer for the values as they were when the system began.
#ifndef QUOIN_INDEX_H
#define QUOIN_INDEX_H

#include "detail/lookup.h"
#include "value.h"

QN_BEGIN_DECLARATIONS

typedef struct qn_index qn_index;

// What a search has found. Begin with a zeroed one, and pass it again to reuse its memory. It is
// one thread's at a time. A search that fails leaves it empty.
typedef struct qn_found {
    qn_entity *entities;
    size_t count;
    uint32_t capacity_;
} qn_found;

// Leaves it zeroed. Call it before the world is destroyed.
QN_API void qn_found_free(const qn_world *world, qn_found *found);

// Indexes a field that has no parts and lies in no list: "Player.id", "Body.size[1]". Gives the
// index that the field has already, if any. It lasts until it is dropped or the world is destroyed.
// Neither this call nor the next is for a step, an observer or the world of a loop.
QN_API qn_index *qn_index_create(qn_world *world, const char *field);
QN_API qn_status qn_index_drop(qn_world *world, const char *field);

// The entities whose field equals the value, as `==` in a query would have it, in order of slot.
// Hidden ones, such as the disabled, are left out. Fails if the value does not suit the field, or
// if a migration has taken the field away.
QN_API qn_status qn_index_find(const qn_world *world, qn_index *index, qn_scalar value,
                               qn_found *found);

// The first of those. Null if there is none, which is no failure, and on failure.
QN_API qn_entity qn_index_first(const qn_world *world, qn_index *index, qn_scalar value);
#define qn_index_first(...) qn_index_first_inline_(__VA_ARGS__)

// A lookup of an integer in an index that is up to date takes one miss of the cache. It is kept
// short, so that the processor reaches the next lookups while that miss is outstanding.
QN_INLINE qn_entity qn_index_first_inline_(const qn_world *world, qn_index *index,
                                           qn_scalar value) {
    const qn_lookup_view_ *view = (const qn_lookup_view_ *)(const void *)index;
    if (QN_LIKELY(value.kind == QN_SCALAR_INT && view != NULL) &&
        qn_lookup_is_current_(view, world)) {
        const uint64_t key = value.as.natural ^ UINT64_C(1) << 63;
        const qn_map_entry_ *entry = &view->entries[qn_map_home_(view->size, key)];
        if (!QN_LIKELY(entry->key == key)) {
            entry = qn_map_place_(view->entries, view->size, key);
        }
        const qn_entity entity = (qn_entity)entry->tag << 32 | entry->value;
        if (!QN_LIKELY((uint32_t)entity != UINT32_MAX)) {
            return 0;
        }
        if (QN_LIKELY(entity >> 32 != 0)) {
            return entity;
        }
    }
    return (qn_index_first)(world, index, value);
}

QN_END_DECLARATIONS

#endif
