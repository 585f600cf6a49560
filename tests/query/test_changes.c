// Added and changed terms, and the logs of what leaves no value behind.
#include "crowd.h"
#include "world/core/core.h"

static void one_write_among_a_thousand_others_matches_one_entity(void **state) {
    qn_world *world = crowded(*state);
    qn_query *hurt = fixture_query(*state, ">Health");
    assert_int_equal(sample_run(hurt), CROWD);
    for (int i = 0; i < CROWD; i++) {
        assert_ok(i == 617 ? qn_set(world, crowd[i], Health, {.hp = 1})
                           : qn_set(world, crowd[i], Armor, {1}));
    }
    assert_visits(hurt, crowd[617]);
    assert_visits_none(hurt);
}

// Lone rows are gathered many at a time, and runs between them must keep their place.
static void lone_changes_and_runs_of_them_are_visited_once_in_order(void **state) {
    qn_world *world = crowded(*state);
    qn_query *hurt = caught_up(*state, ">Health");
    for (int gap = 2; gap < 30; gap++) {
        qn_entity expected[CROWD];
        size_t count = 0;
        for (int i = 0; i < CROWD; i++) {
            if (i % gap == 0 || (i + gap) % 400 < 9) {
                expected[count++] = crowd[i];
            }
        }
        for (size_t i = count; i-- > 0;) {
            assert_ok(qn_set(world, expected[i], Health, {.hp = gap}));
        }
        size_t seen = 0;
        for (qn_iter it = qn_query_iter(hurt); qn_next(&it); seen += it.count) {
            assert_true(seen + it.count <= count);
            assert_memory_equal(it.entities, expected + seen, it.count * sizeof(qn_entity));
        }
        assert_int_equal(seen, count);
    }
}

static void each_reader_sees_each_change_once_however_rarely_it_runs(void **state) {
    qn_world *world = crowded(*state);
    qn_query *eager = caught_up(*state, ">Health");
    qn_query *lazy = caught_up(*state, ">Health");
    for (int i = 0; i < 300; i++) {
        qn_get_mut(world, crowd[i % 3 * 100], Health)->hp++;
        assert_visits(eager, crowd[i % 3 * 100]);
        assert_ok(qn_step(world, 0));
    }
    assert_visits(lazy, crowd[0], crowd[100], crowd[200]);
    assert_visits_none(lazy);
    assert_int_equal(sample_run(fixture_query(*state, "+Health >Health")), CROWD);
}

static void only_a_run_to_the_end_consumes_changes(void **state) {
    qn_world *world = crowded(*state);
    qn_query *hurt = caught_up(*state, "?res Armor, >Health");
    qn_query *waiting = caught_up(*state, "res Armor, >Health");
    qn_get_mut(world, crowd[5], Health);
    assert_int_equal(qn_query_count(hurt), 1);
    assert_int_equal(qn_query_match(hurt, crowd[5], NULL), QN_MATCH_YES);
    qn_iter it = qn_query_iter(hurt);
    assert_true(qn_next(&it));
    assert_ok(qn_iter_end(&it));
    assert_visits(hurt, crowd[5]);
    assert_int_equal(qn_query_match(hurt, crowd[5], NULL), QN_MATCH_NO);
    assert_ok(qn_set_resource(world, Armor, {1}));
    assert_int_equal(sample_run(waiting), CROWD);
}

static void adding_is_a_change_and_moving_between_tables_is_not(void **state) {
    qn_world *world = crowded(*state);
    qn_query *added = caught_up(*state, "+Health");
    qn_query *changed = caught_up(*state, ">Health");
    qn_get_mut(world, crowd[CROWD - 1], Health);
    assert_ok(qn_add(world, crowd[0], Enemy));
    assert_ok(qn_remove(world, crowd[1], Armor));
    assert_ok(qn_despawn(world, crowd[2]));
    assert_ok(qn_add(world, crowd[3], Health));
    assert_visits_none(added);
    assert_visits(changed, crowd[CROWD - 1]);
    assert_ok(qn_remove(world, crowd[4], Health));
    assert_ok(qn_add(world, crowd[4], Health));
    assert_visits(added, crowd[4]);
    assert_visits(changed, crowd[4]);
}

static void each_branch_is_judged_on_its_own_change_terms(void **state) {
    qn_world *world = crowded(*state);
    assert_ok(qn_add(world, crowd[1], Enemy));
    assert_ok(qn_add(world, crowd[2], Enemy));
    qn_query *query = caught_up(*state, "Enemy >Health !>Armor | !Enemy >Armor");
    qn_get_mut(world, crowd[0], Health);
    qn_get_mut(world, crowd[1], Health);
    qn_get_mut(world, crowd[2], Health);
    qn_get_mut(world, crowd[2], Armor);
    assert_visits(query, crowd[1]);
    qn_get_mut(world, crowd[0], Armor);
    assert_visits(query, crowd[0]);
}

static void a_write_marks_its_batch_unless_it_marks_rows_itself(void **state) {
    crowded(*state);
    qn_query *hurt = caught_up(*state, ">Health");
    qn_query *writer = fixture_query(*state, "mut Health");
    for (qn_iter it = qn_query_iter(writer); qn_next(&it);) {
        qn_read(&it, Health);
        Health *health = qn_write_unmarked(&it, Health);
        for (size_t row = 0; row < it.count; row++) {
            if (it.entities[row] == crowd[64]) {
                health[row].hp = 1;
                assert_ok(qn_mark(&it, Health, row));
            }
        }
    }
    assert_visits(hurt, crowd[64]);
    for (qn_iter it = qn_query_iter(writer); qn_next(&it);) {
        qn_write(&it, Health);
    }
    assert_int_equal(sample_run(hurt), CROWD);
}

static void a_query_sees_what_it_queues_but_not_what_it_writes(void **state) {
    crowded(*state);
    qn_query *other = caught_up(*state, ">Health");
    qn_query *writer = fixture_query(*state, "mut Health, >Health");
    for (qn_iter it = qn_query_iter(writer); qn_next(&it);) {
        qn_write(&it, Health);
        assert_ok(qn_set(it.world, crowd[9], Health, {.hp = 1}));
    }
    assert_visits(writer, crowd[9]);
    assert_int_equal(sample_run(other), CROWD);
}

static void a_reader_within_a_writers_loop_loses_nothing(void **state) {
    crowded(*state);
    qn_query *inner = caught_up(*state, ">Health");
    qn_query *writer = fixture_query(*state, "mut Health, >Armor");
    size_t seen = 0;
    for (qn_iter it = qn_query_iter(writer); qn_next(&it);) {
        seen += sample_run(inner);
        qn_write(&it, Health);
    }
    assert_int_equal(seen + sample_run(inner), CROWD);
}

static void no_change_is_lost_or_invented_wherever_the_ticks_run_out(void **state) {
    qn_world *world = crowded(*state);
    qn_store *store = qn_store_of(world);
    qn_query *eager = caught_up(*state, ">Health");
    qn_query *lazy = caught_up(*state, ">Health");
    qn_query *asleep = caught_up(*state, ">Health");
    for (uint32_t left = 0; left < 6; left++) {
        store->tick = UINT32_MAX - left;
        for (int i = 0; i < 8; i++) {
            qn_get_mut(world, crowd[100 * i], Health);
            assert_visits(eager, crowd[100 * i]);
        }
        assert_true(store->tick < 100);
        assert_int_equal(sample_run(lazy), 8);
        assert_visits_none(lazy);
    }
    assert_int_equal(sample_run(asleep), 8);
}

static void a_component_has_stamps_only_while_a_query_watches_it(void **state) {
    fixture *test = *state;
    crowded(test);
    qn_query_destroy(fixture_query(test, "Health"));
    const size_t bytes = test->allocator.live_bytes;
    qn_query *plain = caught_up(test, "mut Health, Health");
    const size_t of_plain = test->allocator.live_bytes - bytes;
    qn_query_destroy(plain);
    qn_query *watcher = caught_up(test, "mut Health, >Health");
    assert_in_range(test->allocator.live_bytes - bytes - of_plain, 4 * CROWD, 6 * CROWD);
    qn_query_destroy(watcher);
    assert_int_equal(test->allocator.live_bytes, bytes);
}

static void assert_next(qn_log *log, qn_log_kind kind, qn_entity entity) {
    qn_log_entry entry;
    assert_true(qn_log_next(log, &entry));
    assert_int_equal(entry.kind, kind);
    assert_int_equal(entry.entity, entity);
}

static void assert_read_out(qn_log *log) {
    qn_log_entry entry;
    assert_false(qn_log_next(log, &entry));
}

static qn_log *log_of_health(qn_world *world, bool lives) {
    qn_component health = QN_ID(Health);
    return qn_log_create(world, &(qn_log_desc){&health, 1, lives, lives});
}

static void a_removal_in_step_1_is_reported_once_in_step_10(void **state) {
    qn_world *world = crowded(*state);
    qn_log *lazy = log_of_health(world, false);
    qn_log *eager = log_of_health(world, false);
    assert_ok(qn_remove(world, crowd[1], Health));
    assert_next(eager, QN_LOG_REMOVE, crowd[1]);
    for (int step = 1; step < 10; step++) {
        assert_ok(qn_step(world, 0));
        assert_ok(qn_remove(world, crowd[step], Armor));
        assert_read_out(eager);
    }
    assert_next(lazy, QN_LOG_REMOVE, crowd[1]);
    assert_read_out(lazy);
}

static void a_log_gives_what_it_asked_for_from_its_start_in_order(void **state) {
    qn_world *world = crowded(*state);
    qn_log *removals = log_of_health(world, false);
    assert_ok(qn_clear(world, crowd[0]));
    qn_log *lives = log_of_health(world, true);
    qn_entity brief = qn_spawn(world, QN(Health));
    assert_ok(qn_despawn(world, brief));
    assert_next(lives, QN_LOG_SPAWN, brief);
    assert_next(lives, QN_LOG_REMOVE, brief);
    assert_next(lives, QN_LOG_DESPAWN, brief);
    assert_read_out(lives);
    assert_next(removals, QN_LOG_REMOVE, crowd[0]);
    assert_next(removals, QN_LOG_REMOVE, brief);
    assert_read_out(removals);
}

static void entries_are_kept_for_the_slowest_reader_and_no_longer(void **state) {
    fixture *test = *state;
    qn_world *world = crowded(test);
    qn_log *eager = log_of_health(world, false);
    qn_log *lazy = log_of_health(world, false);
    size_t bytes = 0;
    for (int i = 0; i < 20 * CROWD; i++) {
        assert_ok(qn_remove(world, crowd[i % CROWD], Health));
        assert_ok(qn_add(world, crowd[i % CROWD], Health));
        assert_next(eager, QN_LOG_REMOVE, crowd[i % CROWD]);
        for (int j = 0; i % CROWD == CROWD - 1 && j < CROWD; j++) {
            assert_next(lazy, QN_LOG_REMOVE, crowd[j]);
        }
        bytes = i == 5 * CROWD ? test->allocator.live_bytes : bytes;
    }
    assert_int_equal(test->allocator.live_bytes, bytes);
    qn_log_destroy(eager);
    qn_log_destroy(lazy);
    assert_true(test->allocator.live_bytes <= bytes - CROWD * sizeof(qn_log_entry));
}

static void a_loop_goes_on_when_the_ticks_run_out_within_it(void **state) {
    qn_world *world = crowded(*state);
    qn_query *outer = caught_up(*state, ">Health");
    qn_query *inner = caught_up(*state, ">Armor");
    qn_store_of(world)->tick = UINT32_MAX - 4;
    for (int i = 0; i < 8; i++) {
        qn_get_mut(world, crowd[100 * i], Health);
    }
    size_t seen = 0;
    for (qn_iter it = qn_query_iter(outer); qn_next(&it); seen += it.count) {
        qn_get_mut(world, it.entities[0], Armor);
        assert_visits(inner, it.entities[0]);
    }
    assert_true(qn_store_of(world)->tick < 100);
    assert_int_equal(seen, 8);
    qn_get_mut(world, crowd[1], Health);
    assert_visits(outer, crowd[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORAGE_TESTS(one_write_among_a_thousand_others_matches_one_entity),
        STORAGE_TESTS(lone_changes_and_runs_of_them_are_visited_once_in_order),
        STORAGE_TESTS(each_reader_sees_each_change_once_however_rarely_it_runs),
        STORAGE_TESTS(only_a_run_to_the_end_consumes_changes),
        STORAGE_TESTS(adding_is_a_change_and_moving_between_tables_is_not),
        STORAGE_TESTS(each_branch_is_judged_on_its_own_change_terms),
        STORAGE_TESTS(a_write_marks_its_batch_unless_it_marks_rows_itself),
        STORAGE_TESTS(a_query_sees_what_it_queues_but_not_what_it_writes),
        STORAGE_TESTS(a_reader_within_a_writers_loop_loses_nothing),
        STORAGE_TESTS(no_change_is_lost_or_invented_wherever_the_ticks_run_out),
        STORAGE_TESTS(a_component_has_stamps_only_while_a_query_watches_it),
        STORAGE_TESTS(a_removal_in_step_1_is_reported_once_in_step_10),
        STORAGE_TESTS(a_log_gives_what_it_asked_for_from_its_start_in_order),
        STORAGE_TESTS(entries_are_kept_for_the_slowest_reader_and_no_longer),
        WORLD_TEST(a_loop_goes_on_when_the_ticks_run_out_within_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
