// Variables: what a join gives, how it is read, and how it goes with the rest.
#include "query/join/workspace.h"
#include "sample.h"

#include <stdio.h>
#include <string.h>

QN_COMPONENT(Place, (float, x), (float, y));

// a likes b and c, b likes a, and c likes d. They follow each other round: a, b, c and a again.
typedef struct cast {
    qn_entity a, b, c, d;
} cast;

static cast make_cast(fixture *test) {
    qn_world *world = sample_world(test);
    cast made;
    made.a = qn_spawn(world, QN(Name, {"a"}), QN(Health, {.hp = 10}));
    made.b = qn_spawn(world, QN(Name, {"b"}), QN(Health, {.hp = 20}));
    made.c = qn_spawn(world, QN(Name, {"c"}), QN(Health, {.hp = 5}), QN(Enemy));
    made.d = qn_spawn(world, QN(Name, {"d"}), QN(Title, {.giver = made.b}), QN(Enemy));
    assert_ok(qn_link(world, made.a, Likes, made.b, {1}));
    assert_ok(qn_link(world, made.a, Likes, made.c, {15}));
    assert_ok(qn_link(world, made.b, Likes, made.a, {1}));
    assert_ok(qn_link(world, made.c, Likes, made.d, {1}));
    assert_ok(qn_link(world, made.a, Follows, made.b));
    assert_ok(qn_link(world, made.b, Follows, made.c));
    assert_ok(qn_link(world, made.c, Follows, made.a));
    return made;
}

enum {
    MOST_TEXT = 256
};

// Spells each row as the letters of the match and of the variables that it fetches. The matches are
// put in order of letter, and the rows of each stay in theirs.
static qn_status spell_rows(qn_query *query, char text[MOST_TEXT]) {
    size_t count = 0;
    const qn_fetch *fetches = qn_query_fetches(query, &count);
    char by_match[4][MOST_TEXT / 4] = {{0}};
    qn_iter it = qn_query_iter(query);
    while (qn_next(&it)) {
        for (size_t row = 0; row < it.count; row++) {
            uint32_t match = qn_entity_slot(it.entities[row]);
            assert_true(match < 4 && strlen(by_match[match]) + count + 2 < sizeof *by_match);
            char *end = by_match[match] + strlen(by_match[match]);
            *end++ = (char)('a' + match);
            for (size_t i = 0; i < count; i++) {
                if (fetches[i].kind == QN_FETCH_ENTITY && fetches[i].variable != NULL) {
                    const qn_entity *entity = qn_iter_item(&it, i, row);
                    *end++ = (char)('a' + qn_entity_slot(*entity));
                }
            }
            *end = ' ';
        }
    }
    int length =
        snprintf(text, MOST_TEXT, "%s%s%s%s", by_match[0], by_match[1], by_match[2], by_match[3]);
    text[length > 0 ? length - 1 : 0] = '\0';
    return it.status;
}

static void assert_rows_of(qn_query *query, const char *expected) {
    char text[MOST_TEXT];
    assert_ok(spell_rows(query, text));
    if (strcmp(text, expected) != 0) {
        fail_test("\"%s\" gives \"%s\", not \"%s\"", qn_query_text(query), text, expected);
    }
    size_t rows = *expected != '\0';
    for (const char *at = expected; *at != '\0'; at++) {
        rows += *at == ' ';
    }
    assert_int_equal(qn_query_count(query), rows);
}

static void assert_rows(fixture *test, const char *text, const char *expected) {
    assert_rows_of(fixture_query(test, text), expected);
}

static void a_fetched_variable_gives_a_row_for_each_entity(void **state) {
    make_cast(*state);
    assert_rows(*state, "@f, Likes[@f]", "ab ac ba cd");
    assert_rows(*state, "@f, Likes[@f] @f{Enemy}", "ac cd");
    assert_rows(*state, "@f, Likes[@f] @f{Likes[@this]}", "ab ba");
    assert_rows(*state, "@f, @f{Likes[@this]}", "ab ba ca dc");
    assert_rows(*state, "@f @g, Likes[@f] Likes[@g] @f != @g", "abc acb");
    assert_rows(*state, "@f @g, Likes[@f] Likes[@g] @f < @g", "abc");
    assert_rows(*state, "@f, !Enemy @f{Enemy}", "ac ad bc bd");
}

static void a_variable_that_is_not_fetched_repeats_no_row(void **state) {
    make_cast(*state);
    assert_rows(*state, "Entity, Likes[@f] @f{Health}", "a b");
    assert_rows(*state, "@g, Likes[@f] @f{Follows+[@g]} !Enemy", "aa ab ac ba bb bc");
    assert_rows(*state, "@g @h, Likes[@f] @f{Follows+[@g] Follows+[@h]} @g < @h Health.hp == 10",
                "aab aac abc");
    assert_rows(*state, "Entity, Likes{Likes[@this]}", "a b");
}

static void variables_nest_under_or_and_not(void **state) {
    make_cast(*state);
    assert_rows(*state, "@f, Likes[@f] | Follows[@f]", "ab ac ba bc ca cd");
    assert_rows(*state, "@f, Likes[@f] !Follows[@f]", "ac ba cd");
    assert_rows(*state, "Entity, !(Likes[@f] @f{Enemy})", "b d");
    assert_rows(*state, "Entity, Title | Likes[@f] @f{Title}", "c d");
    assert_rows(*state, "Entity, !Likes[@f] | !Follows[@f]", "d");
    assert_rows(*state, "Entity, Likes !(Likes[@f] !@f{Likes[@this]})", "b");
}

static void a_search_through_many_links_ends_in_a_cycle(void **state) {
    make_cast(*state);
    assert_rows(*state, "@f, Follows+[@f] Health.hp == 10", "ab ac aa");
    assert_rows(*state, "@f, Follows*[@f] Enemy", "cc ca cb dd");
    assert_rows(*state, "Entity, Likes+[@this]", "a b");
    assert_rows(*state, "@f, Title @f{Likes+[@this]}", "dc da db");
}

static void fields_compare_across_entities(void **state) {
    fixture *test = *state;
    make_cast(test);
    for (int indexed = 0; indexed < 2; indexed++) {
        assert_rows(test, "@f, Likes[@f] Health.hp > @f:Health.hp", "ac ba");
        assert_rows(test, "@f, Health.hp > @f:Health.hp", "ac bc ba");
        assert_rows(test, "@f, @f:Health.hp >= Health.hp Enemy", "cc ca cb");
        assert_rows(test, "@f, Health.hp == @f:Health.hp", "aa bb cc");
        assert_rows(test, "@f, Enemy @f:Health.hp == 20", "cb db");
        assert_rows(test, "@f, Title.giver == @f", "db");
        assert_rows(test, "@f, @f:Title.giver == @this", "bd");
        assert_rows(test, "Entity, Likes.weight > Health.hp", "a");
        assert_non_null(qn_index_create(test->world, "Health.hp"));
        assert_non_null(qn_index_create(test->world, "Title.giver"));
    }
    char text[1024];
    qn_query_explain(fixture_query(test, "@f, Health.hp == @f:Health.hp"), text, sizeof text);
    assert_contains(text, "each @f of Health.hp == @f:Health.hp, by an index");
}

static void a_field_compares_with_a_resource(void **state) {
    fixture *test = *state;
    make_cast(test);
    assert_ok(qn_set_resource(test->world, Armor, {7}));
    assert_rows(test, "Entity res Armor, Health.hp > Armor.rating", "a b");
}

static void a_variable_stands_for_no_dead_entity(void **state) {
    fixture *test = *state;
    cast made = make_cast(test);
    qn_query *query = fixture_query(test, "@f, @f == $who Enemy");
    assert_int_equal(qn_query_count(query), 0);
    assert_reported(test, QN_ERROR_STATE, "$who has not been given a value");
    assert_ok(qn_query_bind(query, "who", qn_scalar_entity(made.b)));
    assert_rows_of(query, "cb db");
    assert_ok(qn_despawn(test->world, made.b));
    assert_rows_of(query, "");
    assert_rows(test, "@f, Title.giver == @f", "");
}

static void only_a_links_target_may_be_hidden(void **state) {
    fixture *test = *state;
    cast made = make_cast(test);
    assert_ok(qn_add(test->world, made.c, Disabled));
    assert_rows(test, "@f, Likes[@f] @f{Enemy}", "ac");
    assert_rows(test, "@f, Title @f{Enemy}", "dd");
    assert_rows(test, "@f, Title @f{Likes[@this]}", "");
    assert_rows(test, "@f, Title @f{Likes[@this] Disabled}", "dc");
    assert_rows(test, "@f, Title @f{Likes[@this]} allow(Disabled)", "dc");
    assert_rows(test, "@f, Title @f{Enemy} !Likes[@f]", "dd");
}

static void neighbours_are_never_the_match_itself(void **state) {
    fixture *test = *state;
    qn_world *world = sample_world(test);
    qn_register(world, Place, .is.sparse = test->sparse);
    const float places[] = {1, 99, 4, 50};
    qn_entity made[COUNT_OF(places)];
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        made[i] = qn_spawn(world, QN(Place, {places[i], 0}));
    }
    assert_ok(qn_space_create(world, &(qn_space_desc){QN_ID(Place), .wrap = {100, 100}}));
    assert_ok(qn_link(world, made[0], Likes, made[2], {0}));
    assert_ok(qn_link(world, made[0], Likes, made[3], {0}));
    assert_rows(test, "@o, within(Place, 3, @o)", "ab ac ba ca");
    assert_rows(test, "@o, @o{within(Place, 3, @this)}", "ab ac ba ca");
    assert_rows(test, "@o, nearest(Place, 1, @o)", "ab ba ca dc");
    assert_rows(test, "@o, @o{nearest(Place, 1, @this)}", "ab ac ba cd");
    assert_rows(test, "@o, Likes[@o] within(Place, 3, @o)", "ac");
    assert_rows(test, "Entity, !within(Place, 3, @o)", "d");

    qn_query *query = fixture_query(test, "@o, within(Place, $r, @o)");
    assert_ok(qn_query_bind(query, "r", qn_scalar_int(2)));
    assert_rows_of(query, "ab ba");
    assert_ok(qn_add(world, made[1], Disabled));
    assert_rows_of(query, "");
    assert_rows(test, "@o, nearest(Place, 1, @o)", "ac ca dc");
    assert_ok(qn_space_drop(world, QN_ID(Place)));
    assert_int_equal(qn_query_count(query), 0);
    assert_reported(test, QN_ERROR_NOT_FOUND, "has not been declared a space");
}

static void a_loop_reads_variables_beside_its_own_values(void **state) {
    fixture *test = *state;
    cast made = make_cast(test);
    qn_query *query = fixture_query(test, "mut Health @f ?@f:Title Follows:Name, Likes[@f]");
    for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
        Health *health = qn_write(&it, Health);
        const qn_entity *friends = qn_read_variable(&it, "f");
        const Title *const *titles = qn_read_joined(&it, "f", Title);
        const qn_name *const *leaders = qn_read_target(&it, Follows, Name);
        for (size_t i = 0; i < it.count; i++) {
            assert_ptr_equal(titles[i], qn_get(it.world, friends[i], Title));
            assert_ptr_equal(leaders[i],
                             qn_get(it.world, qn_target(it.world, it.entities[i], Follows), Name));
            health[i].hp += 100;
        }
    }
    assert_int_equal(qn_get(test->world, made.a, Health)->hp, 210);
    assert_int_equal(qn_get(test->world, made.c, Health)->hp, 105);

    qn_iter it;
    assert_int_equal(qn_query_match(query, made.d, &it), QN_MATCH_NO);
    assert_int_equal(qn_query_match(query, made.a, &it), QN_MATCH_YES);
    assert_int_equal(qn_read_variable(&it, "@f")[0], made.b);
    assert_int_equal(qn_read_variable(&it, "g")[0], 0);
    assert_reported(test, QN_ERROR_INVALID, "does not fetch @g");
    assert_int_equal(it.count, 0);
}

static void a_join_may_be_sorted_masked_and_despawned(void **state) {
    fixture *test = *state;
    cast made = make_cast(test);
    qn_query *sorted =
        sample_query(test, (qn_query_desc){.text = "@f, Likes[@f]", .sort_by = "Health.hp"});
    assert_visits(sorted, made.c, made.a, made.a, made.b);
    assert_non_null(qn_index_create(test->world, "Health.hp"));
    qn_query_desc liked = {.text = "Likes[@f] @f{Health}", .sort_by = "Health.hp"};
    assert_int_equal(qn_query_first(sample_query(test, liked)), made.a);

    size_t selected = 0;
    for (qn_iter it = qn_query_iter_masked(sorted); qn_next(&it);) {
        qn_row_list list;
        qn_batch_rows(&it, &list);
        selected += list.count;
    }
    assert_int_equal(selected, 4);
    assert_ok(qn_query_despawn(fixture_query(test, "@f, Likes[@f] @f{Health}")));
    assert_rows(test, "Entity", "c d");
}

static void change_terms_hold_of_variables_and_are_consumed(void **state) {
    fixture *test = *state;
    cast made = make_cast(test);
    qn_query *of_friend = fixture_query(test, "Entity, Likes[@f] @f{>Health}");
    qn_query *of_match = fixture_query(test, "@f, >Health Likes[@f]");
    assert_visits(of_friend, made.a, made.b);
    assert_int_equal(sample_run(of_match), 4);
    assert_visits_none(of_friend);
    assert_ok(qn_set(test->world, made.a, Health, {.hp = 1}));
    assert_visits(of_friend, made.b);
    assert_visits(of_match, made.a, made.a);
    assert_visits_none(of_match);
}

static void runs_of_one_join_nest_and_may_be_left(void **state) {
    fixture *test = *state;
    cast made = make_cast(test);
    qn_query *query = fixture_query(test, "Health @f, Likes+[@f]");
    size_t blocks = 0;
    size_t rows = 0;
    for (qn_iter it = qn_query_iter(query); qn_next(&it); rows += it.count) {
        const qn_entity *friends = qn_read_variable(&it, "f");
        qn_entity first = friends[0];
        for (int i = 0; i < 3 * QN_MAX_OPEN_JOINS; i++) {
            qn_iter inner = qn_query_iter(query);
            assert_true(qn_next(&inner));
        }
        assert_int_equal(friends[0], first);
        blocks = rows == 0 ? test->allocator.live_blocks : blocks;
        assert_int_equal(test->allocator.live_blocks, blocks);
    }
    assert_int_equal(rows, 9);

    static qn_iter open[QN_MAX_OPEN_JOINS + 1];
    for (size_t i = 0; i < COUNT_OF(open); i++) {
        assert_int_equal(qn_query_match(query, made.a, &open[i]), QN_MATCH_YES);
    }
    assert_non_null(qn_iter_item(&open[QN_MAX_OPEN_JOINS], 1, 0));
    assert_null(qn_iter_item(&open[0], 1, 0));
    assert_reported(test, QN_ERROR_STATE, "more than 64 runs of the join were open");
}

enum {
    CROWD = 600
};

static void spawn_crowd(fixture *test, qn_entity crowd[CROWD]) {
    qn_world *world = sample_world(test);
    for (int i = 0; i < CROWD; i++) {
        crowd[i] = qn_spawn(world, QN(Health, {.hp = i}), QN(Armor));
    }
    for (int i = 0; i < CROWD; i++) {
        assert_ok(qn_link(world, crowd[i], Follows, crowd[(i + 1) % CROWD]));
        assert_ok(qn_link(world, crowd[i], Likes, crowd[i * 7 % CROWD], {0}));
        assert_ok(qn_link(world, crowd[i], Likes, crowd[(i * 7 + 1) % CROWD], {0}));
    }
}

static void memory_does_not_follow_the_results(void **state) {
    fixture *test = *state;
    qn_entity crowd[CROWD];
    spawn_crowd(test, crowd);
    qn_query *query = fixture_query(test, "@g, Likes[@f] @f{Follows+[@g]}");
    size_t before = test->allocator.live_bytes;
    assert_int_equal(sample_run(query), CROWD * CROWD);
    assert_in_range(test->allocator.live_bytes - before, 0, 100 * CROWD);
    size_t allocations = test->allocator.allocations;
    assert_int_equal(sample_run(query), CROWD * CROWD);
    assert_int_equal(test->allocator.allocations, allocations);
}

static void a_chain_of_single_links_sees_each_runs_links(void **state) {
    fixture *test = *state;
    qn_world *world = sample_world(test);
    qn_entity planets[] = {qn_spawn(world), qn_spawn(world), qn_spawn(world)};
    qn_entity owner = qn_spawn(world);
    for (int i = 0; i < 3000; i++) {
        qn_entity ship = qn_spawn(world, QN(Health, {.hp = i}));
        assert_ok(qn_link(world, ship, Follows, planets[i % 3]));
        assert_ok(i % 10 != 0 ? qn_link(world, ship, ChildOf, owner) : QN_OK);
    }
    qn_query *query = fixture_query(test, "Health @p, Follows[@p] ChildOf[@o] !@o{Likes[@p]}");
    for (size_t liked = 0; liked < COUNT_OF(planets); liked++) {
        assert_ok(qn_link(world, owner, Likes, planets[liked], {0}));
        size_t rows = 0;
        for (qn_iter it = qn_query_iter(query); qn_next(&it); rows += it.count) {
            for (size_t i = 0; i < it.count; i++) {
                size_t planet = (size_t)qn_read(&it, Health)[i].hp % 3;
                assert_true(planet > liked);
                assert_int_equal(qn_read_variable(&it, "p")[i], planets[planet]);
            }
        }
        assert_int_equal(rows, 900 * (2 - liked));
    }
}

// Returns whether the run had a copy of the targets to read.
static bool check_parents(qn_world *world, qn_query *query, const qn_entity *ships, size_t count) {
    size_t rows = 0;
    bool copied = false;
    for (qn_iter it = qn_query_iter(query); qn_next(&it); rows += it.count) {
        const qn_entity *parents = qn_read_variable(&it, "p");
        for (size_t i = 0; i < it.count; i++) {
            assert_int_equal(parents[i], qn_target(world, it.entities[i], ChildOf));
        }
        copied = it.cursor_.workspace->run.copies[0].is_whole;
    }
    for (size_t i = 0; i < count; i++) {
        rows -= qn_target(world, ships[i], ChildOf) != 0;
    }
    assert_int_equal(rows, 0);
    return copied;
}

static void a_copy_of_the_targets_follows_every_change(void **state) {
    qn_world *world = sample_world(*state);
    static qn_entity ships[9000];
    qn_entity docks[8];
    assert_ok(qn_spawn_many(world, COUNT_OF(docks), docks, QN(Enemy)));
    assert_ok(qn_spawn_many(world, COUNT_OF(ships), ships, QN(Health)));
    for (size_t i = 0; i < COUNT_OF(ships); i++) {
        assert_ok(qn_link(world, ships[i], ChildOf, docks[i % 1000 < 8 ? i % 1000 : 0]));
    }
    qn_query *query = fixture_query(*state, "@p, Health ChildOf[@p]");
    assert_false(check_parents(world, query, ships, COUNT_OF(ships)));
    for (size_t round = 1; round < 4; round++) {
        assert_true(check_parents(world, query, ships, COUNT_OF(ships)));
        assert_ok(qn_link(world, ships[100 * round], ChildOf, docks[7]));
        assert_ok(qn_unlink_all(world, ships[110 * round], ChildOf));
        assert_true(check_parents(world, query, ships, COUNT_OF(ships)));
        // The children's slots go to new entities, which have no parent.
        assert_ok(qn_despawn(world, docks[round]));
        for (size_t i = round; i < COUNT_OF(ships); i += 1000) {
            ships[i] = qn_spawn(world, QN(Health));
        }
    }
    qn_checkpoint *checkpoint = qn_checkpoint_take(world);
    assert_ok(qn_link(world, ships[500], ChildOf, docks[6]));
    assert_true(check_parents(world, query, ships, COUNT_OF(ships)));
    assert_ok(qn_checkpoint_restore(world, checkpoint));
    assert_true(check_parents(world, query, ships, COUNT_OF(ships)));
}

static bool takes_a_shortcut(qn_query *query) {
    qn_iter it = qn_query_iter(query);
    assert_true(qn_next(&it));
    bool takes = it.cursor_.workspace->shortcut != NULL;
    qn_iter_end(&it);
    return takes;
}

static void a_narrow_variable_is_the_place_to_start(void **state) {
    fixture *test = *state;
    qn_entity crowd[CROWD];
    spawn_crowd(test, crowd);
    qn_query *query = fixture_query(test, "Follows[@f] @f{Likes[@g]} @g:Health.hp < $most");
    assert_ok(qn_query_bind(query, "most", qn_scalar_int(1)));
    assert_true(takes_a_shortcut(query));
    assert_visits(query, crowd[256], crowd[CROWD - 1]);
    assert_ok(qn_query_bind(query, "most", qn_scalar_int(CROWD)));
    assert_false(takes_a_shortcut(query));
    assert_int_equal(sample_run(query), CROWD);

    char text[1024];
    qn_query_explain(query, text, sizeof text);
    assert_contains(text, "reads: Health of any entity\n");
    assert_contains(text, "join: for each @this, up to its first result\n"
                          "  each @f of Follows[@f]\n"
                          "  each @g of @f{Likes[@g]}\n");
    assert_contains(text, "shortcut: from @g");
}

static void sum_friends(qn_iter *it, void *context) {
    (void)context;
    Armor *armor = qn_write(it, Armor);
    const Health *const *health = qn_read_joined(it, "f", Health);
    for (size_t i = 0; i < it->count; i++) {
        armor[i].rating += (float)health[i]->hp;
    }
}

static void a_parallel_system_joins_on_several_threads(void **state) {
    (void)state;
    fixture test = {0};
    fixture_open(&test, &(qn_world_desc){.threads = 3});
    qn_entity crowd[CROWD];
    spawn_crowd(&test, crowd);
    qn_system_desc system = {.name = "sum",
                             .query = "mut Armor @f:Health, Likes[@f]",
                             .batch = sum_friends,
                             .parallel = true,
                             .grain = 64};
    assert_ok(qn_system_add(test.world, &system));
    assert_ok(qn_step(test.world, 0));
    for (int i = 0; i < CROWD; i++) {
        assert_exactly((double)qn_get(test.world, crowd[i], Armor)->rating,
                       i * 7 % CROWD + (i * 7 + 1) % CROWD);
    }
    system.query = "mut Health @f:Health, Likes[@f]";
    assert_refused(&test, qn_system_add(test.world, &system), QN_ERROR_CONFLICT,
                   "reads from other entities");
    fixture_close(&test);
}

static void access_counts_what_a_variable_reaches(void **state) {
    fixture *test = *state;
    sample_world(test);
    qn_query *writer = fixture_query(test, "mut Health, Enemy");
    const char *const readers[] = {"@f:Health, !Enemy Likes[@f]", "!Enemy Likes[@f] @f{>Health}",
                                   "!Enemy Likes[@f] @f:Health.hp > 1",
                                   "!Enemy Armor.rating > @f:Health.hp"};
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        assert_true(qn_query_conflicts(writer, fixture_query(test, readers[i]), NULL));
    }
    qn_query *apart =
        fixture_query(test, "!Enemy Likes[@f] @f{Health} Health.hp > @f:Armor.rating");
    assert_false(qn_query_conflicts(writer, apart, NULL));
}

static void what_cannot_follow_a_join_refuses_it(void **state) {
    fixture *test = *state;
    sample_world(test);
    assert_null(qn_monitor_create(test->world, &(qn_monitor_desc){.filter = "Likes[@f]"}));
    assert_reported(test, QN_ERROR_INVALID, "it holds a variable");
    qn_system_desc system = {.name = "s", .when = "Likes[@f]", .run = sum_friends};
    assert_refused(test, qn_system_add(test->world, &system), QN_ERROR_INVALID,
                   "a condition cannot have variables");
}

static void a_late_join_waits_for_its_components(void **state) {
    fixture *test = *state;
    qn_query *liked =
        sample_query(test, (qn_query_desc){.text = "@f, Likes[@f] @f{Enemy}", .late = true});
    qn_query *self =
        sample_query(test, (qn_query_desc){.text = "@f, Follows*[@f] Title", .late = true});
    assert_rows_of(liked, "");
    make_cast(test);
    assert_rows_of(liked, "ac cd");
    assert_rows_of(self, "dd");
}

static void mistakes_are_pointed_out(void **state) {
    fixture *test = *state;
    QN_REGISTER(sample_world(test), Place);
    static const mistake mistakes[] = {
        {"", "@friend, Enemy", QN_ERROR_INVALID, "@friend is unbound"},
        {"", "@friend:Health", QN_ERROR_INVALID, "@friend is unbound"},
        {"", "@friend, Likes[@freind]", QN_ERROR_INVALID, "did you mean @freind?"},
        {"@friend, Likes[@friend] ", "@freind{Enemy}", QN_ERROR_INVALID, "did you mean @friend?"},
        {"Entity, ", "@x{Enemy}", QN_ERROR_INVALID, "@x is unbound"},
        {"Entity, Likes[@a] @a != ", "@b", QN_ERROR_INVALID, "@b is unbound"},
        {"", "@a, !Likes[@a]", QN_ERROR_INVALID, "@a is unbound"},
        {"", "@a, Likes[@a] | Enemy", QN_ERROR_INVALID, "@a is unbound"},
        {"Entity, !Likes[", "@a] !Follows[@a]", QN_ERROR_INVALID, "@a is unbound"},
        {"mut @a:", "Health, Likes[@a]", QN_ERROR_INVALID, "cannot be 'mut'"},
        {"@a:", "Likes, Likes[@a]", QN_ERROR_INVALID, "only from the match"},
        {"Entity, Health.hp == @a:", "Title.text", QN_ERROR_INVALID, "cannot be compared with"},
        {"Entity, Health.hp == ", "@a", QN_ERROR_INVALID, "cannot be compared with"},
        {"Entity, Likes[@a] @a == ", "1", QN_ERROR_INVALID, "a @variable or a $parameter"},
        {"Entity, Likes[", "@ a]", QN_ERROR_INVALID, "must touch"},
        {"@a, within(", "Place, 1, @a)", QN_ERROR_NOT_FOUND, "has not been declared a space"},
        {"@a, within(Place, @a", ")", QN_ERROR_INVALID, "a radius, and then"},
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        assert_null(qn_query_of(test->world, mistake_text(&mistakes[i])));
        assert_pointed_out(test, &mistakes[i]);
    }
    assert_null(qn_query_of(test->world, "@a @b @c @d @e @f @g @h @i @j @k @l @m @n @o @p @q"));
    assert_reported(test, QN_ERROR_LIMIT, "at most 16 variables");
}

static void the_builder_says_what_text_does(void **state) {
    fixture *test = *state;
    QN_REGISTER(sample_world(test), Place);
    assert_ok(qn_space_create(test->world, &(qn_space_desc){.component = QN_ID(Place)}));
    const qn_fetch fetches[] = {{.kind = QN_FETCH_ENTITY, .variable = "f"},
                                {.name = "Health", .variable = "f", .optional = true},
                                {.name = "Armor", .relation_name = "Follows", .inherited = true}};
    const qn_term enemy = {.name = "Enemy"};
    const qn_term terms[] = {
        {.kind = QN_TERM_LINKS_TO, .name = "Likes", .variable = "f", .inherited = true},
        {.kind = QN_TERM_VARIABLE, .variable = "f", .terms = &enemy, .count = 1},
        {.kind = QN_TERM_IDENTITY,
         .variable = "f",
         .compare = QN_COMPARE_NOT_EQUAL,
         .other = &(qn_operand){.variable = "this"}},
        {.kind = QN_TERM_COMPARE,
         .name = "Health",
         .path = "hp",
         .relation_name = "Follows",
         .other = &(qn_operand){.variable = "f", .name = "Health", .path = "hp"}},
        {.kind = QN_TERM_CHANGED, .name = "Armor", .relation_name = "Follows"},
        {.kind = QN_TERM_NEAREST,
         .name = "Place",
         .variable = "f",
         .arguments = &(qn_argument){.parameter = "k"},
         .argument_count = 1},
        {.kind = QN_TERM_WITHIN,
         .name = "Place",
         .arguments = (qn_argument[]){{.value = 2.5}, {.value = -1}, {.parameter = "y"}},
         .argument_count = 3}};
    const qn_term all = {.kind = QN_TERM_ALL, .terms = terms, .count = COUNT_OF(terms)};
    const char *text = "@f ?@f:Health Follows*:Armor, Likes*[@f] @f{Enemy} @f != @this "
                       "Follows*:Health.hp == @f:Health.hp >Follows*:Armor nearest(Place, $k, @f) "
                       "within(Place, 2.5, -1, $y)";
    qn_query_desc desc = {.fetches = fetches, .fetch_count = COUNT_OF(fetches), .filter = &all};
    assert_string_equal(qn_query_text(sample_query(test, desc)), text);
    assert_string_equal(qn_query_text(fixture_query(test, text)), text);
    assert_string_equal(qn_query_text(fixture_query(test, "@this mut @this:Health")),
                        "Entity mut Health");
}

// Returns whether the allocation that was to fail was reached.
static bool run_with_failure(const char *text, const char *expected, size_t nth) {
    fixture test = {0};
    fixture_open(&test, NULL);
    make_cast(&test);
    allocator_fail(&test.allocator, nth, FAIL_ONCE);
    char rows[MOST_TEXT];
    qn_query *query = qn_query_of(test.world, text);
    qn_status status = query != NULL ? spell_rows(query, rows) : QN_ERROR_MEMORY;
    bool reached = test.allocator.refusals > 0;
    allocator_recover(&test.allocator);
    if (status == QN_OK) {
        assert_string_equal(rows, expected);
    } else {
        assert_status(status, QN_ERROR_MEMORY);
        assert_reported(&test, QN_ERROR_MEMORY, "memory");
        assert_rows_of(query != NULL ? query : fixture_query(&test, text), expected);
    }
    fixture_close(&test);
    return reached;
}

static void running_out_of_memory_gives_no_wrong_row(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"@g, Likes[@f] @f{Follows+[@g]} !Enemy", "aa ab ac ba bb bc"},
        {"Entity, !(Likes+[@f] @f{Title})", "d"},
        {"@f, Name.value > @f:Name.value @f{Enemy}", "dc"},
        {"@f, Title @f{Health}", "da db dc"},
        {"Follows*:Health, Follows*{Enemy} Follows*:Health.hp > 5", "a b"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        size_t nth = 1;
        while (run_with_failure(cases[i][0], cases[i][1], nth)) {
            nth++;
        }
        assert_true(nth > 5);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORAGE_TESTS(a_fetched_variable_gives_a_row_for_each_entity),
        STORAGE_TESTS(a_variable_that_is_not_fetched_repeats_no_row),
        STORAGE_TESTS(variables_nest_under_or_and_not),
        STORAGE_TESTS(a_search_through_many_links_ends_in_a_cycle),
        STORAGE_TESTS(fields_compare_across_entities),
        STORAGE_TESTS(a_field_compares_with_a_resource),
        WORLD_TEST(a_variable_stands_for_no_dead_entity),
        STORAGE_TESTS(only_a_links_target_may_be_hidden),
        STORAGE_TESTS(neighbours_are_never_the_match_itself),
        STORAGE_TESTS(a_loop_reads_variables_beside_its_own_values),
        STORAGE_TESTS(a_join_may_be_sorted_masked_and_despawned),
        STORAGE_TESTS(change_terms_hold_of_variables_and_are_consumed),
        WORLD_TEST(runs_of_one_join_nest_and_may_be_left),
        WORLD_TEST(memory_does_not_follow_the_results),
        STORAGE_TESTS(a_chain_of_single_links_sees_each_runs_links),
        WORLD_TEST(a_copy_of_the_targets_follows_every_change),
        WORLD_TEST(a_narrow_variable_is_the_place_to_start),
        cmocka_unit_test(a_parallel_system_joins_on_several_threads),
        WORLD_TEST(access_counts_what_a_variable_reaches),
        WORLD_TEST(what_cannot_follow_a_join_refuses_it),
        WORLD_TEST(a_late_join_waits_for_its_components),
        WORLD_TEST(mistakes_are_pointed_out),
        WORLD_TEST(the_builder_says_what_text_does),
        cmocka_unit_test(running_out_of_memory_gives_no_wrong_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
