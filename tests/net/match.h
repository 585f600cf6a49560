// A small game with a declaration, on a rig whose clients have their own frames and clocks.
#ifndef QUOIN_TESTS_NET_MATCH_H
#define QUOIN_TESTS_NET_MATCH_H

#include "rig.h"

#include <quoin/realtime.h>

// Time goes in beats, and all times are binary fractions, so that expected values are exact.
#define MATCH_STEP (1.0 / 64)
#define BEATS_A_TICK 16
#define MATCH_LOG 4096 // ticks

QN_COMPONENT(Stick, (int8_t, push), (bool, fire), (float, turn), (qn_entity, at));
QN_COMPONENT(Place, (float, x), (float, y)); // interpolated; over 100 a tick is a teleport
QN_COMPONENT(Facing, (float, yaw), (float, spin, 4), (int32_t, mode)); // an angle and a rotation
QN_COMPONENT(Walker, (int32_t, shots), (int64_t, luck), (bool, is_jammed));
QN_COMPONENT(Shot, (int32_t, life));

// What the set did at one end, by tick. Replays are left out.
typedef struct diary {
    int8_t push[MATCH_LOG];
    float x[MATCH_LOG];
    int runs; // with replays
} diary;

typedef struct contestant {
    player *link;
    qn_world *world;
    qn_client *client;
    qn_entity walker;  // the server's, or null
    int frame_beats;   // zero: it does nothing
    double drift;      // the share by which its clock is fast
    bool is_minimised; // it reads and writes, but does not advance
    Stick stick;
    diary diary;
} contestant;

// It must not move while open.
typedef struct match {
    rig net;
    qn_world *world;
    qn_realtime_desc desc;
    contestant contestants[3];
    int count;
    int64_t beats;
    bool is_paused;   // the server captures, but does not simulate
    bool may_run_out; // of memory, which is then no failure of the test
    diary diary;
    void (*before_capture)(struct match *game, uint64_t capture);
    void (*before_frame)(struct match *game, contestant *who);
    void (*after_frame)(struct match *game, contestant *who);
    void *context;
} match;

// Tests find a match in *state. They may change its `desc` before the first contestant is added.
#define MATCH_TEST(test) cmocka_unit_test_setup_teardown(test, match_setup, match_teardown)
int match_setup(void **state);
int match_teardown(void **state);
void match_open(match *game);
void match_close(match *game);

void match_register(qn_world *world);
void match_add_rules(qn_world *world, diary *kept);

// `desc` may be null.
void match_serve(match *game, const qn_server_desc *desc);

// Adds one with a walker, who has yet to connect. It serves first, unless there is a server.
contestant *match_add(match *game, qn_lossy_desc weather);

// The same, and runs for two seconds.
contestant *match_join(match *game, qn_lossy_desc weather);

void match_run(match *game, int ticks);
void match_beat(match *game);

// The present on a contestant's clock.
double match_clock(const match *game, const contestant *who);

#define assert_near(actual, expected, most) \
    match_check_near(actual, expected, most, __FILE__, __LINE__)
void match_check_near(double actual, double expected, double most, const char *file, int line);

// A contestant's copy of an entity, or null.
qn_entity match_copy(const contestant *who, qn_entity entity);
float match_x(const contestant *who, qn_entity entity);

#endif
