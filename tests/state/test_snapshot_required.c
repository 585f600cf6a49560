// Snapshots that were saved before a component came to require another.
#include "support/dump.h"
#include "worlds.h"

#include <stdlib.h>

QN_COMPONENT(Unit, (int32_t, hp));
QN_COMPONENT(Morale, (int32_t, level));
QN_COMPONENT(Spirit, (int32_t, level));
QN_COMPONENT(Motto, (qn_string, text));
QN_COMPONENT(Cache, (int32_t, hits));
QN_TAG(Leader);

typedef struct army {
    qn_bytes bytes;
    qn_entity plain;
    qn_entity brave; // was saved with a Morale
    qn_entity bystander;
} army;

static army save_army(void) {
    fixture old;
    fixture_open(&old, NULL);
    assert_ok(QN_REGISTER(old.world, Unit, Morale, Leader));
    army saved = {0};
    saved.plain = qn_spawn(old.world, QN(Unit, {5}), QN(Leader));
    saved.brave = qn_spawn(old.world, QN(Unit, {6}), QN(Morale, {9}));
    saved.bystander = qn_spawn(old.world);
    assert_ok(qn_set_resource(old.world, Unit, {7}));
    saved.bytes = snapshot_of(old.world, false);
    fixture_close(&old);
    return saved;
}

static void register_newer(const fixture *test) {
    qn_register(test->world, Motto, .fields = {{.name = "text", QN_DEFAULT(qn_string, "onward")}});
    qn_register(test->world, Morale, .is.sparse = test->sparse, .required = {QN_ID(Motto)},
                .fields = {{.name = "level", QN_DEFAULT(int32_t, 3)}});
    qn_register(test->world, Unit, .required = {QN_ID(Morale)});
    qn_register(test->world, Leader, .required = {QN_ID(Morale)});
}

static void count_event(const qn_event *event, void *count) {
    (void)event;
    ++*(int *)count;
}

static void follow_merged(qn_entity saved, qn_entity merged, void *context) {
    army *sides = context;
    if (saved == sides[0].plain) {
        sides[1].plain = merged;
    } else if (saved == sides[0].brave) {
        sides[1].brave = merged;
    } else if (saved == sides[0].bystander) {
        sides[1].bystander = merged;
    }
}

static void a_load_and_a_merge_add_what_has_become_required(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    register_newer(test);
    int added = 0;
    assert_ok(qn_observer_add(world, &(qn_observer_desc){.component = QN_ID(Morale),
                                                         .on = QN_ON_ADD,
                                                         .callback = count_event,
                                                         .context = &added}));
    army sides[2] = {save_army()};
    sides[1] = sides[0];
    for (int merge = 0; merge < 2; merge++) {
        assert_ok(load_bytes(
            world, sides[0].bytes,
            (qn_snapshot_load_desc){.merge = merge, .on_merged = follow_merged, .context = sides}));
        assert_int_equal(qn_get(world, sides[1].plain, Unit)->hp, 5);
        assert_int_equal(qn_get(world, sides[1].plain, Morale)->level, 3);
        assert_string_equal(qn_get(world, sides[1].plain, Motto)->text, "onward");
        assert_int_equal(qn_get(world, sides[1].brave, Morale)->level, 9);
        assert_true(qn_has(world, sides[1].brave, Motto));
        assert_false(qn_has(world, sides[1].bystander, Morale));

        // The merge finds the resource's entity as the load and this write left it.
        Morale *morale = qn_get_mut(world, qn_resource_entity(world, Unit), Morale);
        assert_int_equal(morale->level++, 3 + merge);
        assert_int_equal(added, merge ? 5 : 3);
    }
    free((void *)sides[0].bytes.data);
}

static void what_was_removed_on_purpose_stays_removed_under_a_new_name(void **state) {
    fixture *test = *state;
    fixture old;
    fixture_open(&old, NULL);
    assert_ok(QN_REGISTER(old.world, Morale));
    qn_register(old.world, Cache, .is.transient = true);
    qn_register(old.world, Unit, .required = {QN_ID(Morale), QN_ID(Cache)});
    qn_entity coward = qn_spawn(old.world, QN(Unit));
    assert_ok(qn_remove(old.world, coward, Morale));

    qn_register(test->world, Spirit, .was = "Morale");
    qn_register(test->world, Cache, .is.transient = true);
    qn_register(test->world, Unit, .required = {QN_ID(Spirit), QN_ID(Cache)});
    assert_ok(carry(old.world, test->world, (qn_snapshot_load_desc){0}));
    assert_false(qn_has(test->world, coward, Spirit));
    assert_true(qn_has(test->world, coward, Cache));
    fixture_close(&old);
}

static void a_failed_allocation_adds_nothing(void **state) {
    fixture *test = *state;
    register_newer(test);
    army saved = save_army();
    for (int merge = 0; merge < 2; merge++) {
        char *before = dump_world(test->world);
        size_t nth = 1;
        for (;; nth++) {
            allocator_fail(&test->allocator, nth, FAIL_FROM_THEN_ON);
            qn_status status =
                load_bytes(test->world, saved.bytes, (qn_snapshot_load_desc){.merge = merge});
            allocator_recover(&test->allocator);
            if (status == QN_OK) {
                break;
            }
            assert_reported(test, QN_ERROR_MEMORY, "");
            assert_dump(test->world, before);
        }
        assert_true(nth > 10);
        assert_int_equal(qn_query_count(fixture_query(test, "Unit Morale Motto")), 2 + 2 * merge);
        free(before);
    }
    free((void *)saved.bytes.data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORAGE_TESTS(a_load_and_a_merge_add_what_has_become_required),
        WORLD_TEST(what_was_removed_on_purpose_stays_removed_under_a_new_name),
        STORAGE_TESTS(a_failed_allocation_adds_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
