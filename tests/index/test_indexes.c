// Indexes on fields: what they refuse, what they cost, and how they work in systems.
#include "support/fixture.h"

#include "index/value/index.h"
#include "query/match/matcher.h"

#include <math.h>

QN_COMPONENT(Player, (int32_t, id), (float, score), (qn_string, name));
QN_TAG(Red);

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
        WORLD_TEST(bad_fields_and_values_are_refused),
        WORLD_TEST(an_index_waits_for_a_field_that_is_gone),
        WORLD_TEST(memory_stays_bounded_while_nobody_asks),
        WORLD_TEST(ranges_stay_right_as_values_crowd_and_leave),
        STORAGE_TESTS(a_loop_that_writes_another_component_lends_none_of_this),
        STORAGE_TESTS(a_system_sees_its_own_writes),
        WORLD_TEST(a_system_must_declare_its_lookups),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
