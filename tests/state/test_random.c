// Random numbers in systems, updates and shuffled queries: they repeat, whatever the threads, the
// layout of the rows, and a save or a restore in between.
#include "worlds.h"

#include <math.h>

QN_COMPONENT(Walker, (double, x), (int64_t, face));
QN_COMPONENT(Noise, (float, a), (float, b));
QN_COMPONENT(Order, (uint64_t, digest));
QN_COMPONENT(Bond, (double, strength));
QN_TAG(Odd);

enum {
    WALKERS = 600
};

static uint64_t hash_now(const qn_world *world) {
    uint64_t hash;
    assert_ok(qn_world_hash(world, &hash));
    return hash;
}

static void walk(qn_iter *it, void *context) {
    (void)context;
    Walker *walker = qn_write(it, Walker);
    qn_random step;
    qn_random_of_step(it->world, "walk", &step);
    for (size_t i = 0; i < it->count; i++) {
        qn_random own = qn_random_for(it->world, &step, it->entities[i]);
        walker[i].x += qn_random_normal(&own, 0, 1);
        walker[i].face = qn_random_int(&own, 1, 6);
    }
}

// The two runs would cancel out if they drew the same.
static void stir(qn_iter *it, void *context) {
    (void)context;
    static const char *const texts[] = {".a += random()", ".a -= random()"};
    for (size_t i = 0; i < 2; i++) {
        qn_update *update = qn_update_create(qn_system_query(it, 0), texts[i]);
        qn_update_run(update, NULL);
        qn_update_destroy(update);
    }
}

static void note_order(qn_iter *it, void *context) {
    (void)context;
    Order *order = qn_write_resource(it, Order);
    for (size_t i = 0; i < it->count; i++) {
        order->digest = order->digest * 31 + it->entities[i];
    }
}

static void open_game(fixture *test, uint32_t threads, uint64_t seed) {
    fixture_open(test, &(qn_world_desc){.threads = threads, .seed = seed});
    QN_REGISTER(test->world, Walker, Noise, Order, Odd);
    const qn_system_desc systems[] = {
        {.name = "walk", .query = "mut Walker", .batch = walk, .parallel = true, .grain = 64},
        {.name = "stir", .query = "mut Noise", .run = stir},
        {.name = "order", .query = "mut res Order, Odd", .batch = note_order, .shuffled = true},
    };
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        assert_ok(qn_system_add(test->world, &systems[i]));
    }
}

static void populate(qn_world *world, qn_entity *walkers) {
    assert_ok(qn_spawn_many(world, WALKERS, walkers, QN(Walker), QN(Noise)));
    for (size_t i = 1; i < WALKERS; i += 2) {
        assert_ok(qn_add(world, walkers[i], Odd));
    }
    assert_ok(qn_set_resource(world, Order));
}

static uint64_t play(qn_world *world, int steps) {
    for (int i = 0; i < steps; i++) {
        assert_ok(qn_step(world, 0.5F));
    }
    return hash_now(world);
}

static void a_game_repeats_on_any_threads_and_across_saves(void **state) {
    (void)state;
    qn_entity walkers[WALKERS];
    uint64_t by_seed[2];
    for (uint64_t seed = 0; seed < 2; seed++) {
        fixture whole;
        open_game(&whole, 1, seed);
        populate(whole.world, walkers);
        qn_checkpoint *start = qn_checkpoint_take(whole.world);
        play(whole.world, 1);
        const double first = qn_get(whole.world, walkers[0], Walker)->x;
        const uint64_t first_order = qn_get_resource(whole.world, Order)->digest;
        assert_true(qn_get(whole.world, walkers[0], Noise)->a != 0);
        assert_ok(qn_set_resource(whole.world, Order));
        play(whole.world, 1);
        assert_true(qn_get(whole.world, walkers[0], Walker)->x != 2 * first);
        assert_int_not_equal(qn_get_resource(whole.world, Order)->digest, first_order);
        assert_ok(qn_checkpoint_restore(whole.world, start));
        const uint64_t expected = play(whole.world, 8);
        by_seed[seed] = qn_get_resource(whole.world, Order)->digest;
        fixture_close(&whole);

        fixture saved;
        fixture resumed;
        open_game(&saved, 4, seed);
        populate(saved.world, walkers);
        play(saved.world, 4);
        qn_snapshot_load_desc load = {.replace = true};
        void *bytes = qn_snapshot_save_bytes(saved.world, NULL, &load.length);
        load.bytes = bytes;
        open_game(&resumed, 3, 99);
        assert_ok(qn_snapshot_load(resumed.world, &load));
        assert_int_equal(play(resumed.world, 4), expected);
        qn_memory_resize(saved.world, bytes, 0);
        fixture_close(&saved);
        fixture_close(&resumed);
    }
    assert_int_not_equal(by_seed[0], by_seed[1]);
}

// Saved games rely on these numbers. They were worked out apart from the library.
static void the_numbers_are_the_same_in_every_version_and_on_every_platform(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    assert_ok(qn_random_set_seed(world, 7));
    qn_random random;
    assert_ok(qn_random_take(world, "dice", &random));
    assert_ok(qn_random_take(world, "dice", &random));
    assert_int_equal(qn_random_bits(&random), UINT64_C(0xaebab08fef40d26b));
    assert_int_equal(qn_random_int(&random, 1, 1000000), 642921);
    assert_ok(qn_random_of_step(world, "dice", &random));
    random = qn_random_for(world, &random, UINT64_C(1) << 32 | 5);
    assert_exactly(qn_random_float(&random), 0x1.2c3f355cc3429p-1);
}

static void run_update(qn_world *world, const char *query, const char *text) {
    assert_ok(qn_update_run(qn_update_create(qn_query_of(world, query), text), NULL));
}

static size_t list_matches(qn_query *query, qn_entity *entities) {
    size_t count = 0;
    for (qn_iter it = qn_query_iter(query); qn_next(&it); count += it.count) {
        memcpy(entities + count, it.entities, it.count * sizeof *entities);
        assert_true(qn_query_count(query) >= count + it.count);
    }
    return count;
}

static void updates_and_shuffles_do_not_depend_on_where_the_rows_lie(void **state) {
    (void)state;
    fixture tests[2];
    qn_entity walkers[WALKERS];
    qn_entity orders[2][WALKERS];
    for (size_t i = 0; i < 2; i++) {
        fixture_open(&tests[i], NULL);
        qn_world *world = tests[i].world;
        QN_REGISTER(world, Walker, Noise, Order);
        qn_register(world, Odd, .is.sparse = i == 1);
        populate(world, walkers);
        run_update(world, "mut Noise, Odd", ".a = random(), .b = random()");
        run_update(world, "mut Walker", ".x = normal(), .face = if(chance(0.25), 1, 0)");
        qn_query *query = qn_query_create(world, &(qn_query_desc){.text = "Odd", .shuffled = true});
        assert_int_equal(list_matches(query, orders[i]), WALKERS / 2);
    }
    assert_memory_equal(orders[0], orders[1], WALKERS / 2 * sizeof(qn_entity));
    double sums[3] = {0};
    for (size_t i = 0; i < WALKERS; i++) {
        const Noise *noise = qn_get(tests[0].world, walkers[i], Noise);
        const Walker *walker = qn_get(tests[0].world, walkers[i], Walker);
        assert_memory_equal(noise, qn_get(tests[1].world, walkers[i], Noise), sizeof *noise);
        assert_memory_equal(walker, qn_get(tests[1].world, walkers[i], Walker), sizeof *walker);
        assert_true((noise->a != noise->b) == (i % 2 == 1) && noise->a >= 0 && noise->a < 1);
        sums[0] += (double)noise->a;
        sums[1] += walker->x * walker->x;
        sums[2] += (double)walker->face;
    }
    // Each is within four standard deviations.
    assert_true(fabs(sums[0] - 150) < 20 && fabs(sums[1] - 600) < 140 && fabs(sums[2] - 150) < 43);
    fixture_close(&tests[0]);
    fixture_close(&tests[1]);
}

static void each_link_each_pair_and_each_run_draws_anew(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    qn_register(world, Bond, .is = {.relation = true, .many = true});
    qn_entity ends[3];
    assert_ok(qn_spawn_arrays(world, 3, ends, NULL, 0));
    assert_ok(qn_link(world, ends[0], Bond, ends[1]));
    assert_ok(qn_link(world, ends[0], Bond, ends[2]));
    static const char *const forms[][2] = {
        {"mut Bond", "Bond.strength = random()"},
        {"mut Bond @o, Bond[@o]", "Bond[@o].strength = random()"}};
    double last = 0;
    for (size_t i = 0; i < 4; i++) {
        run_update(world, forms[i / 2][0], forms[i / 2][1]);
        double first = qn_get_link(world, ends[0], Bond, ends[1])->strength;
        assert_true(first != last && first != qn_get_link(world, ends[0], Bond, ends[2])->strength);
        last = first;
    }
}

static void every_order_of_a_shuffled_query_is_equally_likely(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    QN_REGISTER(world, Walker);
    assert_ok(qn_spawn_many(world, 3, NULL, QN(Walker)));
    assert_non_null(qn_index_create(world, "Walker.face"));
    qn_query_desc desc = {.text = "Walker, Walker.face == 0", .shuffled = true};
    qn_query *query = qn_query_create(world, &desc);
    int counts[6] = {0};
    for (int i = 0; i < 6000; i++) {
        qn_entity order[3];
        assert_int_equal(list_matches(query, order), 3);
        counts[2 * ((order[0] > order[1]) + (order[0] > order[2])) + (order[1] > order[2])]++;
    }
    for (size_t i = 0; i < 6; i++) {
        assert_in_range(counts[i], 880, 1120);
    }
}

static void what_makes_no_sense_is_refused(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    QN_REGISTER(world, Walker);
    qn_query_desc desc = {.text = "mut Walker ChildOf:Walker", .shuffled = true};
    assert_null(qn_query_create(world, &desc));
    assert_reported(test, QN_ERROR_CONFLICT, "cannot also be shuffled");
    desc = (qn_query_desc){.text = "Walker", .sort_by = "Walker.x", .shuffled = true};
    assert_null(qn_query_create(world, &desc));
    assert_reported(test, QN_ERROR_CONFLICT, "both sorted and shuffled");
    static const char *const faults[][2] = {
        {"Walker.x = random(6)", "expected"},
        {"Walker.x = chance(0.5)", "this gives a condition"},
        {"Walker.x = if(random(), 1, 2)", "this gives a number"},
        {"Name.value = random()", "not computed"},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        assert_null(qn_update_create(qn_query_of(world, "mut Walker mut Name"), faults[i][0]));
        assert_reported(test, QN_ERROR_INVALID, faults[i][1]);
    }
}

static void a_first_step_that_runs_out_of_memory_says_so_and_leaks_nothing(void **state) {
    (void)state;
    size_t refusals = 1;
    for (size_t nth = 1; refusals > 0; nth++) {
        fixture test;
        open_game(&test, 1, 0);
        qn_spawn(test.world, QN(Walker), QN(Noise), QN(Odd));
        assert_ok(qn_set_resource(test.world, Order));
        allocator_fail(&test.allocator, nth, FAIL_ONCE);
        if (qn_step(test.world, 0) != QN_OK) {
            assert_reported(&test, QN_ERROR_MEMORY, "memory");
        }
        refusals = test.allocator.refusals;
        allocator_recover(&test.allocator);
        play(test.world, 2);
        assert_true(qn_clock_read(test.world).passes > 0);
        fixture_close(&test);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_game_repeats_on_any_threads_and_across_saves),
        WORLD_TEST(the_numbers_are_the_same_in_every_version_and_on_every_platform),
        cmocka_unit_test(updates_and_shuffles_do_not_depend_on_where_the_rows_lie),
        WORLD_TEST(each_link_each_pair_and_each_run_draws_anew),
        WORLD_TEST(every_order_of_a_shuffled_query_is_equally_likely),
        WORLD_TEST(what_makes_no_sense_is_refused),
        cmocka_unit_test(a_first_step_that_runs_out_of_memory_says_so_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
