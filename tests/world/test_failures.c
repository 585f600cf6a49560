// What a call that fails leaves with its caller, and what ends with an entity.
#include "support/fixture.h"

// As a unique pointer: moving it empties the original.
typedef struct Owner {
    int *frees;
} Owner;
QN_OPAQUE(Owner);
QN_COMPONENT(Label, (qn_string, text));

static void move_owner(void *to, void *from, void *context) {
    (void)context;
    *(Owner *)to = *(Owner *)from;
    ((Owner *)from)->frees = NULL;
}

static void free_owner(void *value, void *context) {
    (void)context;
    const Owner *owner = value;
    if (owner->frees != NULL) {
        ++*owner->frees;
    }
}

typedef enum handing {
    BY_SET,
    BY_SPAWN,
    BY_BULK_SPAWN,
    BY_RESOURCE,
    HANDINGS
} handing;

static qn_status hand_over(qn_world *world, qn_entity entity, const Owner *owner, handing way) {
    const Label label = {"text"};
    const qn_value values[] = {{QN_ID(Owner), sizeof *owner, owner},
                               {QN_ID(Label), sizeof label, &label}};
    switch (way) {
    case BY_SET:
        return qn_set_id(world, entity, QN_ID(Owner), sizeof *owner, owner);
    case BY_SPAWN:
        return qn_spawn_values(world, values, 2) != 0 ? QN_OK : QN_ERROR_MEMORY;
    case BY_BULK_SPAWN:
        return qn_spawn_arrays(world, 1, NULL, values, 2);
    default:
        return qn_set_resource_id(world, QN_ID(Owner), sizeof *owner, owner);
    }
}

// Returns whether the call succeeded.
static bool try_handing_over(handing way, bool queued, size_t nth) {
    fixture test;
    fixture_open(&test, NULL);
    qn_register(test.world, Owner, .is.transient = true,
                .hooks = {.move = move_owner, .free = free_owner});
    assert_ok(QN_REGISTER(test.world, Label));
    const qn_entity entity = qn_spawn(test.world);
    int frees = 0;
    Owner owner = {&frees};
    if (queued) {
        qn_defer_begin(test.world);
    }
    allocator_fail(&test.allocator, nth, FAIL_FROM_THEN_ON);
    const bool done = hand_over(test.world, entity, &owner, way) == QN_OK;
    allocator_recover(&test.allocator);
    if (!done) {
        assert_reported(&test, QN_ERROR_MEMORY, "memory");
    }
    assert_ptr_equal(owner.frees, done ? NULL : &frees);
    if (queued) {
        assert_ok(qn_defer_end(test.world));
    }
    assert_int_equal(frees, 0);
    fixture_close(&test);
    assert_int_equal(frees, done);
    return done;
}

static void a_value_that_cannot_be_copied_is_handed_over_only_by_success(void **state) {
    (void)state;
    for (handing way = 0; way < HANDINGS; way++) {
        for (int queued = 0; queued < 2; queued++) {
            size_t nth = 1;
            while (!try_handing_over(way, queued, nth)) {
                nth++;
            }
            assert_true(nth > 1);
        }
    }
}

static void link_to_itself(const qn_event *event, void *context) {
    (void)context;
    qn_link(event->world, event->entity, ChildOf, event->entity);
}

static void a_failed_reaction_does_not_say_that_the_value_is_still_the_callers(void **state) {
    fixture *test = *state;
    qn_register(test->world, Owner, .is.transient = true, .hooks.free = free_owner);
    assert_ok(qn_observer_add(test->world, &(qn_observer_desc){.on = QN_ON_SET,
                                                               .component = QN_ID(Owner),
                                                               .callback = link_to_itself}));
    int frees = 0;
    const qn_entity entity = qn_spawn(test->world);
    assert_ok(qn_set(test->world, entity, Owner, {&frees}));
    assert_reported(test, QN_ERROR_CYCLE, "");
    assert_ok(qn_despawn(test->world, entity));
    assert_int_equal(frees, 1);
}

static void a_queued_spawn_that_fails_loses_no_slot(void **state) {
    fixture *test = *state;
    assert_ok(QN_REGISTER(test->world, Label));
    qn_defer_begin(test->world);
    const qn_entity failed = qn_spawn(test->world, QN(Label, {"text"}));
    allocator_fail(&test->allocator, 1, FAIL_FROM_THEN_ON);
    assert_refused(test, qn_defer_end(test->world), QN_ERROR_MEMORY, "memory");
    allocator_recover(&test->allocator);
    const qn_entity first = qn_spawn(test->world);
    const qn_entity second = qn_spawn(test->world);
    assert_true(qn_entity_slot(first) == qn_entity_slot(failed) ||
                qn_entity_slot(second) == qn_entity_slot(failed));
    assert_false(qn_alive(test->world, failed));
}

static void ignore(const qn_event *event, void *context) {
    (void)event;
    (void)context;
}

static void count_release(void *context) {
    ++*(int *)context;
}

static void an_observer_of_one_entity_ends_with_it(void **state) {
    fixture *test = *state;
    assert_ok(QN_REGISTER(test->world, Label));
    int releases = 0;
    size_t settled = 0;
    for (int i = 0; i < 200; i++) {
        const qn_entity parent = qn_spawn(test->world);
        const qn_entity entity = qn_spawn(test->world, QN(Label));
        assert_ok(qn_link(test->world, entity, ChildOf, parent));
        assert_ok(qn_observer_add(test->world, &(qn_observer_desc){.on = QN_ON_REMOVE,
                                                                   .component = QN_ID(Label),
                                                                   .entity = entity,
                                                                   .callback = ignore,
                                                                   .context = &releases,
                                                                   .release = count_release}));
        if (i % 2 == 0) {
            assert_ok(qn_despawn(test->world, entity));
        }
        assert_ok(i % 3 == 0 ? qn_world_clear(test->world) : qn_despawn(test->world, parent));
        assert_int_equal(releases, i + 1);
        settled = i == 20 ? test->allocator.live_bytes : settled;
    }
    assert_int_equal(test->allocator.live_bytes, settled);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_that_cannot_be_copied_is_handed_over_only_by_success),
        WORLD_TEST(a_failed_reaction_does_not_say_that_the_value_is_still_the_callers),
        WORLD_TEST(a_queued_spawn_that_fails_loses_no_slot),
        WORLD_TEST(an_observer_of_one_entity_ends_with_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
