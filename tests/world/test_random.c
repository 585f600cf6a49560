#include "support/fixture.h"
#include "world/random/keys.h"
#include "world/random/philox.h"

#include <math.h>
#include <string.h>

QN_COMPONENT(Roll, (int64_t, face));

static qn_random take(qn_world *world, const char *stream) {
    qn_random random;
    assert_ok(qn_random_take(world, stream, &random));
    return random;
}

static uint64_t take_bits(qn_world *world, const char *stream) {
    qn_random random = take(world, stream);
    return qn_random_bits(&random);
}

// The first `count` words of a stream in a world that does nothing else.
static void list_stream(uint64_t seed, const char *stream, uint64_t *words, size_t count) {
    fixture test;
    fixture_open(&test, &(qn_world_desc){.seed = seed});
    for (size_t i = 0; i < count; i++) {
        words[i] = take_bits(test.world, stream);
    }
    fixture_close(&test);
}

// The known answers that come with Random123, the authors' own library.
static void philox_gives_its_published_values(void **state) {
    (void)state;
    static const struct {
        uint32_t counter[4];
        uint32_t key[2];
        uint32_t result[4];
    } known[] = {
        {{0, 0, 0, 0}, {0, 0}, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
        {{0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff},
         {0xffffffff, 0xffffffff},
         {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
        {{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344},
         {0xa4093822, 0x299f31d0},
         {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}},
    };
#define JOINED(words, first) ((uint64_t)(words)[(first) + 1] << 32 | (words)[first])
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        qn_philox_block counter = {JOINED(known[i].counter, 0), JOINED(known[i].counter, 2)};
        qn_philox_block result = qn_philox(JOINED(known[i].key, 0), counter);
        assert_int_equal(result.low, JOINED(known[i].result, 0));
        assert_int_equal(result.high, JOINED(known[i].result, 2));
    }
    qn_random zero = {0};
    assert_int_equal(qn_random_bits(&zero), JOINED(known[0].result, 0));
    assert_int_equal(qn_random_bits(&zero), JOINED(known[0].result, 2));
}

static void a_stream_follows_from_the_seed_and_its_name_alone(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    uint64_t dice[3];
    uint64_t other[3];
    list_stream(7, "dice", dice, 3);
    assert_int_not_equal(dice[0], dice[1]);
    list_stream(8, "dice", other, 3);
    assert_int_not_equal(dice[0], other[0]);
    list_stream(7, "cards", other, 3);
    assert_int_not_equal(dice[0], other[0]);

    assert_int_equal(qn_world_get_stats(world).entities, 0);
    take(world, "dice");
    assert_ok(qn_random_set_seed(world, 7));
    assert_int_equal(qn_random_seed(world), 7);
    static const char *const others[] = {"zebra", "apple", "mango"};
    for (size_t i = 0; i < 3; i++) {
        take(world, others[i]);
        assert_int_equal(take_bits(world, "dice"), dice[i]);
        assert_int_equal(take_bits(world, "cards"), other[i]);
    }
}

static void draws_do_not_wait_for_the_queue_that_brings_the_resource(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    uint64_t dice[4];
    list_stream(0, "dice", dice, 4);
    QN_REGISTER(world, Roll);
    qn_spawn(world, QN(Roll));
    for (qn_iter it = qn_query_iter(qn_query_of(world, "Roll")); qn_next(&it);) {
        assert_int_equal(take_bits(it.world, "dice"), dice[0]);
        assert_int_equal(take_bits(it.world, "dice"), dice[1]);
        assert_int_equal(take_bits(world, "dice"), dice[2]);
        assert_int_equal(qn_world_get_stats(world).entities, 1);
    }
    assert_int_equal(qn_world_get_stats(world).entities, 2);
    assert_int_equal(take_bits(world, "dice"), dice[3]);

    // What is still waiting when the world ends is freed.
    assert_ok(qn_world_clear(world));
    qn_defer_begin(world);
    assert_int_equal(take_bits(world, "dice"), dice[0]);
}

static void take_in_system(qn_iter *it, void *status) {
    qn_random random;
    *(qn_status *)status = qn_random_take(it->world, "dice", &random);
}

static void misuse_is_refused_by_name(void **state) {
    fixture *test = *state;
    qn_random random;
    assert_refused(test, qn_random_take(test->world, "", &random), QN_ERROR_INVALID, "a name");
    assert_refused(test, qn_random_take(test->world, NULL, &random), QN_ERROR_INVALID, "a name");
    assert_refused(test, qn_random_take(test->world, "dice", NULL), QN_ERROR_INVALID, "null");
    qn_status status = QN_OK;
    qn_system_desc desc = {.name = "roll", .run = take_in_system, .context = &status};
    assert_ok(qn_system_add(test->world, &desc));
    assert_refused(test, qn_step(test->world, 0), QN_ERROR_STATE, "'dice' in a system");
    assert_status(status, QN_ERROR_STATE);

    qn_type impostor = {.kind = QN_KIND_STRUCT, .name = "QuoinRandom"};
    qn_component_register(test->world, &(qn_component_desc){.type = &impostor});
    assert_refused(test, qn_random_take(test->world, "dice", &random), QN_ERROR_CONFLICT,
                   "QuoinRandom is already registered with another layout");
}

// Pearson's statistic, for counts that should all be equal.
static double chi_squared(const int *counts, size_t count, int draws) {
    double expected = (double)draws / (double)count;
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += (counts[i] - expected) * (counts[i] - expected) / expected;
    }
    return sum;
}

enum {
    DRAWS = 60000
};

// What chance exceeds once in a thousand times, with five degrees of freedom.
static const double most_for_six = 20.5;

static void integers_are_unbiased_over_any_range(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    qn_random random = take(world, "dice");
    int faces[6] = {0};
    int sixths[6] = {0};
    int of_entities[6] = {0};
    // The remainder of a word would favour the first third of this range two to one.
    const int64_t sixth = INT64_C(1) << 61;
    for (int i = 0; i < DRAWS; i++) {
        int64_t face = qn_random_int(&random, 3, -2);
        assert_true(face >= -2 && face <= 3);
        faces[face + 2]++;
        uint64_t wide = (uint64_t)qn_random_int(&random, -3 * sixth, 3 * sixth - 1);
        sixths[(wide + 3 * (uint64_t)sixth) / (uint64_t)sixth]++;
        qn_random own = qn_random_for(world, &random, (qn_entity)i);
        of_entities[qn_random_int(&own, 0, 5)]++;
    }
    assert_true(chi_squared(faces, 6, DRAWS) < most_for_six);
    assert_true(chi_squared(sixths, 6, DRAWS) < most_for_six);
    assert_true(chi_squared(of_entities, 6, DRAWS) < most_for_six);
    assert_true(qn_random_int(&random, INT64_MIN, INT64_MIN) == INT64_MIN);
    assert_true(qn_random_int(&random, INT64_MIN, INT64_MAX) !=
                qn_random_int(&random, INT64_MIN, INT64_MAX));
}

static void every_order_of_a_shuffle_is_equally_likely(void **state) {
    qn_random random = take(((fixture *)*state)->world, "cards");
    int orders[6] = {0};
    for (int i = 0; i < DRAWS; i++) {
        int items[3] = {0, 1, 2};
        qn_random_shuffle(&random, items, 3, sizeof *items);
        assert_int_equal(1 << items[0] | 1 << items[1] | 1 << items[2], 7);
        orders[2 * items[0] + (items[1] > items[2])]++;
    }
    assert_true(chi_squared(orders, 6, DRAWS) < most_for_six);
    qn_random_shuffle(&random, NULL, 0, 1);
}

static void reals_have_their_distributions(void **state) {
    qn_random random = take(((fixture *)*state)->world, "noise");
    int uniform[6] = {0};
    int normal[6] = {0};
    int hits = 0;
    for (int i = 0; i < DRAWS; i++) {
        double real = qn_random_float(&random);
        assert_true(real >= 0 && real < 1);
        uniform[(int)(real * 6)]++;
        double standard = (qn_random_normal(&random, 10, 2) - 10) / 2;
        normal[(int)(3 * erfc(-standard / sqrt(2)))]++;
        hits += qn_random_chance(&random, 0.25);
        assert_false(qn_random_chance(&random, 0) || !qn_random_chance(&random, 1));
    }
    assert_true(chi_squared(uniform, 6, DRAWS) < most_for_six);
    assert_true(chi_squared(normal, 6, DRAWS) < most_for_six);
    assert_in_range(hits, DRAWS / 4 - 400, DRAWS / 4 + 400);
}

static void a_normal_agrees_with_the_c_library_but_for_rounding(void **state) {
    qn_random random = take(((fixture *)*state)->world, "noise");
    for (int i = 0; i < DRAWS; i++) {
        qn_random copy = random;
        double drawn = qn_random_normal(&random, 0, 1);
        double x = 2 * qn_random_float(&copy) - 1;
        double y = 2 * qn_random_float(&copy) - 1;
        double square = x * x + y * y;
        if (square < 1) {
            assert_true(fabs(drawn - x * sqrt(-2 * log(square) / square)) <= 1e-15 * fabs(drawn));
        }
    }
}

static void filling_gives_what_single_draws_do(void **state) {
    qn_random one = take(((fixture *)*state)->world, "noise");
    qn_random many = one;
    int64_t ints[5];
    double floats[5];
    double normals[5];
    qn_random_fill_ints(&many, ints, 5, 1, 100);
    qn_random_fill_floats(&many, floats, 5);
    qn_random_fill_normals(&many, normals, 5, 1, 2);
    for (size_t i = 0; i < 5; i++) {
        assert_int_equal(ints[i], qn_random_int(&one, 1, 100));
    }
    for (size_t i = 0; i < 5; i++) {
        assert_exactly(floats[i], qn_random_float(&one));
    }
    for (size_t i = 0; i < 5; i++) {
        assert_exactly(normals[i], qn_random_normal(&one, 1, 2));
    }
}

static void a_take_that_runs_out_of_memory_leaves_the_stream_where_it_was(void **state) {
    (void)state;
    static const char *const streams[] = {"dice", "cards"};
    uint64_t expected[2];
    list_stream(0, streams[0], &expected[0], 1);
    list_stream(0, streams[1], &expected[1], 1);
    size_t refusals = 1;
    for (size_t nth = 1; refusals > 0; nth++) {
        fixture test;
        fixture_open(&test, NULL);
        allocator_fail(&test.allocator, nth, FAIL_ONCE);
        for (size_t i = 0; i < 2; i++) {
            qn_random random;
            if (qn_random_take(test.world, streams[i], &random) != QN_OK) {
                assert_reported(&test, QN_ERROR_MEMORY, "memory");
                assert_int_equal(qn_world_get_stats(test.world).entities, i);
                random = take(test.world, streams[i]);
            }
            assert_int_equal(qn_random_bits(&random), expected[i]);
        }
        refusals = test.allocator.refusals;
        assert_true(refusals > 0 || nth > 5);
        fixture_close(&test);
    }
}

static void a_seeded_world_is_made_whole_or_not_at_all(void **state) {
    (void)state;
    for (size_t nth = 1;; nth++) {
        fixture test = {0};
        qn_world_desc desc = fixture_describe(&test, &(qn_world_desc){.seed = 7});
        allocator_fail(&test.allocator, nth, FAIL_ONCE);
        qn_world *world = qn_world_create(&desc);
        assert_true(world == NULL || qn_world_get_stats(world).entities == 1);
        qn_world_destroy(world);
        assert_int_equal(test.allocator.live_blocks, 0);
        if (test.allocator.refusals == 0) {
            return;
        }
    }
}

static void keys_for_many_are_those_of_each_entity(void **state) {
    const fixture *test = *state;
    qn_random parent;
    assert_ok(qn_random_take(test->world, "keys", &parent));
    qn_entity entities[37];
    uint64_t keys[COUNT_OF(entities)];
    for (size_t i = 0; i < COUNT_OF(entities); i++) {
        // A slot that is used again has a new generation, in the handle's other half.
        assert_ok(qn_despawn(test->world, qn_spawn(test->world)));
        keys[i] = entities[i] = qn_spawn(test->world);
    }
    qn_random_keys_for(test->world, &parent, keys, COUNT_OF(keys));
    for (size_t i = 0; i < COUNT_OF(entities); i++) {
        assert_int_equal(keys[i], qn_random_for(test->world, &parent, entities[i]).key_);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(philox_gives_its_published_values),
        WORLD_TEST(a_stream_follows_from_the_seed_and_its_name_alone),
        WORLD_TEST(draws_do_not_wait_for_the_queue_that_brings_the_resource),
        WORLD_TEST(misuse_is_refused_by_name),
        WORLD_TEST(integers_are_unbiased_over_any_range),
        WORLD_TEST(every_order_of_a_shuffle_is_equally_likely),
        WORLD_TEST(reals_have_their_distributions),
        WORLD_TEST(a_normal_agrees_with_the_c_library_but_for_rounding),
        WORLD_TEST(filling_gives_what_single_draws_do),
        cmocka_unit_test(a_take_that_runs_out_of_memory_leaves_the_stream_where_it_was),
        cmocka_unit_test(a_seeded_world_is_made_whole_or_not_at_all),
        WORLD_TEST(keys_for_many_are_those_of_each_entity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
