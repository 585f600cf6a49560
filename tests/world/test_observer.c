#include "witness.h"

QN_COMPONENT(Health, (int32_t, points));
QN_COMPONENT(Hit, (int32_t, damage), (qn_string, weapon));
QN_TAG(Alive);
QN_TAG(Unheard);

static witness heard;

static qn_world *prepare(fixture *test, bool sparse) {
    heard = (witness){""};
    assert_ok(QN_REGISTER(test->world, Hit, Alive, Unheard));
    qn_register(test->world, Health, .is.sparse = sparse);
    return test->world;
}

static void observe(qn_world *world, qn_event_kind on, qn_component component, const char *name,
                    void (*callback)(const qn_event *, void *), void *context) {
    assert_ok(qn_observer_add(world, &(qn_observer_desc){.name = name,
                                                         .on = on,
                                                         .component = component,
                                                         .callback = callback,
                                                         .context = context}));
}

static void each_call_raises_the_events_of_what_it_changes(void **state) {
    fixture *test = *state;
    qn_world *world = prepare(test, test->sparse);
    witness_watch(&heard, world, QN_ID(Health));
    witness_watch(&heard, world, QN_ID(Alive));
    const qn_entity ann = qn_spawn(world, QN(Health, {1}), QN(Alive), QN(Name, {"ann"}));
    assert_heard(&heard, "add Health ann; add Alive ann; set Health ann; set Alive ann");
    assert_ok(qn_add(world, ann, Health));
    assert_ok(qn_set(world, ann, Alive));
    qn_get_mut(world, ann, Health)->points++;
    assert_heard(&heard, "");
    assert_ok(qn_set(world, ann, Health, {2}));
    assert_ok(qn_remove(world, ann, Alive));
    assert_ok(qn_remove(world, ann, Alive));
    assert_heard(&heard, "set Health ann; remove Alive ann");
    assert_ok(qn_despawn(world, qn_clone(world, ann)));
    assert_ok(qn_clear(world, ann));
    assert_heard(&heard, "add Health ann; set Health ann; remove Health ann; remove Health ann");
    assert_ok(qn_spawn_many(world, 2, NULL, QN(Health)));
    assert_heard(&heard, "add Health ?; set Health ?; add Health ?; set Health ?");
}

static void say(const qn_event *event, void *word) {
    (void)event;
    witness_note(&heard, "%s", (const char *)word);
}

static void say_farewell(void *word) {
    witness_note(&heard, "released %s", (const char *)word);
}

static void add_speaker(qn_world *world, const char *name, char *word) {
    assert_ok(qn_observer_add(world, &(qn_observer_desc){.name = name,
                                                         .on = QN_ON_EMIT,
                                                         .component = QN_ID(Hit),
                                                         .callback = say,
                                                         .context = word,
                                                         .release = say_farewell}));
}

static void observers_keep_their_places_when_replaced_and_disabled(void **state) {
    fixture *test = *state;
    qn_world *world = prepare(test, false);
    add_speaker(world, "first", "one");
    add_speaker(world, "second", "two");
    add_speaker(world, NULL, "three");
    add_speaker(world, "first", "uno");
    assert_ok(qn_observer_enable(world, "second", false));
    assert_ok(qn_emit(world, 0, Hit));
    assert_heard(&heard, "released one; uno; three");
    assert_ok(qn_observer_enable(world, "second", true));
    assert_ok(qn_observer_remove(world, "first"));
    assert_ok(qn_emit(world, 0, Hit));
    assert_heard(&heard, "released uno; two; three");
    assert_refused(test, qn_observer_remove(world, "secnd"), QN_ERROR_NOT_FOUND, "second");
    qn_world_destroy(world);
    test->world = NULL;
    assert_heard(&heard, "released three; released two");
}

static void change_the_guard(const qn_event *event, void *context) {
    (void)context;
    assert_ok(qn_observer_remove(event->world, "guard"));
    assert_ok(qn_observer_remove(event->world, "old"));
    add_speaker(event->world, "new", "new");
    witness_note(&heard, "changed");
}

static void an_observer_may_remove_itself_and_add_others(void **state) {
    qn_world *world = prepare(*state, false);
    observe(world, QN_ON_EMIT, QN_ID(Hit), "guard", change_the_guard, NULL);
    add_speaker(world, "old", "old");
    assert_ok(qn_emit(world, 0, Hit));
    assert_heard(&heard, "changed; released old");
    assert_ok(qn_emit(world, 0, Hit));
    assert_heard(&heard, "new");
}

static void hand_over_to_the_set(const qn_event *event, void *context) {
    (void)context;
    assert_ok(qn_observer_remove(event->world, "once"));
    observe(event->world, QN_ON_SET, QN_ID(Health), NULL, say, "set");
}

static void leave_a_deferral_open(const qn_event *event, void *context) {
    (void)context;
    qn_defer_begin(event->world);
}

static void a_sole_observer_may_do_all_that_one_of_many_may(void **state) {
    fixture *test = *state;
    qn_world *world = prepare(test, test->sparse);
    const qn_entity ann = qn_spawn(world, QN(Health));
    assert_ok(qn_remove(world, ann, Health));
    observe(world, QN_ON_ADD, QN_ID(Health), "once", hand_over_to_the_set, NULL);
    assert_ok(qn_set(world, ann, Health, {1}));
    assert_heard(&heard, "set");

    assert_ok(qn_add(world, ann, Alive));
    assert_ok(qn_remove(world, ann, Alive));
    observe(world, QN_ON_ADD, QN_ID(Alive), NULL, leave_a_deferral_open, NULL);
    assert_ok(qn_add(world, ann, Alive));
    assert_false(qn_is_deferred(world));
    assert_refused(test, qn_defer_end(world), QN_ERROR_STATE, "no qn_defer_begin");
}

static void add_alive_through(const qn_event *event, void *world) {
    assert_ok(qn_add((qn_world *)world, event->entity, Alive));
    assert_false(qn_has(event->world, event->entity, Alive));
}

// Each of these leaves just one thing for the set to finish.
static void an_overwrite_finishes_what_its_sole_observer_leaves(void **state) {
    fixture *test = *state;
    qn_world *world = prepare(test, test->sparse);
    const qn_entity ann = qn_spawn(world, QN(Health));
    observe(world, QN_ON_SET, QN_ID(Health), "once", add_alive_through, world);
    assert_ok(qn_set(world, ann, Health, {1}));
    assert_true(qn_has(world, ann, Alive));
    assert_ok(qn_remove(world, ann, Alive));

    observe(world, QN_ON_SET, QN_ID(Health), "once", leave_a_deferral_open, NULL);
    assert_ok(qn_set(world, ann, Health, {2}));
    assert_false(qn_is_deferred(world));
    assert_refused(test, qn_defer_end(world), QN_ERROR_STATE, "no qn_defer_begin");

    // The loop is left with a change in its queue, which the next change of structure applies.
    qn_iter it = qn_query_iter(qn_query_of(world, "Health"));
    assert_true(qn_next(&it));
    observe(world, QN_ON_SET, QN_ID(Health), "once", add_alive_through, it.world);
    assert_ok(qn_set(world, ann, Health, {3}));
    assert_int_not_equal(qn_spawn(world), 0);
    assert_true(qn_has(world, ann, Alive));

    observe(world, QN_ON_SET, QN_ID(Health), "once", hand_over_to_the_set, NULL);
    assert_ok(qn_set(world, ann, Health, {4}));
    assert_heard(&heard, "");
    assert_ok(qn_set(world, ann, Health, {5}));
    assert_heard(&heard, "set");
}

static void a_malformed_observer_is_refused(void **state) {
    fixture *test = *state;
    qn_observer_desc desc = {.on = QN_ON_ADD, .component = QN_ID(Health), .release = say_farewell};
    heard = (witness){""};
    assert_refused(test, qn_observer_add(test->world, &desc), QN_ERROR_INVALID, "callback");
    desc.callback = say;
    assert_refused(test, qn_observer_add(test->world, &desc), QN_ERROR_NOT_FOUND, "Health");
    desc.component = QN_ID(ChildOf);
    assert_refused(test, qn_observer_add(test->world, &desc), QN_ERROR_INVALID, "is a relation");
    desc.component = QN_ID(Name);
    desc.on = QN_ON_LINK;
    assert_refused(test, qn_observer_add(test->world, &desc), QN_ERROR_INVALID, "not a relation");
    assert_heard(&heard, "");
}

static void tell_of_the_hit(const qn_event *event, void *who) {
    const Hit *hit = event->value;
    witness_note(&heard, "%s: %d by %s", (const char *)who, (int)hit->damage, hit->weapon);
}

static void an_event_carries_its_payload_to_those_who_listen_at_its_entity(void **state) {
    fixture *test = *state;
    qn_world *world = prepare(test, false);
    const qn_entity ann = qn_spawn(world);
    const qn_entity bob = qn_spawn(world);
    observe(world, QN_ON_EMIT, QN_ID(Hit), NULL, tell_of_the_hit, "all");
    assert_ok(qn_observer_add(world, &(qn_observer_desc){.on = QN_ON_EMIT,
                                                         .component = QN_ID(Hit),
                                                         .entity = ann,
                                                         .callback = tell_of_the_hit,
                                                         .context = "ann"}));
    assert_ok(qn_emit(world, ann, Hit, {1, "axe"}));
    assert_ok(qn_emit(world, bob, Hit, {2, "bow"}));
    assert_heard(&heard, "all: 1 by axe; ann: 1 by axe; all: 2 by bow");
    assert_false(qn_has(world, ann, Hit));

    char weapon[] = "club";
    qn_defer_begin(world);
    assert_ok(qn_despawn(world, bob));
    assert_ok(qn_emit(world, bob, Hit, {3, weapon}));
    assert_ok(qn_emit(world, 0, Hit, {4, weapon}));
    weapon[0] = 'X';
    assert_ok(qn_defer_end(world));
    assert_heard(&heard, "all: 4 by club");
    assert_refused(test, qn_emit(world, bob, Hit), QN_ERROR_DEAD, "not alive");
}

static void die_of_wounds(const qn_event *event, void *context) {
    (void)context;
    assert_ok(qn_remove(event->world, event->entity, Alive));
    assert_ok(qn_emit(event->world, event->entity, Hit));
    assert_true(qn_has(event->world, event->entity, Alive));
}

static void reactions_follow_their_call_and_precede_the_next_in_a_queue(void **state) {
    qn_world *world = prepare(*state, false);
    const qn_entity ann = qn_spawn(world, QN(Name, {"ann"}), QN(Alive), QN(Health));
    const qn_entity bob = qn_spawn(world, QN(Name, {"bob"}), QN(Alive), QN(Health));
    observe(world, QN_ON_SET, QN_ID(Health), NULL, die_of_wounds, NULL);
    witness_watch(&heard, world, QN_ID(Health));
    witness_watch(&heard, world, QN_ID(Alive));
    witness_watch(&heard, world, QN_ID(Hit));
    qn_defer_begin(world);
    assert_ok(qn_set(world, ann, Health, {0}));
    assert_ok(qn_set(world, bob, Health, {0}));
    assert_ok(qn_defer_end(world));
    assert_heard(&heard, "set Health ann; remove Alive ann; emit Hit ann; "
                         "set Health bob; remove Alive bob; emit Hit bob");
}

static void adopt_oneself(const qn_event *event, void *context) {
    (void)context;
    assert_ok(qn_link(event->world, event->entity, ChildOf, event->entity));
    assert_ok(qn_add(event->world, event->entity, Alive));
}

static void a_failed_reaction_is_returned_and_undoes_nothing(void **state) {
    fixture *test = *state;
    qn_world *world = prepare(test, false);
    const qn_entity ann = spawn_named(world, "ann");
    observe(world, QN_ON_ADD, QN_ID(Health), NULL, adopt_oneself, NULL);
    assert_refused(test, qn_set(world, ann, Health, {5}), QN_ERROR_CYCLE, "ann");
    assert_int_equal(qn_get(world, ann, Health)->points, 5);
    assert_true(qn_has(world, ann, Alive));
}

static void recite_lineage(const qn_event *event, void *context) {
    (void)context;
    int32_t sum = ((const Health *)event->value)->points;
    for (qn_walk up = qn_ancestors(event->world, event->entity, ChildOf); qn_walk_next(&up);) {
        sum += qn_get(event->world, up.entity, Health)->points;
    }
    witness_note(&heard, "%s %d", name_of(event->world, event->entity), (int)sum);
}

static void a_remove_observer_sees_entity_and_ancestors_and_children_go_first(void **state) {
    fixture *test = *state;
    qn_world *world = prepare(test, test->sparse);
    observe(world, QN_ON_REMOVE, QN_ID(Health), NULL, recite_lineage, NULL);
    for (int way = 0; way < 3; way++) {
        const qn_entity arm = qn_spawn(world, QN(Name, {"arm"}), QN(Health, {20}));
        const qn_entity hand = qn_spawn(world, QN(Name, {"hand"}), QN(Health, {3}));
        const qn_entity body = qn_spawn(world, QN(Name, {"body"}), QN(Health, {100}));
        assert_ok(qn_link(world, arm, ChildOf, body));
        assert_ok(qn_link(world, hand, ChildOf, arm));
        if (way < 2) {
            assert_ok(way == 0 ? qn_despawn(world, body) : qn_world_clear(world));
        } else {
            qn_world_destroy(world);
            test->world = NULL;
        }
        assert_heard(&heard, "hand 123; arm 120; body 100");
    }
}

static void remove_the_unheard(const qn_event *event, void *context) {
    (void)context;
    witness_note(&heard, "%s", status_name(qn_remove(event->world, event->entity, Unheard)));
}

static void a_remove_observer_may_remove_what_nothing_has_ever_had(void **state) {
    fixture *test = *state;
    qn_world *world = prepare(test, test->sparse);
    observe(world, QN_ON_REMOVE, QN_ID(Health), NULL, remove_the_unheard, NULL);
    const qn_entity survivor = qn_spawn(world, QN(Health), QN(Alive));
    assert_ok(qn_remove(world, survivor, Health));
    assert_ok(qn_despawn(world, qn_spawn(world, QN(Health))));
    assert_heard(&heard, "OK; OK");
    assert_int_equal(qn_components_of(world, survivor, NULL, 0), 1);
}

// Counts down to zero, and so never ends from below it.
static void count_down(const qn_event *event, void *branches) {
    const int32_t points = ((const Health *)event->value)->points;
    for (int i = 0; points != 0 && i < *(int *)branches; i++) {
        qn_set(event->world, event->entity, Health, {points - 1});
    }
}

static void a_runaway_chain_names_its_observer_and_the_rest_of_the_queue_runs(void **state) {
    (void)state;
    for (int branches = 1; branches <= 2; branches++) {
        fixture test;
        fixture_open(&test, &(qn_world_desc){.max_reactions = 100});
        qn_world *world = prepare(&test, false);
        const qn_entity ann = qn_spawn(world);
        observe(world, QN_ON_SET, QN_ID(Health), "bleed", count_down, &branches);
        assert_refused(&test, qn_set(world, ann, Health, {-1}), QN_ERROR_CYCLE,
                       "the observer 'bleed' of Health");
        qn_defer_begin(world);
        assert_ok(qn_set(world, ann, Health, {-1}));
        assert_ok(qn_set(world, ann, Health, {5}));
        assert_ok(qn_add(world, ann, Alive));
        assert_refused(&test, qn_defer_end(world), QN_ERROR_CYCLE, "'bleed'");
        assert_int_equal(qn_get(world, ann, Health)->points, 0);
        assert_true(qn_has(world, ann, Alive));
        fixture_close(&test);
    }
}

static void a_chain_may_be_as_long_as_the_limit(void **state) {
    fixture *test = *state;
    qn_world *world = prepare(test, false);
    static int branches = 1;
    const qn_entity ann = qn_spawn(world);
    observe(world, QN_ON_SET, QN_ID(Health), "bleed", count_down, &branches);
    assert_ok(qn_set(world, ann, Health, {10000}));
    assert_int_equal(qn_get(world, ann, Health)->points, 0);
    assert_refused(test, qn_set(world, ann, Health, {10001}), QN_ERROR_CYCLE, "'bleed'");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORAGE_TESTS(each_call_raises_the_events_of_what_it_changes),
        WORLD_TEST(observers_keep_their_places_when_replaced_and_disabled),
        WORLD_TEST(an_observer_may_remove_itself_and_add_others),
        STORAGE_TESTS(a_sole_observer_may_do_all_that_one_of_many_may),
        STORAGE_TESTS(an_overwrite_finishes_what_its_sole_observer_leaves),
        WORLD_TEST(a_malformed_observer_is_refused),
        WORLD_TEST(an_event_carries_its_payload_to_those_who_listen_at_its_entity),
        WORLD_TEST(reactions_follow_their_call_and_precede_the_next_in_a_queue),
        WORLD_TEST(a_failed_reaction_is_returned_and_undoes_nothing),
        STORAGE_TESTS(a_remove_observer_sees_entity_and_ancestors_and_children_go_first),
        STORAGE_TESTS(a_remove_observer_may_remove_what_nothing_has_ever_had),
        cmocka_unit_test(a_runaway_chain_names_its_observer_and_the_rest_of_the_queue_runs),
        WORLD_TEST(a_chain_may_be_as_long_as_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
