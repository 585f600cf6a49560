// Searching a space that has been updated, from any thread.
//
// Each search replaces what `found` held, and returns false if memory runs out. A point has a
// coordinate for each axis, and need not lie within the wrap; qn_space_point gives an entity's.
#ifndef QUOIN_INDEX_SPACE_SEARCH_H
#define QUOIN_INDEX_SPACE_SEARCH_H

#include "index/space/space.h"

// Which entities a search may find. A zeroed one takes all, the hidden too.
typedef struct qn_search_filter {
    qn_entity except;
    bool (*rejects)(const void *context, qn_entity entity); // or null
    const void *context;
} qn_search_filter;

// The one that leaves out hidden entities, and `except`.
qn_search_filter qn_search_visible(const qn_space *space, qn_entity except);

// These two give entities in no fixed order, which qn_found_sort mends. A negative or NaN radius
// finds nothing.
bool qn_search_within(qn_space *space, const double *point, double radius, qn_search_filter filter,
                      qn_found *found);
bool qn_search_inside(qn_space *space, const double *low, const double *high,
                      qn_search_filter filter, qn_found *found);

// Nearest first, and then in order of slot.
bool qn_search_nearest(qn_space *space, const double *point, size_t count, qn_search_filter filter,
                       qn_found *found);

// Whether qn_search_within would find one point of the space around another.
bool qn_point_is_within(const qn_space *space, const qn_point *point, const qn_point *centre,
                        double radius);

// Whether a point passes the filter, and is current if it is from a tree. `tree` may be null.
QN_INLINE bool qn_search_takes(const qn_space *space, const qn_tree *tree,
                               const qn_search_filter *filter, qn_entity entity) {
    // A search without a tree must not look at `moved`, as another thread may be building one.
    if (tree != NULL && space->moved > 0 &&
        tree - space->trees != space->homes.items[qn_entity_slot(entity)]) {
        return false;
    }
    return entity != filter->except &&
           (filter->rejects == NULL || !filter->rejects(filter->context, entity));
}

#endif
