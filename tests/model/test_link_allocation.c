// Fails each allocation of each relation call. In a long script most such calls find all the room
// that they need, so here each is the first that its world's watchers have to make room for.
#include "support/stage.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    PARENT = 1,
    OTHER_PARENT = 2,
    CAST = 24,
};

static actor_list actors_between(int first, int last) {
    actor_list list = {0};
    for (int actor = first; actor <= last; actor++) {
        actors_append(&list, actor);
    }
    return list;
}

static void play(stage *on, model *expected, operation op) {
    assert_true(stage_play(on, expected, drive_singly, false, &op));
}

// PARENT has the sources 3 to 6, of which 3 has 7 and 8; OTHER_PARENT has 9. Of
// marriages, which allow no more, each has only the last of those.
static void set_the_scene(stage *on, model *expected, relation_kind relation) {
    stage_open(on, 1U << STORY);
    for (int first = 1; first <= CAST; first += 4) {
        play(on, expected,
             (operation){.kind = OP_SPAWN,
                         .actors = actors_between(first, first + 3),
                         .components = 1U << POINT | 1U << STORY | 1U << TRACKED,
                         .value.number = 2,
                         .has_value = true});
    }
    const int families[][3] = {{3, 7, 8}, {PARENT, 3, 6}, {OTHER_PARENT, 9, 9}};
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        int first = families[i][relation == MARRIED ? 2 : 1];
        play(on, expected,
             (operation){.kind = OP_REPLACE,
                         .relation = relation,
                         .target = families[i][0],
                         .actors = actors_between(first, families[i][2])});
    }
    stage_watch(on);
}

// Returns whether the call came as far as its nth allocation.
static bool try_failure(operation op, stage_driver *drive, size_t nth) {
    stage on;
    model *expected = model_create();
    set_the_scene(&on, expected, op.relation);
    if (op.kind == OP_ENABLE) {
        play(&on, expected, (operation){.kind = OP_DISABLE, .actor = op.actor});
        on.events = 0;
    }
    if (op.kind == OP_CLONE) {
        op.actors = actors_between(CAST + 1, CAST + model_owned(expected, op.actor).count);
    }
    (void)snprintf(on.where, sizeof on.where, "allocation %zu of operation %d on %s", nth,
                   (int)op.kind, relation_names[op.relation]);
    allocator_fail(&on.test.allocator, nth, FAIL_FROM_THEN_ON);
    const qn_status status = drive(&on, &op);
    allocator_recover(&on.test.allocator);
    const bool reached = on.test.allocator.refusals > 0;
    if (status == QN_OK) {
        assert_int_equal(model_apply(expected, &op), STATUS_BIT(QN_OK));
        stage_settle(&on, &op);
    } else {
        assert_refused(&on.test, status, QN_ERROR_MEMORY, "memory");
        assert_int_equal(on.events, 0);
        on.handles[CAST + 1] = 0;
        stage_check(&on, expected);
        assert_true(stage_play(&on, expected, drive, false, &op));
    }
    stage_check(&on, expected);
    free(expected);
    stage_close(&on);
    return reached;
}

static void sweep(operation op, relation_kind last_relation) {
    stage_driver *const drivers[] = {drive_singly, drive_queued};
    for (op.relation = 0; op.relation <= last_relation; op.relation++) {
        bool lists_several = op.kind != OP_DESPAWN && op.actors.count > 1;
        if (op.relation == MARRIED && lists_several) {
            continue;
        }
        for (size_t i = 0; i < COUNT_OF(drivers); i++) {
            size_t nth = 1;
            while (try_failure(op, drivers[i], nth)) {
                nth++;
            }
            assert_true(nth > 1);
        }
    }
}

static void a_link_an_unlink_and_a_sort_are_all_or_nothing(void **state) {
    (void)state;
    sweep(
        (operation){
            .kind = OP_LINK, .actor = 9, .target = CAST, .has_value = true, .value = {7, 1}},
        BOUND_TO);
    sweep((operation){.kind = OP_UNLINK_ALL, .actor = 3}, BOUND_TO);
    sweep((operation){.kind = OP_SORT, .target = PARENT}, BOUND_TO);
}

// The list keeps 5 and 6, takes 8 from the dropped 3 and 9 from another parent, and outgrows the
// pool.
static void a_replace_and_a_splice_are_all_or_nothing(void **state) {
    (void)state;
    operation op = {.kind = OP_REPLACE, .target = PARENT, .actors = actors_between(5, CAST)};
    actors_remove(&op.actors, 7);
    op.despawn_dropped = true;
    op.removed = actors_between(3, 4);
    sweep(op, BOUND_TO);
    sweep(
        (operation){
            .kind = OP_REPLACE, .target = PARENT, .actors = {1, {9}}, .despawn_dropped = true},
        BOUND_TO);
    sweep(
        (operation){.kind = OP_SPLICE, .target = PARENT, .length = 1, .actors = {3, {9, 6, CAST}}},
        BOUND_TO);
}

static void calls_on_a_subtree_are_all_or_nothing(void **state) {
    (void)state;
    sweep((operation){.kind = OP_DESPAWN, .actors = {1, {PARENT}}}, BOUND_TO);
    sweep((operation){.kind = OP_CLONE, .actor = 7}, BOUND_TO);
    sweep((operation){.kind = OP_CLONE, .actor = 3}, CHILD_OF);
    sweep((operation){.kind = OP_DISABLE, .actor = 3}, CHILD_OF);
    sweep((operation){.kind = OP_ENABLE, .actor = 3}, CHILD_OF);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_link_an_unlink_and_a_sort_are_all_or_nothing),
        cmocka_unit_test(a_replace_and_a_splice_are_all_or_nothing),
        cmocka_unit_test(calls_on_a_subtree_are_all_or_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
