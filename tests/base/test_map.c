#include "base/map.h"
#include "support/fixture.h"
#include "world/core/heap.h"

#include <stdlib.h>

// Keys like those of links: two small numbers.
static uint64_t key_of(uint32_t number) {
    return qn_pair(number / 7, number % 7 * 1000);
}

// Removals leave runs that wrap around the end, at sizes that are no power of two.
static void a_map_agrees_with_an_array_as_keys_come_and_go(void **state) {
    const qn_heap *heap = qn_world_heap(((fixture *)*state)->world);
    static const uint32_t key_counts[] = {3, 4, 16, 70001};
    uint64_t random = 1;
    for (size_t round = 0; round < sizeof key_counts / sizeof *key_counts; round++) {
        const uint32_t keys = key_counts[round];
        bool *present = calloc(keys, sizeof *present);
        qn_map map = {0};
        uint32_t count = 0;
        for (uint32_t step = 0; step < 1000 + 3 * keys; step++) {
            random = random * UINT64_C(6364136223846793005) + 1;
            const uint32_t number = (uint32_t)(random >> 33) % keys;
            assert_int_equal(qn_map_get(&map, key_of(number)),
                             present[number] ? number : QN_NO_INDEX);
            if (!present[number]) {
                assert_true(qn_map_reserve(heap, &map, ++count));
                qn_map_put(&map, key_of(number), number);
                present[number] = true;
            } else if ((random >> 20) % 3 == 0) {
                qn_map_remove(&map, key_of(number));
                present[number] = false;
                count--;
            }
        }
        assert_true(qn_map_shrink(heap, &map));
        assert_int_equal(map.count, count);
        for (uint32_t number = 0; number < keys; number++) {
            assert_int_equal(qn_map_get(&map, key_of(number)),
                             present[number] ? number : QN_NO_INDEX);
        }
        qn_map_free(heap, &map);
        free(present);
    }
}

static void a_large_map_has_little_spare_room_and_seldom_grows(void **state) {
    fixture *test = *state;
    const qn_heap *heap = qn_world_heap(test->world);
    const size_t before = test->allocator.allocations;
    qn_map map = {0};
    for (uint32_t count = 1; count <= 300000; count++) {
        assert_true(qn_map_reserve(heap, &map, count));
        assert_true(count < 40000 || qn_map_capacity(&map) <= count + count / 4);
    }
    assert_in_range(test->allocator.allocations - before, 1, 25);
    qn_map_free(heap, &map);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_map_agrees_with_an_array_as_keys_come_and_go),
        WORLD_TEST(a_large_map_has_little_spare_room_and_seldom_grows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
