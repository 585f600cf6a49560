// A world of many alike, for the tests of reading changes.
#ifndef QUOIN_TESTS_QUERY_CROWD_H
#define QUOIN_TESTS_QUERY_CROWD_H

#include "sample.h"

enum {
    CROWD = 1000
};

static qn_entity crowd[CROWD];

static inline qn_world *crowded(const fixture *test) {
    qn_world *world = sample_world(test);
    assert_ok(qn_spawn_many(world, CROWD, crowd, QN(Health), QN(Armor)));
    return world;
}

static inline qn_query *caught_up(fixture *test, const char *text) {
    qn_query *query = fixture_query(test, text);
    sample_run(query);
    return query;
}

#endif
