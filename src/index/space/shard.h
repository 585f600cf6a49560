// A space in a world that is a shard: its points for the shard's owner, and its searches' limits.
#ifndef QUOIN_INDEX_SPACE_SHARD_H
#define QUOIN_INDEX_SPACE_SHARD_H

#include "index/space/geometry.h"

// It lasts until the world next changes.
typedef struct qn_space_view {
    qn_geometry geometry;
    const qn_point *points; // by slot
    const uint64_t *placed; // a bit for each slot that has one
    size_t words;           // of `placed`
    size_t count;
} qn_space_view;

// Brings the space up to date first. Only for a world at rest.
QN_API qn_status qn_view_space(const qn_world *world, qn_component space, qn_space_view *view);

struct qn_space;

// Refuses a search around a point unless the shard has all that it could find. `centre` is the
// entity at that point, or null.
bool qn_shard_admit_search(const qn_world *world, const struct qn_space *space, const double *point,
                           double radius, qn_entity centre);

#endif
