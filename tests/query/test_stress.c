// The stress build moves values at each write, and the library's own pointers follow them.
#include "base/compiler.h"
#include "sample.h"

static void a_write_moves_values_in_the_stress_build_alone(void **state) {
    qn_world *world = sample_world(*state);
    const qn_entity knight = qn_spawn(world, QN(Armor, {1}));
    const uintptr_t before = (uintptr_t)qn_get(world, knight, Armor);
    assert_ok(qn_set(world, knight, Armor, {2}));
    assert_int_equal((uintptr_t)qn_get(world, knight, Armor) != before, QN_STRESS);
}

static void targets_are_read_where_they_lie_after_direct_writes(void **state) {
    qn_world *world = sample_world(*state);
    const qn_entity leader = qn_spawn(world, QN(Armor, {0}));
    assert_ok(qn_link(world, qn_spawn(world, QN(Player)), Follows, leader));
    assert_ok(qn_link(world, qn_spawn(world, QN(Enemy)), Follows, leader));
    qn_query *query = fixture_query(*state, "Follows:Armor");
    int writes = 0;
    for (int run = 0; run < 2; run++) {
        for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
            assert_int_equal((int)qn_read_target(&it, Follows, Armor)[0]->rating, writes);
            writes++;
            assert_ok(qn_set(world, leader, Armor, {(float)writes}));
        }
    }
    assert_int_equal(writes, 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORAGE_TESTS(a_write_moves_values_in_the_stress_build_alone),
        WORLD_TEST(targets_are_read_where_they_lie_after_direct_writes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
