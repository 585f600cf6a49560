// Spaces: finding entities by where they are.
//
// A space follows every change by itself, and does its upkeep when it is next asked. A search sees
// the positions as they are at the call. In a system other than an exclusive one, which must name
// the component in its `searches`, it sees them as they were when the system began. So a parallel
// system may move its own entities while it searches.
//
// A point is two or three numbers, as the space has axes. Distances are worked out in double
// precision, and the edge of a radius or a box counts as inside. An entity with a NaN or an
// infinite coordinate is nowhere: nothing finds it, and it has no neighbours. Hidden entities, such
// as the disabled, are not found. What is found, and its order, follow from the entities' slots and
// positions alone.
#ifndef QUOIN_SPACE_H
#define QUOIN_SPACE_H

#include "index.h"

QN_BEGIN_DECLARATIONS

#define QN_MAX_AXES 3

typedef struct qn_space_desc {
    qn_component component;
    // Two or three fields that are numbers: {"x", "z"}, {"at[0]", "at[1]"}. Without any, all the
    // numbers in the component, which must be two or three.
    const char *fields[QN_MAX_AXES];
    double wrap[QN_MAX_AXES]; // the length after which each axis begins again; zero: it does not
} qn_space_desc;

// Declares a component to be a position, in place of any earlier such declaration. These two are
// not for a step, an observer or the world of a loop.
QN_API qn_status qn_space_create(qn_world *world, const qn_space_desc *desc);
QN_API qn_status qn_space_drop(qn_world *world, qn_component space);

// How many axes the space has. Zero if there is none, which is no failure.
QN_API size_t qn_space_axes(const qn_world *world, qn_component space);

// Each search fails if the component has no space, or if a migration has taken a coordinate away.
// A radius must not be negative or NaN. An entity must be alive, and is not its own neighbour.

// In order of slot.
QN_API qn_status qn_space_within(const qn_world *world, qn_component space, const double *point,
                                 double radius, qn_found *found);
QN_API qn_status qn_space_within_of(const qn_world *world, qn_component space, qn_entity entity,
                                    double radius, qn_found *found);

// At most `count`, nearest first, and those that are equally near in order of slot.
QN_API qn_status qn_space_nearest(const qn_world *world, qn_component space, const double *point,
                                  size_t count, qn_found *found);
QN_API qn_status qn_space_nearest_of(const qn_world *world, qn_component space, qn_entity entity,
                                     size_t count, qn_found *found);

// In order of slot. A box may reach across the seam of a wrapped axis, as from -5 to 5. It is empty
// if `low` is above `high` on any axis.
QN_API qn_status qn_space_inside(const qn_world *world, qn_component space, const double *low,
                                 const double *high, qn_found *found);

// The shortest way from one entity to another, across a seam if need be, as one number for each
// axis. They are NaN if either entity is nowhere.
QN_API qn_status qn_space_offset(const qn_world *world, qn_component space, qn_entity from,
                                 qn_entity to, double *offset);

// Every entity of a space, each with its neighbours, as flat arrays that the caller owns. The
// entities are numbered so that near ones lie close in memory. The neighbours of number `i` are the
// numbers from `neighbours[starts[i]]` up to, but without, `neighbours[starts[i + 1]]`. So each
// pair stands there twice. Both orders depend on the radius too.
typedef struct qn_pairs {
    size_t count;
    const qn_entity *entities;              // by number
    const double *coordinates[QN_MAX_AXES]; // by axis and number, brought within any wrap
    const uint32_t *starts;                 // `count + 1` of them
    const uint32_t *neighbours;
    struct qn_pair_memory *memory_;
} qn_pairs;

// Begin with zeroed `pairs`, and pass them again to reuse their memory. They stay as they are
// whatever happens to the world, and any thread may read them. A failure leaves them empty.
QN_API qn_status qn_space_pairs(const qn_world *world, qn_component space, double radius,
                                qn_pairs *pairs);

// An entity's number, or `pairs->count` if it has none.
QN_API size_t qn_pairs_number(const qn_pairs *pairs, qn_entity entity);

// Spells the pairs out for languages that work on whole arrays. Each of these arrays, unless null,
// is given `starts[count]` items, in the order of `neighbours`.
typedef struct qn_pair_arrays {
    int64_t *sources;             // the number whose neighbour it is
    int64_t *targets;             // the neighbour's
    double *offsets[QN_MAX_AXES]; // from the source to the target, as qn_space_offset gives them
    double *distances;
} qn_pair_arrays;

QN_API void qn_pairs_spell(const qn_pairs *pairs, const qn_pair_arrays *arrays);

// Leaves them zeroed. Call it before the world is destroyed.
QN_API void qn_pairs_free(const qn_world *world, qn_pairs *pairs);

QN_END_DECLARATIONS

#endif
