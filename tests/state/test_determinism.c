// One small game must end in one state on every platform, with any number of threads.
#include "worlds.h"

#include "support/random.h"

#define FINAL_HASH UINT64_C(0x6141A72486C2AD9A)

// Its fields have other offsets where a double is aligned to four bytes.
QN_COMPONENT(Body, (uint8_t, bounces), (double, x), (float, speed), (int64_t, age));
QN_COMPONENT(Fuel, (float, left), (int16_t, tanks));
QN_COMPONENT(Spark, (float, heat), (qn_entity, from), (qn_string, colour));

static void bounce(qn_iter *it, void *context) {
    (void)context;
    Body *body = qn_write(it, Body);
    for (size_t i = 0; i < it->count; i++) {
        body[i].speed = body[i].speed * 0.999F - 9.81F * it->dt;
        if (body[i].x >= 0) {
            continue;
        }
        body[i].x = -body[i].x;
        body[i].speed *= -0.9F;
        if (++body[i].bounces % 3 == 0) {
            qn_entity spark =
                qn_spawn(it->world, QN(Spark, {body[i].speed / 7, it->entities[i], "red"}));
            qn_link(it->world, spark, ChildOf, it->entities[i]);
        } else if (body[i].bounces == 5) {
            qn_despawn(it->world, it->entities[i]);
        }
    }
}

static void cool(qn_iter *it, void *context) {
    (void)context;
    Spark *spark = qn_write(it, Spark);
    for (size_t i = 0; i < it->count; i++) {
        spark[i].heat -= spark[i].heat * spark[i].heat * it->dt + 0.01F;
        if (spark[i].heat < 0) {
            qn_despawn(it->world, it->entities[i]);
        }
    }
}

static void populate(qn_world *world) {
    random_source random = {1};
    for (int i = 0; i < 5000; i++) {
        const double height = random_below(&random, 1000) / 777.0;
        const float speed = (float)random_below(&random, 100) / 33;
        qn_entity entity = qn_spawn(world, QN(Body, {.x = height, .speed = speed}));
        if (random_one_in(&random, 3)) {
            assert_ok(qn_set(world, entity, Fuel, {speed, (int16_t)(i % 50)}));
        }
    }
}

static uint64_t play(uint32_t threads) {
    fixture test;
    fixture_open(&test, &(qn_world_desc){.threads = threads});
    qn_world *world = test.world;
    QN_REGISTER(world, Body, Spark);
    qn_register(world, Fuel, .is.sparse = true);
    populate(world);
    qn_system_add(
        world,
        &(qn_system_desc){.name = "bounce", .query = "mut Body", .batch = bounce, .spawns = true});
    qn_system_add(
        world,
        &(qn_system_desc){
            .name = "cool", .query = "mut Spark", .batch = cool, .parallel = true, .grain = 64});
    qn_update *move = qn_update_create(
        fixture_query(&test, "mut Body ?mut Fuel"),
        "Body.x += Body.speed * dt, Body.age += 3000000007, Fuel.tanks += Body.speed * 100, "
        "Fuel.left = max(Fuel.left * 1.01 - abs(Body.speed) / 3, -1e30) * Fuel.tanks / Fuel.tanks");
    assert_ok(qn_update_bind(move, "dt", qn_scalar_real(1.0 / 30)));
    for (int step = 0; step < 100; step++) {
        assert_ok(qn_update_run(move, NULL));
        assert_ok(qn_step(world, 1.0F / 30));
    }
    assert_in_range(qn_query_count(fixture_query(&test, "Body")), 1000, 4900);
    assert_in_range(qn_query_count(fixture_query(&test, "Spark")), 100, 5000);
    const uint64_t hash = hash_of(world);
    qn_update_destroy(move);
    fixture_close(&test);
    return hash;
}

static void a_game_ends_in_one_fixed_state(void **state) {
    (void)state;
    for (uint32_t threads = 1; threads <= 4; threads++) {
        assert_int_equal(play(threads), FINAL_HASH);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_game_ends_in_one_fixed_state)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
