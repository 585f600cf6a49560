// A space: a copy of the positions that one component gives, as of its last update.
//
// Searches read the copy alone, so any number of threads may search while others move entities.
// After many moves, the first few just look at every point. The later ones go through trees, which
// the first that needs them brings in line. The settled tree has all the points as they once were.
// Those that have moved since are in recent trees of rising sizes, each of which is merged into the
// next when it is full. So a move costs little, even if a search follows each one.
#ifndef QUOIN_INDEX_SPACE_SPACE_H
#define QUOIN_INDEX_SPACE_SPACE_H

#include "index/field.h"
#include "index/follower.h"
#include "index/space/tree.h"

enum {
    QN_SETTLED_TREE = 0, // the recent ones follow it
    QN_SPACE_TREES = 8
};

typedef struct qn_space {
    qn_follower follower;
    uint64_t id; // never given twice in a world
    qn_geometry geometry;
    char *paths[QN_MAX_AXES];
    qn_fixed_field fields[QN_MAX_AXES];
    uint64_t revision; // of the component, when the fields were found
    bool has_fields;

    QN_VECTOR(qn_point) points; // by slot; only those in `placed` hold anything
    QN_VECTOR(uint64_t) placed; // a bit for each slot
    uint32_t count;
    uint64_t edition; // rises whenever a point comes, goes or moves

    // Once it is watched: the slots of the last changes, by edition, modulo their count.
    QN_VECTOR(uint32_t) changes;
    uint64_t listed_from; // no change up to this edition is among them

    uint32_t scans; // atomic: searches that have done without the trees
    uint32_t churn; // changes since that was zero

    qn_mutex lock;        // held while the trees are built
    uint32_t trees_ready; // atomic
    qn_tree trees[QN_SPACE_TREES];
    bool is_settled;             // so that the next three hold
    QN_VECTOR(uint8_t) homes;    // by slot: the one tree in which its point is not out of date
    QN_VECTOR(uint32_t) waiting; // slots that have changed since any tree was built
    uint32_t moved;              // slots whose home is not the settled tree
    uint64_t work;               // points that have been put into trees
} qn_space;

// Null if the component has none.
qn_space *qn_space_of(const qn_core *core, const qn_info *info);

// Finds the coordinates again if the component has been migrated. If one is gone, it leaves a
// message and returns false.
bool qn_space_has_fields(qn_space *space, qn_error *error);

// Catches up. Only on the stepping thread, while no system runs; qn_matcher_refresh is such a
// moment. It must have its fields. False if memory runs out.
bool qn_space_update(qn_space *space);

// Whether a search had better look at every point than have the trees built. For any thread.
bool qn_space_prefers_scan(qn_space *space);

// For any thread. False if memory runs out.
bool qn_space_build_trees(qn_space *space);

// Null if the entity is nowhere.
QN_INLINE const qn_point *qn_space_point(const qn_space *space, qn_entity entity) {
    uint32_t slot = qn_entity_slot(entity);
    bool placed =
        slot / 64 < space->placed.capacity && qn_has_bit(space->placed.items[slot / 64], slot % 64);
    return placed && space->points.items[slot].entity == entity ? &space->points.items[slot] : NULL;
}

// Frees a space, whose follower must have been begun.
void qn_space_destroy(qn_space *space);

#endif
