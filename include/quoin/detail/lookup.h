// What an inlined lookup sees of an index. Nothing here is for direct use, and any change to it
// raises QN_ABI_VERSION.
#ifndef QUOIN_DETAIL_LOOKUP_H
#define QUOIN_DETAIL_LOOKUP_H

#include "inline.h"

QN_BEGIN_DECLARATIONS

// A place of a hash map with open addressing.
typedef struct qn_map_entry_ {
    uint64_t key;
    uint32_t value; // UINT32_MAX in a free place
    uint32_t tag;   // for the owner to use
} qn_map_entry_;

QN_INLINE uint32_t qn_map_hash_(uint64_t key) {
    return (uint32_t)(((key ^ key >> 29) * UINT64_C(0x9e3779b97f4a7c15)) >> 32);
}

// Where the search for a key begins. The hash is scaled to the size, which may be any number.
QN_INLINE uint32_t qn_map_home_(uint32_t size, uint64_t key) {
    return (uint32_t)((uint64_t)qn_map_hash_(key) * size >> 32);
}

QN_INLINE uint32_t qn_map_next_(uint32_t size, uint32_t place) {
    return place + 1 == size ? 0 : place + 1;
}

// The key's entry, or the free one where it would go.
QN_INLINE qn_map_entry_ *qn_map_place_(qn_map_entry_ *entries, uint32_t size, uint64_t key) {
    uint32_t place = qn_map_home_(size, key);
    while (entries[place].key != key && entries[place].value != UINT32_MAX) {
        place = qn_map_next_(size, place);
    }
    return &entries[place];
}

// The beginning of an index. Its map alone answers for an integer while the world stands as it did
// when this was filled. An entry has a slot, and a generation if one entity has the key.
typedef struct qn_lookup_view_ {
    const struct qn_core *core; // null unless it has been filled
    qn_map_entry_ *entries;
    uint32_t size;
    uint32_t tick;
    uint64_t sum; // of the next three, none of which falls below what it was while the tick stays
    const uint64_t *version;
    const uint32_t *newest_change;
    const qn_notes_ *notes;
} qn_lookup_view_;

QN_INLINE uint64_t qn_lookup_sum_(const qn_lookup_view_ *view) {
    return *view->version + *view->newest_change + view->notes->count;
}

// Systems and the noting of kept pointers both begin with a new tick. So that is tested before what
// may be another thread's to write. A core begins with its tick.
QN_INLINE bool qn_lookup_is_current_(const qn_lookup_view_ *view, const qn_world *world) {
    return QN_LIKELY(view->core == world->core_) &&
           QN_LIKELY(view->tick == *(const uint32_t *)(const void *)world->core_) &&
           QN_LIKELY(view->sum == qn_lookup_sum_(view));
}

QN_END_DECLARATIONS

#endif
