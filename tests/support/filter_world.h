// A real world with the components of filter.h, which is edited at random, and beside it a record
// in plain arrays, from which the matches of a query are found by brute force.
#ifndef QUOIN_TESTS_FILTER_WORLD_H
#define QUOIN_TESTS_FILTER_WORLD_H

#include "filter.h"

enum {
    FILTER_MAX_ACTORS = 12000,
    FILTER_MAX_LINKS = 3,
    FILTER_RELATIONS = FILTER_NAMES - FILTER_CHILD_OF,
};

typedef struct filter_link {
    int target;
    int32_t number;
} filter_link;

// What an entity has of one component or relation. Times are those of filter_world.clock.
typedef struct filter_part {
    int count;      // one for a component that is there, and of a relation its links
    int32_t number; // every value begins with it, and its other fields follow from it
    uint32_t added;
    uint32_t changed;
    uint32_t sources_changed;
} filter_part;

// An entity, by a number that is never used again.
typedef struct filter_actor {
    qn_entity handle;
    bool alive;
    filter_part parts[FILTER_NAMES];
    filter_link links[FILTER_RELATIONS][FILTER_MAX_LINKS];
} filter_actor;

typedef struct filter_world {
    qn_world *world;
    random_source random;
    uint32_t clock;              // of a change made now; a reader takes this time and advances it
    int targets[FILTER_CHOICES]; // the actors that parameters choose from
    int actor_count;
    int actor_in_slot[FILTER_MAX_ACTORS + 1];
    filter_actor actors[FILTER_MAX_ACTORS];
} filter_world;

// Registers the components in an empty world and gives it some entities. `sparse` has a bit for
// each filter_name that is to be stored sparsely, where it can be. The caller frees the result.
filter_world *filter_world_create(qn_world *world, uint64_t seed, unsigned sparse);

// Spawns entities into one table, in one call.
void filter_world_spawn_many(filter_world *in, int count);

// Makes one random change of any kind.
void filter_world_edit(filter_world *in);

// Writes a batch of a `mut` fetch, whole or row by row, and records the changes as made at `time`.
// `selected` is null unless the run is masked.
void filter_world_write(filter_world *in, qn_iter *batch, const qn_row_list *selected,
                        filter_name name, uint32_t time);

// Binds the parameters to the query's present choices.
void filter_world_bind(const filter_world *in, const filter_query *query, qn_query *real);

// The actor of a live entity.
int filter_world_actor(const filter_world *in, qn_entity entity);

// How far a reader of changes has come. Zeroed, it has never run.
typedef struct filter_reading {
    uint32_t since;
    // A bit for each qn_term_kind that passed it by while a tag hid the actor.
    uint16_t missed[FILTER_MAX_ACTORS][FILTER_NAMES];
} filter_reading;

// By actor, whether it matches for that reader. The caller frees it.
bool *filter_world_matches(const filter_world *in, const filter_query *query,
                           const filter_reading *reading);

// Records that a run which began at `time` has come to its end.
void filter_world_consume(const filter_world *in, const filter_query *query,
                          filter_reading *reading, uint32_t time);

// The actor whose component a fetch gives for a match, or -1 if it is absent.
int filter_world_provider(const filter_world *in, const filter_fetch *fetch, int actor);

#endif
