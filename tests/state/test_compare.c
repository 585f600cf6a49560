// The hash and the comparison agree on what makes two states differ.
#include "village.h"

#include <math.h>

typedef struct people {
    qn_world *world;
    qn_entity ann;
    qn_entity bob;
    qn_entity cat;
} people;

// Each edit differs from its fellow in one respect alone.
static void edit(people in, int which, bool second) {
    qn_world *world = in.world;
    switch (which) {
    case 0:
        ((Stop *)qn_get_mut(world, in.ann, Route)->stops.items)[1].wait = second ? 0 : -0.0F;
        break;
    case 1:
        qn_string_set(world, &qn_get_mut(world, in.bob, Villager)->motto, second ? "x" : "");
        break;
    case 2:
        assert_ok(second ? qn_add(world, in.cat, Elder) : QN_OK);
        break;
    case 3:
        assert_ok(qn_link(world, in.cat, Trusts, in.ann, {second ? "old" : "wise"}));
        break;
    case 4:
        assert_ok(qn_replace(
            world, in.ann, ChildOf, .count = 2,
            .entities = (qn_entity[]){second ? in.bob : in.cat, second ? in.cat : in.bob}));
        break;
    case 5:
        assert_ok(second ? qn_despawn(world, qn_resource_entity(world, Stop)) : QN_OK);
        break;
    case 6:
        assert_ok(qn_add(world, second ? in.bob : in.cat, Elder));
        assert_ok(qn_remove(world, second ? in.bob : in.cat, Elder));
        break;
    case 7:
        assert_ok(qn_remove(world, second ? in.bob : in.cat, Fever));
        assert_ok(qn_set(world, second ? in.bob : in.cat, Fever, {second ? 38 : 39.5F}));
        break;
    default:
        assert_ok(second ? qn_despawn(world, qn_spawn(world)) : QN_OK);
    }
}

static void the_first_difference_is_named_and_changes_the_hash(void **state) {
    (void)state;
    static const char *const expected[] = {
        "#1.2 (ann): Route.stops[1].wait is -0 in the first world, 0 in the second",
        "#3.1 (bob): Villager.motto is \"\" in the first world, \"x\" in the second",
        "#4.1 (cat): Elder is absent in the first world, present in the second",
        "#4.1 (cat): Trusts[#1.2].why is \"wise\" in the first world, \"old\" in the second",
        "#1.2 (ann): ChildOf source 0 is #4.1 in the first world, #3.1 in the second",
        "#5.1: the entity in slot 5 is #5.1 in the first world, null in the second",
        " in the order of iteration is #3.1 in the first world, #4.1 in the second",
        "Fever: entity 0 of its sparse set is #3.1 in the first world, #4.1 in the second",
        "the handle of spawn 0 from now is #2.2 in the first world, #2.3 in the second",
    };
    for (int which = 0; which < (int)COUNT_OF(expected); which++) {
        fixture sides[2];
        for (int i = 0; i < 2; i++) {
            fixture_open(&sides[i], NULL);
            qn_world *world = sides[i].world;
            village_build(world);
            edit((people){world, qn_lookup(world, 0, "ann"), qn_lookup(world, 0, "ann/bob"),
                          qn_lookup(world, 0, "ann/cat")},
                 which, i == 1);
        }
        qn_difference difference;
        assert_ok(qn_world_compare(sides[0].world, sides[1].world, &difference));
        assert_true(difference.found);
        assert_contains(difference.message, expected[which]);
        assert_int_not_equal(hash_of(sides[0].world), hash_of(sides[1].world));
        if (which == 0) {
            assert_int_equal(difference.entity, qn_lookup(sides[0].world, 0, "ann"));
            assert_int_equal(difference.component.id, QN_ID(Route).id);
            assert_string_equal(difference.field, "stops[1].wait");
        }
        fixture_close(&sides[0]);
        fixture_close(&sides[1]);
    }
}

static void padding_registration_and_emptied_tables_make_no_difference(void **state) {
    (void)state;
    fixture sides[2];
    for (int i = 0; i < 2; i++) {
        fixture_open(&sides[i], NULL);
        qn_world *world = sides[i].world;
        assert_ok(i == 0 ? QN_REGISTER(world, Stop, Fever)
                         : QN_REGISTER(world, Elder, Fever, Stop));
        Stop stop;
        memset(&stop, i == 0 ? 0 : 0xFF, sizeof stop);
        stop.at = 0;
        stop.wait = NAN;
        const qn_entity entity = qn_spawn(world);
        assert_ok(i == 0 ? qn_add(world, entity, Fever) : QN_OK);
        assert_ok(qn_set_id(world, entity, QN_ID(Stop), sizeof stop, &stop));
        assert_ok(qn_add(world, entity, Fever));
    }
    assert_same_state(sides[0].world, sides[1].world);
    fixture_close(&sides[0]);
    fixture_close(&sides[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_difference_is_named_and_changes_the_hash),
        cmocka_unit_test(padding_registration_and_emptied_tables_make_no_difference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
