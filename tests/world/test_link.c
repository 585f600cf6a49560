// The behaviour of relations, one promise at a time. The model test covers their mixtures.
#include "support/dump.h"
#include "witness.h"

#include <stdlib.h>
#include <string.h>

QN_COMPONENT(Slot, (int32_t, weight), (qn_string, label));
QN_COMPONENT(Aim, (qn_entity, near), (qn_entity, far));
QN_TAG(Needs);
QN_TAG(Gizmo);

// The entities p and q, and a to e.
typedef struct cast {
    qn_world *world;
    qn_entity by_letter[26];
    qn_entity list[8];
} cast;

static witness heard;

static cast gather_cast(fixture *test) {
    cast all = {.world = test->world};
    heard = (witness){""};
    qn_register(all.world, Slot, .is.relation = true);
    qn_register(all.world, Needs, .is = {.relation = true, .many = true, .acyclic = true});
    for (const char *letter = "pqabcde"; *letter != '\0'; letter++) {
        all.by_letter[*letter - 'a'] = spawn_named(all.world, (char[]){*letter, '\0'});
    }
    return all;
}

static qn_entity who(const cast *all, char letter) {
    return all->by_letter[letter - 'a'];
}

// It lasts until the next.
static const qn_entity *list_of(cast *all, const char *letters) {
    for (size_t i = 0; letters[i] != '\0'; i++) {
        all->list[i] = who(all, letters[i]);
    }
    return all->list;
}
#define LIST(all, letters) .entities = list_of(all, letters), .count = strlen(letters)

static void a_list_put_at_the_front_keeps_its_order(void **state) {
    cast all = gather_cast(*state);
    const qn_entity p = who(&all, 'p');
    assert_ok(qn_splice(all.world, p, ChildOf, 0, 0, LIST(&all, "abc")));
    assert_walk(qn_sources(all.world, p, ChildOf), "a b c");
    assert_ok(qn_splice(all.world, p, ChildOf, 0, 0, LIST(&all, "de")));
    assert_walk(qn_sources(all.world, p, ChildOf), "d e a b c");
}

static void a_source_moves_from_every_place_to_every_other_without_an_event(void **state) {
    cast all = gather_cast(*state);
    const qn_entity p = who(&all, 'p');
    assert_ok(qn_replace(all.world, p, ChildOf, LIST(&all, "abcde")));
    witness_watch(&heard, all.world, QN_ID(ChildOf));
    for (int from = 0; from < 5; from++) {
        for (int to = 0; to <= 5; to++) {
            const qn_entity moved = who(&all, (char)('a' + from));
            assert_ok(qn_replace(all.world, p, ChildOf, LIST(&all, "abcde")));
            assert_ok(
                qn_splice(all.world, p, ChildOf, (size_t)to, 0, .entities = &moved, .count = 1));
            char expected[] = "? ? ? ? ?";
            const int place = to - (to > from);
            for (int i = 0, other = 0; i < 5; i++) {
                other += other == from;
                expected[2 * i] = (char)('a' + (i == place ? from : other++));
            }
            assert_walk(qn_sources(all.world, p, ChildOf), expected);
        }
    }
    assert_heard(&heard, "");
}

static void a_kept_link_keeps_its_data_and_raises_nothing(void **state) {
    cast all = gather_cast(*state);
    const qn_entity p = who(&all, 'p');
    assert_ok(qn_link(all.world, who(&all, 'a'), Slot, p, {1, "first"}));
    assert_ok(qn_link(all.world, who(&all, 'b'), Slot, p, {2, "second"}));
    assert_ok(qn_link(all.world, who(&all, 'c'), Slot, who(&all, 'q'), {3, "third"}));
    witness_watch(&heard, all.world, QN_ID(Slot));
    assert_ok(qn_replace(all.world, p, Slot, LIST(&all, "bc")));
    assert_heard(&heard, "unlink Slot a p; unlink Slot c q; link Slot c p");
    assert_string_equal(qn_get_link(all.world, who(&all, 'b'), Slot, p)->label, "second");
    assert_string_equal(qn_get_link(all.world, who(&all, 'c'), Slot, p)->label, "");

    assert_ok(qn_link(all.world, who(&all, 'b'), Slot, p));
    assert_ok(qn_link(all.world, who(&all, 'b'), Slot, p, {4, "fourth"}));
    assert_heard(&heard, "set Slot b p");
    assert_walk(qn_sources(all.world, p, Slot), "b c");
}

static void a_child_that_is_taken_leaves_its_parent_and_outlives_it(void **state) {
    cast all = gather_cast(*state);
    assert_ok(qn_replace(all.world, who(&all, 'q'), ChildOf, LIST(&all, "abc")));
    assert_ok(qn_replace(all.world, who(&all, 'p'), ChildOf, LIST(&all, "db")));
    assert_walk(qn_sources(all.world, who(&all, 'q'), ChildOf), "a c");
    assert_ok(qn_despawn(all.world, who(&all, 'q')));
    assert_false(qn_alive(all.world, who(&all, 'a')));
    assert_walk(qn_ancestors(all.world, who(&all, 'b'), ChildOf), "p");
}

static void the_dropped_are_despawned_last_without_what_the_list_rescues(void **state) {
    cast all = gather_cast(*state);
    assert_ok(qn_replace(all.world, who(&all, 'p'), ChildOf, LIST(&all, "a")));
    assert_ok(qn_replace(all.world, who(&all, 'a'), ChildOf, LIST(&all, "bc")));
    witness_watch(&heard, all.world, QN_ID(ChildOf));
    witness_watch(&heard, all.world, QN_ID(Name));
    assert_ok(
        qn_replace(all.world, who(&all, 'p'), ChildOf, LIST(&all, "b"), .despawn_dropped = true));
    assert_heard(&heard, "unlink ChildOf a p; unlink ChildOf b a; link ChildOf b p; "
                         "remove Name c; unlink ChildOf c a; remove Name a");
    assert_walk(qn_descendants(all.world, who(&all, 'p'), ChildOf), "b");
}

static qn_status link_by(int way, cast *all, qn_component relation, const char *source, char to) {
    const qn_entity target = who(all, to);
    const qn_source_list list = {LIST(all, source)};
    const qn_entity last = list.entities[list.count - 1];
    return way == 0   ? qn_link_id(all->world, last, relation, target, 0, NULL)
           : way == 1 ? qn_replace_id(all->world, target, relation, &list)
                      : qn_splice_id(all->world, target, relation, 0, 0, &list);
}

static void a_self_link_and_a_cycle_of_three_are_refused_by_every_call(void **state) {
    fixture *test = *state;
    cast all = gather_cast(test);
    const qn_component relations[] = {QN_ID(ChildOf), QN_ID(Needs)};
    for (size_t i = 0; i < COUNT_OF(relations); i++) {
        assert_ok(link_by(0, &all, relations[i], "b", 'a'));
        assert_ok(link_by(0, &all, relations[i], "c", 'b'));
        witness_watch(&heard, all.world, relations[i]);
        char *before = dump_world(all.world);
        for (int way = 0; way < 3; way++) {
            assert_refused(test, link_by(way, &all, relations[i], "ed", 'd'), QN_ERROR_CYCLE,
                           "(d)");
            assert_refused(test, link_by(way, &all, relations[i], "ea", 'c'), QN_ERROR_CYCLE,
                           "(a)");
            qn_defer_begin(all.world);
            assert_ok(link_by(way, &all, relations[i], "ea", 'c'));
            assert_refused(test, qn_defer_end(all.world), QN_ERROR_CYCLE,
                           "(c) would close a cycle");
        }
        assert_dump(all.world, before);
        assert_heard(&heard, "");
        free(before);
    }
}

static void a_queued_replace_changes_its_own_relation_from_a_copy_of_its_list(void **state) {
    cast all = gather_cast(*state);
    const qn_entity p = who(&all, 'p');
    assert_ok(qn_replace(all.world, p, ChildOf, LIST(&all, "ab")));
    qn_defer_begin(all.world);
    assert_ok(qn_replace(all.world, p, Slot, LIST(&all, "cb")));
    list_of(&all, "de");
    assert_walk(qn_sources(all.world, p, Slot), "");
    assert_ok(qn_defer_end(all.world));
    assert_walk(qn_sources(all.world, p, Slot), "c b");
    assert_walk(qn_sources(all.world, p, ChildOf), "a b");
}

static void a_queued_link_to_a_parent_that_died_is_dropped(void **state) {
    for (int way = 0; way < 3; way++) {
        cast all = gather_cast(*state);
        assert_ok(link_by(0, &all, QN_ID(ChildOf), "c", 'q'));
        qn_defer_begin(all.world);
        assert_ok(qn_despawn(all.world, who(&all, 'p')));
        assert_ok(link_by(way, &all, QN_ID(ChildOf), "c", 'p'));
        assert_ok(qn_defer_end(all.world));
        assert_walk(qn_ancestors(all.world, who(&all, 'c'), ChildOf), "q");
    }
}

static void a_list_with_a_dead_entity_is_refused_whole_even_when_queued(void **state) {
    fixture *test = *state;
    cast all = gather_cast(test);
    const qn_entity p = who(&all, 'p');
    assert_ok(qn_replace(all.world, p, ChildOf, LIST(&all, "a")));
    qn_defer_begin(all.world);
    assert_ok(qn_despawn(all.world, who(&all, 'c')));
    assert_ok(qn_replace(all.world, p, ChildOf, LIST(&all, "bc")));
    assert_refused(test, qn_defer_end(all.world), QN_ERROR_DEAD, "(p): #4.");
    assert_walk(qn_sources(all.world, p, ChildOf), "a");
}

static void a_copy_refers_to_its_own_child_and_to_the_same_outsider(void **state) {
    cast all = gather_cast(*state);
    assert_ok(QN_REGISTER(all.world, Aim));
    const qn_entity root = who(&all, 'a');
    const qn_entity outsider = who(&all, 'q');
    assert_ok(qn_replace(all.world, who(&all, 'p'), ChildOf, LIST(&all, "ad")));
    assert_ok(qn_replace(all.world, root, ChildOf, LIST(&all, "cb")));
    assert_ok(qn_set(all.world, root, Aim, {who(&all, 'b'), outsider}));
    assert_ok(qn_link(all.world, root, Needs, outsider));
    assert_ok(qn_link(all.world, root, Needs, who(&all, 'b')));

    const qn_entity copy = qn_clone(all.world, root);
    const qn_entity child = qn_lookup(all.world, copy, "b");
    assert_walk(qn_descendants(all.world, who(&all, 'p'), ChildOf), "a c b d a c b");
    assert_int_equal(qn_get(all.world, copy, Aim)->near, child);
    assert_int_equal(qn_get(all.world, copy, Aim)->far, outsider);
    assert_int_equal(qn_get(all.world, root, Aim)->near, who(&all, 'b'));
    assert_walk(qn_targets(all.world, copy, Needs), "q b");
    assert_non_null(qn_get_link(all.world, copy, Needs, child));
    assert_int_equal(qn_source_count(all.world, outsider, Needs), 2);
}

static void what_hangs_by_a_transient_link_is_despawned_but_not_cloned(void **state) {
    cast all = gather_cast(*state);
    qn_register(all.world, Gizmo, .is = {.relation = true, .owned = true, .transient = true});
    assert_ok(qn_link(all.world, who(&all, 'a'), Gizmo, who(&all, 'p')));
    const size_t entities = qn_world_get_stats(all.world).entities;
    assert_int_not_equal(qn_clone(all.world, who(&all, 'p')), 0);
    assert_int_equal(qn_world_get_stats(all.world).entities, entities + 1);
    assert_ok(qn_despawn(all.world, who(&all, 'p')));
    assert_false(qn_alive(all.world, who(&all, 'a')));
}

static void what_is_switched_off_stays_off_below_it(void **state) {
    fixture *test = *state;
    cast all = gather_cast(test);
    qn_query *children = fixture_query(test, "ChildOf");
    assert_ok(qn_replace(all.world, who(&all, 'p'), ChildOf, LIST(&all, "ab")));
    assert_ok(qn_replace(all.world, who(&all, 'a'), ChildOf, LIST(&all, "c")));
    assert_ok(qn_enable(all.world, who(&all, 'a'), false));
    assert_int_equal(qn_query_count(children), 1);
    assert_ok(qn_link(all.world, who(&all, 'd'), ChildOf, who(&all, 'a')));
    assert_ok(qn_enable(all.world, who(&all, 'c'), true));
    assert_int_equal(qn_query_count(children), 1);
    assert_ok(qn_enable(all.world, who(&all, 'p'), false));
    assert_int_equal(qn_query_count(children), 0);
    assert_ok(qn_enable(all.world, who(&all, 'p'), true));
    assert_int_equal(qn_query_count(children), 1);
    assert_ok(qn_link(all.world, who(&all, 'd'), ChildOf, who(&all, 'b')));
    assert_int_equal(qn_query_count(children), 2);
    assert_ok(qn_enable(all.world, who(&all, 'a'), true));
    assert_int_equal(qn_query_count(children), 4);
}

// That is how a game that was saved without the reasons has it.
static void a_tree_of_plain_tags_is_switched_on_as_a_whole(void **state) {
    cast all = gather_cast(*state);
    assert_ok(qn_replace(all.world, who(&all, 'p'), ChildOf, LIST(&all, "a")));
    assert_ok(qn_add(all.world, who(&all, 'p'), Disabled));
    assert_ok(qn_add(all.world, who(&all, 'a'), Disabled));
    assert_ok(qn_enable(all.world, who(&all, 'p'), true));
    assert_false(qn_has(all.world, who(&all, 'a'), Disabled));
}

static void unlinking_a_null_or_missing_target_removes_nothing(void **state) {
    fixture *test = *state;
    cast all = gather_cast(test);
    const qn_entity source = who(&all, 'p');
    assert_ok(qn_unlink(all.world, source, Needs, 0));
    assert_ok(qn_link(all.world, source, Needs, who(&all, 'a')));
    assert_ok(qn_link(all.world, source, Needs, who(&all, 'b')));
    assert_refused(test, qn_unlink(all.world, source, Needs, 0), QN_ERROR_DEAD, "unlink_all");
    assert_ok(qn_unlink(all.world, source, Needs, who(&all, 'c')));
    assert_walk(qn_targets(all.world, source, Needs), "a b");
    assert_ok(qn_unlink_all(all.world, source, Needs));
    assert_false(qn_has(all.world, source, Needs));
}

static void destroying_a_world_with_a_tree_switched_off_needs_no_memory(void **state) {
    fixture *test = *state;
    qn_entity parent = qn_spawn(test->world);
    assert_ok(qn_link(test->world, qn_spawn(test->world), ChildOf, parent));
    assert_ok(qn_enable(test->world, parent, false));
    allocator_fail(&test->allocator, 1, FAIL_FROM_THEN_ON);
    qn_world_destroy(test->world);
    test->world = NULL;
    assert_int_equal(test->unclaimed_errors, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_list_put_at_the_front_keeps_its_order),
        WORLD_TEST(a_source_moves_from_every_place_to_every_other_without_an_event),
        WORLD_TEST(a_kept_link_keeps_its_data_and_raises_nothing),
        WORLD_TEST(a_child_that_is_taken_leaves_its_parent_and_outlives_it),
        WORLD_TEST(the_dropped_are_despawned_last_without_what_the_list_rescues),
        WORLD_TEST(a_self_link_and_a_cycle_of_three_are_refused_by_every_call),
        WORLD_TEST(a_queued_replace_changes_its_own_relation_from_a_copy_of_its_list),
        WORLD_TEST(a_queued_link_to_a_parent_that_died_is_dropped),
        WORLD_TEST(a_list_with_a_dead_entity_is_refused_whole_even_when_queued),
        WORLD_TEST(a_copy_refers_to_its_own_child_and_to_the_same_outsider),
        WORLD_TEST(what_hangs_by_a_transient_link_is_despawned_but_not_cloned),
        WORLD_TEST(what_is_switched_off_stays_off_below_it),
        WORLD_TEST(a_tree_of_plain_tags_is_switched_on_as_a_whole),
        WORLD_TEST(unlinking_a_null_or_missing_target_removes_nothing),
        WORLD_TEST(destroying_a_world_with_a_tree_switched_off_needs_no_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
