// Loops that are left early and trees that are switched off, with saves, diffs and checkpoints.
#include "sdk/core.h"
#include "support/fixture.h"

#include <quoin/checkpoint.h>
#include <quoin/diff.h>
#include <quoin/snapshot.h>

QN_COMPONENT(Mesh, (int32_t, id));
QN_TAG(Sent);

static void load_copy(const fixture *from, fixture *to) {
    qn_snapshot_load_desc load = {0};
    void *bytes = qn_snapshot_save_bytes(from->world, NULL, &load.length);
    load.bytes = bytes;
    fixture_open(to, NULL);
    assert_ok(qn_snapshot_load(to->world, &load));
    qn_memory_resize(from->world, bytes, 0);
}

static qn_entity spawn_and_break(fixture *test) {
    qn_iter it = qn_query_iter(fixture_query(test, "Mesh"));
    assert_true(qn_next(&it));
    return qn_spawn(it.world, QN(Sent));
}

static void what_a_loop_queued_before_break_is_saved(void **state) {
    fixture *test = *state;
    assert_ok(QN_REGISTER(test->world, Mesh, Sent));
    qn_spawn(test->world, QN(Mesh));
    const qn_entity first = spawn_and_break(test);
    fixture copy;
    load_copy(test, &copy);
    assert_true(qn_alive(copy.world, first));
    fixture_close(&copy);

    const qn_entity second = spawn_and_break(test);
    qn_checkpoint *checkpoint = qn_checkpoint_take(test->world);
    const qn_entity third = spawn_and_break(test);
    assert_ok(qn_checkpoint_restore(test->world, checkpoint));
    assert_ok(qn_step(test->world, 0));
    assert_true(qn_alive(test->world, second));
    assert_false(qn_alive(test->world, third));
    qn_checkpoint_destroy(checkpoint);
}

static void a_snapshot_keeps_why_an_entity_is_off(void **state) {
    fixture *test = *state;
    const qn_entity room = qn_spawn(test->world);
    const qn_entity trap = qn_spawn(test->world);
    const qn_entity lamp = qn_spawn(test->world);
    assert_ok(qn_link(test->world, trap, ChildOf, room));
    assert_ok(qn_enable(test->world, trap, false));
    assert_ok(qn_enable(test->world, room, false));
    fixture copy;
    load_copy(test, &copy);
    assert_ok(qn_link(copy.world, lamp, ChildOf, room));
    assert_true(qn_has(copy.world, lamp, Disabled));
    assert_ok(qn_enable(copy.world, room, true));
    assert_false(qn_has(copy.world, lamp, Disabled));
    assert_true(qn_has(copy.world, trap, Disabled));
    fixture_close(&copy);
}

static void ignore(const qn_event *event, void *context) {
    (void)event;
    (void)context;
}

static void the_worlds_own_observers_are_out_of_a_programs_reach(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    qn_observer_desc mine = {
        .name = "quoin: link", .on = QN_ON_ADD, .component = QN_ID(Name), .callback = ignore};
    assert_ok(qn_observer_add(world, &mine));
    const qn_entity room = qn_spawn(world);
    const qn_entity lamp = qn_spawn(world);
    assert_ok(qn_enable(world, room, false));
    assert_null(qn_observer_find(world, "quoin: unlink"));
    assert_ok(qn_observer_remove(world, mine.name));
    assert_ok(qn_link(world, lamp, ChildOf, room));
    assert_true(qn_has(world, lamp, Disabled));
}

static void send(qn_diff_writer *writer, qn_diff_reader *reader) {
    qn_bytes diff;
    assert_ok(qn_diff_write(writer, &diff));
    assert_ok(qn_diff_apply(reader, diff));
}

static void a_child_that_a_diff_brings_under_a_copy_that_is_off_is_off(void **state) {
    fixture *test = *state;
    const qn_entity room = qn_spawn(test->world);
    fixture copy;
    fixture_open(&copy, NULL);
    qn_diff_writer *writer = qn_diff_writer_create(
        test->world, &(qn_selection_desc){.components = (const char *[]){"ChildOf", NULL}});
    qn_diff_reader *reader = qn_diff_reader_create(copy.world, NULL);
    send(writer, reader);
    assert_ok(qn_enable(copy.world, qn_query_first(fixture_query(&copy, "Entity")), false));
    assert_ok(qn_link(test->world, qn_spawn(test->world), ChildOf, room));
    send(writer, reader);
    assert_int_equal(qn_query_count(fixture_query(&copy, "ChildOf Disabled")), 1);
    qn_diff_reader_destroy(reader);
    qn_diff_writer_destroy(writer);
    fixture_close(&copy);
}

static void upload(qn_iter *it, void *context) {
    (void)context;
    Mesh *meshes = qn_write(it, Mesh);
    for (size_t i = 0; i < it->count; i++) {
        meshes[i].id++;
    }
}

static int32_t uploads_after_a_step(qn_world *world, qn_entity entity) {
    assert_ok(qn_step(world, 0));
    return qn_get(world, entity, Mesh)->id;
}

static void a_system_meets_a_pooled_entity_once_also_after_a_restore(void **state) {
    (void)state;
    for (int manner = 0; manner < 3; manner++) {
        fixture test;
        fixture_open(&test, &(qn_world_desc){.threads = 2});
        qn_world *world = test.world;
        assert_ok(QN_REGISTER(world, Mesh));
        assert_ok(qn_system_add(world, &(qn_system_desc){.name = "upload",
                                                         .query = "mut Mesh, +Mesh",
                                                         .batch = upload,
                                                         .parallel = manner == 1,
                                                         .exclusive = manner == 2}));
        const qn_entity pooled = qn_spawn(world, QN(Mesh), QN(Disabled));
        assert_int_equal(uploads_after_a_step(world, pooled), 0);
        qn_checkpoint *checkpoint = qn_checkpoint_take(world);
        for (int replay = 0; replay < 2; replay++) {
            assert_int_equal(uploads_after_a_step(world, pooled), 0);
            assert_ok(qn_enable(world, pooled, true));
            assert_int_equal(uploads_after_a_step(world, pooled), 1);
            assert_ok(qn_enable(world, pooled, false));
            assert_int_equal(uploads_after_a_step(world, pooled), 1);
            assert_ok(qn_enable(world, pooled, true));
            assert_int_equal(uploads_after_a_step(world, pooled), 1);
            assert_ok(qn_checkpoint_restore(world, checkpoint));
        }
        qn_checkpoint_destroy(checkpoint);
        fixture_close(&test);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(what_a_loop_queued_before_break_is_saved),
        WORLD_TEST(a_snapshot_keeps_why_an_entity_is_off),
        WORLD_TEST(the_worlds_own_observers_are_out_of_a_programs_reach),
        WORLD_TEST(a_child_that_a_diff_brings_under_a_copy_that_is_off_is_off),
        cmocka_unit_test(a_system_meets_a_pooled_entity_once_also_after_a_restore),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
