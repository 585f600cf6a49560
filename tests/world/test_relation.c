// What the model test leaves out: messages, every small splice, counters and large numbers.
#include "support/dump.h"
#include "support/stage.h"
#include "world/core/core.h"

#include <stdlib.h>

enum {
    SHORT_LIST = 4,
};

static void play(stage *on, model *expected, operation op) {
    assert_true(stage_play(on, expected, drive_singly, false, &op));
    stage_check(on, expected);
}

// The digits of `code`, in base SHORT_LIST + 2, are the actors from 2 on. False if one repeats.
static bool decode_list(int code, actor_list *list) {
    for (; code > 0; code /= SHORT_LIST + 2) {
        const int actor = 1 + code % (SHORT_LIST + 2);
        if (actor == 1 || actors_find(list, actor) >= 0) {
            return false;
        }
        actors_append(list, actor);
    }
    return true;
}

static void every_range_of_a_short_list_takes_every_list_of_three(void **state) {
    (void)state;
    stage on;
    stage_open(&on, 0);
    model *expected = model_create();
    const operation reset = {.kind = OP_REPLACE, .target = 1, .actors = {SHORT_LIST, {2, 3, 4, 5}}};
    play(&on, expected, (operation){.kind = OP_SPAWN, .actors = {6, {1, 2, 3, 4, 5, 6}}});
    for (int code = 0; code < 6 * 6 * 6; code++) {
        operation splice = {.kind = OP_SPLICE, .target = 1};
        if (!decode_list(code, &splice.actors)) {
            continue;
        }
        for (splice.first = 0; splice.first <= SHORT_LIST; splice.first++) {
            for (splice.length = 0; splice.first + splice.length <= SHORT_LIST; splice.length++) {
                play(&on, expected, reset);
                play(&on, expected, splice);
            }
        }
    }
    free(expected);
    stage_close(&on);
}

// The counter is pushed on before every few calls, so that it hands out the same marks again and
// again.
static void old_marks_mean_nothing_after_their_counter_wraps(void **state) {
    (void)state;
    stage on;
    stage_open(&on, 0);
    model *expected = model_create();
    random_source random = {1};
    for (uint32_t step = 0; step < 600; step++) {
        const operation op = model_invent(expected, &random);
        qn_links *links =
            qn_store_info(qn_store_of(on.test.world), on.relations[op.relation]->component)->links;
        links->marks = QN_MAX(links->marks, step % 3 == 0 ? UINT32_MAX - step % 7 : 0);
        stage_play(&on, expected, drive_singly, false, &op);
        stage_check(&on, expected);
    }
    free(expected);
    stage_close(&on);
}

static void a_refused_list_names_the_entity_at_fault(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    const qn_entity top = qn_spawn(world, QN(Name, {"top"}));
    const qn_entity middle = qn_spawn(world, QN(Name, {"middle"}));
    const qn_entity loose = qn_spawn(world, QN(Name, {"loose"}));
    const qn_entity twice[] = {loose, loose};
    assert_ok(qn_link(world, middle, ChildOf, top));
    char *before = dump_world(world);
    assert_refused(test, qn_link(world, top, ChildOf, top), QN_ERROR_CYCLE, "top");
    assert_refused(test, qn_replace(world, middle, ChildOf, .entities = &top, .count = 1),
                   QN_ERROR_CYCLE, "top");
    assert_refused(test, qn_replace(world, top, ChildOf, .entities = twice, .count = 2),
                   QN_ERROR_CONFLICT, "loose");
    assert_refused(test, qn_replace(world, top, ChildOf, .added = &loose, .added_count = 1),
                   QN_ERROR_INVALID, "loose");
    assert_refused(test, qn_replace(world, top, ChildOf, .removed = &loose, .removed_count = 1),
                   QN_ERROR_INVALID, "loose");
    assert_refused(test, qn_splice(world, top, ChildOf, 1, SIZE_MAX, .count = 0), QN_ERROR_INVALID,
                   "top");
    assert_refused(test, qn_link(world, loose, Disabled, top), QN_ERROR_INVALID, "Disabled");
    assert_dump(world, before);
    free(before);
}

static void count_event(const qn_event *event, void *count) {
    (void)event;
    ++*(size_t *)count;
}

// Of a hundred rows, ten come and ten go in each round. The rounds take turns at the ways to say
// so.
static qn_status shift_rows(qn_world *world, qn_entity parent, const qn_entity *rows,
                            size_t round) {
    const bool forward = round % 2 == 1;
    const size_t told = round % 4 < 2 ? 10 : 0;
    const qn_source_list list = {.entities = forward ? rows + 10 : rows,
                                 .count = 100,
                                 .added = forward ? rows + 100 : rows,
                                 .added_count = told,
                                 .removed = forward ? rows : rows + 100,
                                 .removed_count = told};
    if (round % 8 < 4) {
        return qn_replace_id(world, parent, QN_ID(ChildOf), &list);
    }
    qn_defer_begin(world);
    assert_ok(qn_splice_id(world, parent, QN_ID(ChildOf), 0, 100, &list));
    return qn_defer_end(world);
}

static void a_steady_replace_touches_no_kept_child_and_allocates_nothing(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    qn_entity rows[110];
    const qn_entity parent = qn_spawn(world);
    assert_ok(qn_spawn_many(world, COUNT_OF(rows), rows, QN(Name)));
    assert_ok(qn_replace(world, parent, ChildOf, .entities = rows, .count = 100));
    const qn_name *kept = qn_get(world, rows[50], Name);
    qn_query *relinked = fixture_query(test, ">ChildOf");
    size_t events = 0;
    qn_observer_desc desc = {
        .component = QN_ID(ChildOf), .callback = count_event, .context = &events};
    for (desc.on = QN_ON_LINK; desc.on <= QN_ON_UNLINK; desc.on++) {
        assert_ok(qn_observer_add(world, &desc));
    }
    size_t allocations = 0;
    for (size_t round = 1; round <= 24; round++) {
        for (qn_iter it = qn_query_iter(relinked); qn_next(&it);) {
        }
        assert_ok(shift_rows(world, parent, rows, round));
        assert_int_equal(events, 20 * round);
        assert_int_equal(qn_query_count(relinked), 10);
        allocations = round <= 8 ? test->allocator.allocations : allocations;
    }
    assert_int_equal(test->allocator.allocations, allocations);
    assert_int_equal(qn_world_get_stats(world).row_moves, 0);
    assert_true(QN_STRESS || qn_get(world, rows[50], Name) == kept);
}

static void a_steady_replace_that_despawns_allocates_nothing(void **state) {
    fixture *test = *state;
    assert_ok(QN_REGISTER(test->world, Point));
    const qn_entity parent = qn_spawn(test->world);
    qn_entity rows[100];
    size_t allocations = 0;
    for (size_t round = 0; round < 20; round++) {
        const size_t fresh = round == 0 ? COUNT_OF(rows) : 10;
        assert_ok(qn_spawn_many(test->world, fresh, rows + round % 10 * 10, QN(Point)));
        assert_ok(qn_replace(test->world, parent, ChildOf, .entities = rows,
                             .count = COUNT_OF(rows), .despawn_dropped = true));
        allocations = round < 2 ? test->allocator.allocations : allocations;
    }
    assert_int_equal(test->allocator.allocations, allocations);
    assert_int_equal(qn_world_get_stats(test->world).entities, 101);
    assert_int_equal(qn_world_get_stats(test->world).row_moves, 0);
}

static qn_entity *spawn_crowd(qn_world *world, size_t count) {
    qn_entity *entities = malloc(count * sizeof *entities);
    assert_non_null(entities);
    assert_ok(qn_spawn_arrays(world, count, entities, NULL, 0));
    return entities;
}

static void a_hundred_thousand_children_go_one_by_one(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    const size_t count = 100000;
    const qn_entity parent = qn_spawn(world);
    qn_entity *children = spawn_crowd(world, count);
    assert_ok(qn_replace(world, parent, ChildOf, .entities = children, .count = count));
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(qn_source_count(world, parent, ChildOf), count - i);
        assert_ok(qn_despawn(world, children[i]));
    }
    free(children);
}

static void a_chain_a_million_deep_is_walked_cloned_and_despawned(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    const size_t count = 1000000;
    qn_entity *chain = spawn_crowd(world, count);
    for (size_t i = count - 1; i > 0; i--) {
        assert_ok(qn_link(world, chain[i], ChildOf, chain[i - 1]));
    }
    size_t depth = 0;
    for (qn_walk below = qn_descendants(world, chain[0], ChildOf); qn_walk_next(&below);) {
        depth = below.depth;
    }
    assert_int_equal(depth, count - 1);
    assert_int_not_equal(qn_clone(world, chain[count - count / 5]), 0);
    assert_int_equal(qn_world_get_stats(world).entities, count + count / 5);
    assert_ok(qn_despawn(world, chain[0]));
    assert_int_equal(qn_world_get_stats(world).entities, 0);
    free(chain);
}

static void changing_links_directly_ends_a_walk_with_a_failure(void **state) {
    fixture *test = *state;
    const qn_entity parent = qn_spawn(test->world);
    qn_entity *children = spawn_crowd(test->world, 3);
    assert_ok(qn_replace(test->world, parent, ChildOf, .entities = children, .count = 3));
    qn_walk child = qn_sources(test->world, parent, ChildOf);
    assert_true(qn_walk_next(&child));
    assert_ok(qn_despawn(test->world, children[1]));
    assert_false(qn_walk_next(&child));
    assert_refused(test, child.status, QN_ERROR_STATE, "ChildOf");
    free(children);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_range_of_a_short_list_takes_every_list_of_three),
        cmocka_unit_test(old_marks_mean_nothing_after_their_counter_wraps),
        WORLD_TEST(a_refused_list_names_the_entity_at_fault),
        WORLD_TEST(a_steady_replace_touches_no_kept_child_and_allocates_nothing),
        WORLD_TEST(a_steady_replace_that_despawns_allocates_nothing),
        WORLD_TEST(a_hundred_thousand_children_go_one_by_one),
        WORLD_TEST(a_chain_a_million_deep_is_walked_cloned_and_despawned),
        WORLD_TEST(changing_links_directly_ends_a_walk_with_a_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
