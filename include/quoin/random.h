// Random numbers that follow from the world's seed, and so repeat with the world.
//
// A world has any number of named streams, and hands out generators from them. How far each stream
// has got is state: the resource QuoinRandom holds it with the seed, so it is saved, restored and
// hashed. A world gets that resource with a seed other than zero, or else at its first use, which
// is then a change of structure like any first set of a resource.
//
// The numbers are those of Philox4x32-10, and are the same on every platform. They are not fit for
// secrets.
#ifndef QUOIN_RANDOM_H
#define QUOIN_RANDOM_H

#include "base.h"

QN_BEGIN_DECLARATIONS

// A generator. It is a plain value that owns nothing, and no part of the world: get a new one in
// each step, rather than keeping one. A copy gives the same numbers again.
typedef struct qn_random {
    uint64_t key_;
    uint64_t sequence_;
    uint64_t drawn_;
    uint64_t spare_;
} qn_random;

// The seed: `seed` of qn_world_desc, unless it has been set or loaded since. Never fails.
QN_API uint64_t qn_random_seed(const qn_world *world);

// Sets the seed and starts every stream afresh. It acts at once, and is not for systems other than
// exclusive ones.
QN_API qn_status qn_random_set_seed(qn_world *world, uint64_t seed);

// Gives the next generator of a stream, which no other call gives. Streams do not affect each
// other. It acts at once, and is not for systems other than exclusive ones.
QN_API qn_status qn_random_take(qn_world *world, const char *stream, qn_random *random);

// Gives a stream's generator for this step: the same to every caller, and another in the next step.
// Each of its `passes` counts as a step here; see clock.h. The first call starts the clock. Any
// system may call it. To draw for each entity of a batch, pass it to qn_random_for.
QN_API qn_status qn_random_of_step(qn_world *world, const char *stream, qn_random *random);

// An entity's own generator, which follows from `parent` and that entity alone. So what an entity
// draws depends on no order, batch or thread. What `parent` has drawn makes no difference.
QN_API qn_random qn_random_for(const qn_world *world, const qn_random *parent, qn_entity entity);

// The rest only draw from a generator. They never fail, and may be called on any thread.

QN_API uint64_t qn_random_bits(qn_random *random);

// Each integer from `low` to `high` is equally likely, both included. They may be in either order.
QN_API int64_t qn_random_int(qn_random *random, int64_t low, int64_t high);

// At least 0 and less than 1. Casting to float may round it up to 1.
QN_API double qn_random_float(qn_random *random);

QN_API double qn_random_normal(qn_random *random, double mean, double deviation);

// True with that probability: never for 0 or less, and always for 1 or more.
QN_API bool qn_random_chance(qn_random *random, double probability);

// Puts `count` items of `size` bytes in an order that is as likely as any other.
QN_API void qn_random_shuffle(qn_random *random, void *items, size_t count, size_t size);

// Each fills an array with what so many single draws would give.
QN_API void qn_random_fill_ints(qn_random *random, int64_t *values, size_t count, int64_t low,
                                int64_t high);
QN_API void qn_random_fill_floats(qn_random *random, double *values, size_t count);
QN_API void qn_random_fill_normals(qn_random *random, double *values, size_t count, double mean,
                                   double deviation);

QN_END_DECLARATIONS

#endif
