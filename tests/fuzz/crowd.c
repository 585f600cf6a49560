#include "crowd.h"

#include <math.h>

void crowd_open(fixture *test, bool sparse) {
    fixture_open(test, NULL);
    ends_register(test->world, sparse);
    qn_register(test->world, Follows, .is.relation = true);
}

static void give_values(qn_world *world, qn_entity entity, int i, qn_entity other) {
    static const float reals[] = {0, -1.5F, 3e38F, NAN, 7};
    assert_ok(i % 8 == 7 ? QN_OK : qn_set(world, entity, Spot, {(float)i, reals[i % 5], 1}));
    assert_ok(i % 2 == 1 ? QN_OK : qn_set(world, entity, Force, {(uint16_t)(i * 2900)}));
    if (i >= CROWD / 2) {
        return;
    }
    assert_ok(qn_set(world, entity, Name, {(char[]){(char)('a' + i), 0}}));
    assert_ok(i % 3 != 1 ? QN_OK : qn_set(world, entity, Aim, {other, {&other, 1, 0}}));
    assert_ok(i % 4 != 2 ? QN_OK
                         : qn_set(world, entity, Drift, {1, -1e300, {(float[]){2}, 1, 0}, i}));
    if (i % 3 == 0) {
        Stop stop = {"north", {(int16_t[]){-1, 2}, 2, 0}, other};
        assert_ok(qn_set(world, entity, Everything,
                         {.flag = i > 3,
                          .i8 = (int8_t)-i,
                          .i32 = INT32_MAX - i,
                          .i64 = INT64_MIN + i,
                          .u64 = UINT64_MAX - (uint64_t)i,
                          .f64 = reals[i % 5],
                          .mood = i > 3 ? Mood_calm : Mood_angry,
                          .other = other,
                          .text = "a",
                          .stops = {&stop, (uint32_t)i % 2, 0}}));
    }
}

void crowd_fill(qn_world *world, qn_entity crowd[CROWD]) {
    assert_ok(qn_spawn_many(world, CROWD, crowd, QN(Networked)));
    for (int i = 0; i < CROWD; i++) {
        give_values(world, crowd[i], i, crowd[i / 2]);
    }
    for (int i = 1; i < CROWD / 2; i++) {
        assert_ok(qn_link(world, crowd[i], ChildOf, crowd[(i - 1) / 2]));
        assert_ok(qn_link(world, crowd[i], Follows, crowd[i * 3 % 7]));
        assert_ok(qn_link(world, crowd[i / 3], Likes, crowd[i % 5], {(float)i, crowd[i]}));
    }
    assert_ok(qn_add(world, crowd[5], Disabled));
    assert_ok(qn_toggle(world, crowd[2], Spot, false));
    assert_ok(qn_set_resource(world, Force, {5}));
    assert_ok(qn_set_resource(world, Drift, {.x = 0.5F}));
}

void crowd_stir(qn_world *world, const qn_entity crowd[CROWD], int round) {
    const int i = round % (CROWD / 2);
    assert_ok(qn_set(world, crowd[i], Spot, {(float)round, 0, 0}));
    assert_ok(round % 3 == 0 ? qn_remove(world, crowd[(i + 2) % 12], Force)
                             : qn_set(world, crowd[(i + 3) % 12], Force, {(uint16_t)round}));
    assert_ok(qn_link(world, crowd[6 + i / 2], ChildOf, crowd[round % 5]));
    assert_ok(qn_link(world, crowd[i], Likes, crowd[round * 7 % 12], {(float)round, 0}));
    assert_ok(qn_unlink_all(world, crowd[(i + 1) % 12], Likes));
    if (qn_alive(world, crowd[CROWD / 2 + i])) {
        assert_ok(qn_despawn(world, crowd[CROWD / 2 + i]));
    }
}

void crowd_bind(fixture *test, const char *name,
                qn_status (*bind)(void *to, const char *name, qn_scalar value), void *to) {
    const qn_scalar values[] = {
        qn_scalar_int(3),          qn_scalar_real(-0.5),    qn_scalar_uint(UINT64_MAX),
        qn_scalar_int(INT64_MIN),  qn_scalar_real(NAN),     qn_scalar_bool(true),
        qn_scalar_string("angry"), qn_scalar_string("a/b"), qn_scalar_entity((qn_entity)1 << 32),
        {QN_SCALAR_NULL, {0}},
    };
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        fuzz_begin(test);
        const qn_scalar value = values[((uint8_t)name[0] + i) % COUNT_OF(values)];
        if (fuzz_end(test, bind(to, name, value) == QN_OK)) {
            return;
        }
    }
}

static qn_status bind_query(void *query, const char *name, qn_scalar value) {
    return qn_query_bind(query, name, value);
}

void crowd_bind_query(fixture *test, qn_query *query) {
    const char *name = NULL;
    for (size_t i = 0; (name = qn_query_parameter(query, i)) != NULL; i++) {
        crowd_bind(test, name, bind_query, query);
    }
}
