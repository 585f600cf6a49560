// A world for texts to be run on: every kind of field, storage and relation, in a few tables.
#ifndef QUOIN_TESTS_FUZZ_CROWD_H
#define QUOIN_TESTS_FUZZ_CROWD_H

#include "fuzz.h"
#include "state/ends.h"

enum {
    CROWD = 24
};

QN_TAG(Follows);

// The types of ends_register, and Follows, which has one target and allows cycles.
void crowd_open(fixture *test, bool sparse);

// The first entities are named "a", "b" and so on; "a/b/d" is a path.
void crowd_fill(qn_world *world, qn_entity crowd[CROWD]);

// Sets, adds, removes, links and despawns a little, differently in each round.
void crowd_stir(qn_world *world, const qn_entity crowd[CROWD], int round);

// Offers values of each kind to a parameter, beginning with one that its name chooses, until `bind`
// takes one.
void crowd_bind(fixture *test, const char *name,
                qn_status (*bind)(void *to, const char *name, qn_scalar value), void *to);
void crowd_bind_query(fixture *test, qn_query *query);

#endif
