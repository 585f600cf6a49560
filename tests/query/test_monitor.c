// A monitor's turnover adds up to what its filter matches, for random filters in a changing world.
#include "sdk/core.h"
#include "support/filter_world.h"
#include "support/fixture.h"
#include "world/core/core.h"

#include <stdlib.h>

enum {
    MONITORS = 6
};

QN_TAG(Seen);
QN_TAG(Secret);

typedef struct follower {
    qn_monitor *monitor;
    qn_query *query;
    qn_entity members[FILTER_MAX_ACTORS + 1]; // by slot
    size_t count;
} follower;

static void start_following(fixture *test, filter_world *in, follower *f) {
    filter_text text;
    do {
        filter_query query = filter_invent(&in->random, FILTER_EVERYTHING);
        text = filter_as_text(&query);
        f->monitor = qn_monitor_create(test->world, &(qn_monitor_desc){.filter = text.text});
        if (f->monitor == NULL) {
            assert_reported(test, QN_ERROR_INVALID, "cannot follow the filter");
        }
    } while (f->monitor == NULL);
    f->query = fixture_query(test, text.text);
}

static size_t poll_and_check(follower *f) {
    qn_turnover turnover;
    assert_ok(qn_monitor_poll(f->monitor, false, &turnover));
    for (size_t i = 0; i < turnover.left_count; i++) {
        assert_int_equal(f->members[qn_entity_slot(turnover.left[i])], turnover.left[i]);
        f->members[qn_entity_slot(turnover.left[i])] = 0;
    }
    for (size_t i = 0; i < turnover.entered_count; i++) {
        assert_int_equal(f->members[qn_entity_slot(turnover.entered[i])], 0);
        f->members[qn_entity_slot(turnover.entered[i])] = turnover.entered[i];
    }
    f->count += turnover.entered_count - turnover.left_count;
    size_t matches = 0;
    for (qn_iter it = qn_query_iter(f->query); qn_next(&it); matches += it.count) {
        for (size_t row = 0; row < it.count; row++) {
            if (f->members[qn_entity_slot(it.entities[row])] != it.entities[row]) {
                fail_test("\"%s\": a match has not entered", qn_query_text(f->query));
            }
        }
        assert_int_equal(qn_monitor_leading(f->monitor, it.entities, it.count), it.count);
    }
    if (matches != f->count) {
        fail_test("\"%s\": an entity has not left", qn_query_text(f->query));
    }
    return turnover.left_count;
}

static void turnover_adds_up_to_the_matches(void **state) {
    (void)state;
    size_t left = 0;
    for (unsigned seed = 0; seed < 60; seed++) {
        fixture test;
        fixture_open(&test, NULL);
        filter_world *in = filter_world_create(test.world, seed, seed % 2 == 0 ? 0 : seed * 37);
        follower *followers = calloc(MONITORS, sizeof *followers);
        qn_store_of(test.world)->tick = UINT32_MAX - 100;
        for (int i = 0; i < MONITORS; i++) {
            start_following(&test, in, &followers[i]);
        }
        for (int step = 0; step < 200; step++) {
            filter_world_edit(in);
            for (int i = 0; i < MONITORS; i++) {
                left += random_one_in(&in->random, 1 + 2 * i) ? poll_and_check(&followers[i]) : 0;
            }
        }
        for (int i = 0; i < MONITORS; i++) {
            qn_monitor_destroy(followers[i].monitor);
        }
        free(followers);
        free(in);
        fixture_close(&test);
    }
    assert_true(left > 500);
}

static qn_turnover poll(qn_monitor *monitor) {
    qn_turnover turnover;
    assert_ok(qn_monitor_poll(monitor, false, &turnover));
    return turnover;
}

static void each_stay_has_a_name_of_its_own(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    QN_REGISTER(world, Seen);
    qn_monitor *monitor = qn_monitor_create(world, &(qn_monitor_desc){"Seen", true});
    qn_entity entity = qn_spawn(world, QN(Seen), QN(Disabled));
    assert_int_equal(qn_monitor_stay(monitor, entity), 0);
    assert_int_equal(poll(monitor).entered_count, 1);
    uint64_t first = qn_monitor_stay(monitor, entity);

    qn_remove(world, entity, Seen);
    qn_add(world, entity, Seen);
    assert_int_equal(poll(monitor).entered_count, 0);
    assert_int_equal(qn_monitor_stay(monitor, entity), first);

    qn_remove(world, entity, Seen);
    assert_int_equal(poll(monitor).left_count, 1);
    qn_add(world, entity, Seen);
    poll(monitor);
    assert_int_equal(qn_monitor_stay(monitor, entity), first + (UINT64_C(1) << 32));
    qn_monitor_destroy(monitor);
}

static void a_hiding_tag_that_is_registered_later_hides(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    qn_monitor *monitor = qn_monitor_create(world, NULL);
    qn_entity entity = qn_spawn(world);
    assert_int_equal(poll(monitor).entered_count, 1);
    qn_register(world, Secret, .is.hides = true);
    assert_int_equal(poll(monitor).left_count, 0);
    qn_add(world, entity, Secret);
    assert_int_equal(poll(monitor).left_count, 1);
    qn_monitor_destroy(monitor);
}

static void a_monitor_may_be_destroyed_after_its_world(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    qn_monitor *first = qn_monitor_create(world, NULL);
    qn_monitor *second = qn_monitor_create(world, &(qn_monitor_desc){.filter = "ChildOf"});
    assert_ok(qn_link(world, qn_spawn(world), ChildOf, qn_spawn(world, QN(Name, {"top"}))));
    assert_int_equal(poll(first).entered_count, 2);
    qn_world_destroy(world);
    test->world = NULL;

    qn_turnover turnover;
    assert_refused(test, qn_monitor_poll(first, false, &turnover), QN_ERROR_STATE, "destroyed");
    assert_int_equal(qn_spawn(world), 0);
    assert_reported(test, QN_ERROR_STATE, "destroyed");
    qn_monitor_destroy(first);
    qn_monitor_destroy(second);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(turnover_adds_up_to_the_matches),
        WORLD_TEST(each_stay_has_a_name_of_its_own),
        WORLD_TEST(a_hiding_tag_that_is_registered_later_hides),
        WORLD_TEST(a_monitor_may_be_destroyed_after_its_world),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
