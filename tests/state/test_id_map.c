// The tables for protocols, beside plain arrays.
#include "support/fixture.h"
#include "support/random.h"

#include <quoin/id_map.h>

enum {
    KEYS = 300,
    HOLDERS = 12,
    TARGETS = 9
};

// Zero, and keys that differ only in one half.
static uint64_t key_at(int index) {
    return (uint64_t)index << (index % 2 == 0 ? 32 : 0);
}

static void a_map_agrees_with_an_array(void **state) {
    const qn_world *world = ((fixture *)*state)->world;
    random_source random = {1};
    qn_id_map map = {0};
    uint64_t expected[KEYS] = {0};
    for (int round = 0; round < 3000; round++) {
        int index = random_below(&random, KEYS);
        expected[index] = random_one_in(&random, 3) ? 0 : random_bits(&random);
        assert_true(expected[index] == 0 || qn_id_map_reserve(world, &map, 1));
        assert_true(qn_id_map_set(&map, key_at(index), expected[index]));
        size_t count = 0;
        for (int i = 0; i < KEYS; i++) {
            assert_true(qn_id_map_get(&map, key_at(i)) == expected[i]);
            count += expected[i] != 0;
        }
        assert_int_equal(map.count, count);
    }
    qn_id_map_free(world, &map);
    assert_int_equal(qn_id_map_get(&map, key_at(1)), 0);
}

static void a_map_without_room_refuses_only_new_keys(void **state) {
    fixture *test = *state;
    qn_id_map map = {0};
    assert_false(qn_id_map_set(&map, 1, 1));
    assert_true(qn_id_map_set(&map, 1, 0));
    assert_true(qn_id_map_reserve(test->world, &map, 5));
    uint64_t taken = 0;
    while (qn_id_map_set(&map, taken, 7)) {
        taken++;
    }
    assert_true(taken >= 5);
    assert_int_equal(qn_id_map_get(&map, taken), 0);
    assert_true(qn_id_map_set(&map, 0, 8));

    assert_false(qn_id_map_reserve(test->world, &map, SIZE_MAX));
    assert_reported(test, QN_ERROR_MEMORY, "more ids");
    allocator_fail(&test->allocator, 1, FAIL_ONCE);
    assert_false(qn_id_map_reserve(test->world, &map, 1));
    assert_reported(test, QN_ERROR_MEMORY, "memory");
    assert_int_equal(map.count, taken);
    assert_int_equal(qn_id_map_get(&map, 0), 8);
    qn_id_map_free(test->world, &map);
}

static qn_referrer holder_at(int index) {
    return (qn_referrer){(uint64_t)index / 2, (uint32_t)index % 2};
}

static void referrers_agree_with_an_array(void **state) {
    fixture *test = *state;
    random_source random = {2};
    qn_referrers *referrers = qn_referrers_create(test->world);
    int expected[TARGETS][HOLDERS] = {{0}};
    for (int round = 0; round < 2000; round++) {
        int holder = random_below(&random, HOLDERS);
        int target = random_below(&random, TARGETS);
        if (random_one_in(&random, 4)) {
            qn_referrers_forget(referrers, holder_at(holder));
            for (int i = 0; i < TARGETS; i++) {
                expected[i][holder] = 0;
            }
        } else {
            assert_true(qn_referrers_reserve(referrers));
            allocator_fail(&test->allocator, 1, FAIL_FROM_THEN_ON);
            assert_true(qn_referrers_note(referrers, holder_at(holder), key_at(target)));
            allocator_recover(&test->allocator);
            expected[target][holder]++;
        }
        int found[TARGETS][HOLDERS] = {{0}};
        for (int i = 0; i < TARGETS; i++) {
            qn_referrer from;
            for (uint32_t at = 0; qn_referrers_next(referrers, key_at(i), &at, &from);) {
                found[i][from.entity * 2 + from.part]++;
            }
        }
        assert_memory_equal(found, expected, sizeof found);
    }
    qn_referrers_destroy(referrers);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_map_agrees_with_an_array),
        WORLD_TEST(a_map_without_room_refuses_only_new_keys),
        WORLD_TEST(referrers_agree_with_an_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
