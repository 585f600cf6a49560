// Logs and monitors that are read rarely, or not at all.
#include "sdk/core.h"
#include "support/fixture.h"

#include <stdlib.h>

QN_COMPONENT(Spark, (int32_t, heat));
QN_TAG(Rare);

enum {
    KEPT = 65536, // what a log is sure to keep
    FLOOD = 3 * KEPT
};

static void churn(qn_world *world, int count) {
    for (int i = 0; i < count; i++) {
        assert_ok(qn_despawn(world, qn_spawn(world, QN(Spark))));
    }
}

static qn_log *log_despawns(qn_world *world) {
    assert_ok(QN_REGISTER(world, Spark, Rare));
    qn_log *log = qn_log_create(world, &(qn_log_desc){.despawns = true});
    assert_non_null(log);
    return log;
}

static size_t count_entries(qn_log *log) {
    size_t count = 0;
    for (qn_log_entry entry; qn_log_next(log, &entry); count++) {
        assert_int_not_equal(entry.kind, QN_LOG_LOST);
    }
    return count;
}

static void a_log_that_nobody_reads_stays_small_and_says_what_it_lost(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    qn_log *log = log_despawns(world);
    churn(world, FLOOD);
    assert_true(test->allocator.live_bytes < KEPT * sizeof(qn_log_entry));
    assert_true(qn_log_fell_behind(log));
    qn_log_entry entry;
    assert_true(qn_log_next(log, &entry));
    assert_int_equal(entry.kind, QN_LOG_LOST);
    assert_false(qn_log_fell_behind(log));
    assert_int_equal(count_entries(log), 0);
    churn(world, 3);
    assert_int_equal(count_entries(log), 3);
}

// The entities share a slot, so their generations give their order.
static void entries_that_were_set_aside_come_once_and_in_order(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    qn_log *log = log_despawns(world);
    uint32_t read = 0;
    qn_log_entry entry;
    for (int round = 0; round < 3; round++) {
        churn(world, KEPT * 5 / 8);
        for (int i = 0; i < KEPT / 2; i++) {
            assert_true(qn_log_next(log, &entry));
            assert_int_equal(qn_entity_generation(entry.entity), ++read);
        }
    }
    assert_int_equal(count_entries(log), 3 * KEPT / 8);
}

static void the_entries_of_others_do_not_count_against_a_log(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    log_despawns(world);
    qn_component tag = QN_ID(Rare);
    qn_log *rare = qn_log_create(world, &(qn_log_desc){.components = &tag, .count = 1});
    for (int round = 0; round < 3; round++) {
        assert_ok(qn_remove(world, qn_spawn(world, QN(Rare)), Rare));
        churn(world, KEPT);
    }
    assert_int_equal(count_entries(rare), 3);
}

static void a_call_that_empties_a_large_world_loses_nothing(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    qn_log *log = log_despawns(world);
    qn_component parts[] = {QN_ID(Spark), QN_ID(Rare)};
    qn_log *all = qn_log_create(world, &(qn_log_desc){parts, 2, true, true});
    assert_ok(qn_spawn_many(world, KEPT, NULL, QN(Spark), QN(Rare)));
    assert_ok(qn_world_clear(world));
    assert_ok(qn_world_shrink(world));
    churn(world, KEPT);
    assert_int_equal(count_entries(log), 2 * KEPT);
    assert_int_equal(count_entries(all), 7 * KEPT);
}

// Each nested schedule applies its queue, so one slot serves for the whole flood.
static void flood(qn_iter *it, void *root) {
    (void)it;
    for (int i = 0; i < FLOOD / 64; i++) {
        assert_ok(qn_schedule_run(root, "sparks", 1));
    }
}

static void make_sparks(qn_iter *it, void *context) {
    (void)context;
    churn(it->world, 64);
}

static void a_step_that_makes_far_more_entries_than_the_world_holds_loses_nothing(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    qn_log *log = log_despawns(world);
    assert_ok(qn_system_add(
        world,
        &(qn_system_desc){.name = "flood", .run = flood, .exclusive = true, .context = world}));
    assert_ok(qn_system_add(
        world, &(qn_system_desc){
                   .name = "make", .schedule = "sparks", .run = make_sparks, .exclusive = true}));
    assert_ok(qn_step(world, 1));
    churn(world, KEPT);
    assert_int_equal(count_entries(log), FLOOD + KEPT);
}

static void a_change_for_which_a_log_finds_no_room_fails_and_loses_nothing(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    qn_log *log = log_despawns(world);
    size_t failures = 0;
    for (int i = 0; i < KEPT + 1; i++) {
        qn_entity spark = qn_spawn(world, QN(Spark));
        for (size_t nth = 1; qn_alive(world, spark); nth++) {
            allocator_fail(&test->allocator, nth, FAIL_FROM_THEN_ON);
            if (qn_despawn(world, spark) != QN_OK) {
                assert_reported(test, QN_ERROR_MEMORY, "");
                failures += i > KEPT / 4;
            }
            allocator_recover(&test->allocator);
        }
    }
    assert_true(failures > 0);
    assert_int_equal(count_entries(log), KEPT + 1);
}

static void a_monitor_that_nobody_polls_stays_small_and_exact(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    assert_ok(QN_REGISTER(world, Spark, Rare));
    qn_monitor *monitor = qn_monitor_create(world, &(qn_monitor_desc){.filter = "Spark"});
    qn_entity stays = qn_spawn(world, QN(Spark));
    qn_entity revived = qn_spawn(world, QN(Spark));
    qn_turnover turnover;
    assert_ok(qn_monitor_poll(monitor, false, &turnover));
    uint64_t stay = qn_monitor_stay(monitor, stays);

    qn_checkpoint *checkpoint = qn_checkpoint_take(world);
    assert_ok(qn_despawn(world, revived));
    assert_ok(qn_checkpoint_restore(world, checkpoint));
    churn(world, KEPT);
    assert_true(test->allocator.live_bytes < KEPT * sizeof(qn_log_entry));

    assert_ok(qn_monitor_poll(monitor, false, &turnover));
    assert_int_equal(turnover.left_count, 1);
    assert_int_equal(turnover.left[0], revived);
    assert_int_equal(turnover.entered_count, 1);
    assert_int_equal(turnover.entered[0], revived);
    assert_int_equal(qn_monitor_stay(monitor, stays), stay);
    qn_monitor_destroy(monitor);
}

static void a_checkpoint_does_not_grow_with_the_churn_after_it(void **state) {
    fixture *test = *state;
    assert_ok(QN_REGISTER(test->world, Spark));
    qn_checkpoint *checkpoint = qn_checkpoint_take(test->world);
    churn(test->world, 10);
    size_t bytes = test->allocator.live_bytes;
    churn(test->world, KEPT);
    assert_int_equal(test->allocator.live_bytes, bytes);
    assert_ok(qn_checkpoint_restore(test->world, checkpoint));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_log_that_nobody_reads_stays_small_and_says_what_it_lost),
        WORLD_TEST(entries_that_were_set_aside_come_once_and_in_order),
        WORLD_TEST(the_entries_of_others_do_not_count_against_a_log),
        WORLD_TEST(a_call_that_empties_a_large_world_loses_nothing),
        WORLD_TEST(a_step_that_makes_far_more_entries_than_the_world_holds_loses_nothing),
        WORLD_TEST(a_change_for_which_a_log_finds_no_room_fails_and_loses_nothing),
        WORLD_TEST(a_monitor_that_nobody_polls_stays_small_and_exact),
        WORLD_TEST(a_checkpoint_does_not_grow_with_the_churn_after_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
