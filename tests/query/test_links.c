// Terms and fetches that follow links.
#include "query/match/prepare.h"
#include "query/match/spans.h"
#include "sample.h"
#include "support/random.h"

#include <stdlib.h>

static qn_entity spawn_child(qn_world *world, qn_entity parent, const char *name) {
    qn_entity child = qn_spawn(world, QN(Name, {name}));
    assert_ok(parent != 0 ? qn_link(world, child, ChildOf, parent) : QN_OK);
    return child;
}

static qn_query *bound(fixture *test, const char *text, qn_entity target) {
    qn_query *query = fixture_query(test, text);
    assert_ok(qn_query_bind(query, "target", qn_scalar_entity(target)));
    return query;
}

static void a_targets_sources_come_in_their_order(void **state) {
    qn_world *world = sample_world(*state);
    qn_entity ship = spawn_child(world, 0, "ship");
    qn_entity a = spawn_child(world, ship, "a");
    qn_entity b = spawn_child(world, ship, "b");
    qn_entity c = spawn_child(world, ship, "c");
    qn_entity below = spawn_child(world, a, "below");
    assert_ok(qn_add(world, a, Enemy));
    assert_ok(qn_replace(world, ship, ChildOf, .entities = (qn_entity[]){c, a, b}, .count = 3));
    assert_visits(bound(*state, "ChildOf[$target]", ship), c, a, b);
    assert_visits(fixture_query(*state, "ChildOf[\"ship\"] !Enemy"), c, b);
    assert_visits(fixture_query(*state, "ChildOf+[\"ship\"]"), c, a, b, below);
    assert_visits(fixture_query(*state, "!ChildOf+[\"ship\"]"), ship);
}

static void a_path_follows_its_name_and_a_parameter_its_entity(void **state) {
    qn_world *world = sample_world(*state);
    qn_query *by_path = fixture_query(*state, "Follows+[\"camp/chief\"]");
    assert_visits_none(by_path);
    qn_entity camp = spawn_child(world, 0, "camp");
    qn_entity chief = spawn_child(world, camp, "chief");
    qn_entity heir = spawn_child(world, camp, "heir");
    qn_entity squire = qn_spawn(world);
    assert_ok(qn_link(world, heir, Follows, chief));
    assert_ok(qn_link(world, squire, Follows, heir));
    qn_query *by_handle = bound(*state, "Follows+[$target]", chief);
    assert_visits(by_path, heir, squire);
    assert_visits(by_handle, heir, squire);

    assert_ok(qn_despawn(world, chief));
    assert_ok(qn_link(world, camp, Follows, qn_spawn(world)));
    assert_ok(qn_set(world, heir, Name, {"chief"}));
    assert_visits(by_path, squire);
    assert_visits_none(by_handle);
}

static void an_inner_filter_is_about_one_target_which_may_be_hidden(void **state) {
    qn_world *world = sample_world(*state);
    qn_entity fan = qn_spawn(world);
    qn_entity off = qn_spawn(world, QN(Disabled), QN(Enemy));
    qn_entity player = qn_spawn(world, QN(Player));
    assert_ok(qn_link(world, fan, Likes, off, {1}));
    assert_ok(qn_link(world, fan, Likes, player, {3}));
    assert_ok(qn_link(world, off, Likes, off, {3}));
    assert_visits(fixture_query(*state, "Likes{Enemy} Likes{Player}"), fan);
    assert_visits_none(fixture_query(*state, "Likes{Enemy Player}"));
    assert_visits(fixture_query(*state, "Likes{Disabled}"), fan);
    assert_visits(fixture_query(*state, "Likes.weight > 2 Likes.weight < 2"), fan);
}

static void nested_terms_count_links_exactly_and_follow_changes(void **state) {
    qn_world *world = sample_world(*state);
    qn_entity chain[5];
    assert_ok(qn_spawn_many(world, COUNT_OF(chain), chain, QN(Health)));
    for (size_t i = 1; i < COUNT_OF(chain); i++) {
        assert_ok(qn_link(world, chain[i], Likes, chain[i - 1]));
    }
    qn_query *two_away = fixture_query(*state, "Likes{Likes{Health.hp > 0}}");
    qn_query *any_way = fixture_query(*state, "Likes+{Health.hp > 0}");
    qn_get_mut(world, chain[0], Health)->hp = 1;
    assert_visits(two_away, chain[2]);
    assert_int_equal(sample_run(any_way), 4);
    qn_get_mut(world, chain[0], Health)->hp = 0;
    qn_get_mut(world, chain[2], Health)->hp = 1;
    assert_visits(two_away, chain[4]);
    assert_visits(any_way, chain[3], chain[4]);
    assert_ok(qn_link(world, chain[0], Likes, chain[4]));
    assert_int_equal(sample_run(any_way), 5);
}

static void change_terms_see_links_and_the_order_of_a_list(void **state) {
    qn_world *world = sample_world(*state);
    qn_entity idol = qn_spawn(world);
    qn_entity fans[] = {qn_spawn(world), qn_spawn(world)};
    qn_query *added = fixture_query(*state, "+Likes");
    qn_query *changed = fixture_query(*state, ">Likes");
    qn_query *listed = fixture_query(*state, ">sources(Likes)");
    assert_ok(qn_replace(world, idol, Likes, .entities = fans, .count = 2));
    assert_int_equal(sample_run(added) + sample_run(changed) + sample_run(listed), 5);

    assert_ok(qn_replace(world, idol, Likes, .entities = fans, .count = 2));
    assert_visits_none(listed);
    assert_ok(qn_splice(world, idol, Likes, 0, 0, .entities = &fans[1], .count = 1));
    assert_visits(listed, idol);
    assert_visits_none(changed);
    qn_get_link_mut(world, fans[0], Likes, idol)->weight = 2;
    assert_visits(changed, fans[0]);
    assert_visits_none(added);
    assert_visits_none(listed);
    assert_ok(qn_despawn_many(world, fans, 2));
    assert_visits(listed, idol);
}

static void a_fetch_reads_the_target_or_the_nearest_ancestor_that_has_it(void **state) {
    qn_world *world = sample_world(*state);
    qn_entity top = qn_spawn(world, QN(Armor, {1}));
    qn_entity upper = spawn_child(world, top, "upper");
    qn_entity lower = spawn_child(world, upper, "lower");
    qn_entity leaf = spawn_child(world, lower, "leaf");
    assert_ok(qn_set(world, upper, Armor, {2}));
    assert_int_equal(sample_run(fixture_query(*state, "ChildOf:Armor")), 2);
    size_t visited = 0;
    for (qn_iter it = qn_query_iter(fixture_query(*state, "ChildOf+:Armor")); qn_next(&it);) {
        for (size_t row = 0; row < it.count; row++, visited++) {
            assert_exactly(qn_read_target(&it, ChildOf, Armor)[row]->rating,
                           it.entities[row] == upper ? 1 : 2);
        }
    }
    assert_int_equal(visited, 3);
    qn_iter it;
    assert_int_equal(qn_query_match(fixture_query(*state, "?ChildOf:Armor"), leaf, &it),
                     QN_MATCH_YES);
    assert_null(qn_read_target(&it, ChildOf, Armor)[0]);
}

// Reading all of a batch's parents before writing any row shows that none is in the batch.
static void a_writer_of_what_it_reads_from_parents_has_them_in_earlier_batches(void **state) {
    qn_world *world = sample_world(*state);
    qn_entity nodes[500];
    int32_t depths[COUNT_OF(nodes)] = {0};
    random_source random = {3};
    assert_ok(qn_spawn_many(world, COUNT_OF(nodes), nodes, QN(Health)));
    for (int i = COUNT_OF(nodes) - 2; i >= 0; i--) {
        int parent = i + 1 + random_below(&random, QN_MIN(20, (int)COUNT_OF(nodes) - 1 - i));
        depths[i] = depths[parent] + 1;
        assert_ok(qn_link(world, nodes[i], ChildOf, nodes[parent]));
        assert_ok(random_one_in(&random, 3) ? qn_add(world, nodes[i], Enemy) : QN_OK);
    }
    for (qn_iter it = qn_query_iter(fixture_query(*state, "mut Health ChildOf:Health"));
         qn_next(&it);) {
        int32_t above[COUNT_OF(nodes)];
        for (size_t row = 0; row < it.count; row++) {
            above[row] = qn_read_target(&it, ChildOf, Health)[row]->hp;
        }
        for (size_t row = 0; row < it.count; row++) {
            qn_write(&it, Health)[row].hp = above[row] + 1;
        }
    }
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        assert_int_equal(qn_get(world, nodes[i], Health)->hp, depths[i]);
    }
}

static void a_chain_of_any_depth_is_followed_without_recursion(void **state) {
    qn_world *world = sample_world(*state);
    const size_t depth = 200000;
    qn_entity *chain = malloc(depth * sizeof *chain);
    assert_ok(qn_spawn_many(world, depth, chain, QN(Health)));
    for (size_t i = 1; i < depth; i++) {
        assert_ok(qn_link(world, chain[i - 1], Follows, chain[i]));
    }
    assert_ok(qn_add(world, chain[depth - 1], Armor));
    assert_int_equal(sample_run(bound(*state, "Follows+[$target]", chain[depth - 1])), depth - 1);
    assert_int_equal(sample_run(fixture_query(*state, "Follows+{Armor}")), depth - 1);
    assert_int_equal(sample_run(fixture_query(*state, "mut Health Follows:Health Follows+:Armor")),
                     depth - 1);
    free(chain);
}

// The rows that a run, or the making of its plan, would look at.
static size_t candidates(qn_query *query) {
    assert_true(qn_query_ready(query, true));
    qn_cursor_ cursor;
    qn_spans_begin(&cursor, query->matcher, false);
    size_t rows = 0;
    while (qn_spans_next_whole(&cursor)) {
        rows += cursor.span_end - cursor.span_row;
    }
    return rows;
}

static void a_query_for_one_targets_sources_looks_at_no_other_entity(void **state) {
    qn_world *world = sample_world(*state);
    static qn_entity nodes[20000];
    assert_ok(qn_spawn_many(world, COUNT_OF(nodes), nodes, QN(Health), QN(Player)));
    for (size_t i = 1; i < COUNT_OF(nodes); i++) {
        assert_ok(qn_link(world, nodes[i], ChildOf, nodes[(i - 1) / 10]));
    }
    static const struct {
        const char *text;
        size_t count;
    } cases[] = {{"Health, ChildOf[$target]", 10},
                 {"Health, Player >Health >ChildOf ChildOf[$target]", 10},
                 {"mut Health ChildOf:Health, ChildOf[$target]", 10},
                 {"Health, ChildOf+[$target]", 110}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        qn_query *query = bound(*state, cases[i].text, nodes[150]);
        assert_int_equal(candidates(query), cases[i].count);
        assert_int_equal(sample_run(query), cases[i].count);
    }
    assert_int_equal(candidates(fixture_query(*state, "Health, ChildOf")), COUNT_OF(nodes));
}

QN_COMPONENT(Burn, (int32_t, frames));

static void a_sparse_component_alone_comes_in_batches_across_tables(void **state) {
    qn_world *world = sample_world(*state);
    qn_register(world, Burn, .is.sparse = true);
    qn_entity crowd[100];
    assert_ok(qn_spawn_many(world, COUNT_OF(crowd), crowd, QN(Health)));
    for (int32_t i = 0; i < 9; i++) {
        assert_ok(qn_set(world, crowd[(size_t)i * 10], Burn, {i}));
        assert_ok(i % 2 == 0 ? qn_add(world, crowd[(size_t)i * 10], Enemy) : QN_OK);
    }
    assert_ok(qn_add(world, crowd[40], Disabled));
    qn_query *changed = fixture_query(*state, ">Burn");
    assert_int_equal(sample_run(changed), 8);

    size_t batches = 0;
    for (qn_iter it = qn_query_iter(fixture_query(*state, "mut Burn")); qn_next(&it); batches++) {
        assert_int_equal(it.count, 4);
        Burn *burn = qn_write_unmarked(&it, Burn);
        for (size_t i = 0; i < it.count; i++) {
            assert_int_equal(it.entities[i], crowd[(size_t)burn[i].frames * 10]);
        }
        assert_ok(qn_mark(&it, Burn, 3));
    }
    assert_int_equal(batches, 2);
    assert_visits(changed, crowd[30], crowd[80]);
    assert_visits(fixture_query(*state, "Burn, !Enemy"), crowd[10], crowd[30], crowd[50],
                  crowd[70]);
}

static void a_query_of_resources_runs_once_whatever_order_is_asked(void **state) {
    qn_world *world = sample_world(*state);
    spawn_child(world, spawn_child(world, 0, "ship"), "mast");
    assert_ok(qn_set_resource(world, Armor, {3}));
    const char *const texts[] = {"res Armor", "?res Health"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        qn_query *query = sample_query(
            *state, (qn_query_desc){.text = texts[i], .parents_first = QN_ID(ChildOf)});
        assert_int_equal(qn_query_count(query), 1);
        assert_visits(query, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_sparse_component_alone_comes_in_batches_across_tables),
        WORLD_TEST(a_targets_sources_come_in_their_order),
        WORLD_TEST(a_path_follows_its_name_and_a_parameter_its_entity),
        STORAGE_TESTS(an_inner_filter_is_about_one_target_which_may_be_hidden),
        STORAGE_TESTS(nested_terms_count_links_exactly_and_follow_changes),
        WORLD_TEST(change_terms_see_links_and_the_order_of_a_list),
        STORAGE_TESTS(a_fetch_reads_the_target_or_the_nearest_ancestor_that_has_it),
        STORAGE_TESTS(a_writer_of_what_it_reads_from_parents_has_them_in_earlier_batches),
        WORLD_TEST(a_chain_of_any_depth_is_followed_without_recursion),
        STORAGE_TESTS(a_query_for_one_targets_sources_looks_at_no_other_entity),
        STORAGE_TESTS(a_query_of_resources_runs_once_whatever_order_is_asked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
