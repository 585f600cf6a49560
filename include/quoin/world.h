// Creating a world, and what concerns it as a whole.
#ifndef QUOIN_WORLD_H
#define QUOIN_WORLD_H

#include "declare.h"

QN_BEGIN_DECLARATIONS

// `resize` behaves as realloc does, alignment included, and frees the block when `size` is zero.
// The world never calls it from two threads at once.
typedef struct qn_allocator {
    void *(*resize)(void *block, size_t size, void *context);
    void *context;
} qn_allocator;

// Hears of every failure, but only once of a mistake that a loop or a system repeats. It may be
// called on a worker thread, though never on two at once, and must not call into the world.
typedef struct qn_error_handler {
    void (*report)(const qn_error *error, void *context);
    void *context;
} qn_error_handler;

// A host's job system, in place of the built-in pool. `start` arranges for `work(job)` to be called
// up to `count` times on other threads; `finish` returns once every call that began has ended and
// no more will begin. The stepping thread works too, so any number of calls will do, even none.
typedef struct qn_jobs {
    void *(*start)(void (*work)(void *job), void *job, uint32_t count, void *context);
    void (*finish)(void *started, void *context);
    void *context;
} qn_jobs;

// The debug checks report access that a system did not declare, and writes that it never marked.
// They leave exclusive systems alone. A finding fails every step in which it occurs, but the error
// handler hears of it once for each system and component.
typedef enum qn_checks {
    // As the environment variable QUOIN_CHECKS says when the world is created: 1 is on and 0 is
    // off. Without it, on in a debug build of the library.
    QN_CHECKS_DEFAULT,
    QN_CHECKS_ON,
    QN_CHECKS_OFF,
} qn_checks;

#define QN_MAX_THREADS 256

typedef struct qn_world_desc {
    qn_allocator allocator;    // default: the C library's
    qn_error_handler on_error; // default: print to standard error
    uint32_t threads;          // for systems, the stepping thread included; default: 1
    qn_jobs jobs;              // default: a pool of threads - 1 workers
    qn_checks checks;
    uint32_t max_reactions; // the longest chain of observers setting each other off; default: 10000
    // Of its random streams. With any but zero, the world begins with a resource; see random.h.
    uint64_t seed;
} qn_world_desc;

// Returns null, after telling `on_error` why, on failure. `desc` may be null. If the headers and
// the library differ in QN_ABI_VERSION, `desc` cannot be read, and the message goes to standard
// error.
#define qn_world_create(...) qn_world_create_abi(QN_ABI_VERSION, __VA_ARGS__)
QN_API qn_world *qn_world_create_abi(uint32_t abi_version, const qn_world_desc *desc);

// Despawns everything, resources last, then frees the world with its queries, systems, observers
// and logs. Changes that observers queue meanwhile are dropped. Refused during a step or an
// observer. Null is ignored.
QN_API void qn_world_destroy(qn_world *world);

// For an object that lives in the world's memory and has a destroy call of its own, as monitors and
// prefabs do. If the world is destroyed between these two calls, it loses its entities, systems and
// observers and refuses all changes, but its memory stays until the last release. So the object and
// the world can be destroyed in either order. Not for systems other than exclusive ones.
QN_API void qn_world_retain(const qn_world *world);
QN_API void qn_world_release(const qn_world *world);

// Despawns every entity, resources last. Components, queries, systems and observers stay.
QN_API qn_status qn_world_clear(qn_world *world);

// qn_world_reserve(world, 5000, QN_ID(Position), QN_ID(Bullet)) makes room for so many entities in
// all that have just these components, and those that they require, so that spawning them moves no
// array. A sparse component gets room for so many values in all, and a relation for so many links.
#define qn_world_reserve(world, count, ...)                                  \
    qn_world_reserve_ids(world, count, QN_ITEMS_(qn_component, __VA_ARGS__), \
                         QN_ITEM_COUNT_(qn_component, __VA_ARGS__))
QN_API qn_status qn_world_reserve_ids(qn_world *world, size_t count, const qn_component *components,
                                      size_t component_count);

// Gives back the room that tables and sparse components do not use. What is kept by slot stays, and
// so do links. Neither call is allowed during a step, or while changes are queued.
QN_API qn_status qn_world_shrink(qn_world *world);

// Replaces the error handler and returns the one before. A null `report` silences the world.
QN_API qn_error_handler qn_world_set_error_handler(qn_world *world, qn_error_handler handler);

typedef struct qn_world_stats {
    size_t entities; // alive, those of resources included
    size_t components;
    size_t tables;
    size_t links;
    uint64_t row_moves; // how often an entity has gone from one table to another
} qn_world_stats;

QN_API qn_world_stats qn_world_get_stats(const qn_world *world);

// The world's allocator, for modules built on the core: realloc, and free when `size` is zero.
// Returns null on failure, which it reports.
QN_API void *qn_memory_resize(const qn_world *world, void *block, size_t size);

// Between these two, changes through `world` are queued; the outermost end applies them, in order,
// and returns the first failure. They nest, and do nothing on a world that queues anyway. A queued
// change to an entity that has died is dropped, which is no failure.
QN_API void qn_defer_begin(qn_world *world);
QN_API qn_status qn_defer_end(qn_world *world);

// Calls `call` with a world that makes changes at once: now if `world` is one, or else in its turn
// in the queue. If that turn never comes, `drop` is called instead, unless it is null, so that it
// can free `context`. If the call cannot even be queued, neither is.
QN_API qn_status qn_defer(qn_world *world, qn_status (*call)(qn_world *world, void *context),
                          void (*drop)(const qn_world *world, void *context), void *context);

// Applies what loops queued before they were left with `break`, and returns the first failure. Any
// later change of structure, step, checkpoint or save does so by itself, so this is needed only to
// read those changes sooner. It does nothing on a world that queues.
QN_API qn_status qn_world_flush(const qn_world *world);

// Whether changes through `world` are queued rather than made.
QN_API bool qn_is_deferred(const qn_world *world);

QN_END_DECLARATIONS

#endif
