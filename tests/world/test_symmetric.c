// What the model tests leave out of symmetric relations: refusals, events and change terms.
#include "support/fixture.h"

QN_COMPONENT(Allied, (int32_t, trust));
QN_TAG(Married);

static const qn_component_options mutual = {.relation = true, .many = true, .symmetric = true};

static void free_nothing(void *value, void *context) {
    (void)value;
    (void)context;
}

static void options_that_make_no_sense_are_refused(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    qn_register(world, Allied, .is.symmetric = true);
    assert_reported(test, QN_ERROR_INVALID, "only for a relation");
    qn_register(world, Allied, .is = {.relation = true, .symmetric = true, .acyclic = true});
    assert_reported(test, QN_ERROR_INVALID, "both `symmetric` and `acyclic`");
    qn_register(world, Married, .is.relation = true);
    qn_register(world, Married, .is = {.relation = true, .symmetric = true});
    assert_reported(test, QN_ERROR_CONFLICT, "without `symmetric`");
    qn_register(world, Allied, .is = mutual);
    qn_register(world, Allied, .hooks.free = free_nothing);
    assert_reported(test, QN_ERROR_INVALID, "needs a `copy` hook");
}

static void data_is_not_written_in_place(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    qn_register(world, Allied, .is = mutual);
    qn_entity ann = qn_spawn(world);
    qn_entity bob = qn_spawn(world);
    assert_ok(qn_link(world, ann, Allied, bob, {1}));
    assert_null(qn_get_link_mut(world, ann, Allied, bob));
    assert_reported(test, QN_ERROR_INVALID, "link again with the new data");
    assert_null(qn_query_create(world, &(qn_query_desc){.text = "mut Allied"}));
    assert_reported(test, QN_ERROR_INVALID, "link again with the new data");
}

// A loop that may write everything makes the sets that are queued ahead of their turn.
static void queued_data_reaches_both_ends_past_a_writing_loop(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    qn_register(world, Allied, .is = mutual);
    qn_entity ann = qn_spawn(world, QN(Name, {"ann"}));
    qn_entity bob = qn_spawn(world);
    assert_ok(qn_link(world, ann, Allied, bob, {1}));
    qn_query *writer = fixture_query(test, "mut *");
    for (qn_iter it = qn_query_iter(fixture_query(test, "Name")); qn_next(&it);) {
        assert_ok(qn_link(it.world, ann, Allied, bob, {2}));
        for (qn_iter inner = qn_query_iter(writer); qn_next(&inner);) {
        }
    }
    assert_int_equal(qn_get_link(world, ann, Allied, bob)->trust, 2);
    assert_int_equal(qn_get_link(world, bob, Allied, ann)->trust, 2);
}

static void add_trust(const qn_event *event, void *sum) {
    *(int *)sum += ((const Allied *)event->value)->trust;
}

static size_t run(qn_query *query) {
    size_t count = 0;
    for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
        count += it.count;
    }
    return count;
}

static void new_data_is_a_change_of_both_ends(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    qn_register(world, Allied, .is = mutual);
    qn_entity ann = qn_spawn(world);
    qn_entity bob = qn_spawn(world);
    qn_query *changed = fixture_query(test, "Entity, >Allied");
    assert_ok(qn_link(world, ann, Allied, bob, {1}));
    assert_ok(qn_link(world, ann, Allied, ann, {1}));
    assert_int_equal(run(changed), 2);
    int sum = 0;
    assert_ok(qn_observer_add(world, &(qn_observer_desc){.on = QN_ON_SET,
                                                         .component = QN_ID(Allied),
                                                         .callback = add_trust,
                                                         .context = &sum}));
    assert_ok(qn_link(world, bob, Allied, ann, {5}));
    assert_int_equal(sum, 10);
    assert_int_equal(run(changed), 2);
    assert_ok(qn_link(world, ann, Allied, ann, {3}));
    assert_int_equal(sum, 13);
    assert_int_equal(run(changed), 1);
}

static void a_new_marriage_frees_both_former_partners(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    qn_register(world, Married, .is = {.relation = true, .symmetric = true});
    qn_entity people[4];
    for (size_t i = 0; i < COUNT_OF(people); i++) {
        people[i] = qn_spawn(world);
    }
    assert_ok(qn_link(world, people[0], Married, people[1]));
    assert_ok(qn_link(world, people[2], Married, people[3]));
    assert_ok(qn_link(world, people[0], Married, people[2]));
    assert_int_equal(qn_target(world, people[2], Married), people[0]);
    assert_false(qn_has(world, people[1], Married) || qn_has(world, people[3], Married));
    assert_refused(test, qn_replace(world, people[3], Married, .entities = people, .count = 2),
                   QN_ERROR_CONFLICT, "allows one partner");
    assert_false(qn_has(world, qn_clone(world, people[0]), Married));
    assert_int_equal(qn_target(world, people[2], Married), people[0]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(options_that_make_no_sense_are_refused),
        WORLD_TEST(data_is_not_written_in_place),
        WORLD_TEST(queued_data_reaches_both_ends_past_a_writing_loop),
        WORLD_TEST(new_data_is_a_change_of_both_ends),
        WORLD_TEST(a_new_marriage_frees_both_former_partners),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
