// Indexes on fields: what they refuse, what they cost, and how they work in systems.
#include "support/fixture.h"

#include "index/value/index.h"
#include "query/match/matcher.h"

#include <math.h>

QN_COMPONENT(Player, (int32_t, id), (float, score), (qn_string, name));
QN_TAG(Red);
QN_TAG(Rare);

enum {
    PLAYERS = 5000
};

static qn_entity players[PLAYERS];

static qn_world *populate(fixture *test) {
    qn_world *world = test->world;
    qn_register(world, Player, .is.sparse = test->sparse);
    QN_REGISTER(world, Red);
    for (int i = 0; i < PLAYERS; i++) {
        players[i] = qn_spawn(world, QN(Player, {i, (float)(i % 100), i % 2 ? "odd" : "even"}));
    }
    return world;
}

static const char *explanation_of(qn_query *query) {
    static char text[1024];
    qn_query_explain(query, text, sizeof text);
    return text;
}

// How many entities a run of it looks at, or all of them.
static size_t candidates_of(qn_query *query, size_t matches) {
    assert_int_equal(qn_query_count(query), matches);
    const qn_shortlist *list = &query->matcher->shortlist;
    return list->in_use ? list->candidates.count : PLAYERS;
}

static void a_query_looks_only_at_what_it_returns(void **state) {
    qn_world *world = populate(*state);
    qn_query *one = qn_query_of(world, "Entity, Player.score == 7 Player.id == 107");
    qn_query *range = qn_query_of(world, "Entity, Player.id > 99 Player.id <= 150.5");
    qn_query *either = qn_query_of(world, "Entity, Player.id == 1 | Player.id < 3");
    qn_query *most = qn_query_of(world, "Entity, Player.id >= 1");
    assert_int_equal(candidates_of(one, 1), PLAYERS);
    assert_ptr_equal(qn_index_create(world, "Player.id"), qn_index_create(world, "Player.id"));
    qn_index_create(world, "Player.score");
    assert_int_equal(candidates_of(one, 1), 1);
    assert_int_equal(candidates_of(range, 51), 51);
    assert_int_equal(candidates_of(either, 3), 3);
    assert_int_equal(candidates_of(most, PLAYERS - 1), PLAYERS);
    assert_contains(explanation_of(range), "index: Player.id gives the candidates");

    assert_ok(qn_index_drop(world, "Player.id"));
    assert_int_equal(candidates_of(range, 51), PLAYERS);
    assert_null(strstr(explanation_of(range), "index"));
}

static void the_first_in_order_is_found_without_a_plan(void **state) {
    qn_world *world = populate(*state);
    qn_index_create(world, "Player.score");
    qn_query *best = qn_query_create(
        world, &(qn_query_desc){.text = "Entity", .sort_by = "Player.score", .descending = true});
    qn_get_mut(world, players[0], Player)->score = NAN;
    assert_int_equal(qn_query_first(best), players[99]);
    qn_get_mut(world, players[7], Player)->score = INFINITY;
    assert_int_equal(qn_query_first(best), players[7]);
    assert_int_equal(best->matcher->plan.spans.capacity, 0);
    assert_contains(explanation_of(best), "index: Player.score gives the order");
}

// Returns a digest of the visits. With `meddles`, the loop changes the order and asks the index.
static uint64_t visit_best(qn_query *query, size_t most, bool meddles) {
    uint64_t visits = 0;
    size_t count = 0;
    qn_iter it = qn_query_iter(query);
    while (count < most && qn_next(&it)) {
        for (size_t i = 0; i < it.count; i++, count++) {
            visits = visits * 31 + qn_entity_slot(it.entities[i]);
            if (meddles && count == 3) {
                assert_true(qn_query_count(query) > 1000);
            }
            if (meddles && count % 100 == 7) {
                qn_get_mut(it.world, players[count], Player)->id = -5;
                qn_query *lowest = qn_query_of(query->world, "Entity, Player.id == -5");
                assert_int_equal(qn_query_count(lowest), count / 100 + 1);
                qn_query_destroy(lowest);
            }
        }
    }
    assert_ok(qn_iter_end(&it));
    return visits;
}

static void shuffle_ids(qn_world *world, int turn) {
    for (int i = 0; i < PLAYERS; i++) {
        assert_ok(qn_set(world, players[i], Player, {(i * 37 + turn) % 1999, 0, NULL}));
    }
}

static void a_sorted_loop_lays_out_only_what_it_visits(void **state) {
    qn_world *world = populate(*state);
    for (int i = 0; i < PLAYERS; i += 3) {
        qn_add(world, players[i], Red);
    }
    qn_query *best =
        qn_query_create(world, &(qn_query_desc){.text = "mut Player, !Red Player.id > 9",
                                                .sort_by = "Player.id",
                                                .descending = true});
    const size_t limits[] = {10, 10, PLAYERS, PLAYERS, 10};
    uint64_t expected[COUNT_OF(limits)];
    for (int turn = 0; turn < (int)COUNT_OF(limits); turn++) {
        shuffle_ids(world, turn);
        expected[turn] = visit_best(best, limits[turn], turn == 3);
    }
    qn_index_create(world, "Player.id");
    for (int turn = 0; turn < (int)COUNT_OF(limits); turn++) {
        shuffle_ids(world, turn);
        assert_int_equal(visit_best(best, limits[turn], turn == 3), expected[turn]);
        assert_true(limits[turn] > 10 || best->matcher->lazy.rows < 40);
        assert_true(best->matcher->lazy.in_use || turn == 3);
    }

    // A loop outlasts the index, and the world a loop.
    qn_iter it = qn_query_iter(best);
    assert_ok(qn_index_drop(world, "Player.id"));
    size_t count = 0;
    while (qn_next(&it)) {
        count += it.count;
    }
    assert_int_equal(count, qn_query_count(best));
    qn_index_create(world, "Player.id");
    it = qn_query_iter(best);
    assert_true(qn_next(&it));
}

static void take_the_least(qn_iter *it, void *context) {
    assert_true(qn_next(it));
    *(qn_entity *)context = it->entities[0];
    assert_in_range(it->cursor_.matcher->lazy.rows, 1, 100);
    qn_write(it, Player)->id += PLAYERS;
}

static void a_system_that_leaves_a_sorted_loop_begins_anew(void **state) {
    qn_world *world = populate(*state);
    qn_index_create(world, "Player.id");
    qn_entity least = 0;
    assert_ok(qn_system_add(world, &(qn_system_desc){.name = "take",
                                                     .query = "mut Player",
                                                     .sort_by = "Player.id",
                                                     .run = take_the_least,
                                                     .context = &least}));
    for (int i = 0; i < 3; i++) {
        assert_ok(qn_step(world, 1));
        assert_int_equal(least, players[i]);
    }
}

static void bad_fields_and_values_are_refused(void **state) {
    fixture *test = *state;
    qn_world *world = populate(test);
    static const struct {
        const char *field;
        qn_status status;
        const char *message;
    } faults[] = {{"Playr.id", QN_ERROR_NOT_FOUND, "'Player'"},
                  {"Player.idd", QN_ERROR_NOT_FOUND, "cannot index 'Player.idd'"},
                  {"Player", QN_ERROR_INVALID, "a whole Player"},
                  {"Player.id.x", QN_ERROR_INVALID, "has no fields"},
                  {"Player.id[", QN_ERROR_INVALID, "is not an array"},
                  {"ChildOf.x", QN_ERROR_INVALID, "is a relation"},
                  {NULL, QN_ERROR_NOT_FOUND, "cannot index ''"}};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        assert_null(qn_index_create(world, faults[i].field));
        assert_reported(test, faults[i].status, faults[i].message);
    }
    assert_refused(test, qn_index_drop(world, "Player.id"), QN_ERROR_NOT_FOUND, "it has none");
    qn_index *index = qn_index_create(world, "Player.id");
    assert_int_equal(qn_index_first(world, index, qn_scalar_string("7")), 0);
    assert_reported(test, QN_ERROR_INVALID, "cannot look up 'Player.id'");
    assert_int_equal(qn_index_first(world, NULL, qn_scalar_int(7)), 0);
    assert_reported(test, QN_ERROR_INVALID, "the index is null");
}

static void migrate_box(qn_world *world, const char *field) {
    qn_type pair = {.kind = QN_KIND_ARRAY, .count = 2, .element = qn_type_primitive(QN_KIND_U8)};
    qn_type box = {.name = "Box", .count = 1, .fields = &(qn_field){.name = field, .type = &pair}};
    assert_ok(qn_component_migrate(world, &(qn_component_desc){.type = &box}));
}

static void an_index_waits_for_a_field_that_is_gone(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    migrate_box(world, "size");
    qn_entity box = qn_spawn(world);
    assert_ok(qn_set_id(world, box, qn_component_id("Box", 3), 2, (uint8_t[]){4, 9}));
    qn_index *index = qn_index_create(world, "Box.size[1]");
    assert_ptr_equal(qn_index_create(world, "Box[1]"), index);
    assert_int_equal(qn_index_first(world, index, qn_scalar_int(9)), box);
    migrate_box(world, "other");
    assert_int_equal(qn_index_first(world, index, qn_scalar_int(9)), 0);
    assert_reported(test, QN_ERROR_NOT_FOUND, "the field is gone");
    migrate_box(world, "size");
    assert_int_equal(qn_index_first(world, index, qn_scalar_int(0)), box);
    migrate_box(world, "other");
    assert_ok(qn_index_drop(world, "Box.size[1]"));
}

static void churn(qn_world *world, int times) {
    for (int i = 0; i < times; i++) {
        assert_ok(qn_despawn(world, players[i % PLAYERS]));
        players[i % PLAYERS] = qn_spawn(world, QN(Player, {i, 0, NULL}));
    }
}

static void memory_stays_bounded_while_nobody_asks(void **state) {
    fixture *test = *state;
    qn_world *world = populate(test);
    qn_index *index = qn_index_create(world, "Player.id");
    assert_int_equal(qn_query_count(qn_query_of(world, "Entity, Player.id < 9")), 9);
    churn(world, 20 * PLAYERS);
    size_t bytes = test->allocator.live_bytes;
    churn(world, 40 * PLAYERS);
    assert_true(test->allocator.live_bytes <= bytes);
    assert_int_equal(qn_index_first(world, index, qn_scalar_int(39 * PLAYERS + 5)), players[5]);
    assert_int_equal(qn_index_first(world, index, qn_scalar_int(5)), 0);

    // Nor is an order kept up for nobody.
    assert_true(qn_index_update(index, true));
    churn(world, PLAYERS);
    assert_int_equal(qn_index_first(world, index, qn_scalar_int(5)), players[5]);
    assert_false(index->is_ordered);

    assert_ok(qn_world_clear(world));
    assert_int_equal(qn_index_first(world, index, qn_scalar_int(5)), 0);
}

// Pages of the order are split, joined and dropped.
static void ranges_stay_right_as_values_crowd_and_leave(void **state) {
    qn_world *world = populate(*state);
    qn_index *index = qn_index_create(world, "Player.id");
    qn_query *range = qn_query_of(world, "Entity, Player.id >= $low Player.id < $high");
    for (int i = 0; i < PLAYERS; i++) {
        assert_ok(qn_set(world, players[i], Player, {-1 - i, 0, NULL}));
        assert_ok(qn_query_bind(range, "low", qn_scalar_int(-1 - i)));
        assert_ok(qn_query_bind(range, "high", qn_scalar_int(QN_MIN(9 - i, 0))));
        assert_int_equal(candidates_of(range, (size_t)QN_MIN(i + 1, 10)), QN_MIN(i + 1, 10));
    }
    assert_true(index->order.pages.count <= PLAYERS / (QN_ORDER_PAGE / 4));
}

static void a_loop_that_writes_another_component_lends_none_of_this(void **state) {
    qn_world *world = populate(*state);
    qn_index *index = qn_index_create(world, "Player.id");
    qn_spawn(world, QN(Name, {"other"}));
    for (qn_iter it = qn_query_iter(qn_query_of(world, "mut Name")); qn_next(&it);) {
        assert_int_equal(qn_index_first(it.world, index, qn_scalar_int(3)), players[3]);
        assert_int_equal(qn_store_of(world)->loans.noted.count, 0);
        Player *kept = qn_get_mut(it.world, players[3], Player);
        assert_int_equal(qn_index_first(it.world, index, qn_scalar_int(3)), players[3]);
        kept->id = -3;
        assert_int_equal(qn_index_first(it.world, index, qn_scalar_int(-3)), players[3]);
    }
}

// Hands an id on from player to player, finding each by what it has just written.
static void relay(qn_iter *it, void *context) {
    qn_query *by_id = qn_system_query(it, 1);
    for (int id = 10; id < 20; id++) {
        assert_ok(qn_query_bind(by_id, "id", qn_scalar_int(id)));
        for (qn_iter found = qn_query_iter(by_id); qn_next(&found);) {
            *(size_t *)context += by_id->matcher->shortlist.in_use ? found.count : 0;
            Player *player = qn_write(&found, Player);
            for (size_t i = 0; i < found.count; i++) {
                player[i].id++;
            }
        }
    }
}

static void a_system_sees_its_own_writes(void **state) {
    qn_world *world = populate(*state);
    qn_index *index = qn_index_create(world, "Player.id");
    size_t visits = 0;
    assert_ok(
        qn_system_add(world, &(qn_system_desc){.name = "relay",
                                               .more_queries = {"mut Player, Player.id == $id"},
                                               .run = relay,
                                               .context = &visits}));
    assert_ok(qn_step(world, 1));
    assert_int_equal(visits, 55);
    qn_found found = {0};
    assert_ok(qn_index_find(world, index, qn_scalar_int(20), &found));
    assert_int_equal(found.count, 11);
    qn_found_free(world, &found);
}

typedef struct spread {
    bool masked;
    bool nests;
    bool keeps_pointer;
    bool only_rare;
    uint64_t seed;
    uint64_t visits; // a digest, in order
    size_t count;
} spread;

// Each visit gives the id that is looked for to some other player, near or far, or takes it away.
static void spread_id(qn_query *query, qn_iter *it, spread *run, Player *kept) {
    while (qn_next(it)) {
        qn_row_list rows = {.count = it->count};
        if (run->masked) {
            qn_batch_rows(it, &rows);
        }
        for (size_t i = 0; i < rows.count; i++) {
            qn_entity entity = it->entities[run->masked ? rows.rows[i] : i];
            run->visits = run->visits * 31 + qn_entity_slot(entity);
            run->count++;
            run->seed = run->seed * 6364136223846793005U + 1442695040888963407U;
            uint32_t draw = (uint32_t)(run->seed >> 33);
            int reach = draw % 2 == 0 ? 90 : PLAYERS;
            size_t other = (qn_entity_slot(entity) + draw / 16 % (uint32_t)reach) % PLAYERS;
            if (!run->only_rare || other % 200 < 40) {
                qn_get_mut(it->world, players[other], Player)->id = draw / 2 % 8 == 0 ? 0 : -1;
            }
            if (kept != NULL) {
                kept->id = -1;
            }
            if (run->nests && run->count == 3) {
                qn_query_count(query);
            }
        }
    }
}

static void spread_in_system(qn_iter *it, void *run) {
    spread_id(qn_system_query(it, 0), it, run, NULL);
}

static spread spread_in_new_world(bool sparse, bool indexed, unsigned way) {
    fixture test;
    fixture_open(&test, NULL);
    test.sparse = sparse;
    qn_world *world = populate(&test);
    qn_register(world, Rare, .is.sparse = true);
    for (int i = 0; i < PLAYERS; i++) {
        if (i % 700 > 600) {
            qn_add(world, players[i], Red);
        }
        if (i % 200 < 40) {
            qn_add(world, players[i], Rare);
        }
        qn_get_mut(world, players[i], Player)->id = i % 400 < 2 ? -1 : i;
    }
    assert_true(!indexed || qn_index_create(world, "Player.id") != NULL);
    spread run = {.masked = way & 1,
                  .nests = way & 2,
                  .keeps_pointer = way & 4,
                  .only_rare = way & 8,
                  .seed = way};
    const char *text =
        run.only_rare ? "mut Player, Rare Player.id == -1" : "mut Player, Player.id == -1";
    if (way & 16) {
        run.nests = false;
        qn_system_desc desc = {.name = "spread",
                               .query = text,
                               .run = spread_in_system,
                               .masked = run.masked,
                               .context = &run};
        assert_ok(qn_system_add(world, &desc));
        assert_ok(qn_step(world, 1));
    } else {
        // That ends the loans so far.
        assert_ok(qn_step(world, 1));
        Player *kept = run.keeps_pointer ? qn_get_mut(world, players[4230], Player) : NULL;
        qn_query *query = qn_query_of(world, text);
        qn_iter it = run.masked ? qn_query_iter_masked(query) : qn_query_iter(query);
        assert_int_equal(query->matcher->shortlist.in_use, indexed);
        spread_id(query, &it, &run, kept);
    }
    fixture_close(&test);
    return run;
}

static void a_loop_that_writes_ahead_visits_the_same_with_an_index(void **state) {
    const fixture *test = *state;
    for (unsigned way = 0; way < 32; way++) {
        spread without = spread_in_new_world(test->sparse, false, way);
        spread with = spread_in_new_world(test->sparse, true, way);
        assert_true(without.count > 13);
        assert_int_equal(with.count, without.count);
        assert_int_equal(with.visits, without.visits);
    }
}

static void a_lookup_does_not_make_a_loop_see_its_own_writes(void **state) {
    qn_world *world = populate(*state);
    qn_index_create(world, "Player.id");
    qn_query *by_id = qn_query_of(world, "Entity, Player.id == $id");
    qn_query *changed = qn_query_of(world, "mut Player, >Player");
    qn_query *other = qn_query_of(world, "Entity, >Player");
    for (qn_iter it = qn_query_iter(changed); qn_next(&it);) {
    }
    for (qn_iter it = qn_query_iter(other); qn_next(&it);) {
    }
    Player *kept = qn_get_mut(world, players[0], Player);
    for (int i = 100; i < PLAYERS; i += 100) {
        assert_ok(qn_set(world, players[i], Player, {i, 0, NULL}));
    }
    for (qn_iter it = qn_query_iter(changed); qn_next(&it);) {
        Player *player = qn_write(&it, Player);
        for (int turn = 0; turn < 2; turn++) {
            player->id += PLAYERS;
            kept->score++;
            assert_ok(qn_query_bind(by_id, "id", qn_scalar_int(player->id)));
            assert_int_equal(qn_query_first(by_id), it.entities[0]);
        }
    }
    assert_int_equal(qn_query_count(changed), 0);
    assert_int_equal(qn_query_count(other), PLAYERS / 100);
}

static void a_lookup_by_name_does_not_make_a_loop_see_its_own_writes(void **state) {
    qn_world *world = populate(*state);
    for (int i = 0; i < PLAYERS; i++) {
        assert_ok(qn_set(world, players[i], Name, {"pawn"}));
    }
    assert_ok(qn_set(world, players[1], Name, {"prince"}));
    assert_int_equal(qn_lookup(world, 0, "prince"), players[1]);
    assert_ok(qn_set(world, players[1], Name, {"king"}));
    qn_query *changed = qn_query_of(world, "mut Player, >Player");
    for (qn_iter it = qn_query_iter(changed); qn_next(&it);) {
        assert_int_equal(qn_lookup(it.world, 0, "king"), players[1]);
        qn_write(&it, Player)->score++;
    }
    assert_int_equal(qn_query_count(changed), 0);
}

static void look_up_seven(qn_iter *it, void *index) {
    players[0] = qn_index_first(it->world, index, qn_scalar_int(7));
}

static void a_system_must_declare_its_lookups(void **state) {
    fixture *test = *state;
    qn_world *world = populate(test);
    qn_system_desc desc = {
        .name = "look", .run = look_up_seven, .context = qn_index_create(world, "Player.id")};
    assert_ok(qn_system_add(world, &desc));
    assert_refused(test, qn_step(world, 1), QN_ERROR_STATE, "must name it in its `searches`");
    desc.searches = "Playr";
    assert_refused(test, qn_system_add(world, &desc), QN_ERROR_NOT_FOUND, "in `searches`");
    desc.searches = "Player";
    assert_ok(qn_system_add(world, &desc));
    assert_ok(qn_step(world, 1));
    assert_int_equal(players[0], players[7]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORAGE_TESTS(a_query_looks_only_at_what_it_returns),
        STORAGE_TESTS(the_first_in_order_is_found_without_a_plan),
        STORAGE_TESTS(a_sorted_loop_lays_out_only_what_it_visits),
        STORAGE_TESTS(a_system_that_leaves_a_sorted_loop_begins_anew),
        WORLD_TEST(bad_fields_and_values_are_refused),
        WORLD_TEST(an_index_waits_for_a_field_that_is_gone),
        WORLD_TEST(memory_stays_bounded_while_nobody_asks),
        WORLD_TEST(ranges_stay_right_as_values_crowd_and_leave),
        STORAGE_TESTS(a_loop_that_writes_another_component_lends_none_of_this),
        STORAGE_TESTS(a_system_sees_its_own_writes),
        STORAGE_TESTS(a_loop_that_writes_ahead_visits_the_same_with_an_index),
        STORAGE_TESTS(a_lookup_does_not_make_a_loop_see_its_own_writes),
        STORAGE_TESTS(a_lookup_by_name_does_not_make_a_loop_see_its_own_writes),
        WORLD_TEST(a_system_must_declare_its_lookups),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
