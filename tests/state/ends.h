// Two worlds that know the same components, for the tests of diffs.
#ifndef QUOIN_TESTS_ENDS_H
#define QUOIN_TESTS_ENDS_H

#include "mirror.h"

QN_TAG(Networked);
QN_COMPONENT(Force, (uint16_t, n));
QN_COMPONENT(Spot, (float, x), (float, y), (float, z));
QN_COMPONENT(Drift, (float, x), (double, far), (float, path, QN_LIST), (int32_t, turns));
QN_COMPONENT(Aim, (qn_entity, at), (qn_entity, more, QN_LIST));
QN_COMPONENT(Likes, (float, weight), (qn_entity, via));
QN_ENUM(Mood, calm, angry);
QN_COMPONENT(Stop, (qn_string, sign), (int16_t, waits, QN_LIST), (qn_entity, keeper));
QN_COMPONENT(Everything, (bool, flag), (int8_t, i8), (int16_t, i16), (int32_t, i32), (int64_t, i64),
             (uint8_t, u8), (uint16_t, u16), (uint32_t, u32), (uint64_t, u64), (float, f32),
             (double, f64), (Mood, mood), (qn_entity, other), (qn_string, text), (Spot, spot),
             (uint8_t, grid, 100), (Stop, stops, QN_LIST), (Stop, pair, 2), (int32_t, secret));

#define DRIFT_STEP 0.001

// Drift's floats have that step, Everything.secret is not replicated, and Likes has many targets.
void ends_register(qn_world *world, bool sparse);

// It must not move while open.
typedef struct ends {
    fixture from;
    fixture to;
    mirror stream;
} ends;

// The stream sends all of those but the tag, ChildOf and the resources Force and Aim, of the
// entities that are Networked.
void ends_open(ends *both, bool sparse);
void ends_close(ends *both);

// Entries for a cmocka table, whose tests find open ends in *state.
#define ENDS_TEST(test) cmocka_unit_test_setup_teardown(test, ends_setup, ends_teardown)
#define ENDS_STORAGE_TESTS(test)                                        \
    ENDS_TEST(test), {                                                  \
#test " (sparse)", test, ends_setup_sparse, ends_teardown, NULL \
    }
int ends_setup(void **state);
int ends_setup_sparse(void **state);
int ends_teardown(void **state);

// The receiver's copy, which must exist.
qn_entity ends_copy(const ends *both, qn_entity remote);

// One act of a fixed story that uses every part of the format. `cast` carries its entities along.
enum {
    ENDS_ACTS = 4,
    ENDS_CAST = 6,
};
void ends_act(ends *both, int act, qn_entity cast[ENDS_CAST]);

#endif
