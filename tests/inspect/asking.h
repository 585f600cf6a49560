// An inspected world, and calls of the API without HTTP.
#ifndef QUOIN_TESTS_INSPECT_ASKING_H
#define QUOIN_TESTS_INSPECT_ASKING_H

#include "base/writer.h"
#include "support/fixture.h"

#include <quoin/inspect.h>

#include <jansson.h>

QN_ENUM(Mood, calm, angry);
QN_COMPONENT(Position, (float, x), (float, y));
QN_COMPONENT(Mind, (bool, awake), (int8_t, level), (uint64_t, seed), (Mood, mood), (qn_entity, foe),
             (qn_string, motto), (Position, home), (int32_t, dice, 2), (Position, route, QN_LIST));
QN_COMPONENT(Likes, (float, weight)); // a relation with many targets
QN_COMPONENT(Score, (int32_t, points));
QN_TAG(Boss); // sparse

typedef struct desk {
    fixture home;
    qn_world *world;
    qn_inspector *inspector;
    qn_entity camp; // at (1, 2)
    qn_entity ann;  // its child, at (3, 4), with a Mind, who Likes the camp
    json_t *answer; // the last
} desk;

// Entries for a cmocka table, whose tests find an open desk in *state.
#define DESK_TEST(test) cmocka_unit_test_setup_teardown(test, desk_setup, desk_teardown)
int desk_setup(void **state);
int desk_teardown(void **state);

// In these, ' stands for " in JSON. A reply must be valid JSON, and lasts until the next.
qn_status try_asking(desk *at, const char *call, const char *body);
json_t *ask(desk *at, const char *call, const char *format, ...) QN_PRINTF(3, 4);
void assert_denied(desk *at, const char *call, const char *body, const char *part);

// A part of the last answer, at a path such as "rows.0.name".
json_t *part_at(const desk *at, const char *path);
#define number_at(at, path) json_number_value(part_at(at, path))

// Compares that part's compact JSON.
void assert_part(const desk *at, const char *path, const char *format, ...) QN_PRINTF(3, 4);

#define HANDLE(entity) (qn_entity_label(entity).text)

#endif
