// Following a space from outside, at a cost that follows the number of changes. These are for the
// stepping thread while no system runs, and report their failures.
#ifndef QUOIN_INDEX_SPACE_WATCH_H
#define QUOIN_INDEX_SPACE_WATCH_H

#include "index/space/space.h"

// Brings the space up to date, and has it list its changes from now on. Null on failure.
QN_API qn_space *qn_space_watch(const qn_world *world, qn_component component);

// The component of one of the spaces that have been watched, or null past the last.
QN_API const qn_component_info *qn_space_watched_at(const qn_world *world, size_t index);

// Whether every change since that edition is still listed.
QN_INLINE bool qn_space_lists_changes_since(const qn_space *space, uint64_t edition) {
    return edition >= space->listed_from && space->edition - edition <= space->changes.count;
}

// The slot whose change made the edition.
QN_INLINE uint32_t qn_space_changed_slot(const qn_space *space, uint64_t edition) {
    return space->changes.items[edition & (space->changes.count - 1)];
}

// As qn_space_within, but with the hidden entities too, and in no fixed order.
QN_API bool qn_space_all_within(const qn_world *world, qn_space *space, const double *point,
                                double radius, qn_found *found);

#endif
