// Updates over joins and inherited values.
#include "query/sample.h"
#include "support/random.h"

#include <quoin/space.h>

#include <string.h>

QN_COMPONENT(Position, (float, x), (float, y));
QN_TAG(IsA);

static qn_world *prepared(const fixture *test) {
    qn_world *world = sample_world(test);
    qn_register(world, Position, .is.sparse = test->sparse);
    qn_register(world, IsA, .is.relation = true, .is.acyclic = true);
    return world;
}

static qn_update *make(fixture *test, const char *query, const char *text) {
    qn_update *update = qn_update_create(fixture_query(test, query), text);
    if (update == NULL) {
        fail_test("no update: %s", test->error.message);
    }
    return update;
}

static size_t apply(fixture *test, const char *query, const char *text) {
    size_t results;
    assert_ok(qn_update_run(make(test, query, text), &results));
    return results;
}

static void it_runs_once_for_each_pair(void **state) {
    qn_world *world = prepared(*state);
    qn_entity ann = qn_spawn(world, QN(Armor, {1}), QN(Health), QN(Title));
    qn_entity bob = qn_spawn(world, QN(Armor, {10}), QN(Health), QN(Title, {.text = "sir"}));
    qn_entity cat = qn_spawn(world, QN(Health), QN(Title, {.text = "puss"}));
    assert_ok(qn_link(world, ann, Likes, ann, {2}));
    assert_ok(qn_link(world, ann, Likes, bob, {3}));
    assert_ok(qn_link(world, ann, Likes, cat, {4}));
    assert_ok(qn_link(world, bob, Likes, ann, {5}));
    assert_int_equal(
        apply(*state, "mut Health mut Likes @f ?@f:Armor, Likes[@f]",
              "Health.hp += Likes[@f].weight * @f:Armor.rating, Likes[@f].weight += 1"),
        4);
    assert_int_equal(qn_get(world, ann, Health)->hp, 32);
    assert_int_equal(qn_get(world, bob, Health)->hp, 5);
    assert_exactly(qn_get_link(world, ann, Likes, cat)->weight, 5);

    apply(*state, "mut Title @f @f:Title, Likes[@f]", ".giver = @f, .text = @f:Title.text");
    assert_int_equal(qn_get(world, ann, Title)->giver, cat);
    assert_string_equal(qn_get(world, ann, Title)->text, "puss");
    assert_string_equal(qn_get(world, bob, Title)->text, "");

    assert_ok(qn_set_resource(world, Position, {0}));
    assert_int_equal(apply(*state, "@f:Armor mut res Position, Likes[@f]", ".x += @f:Armor.rating"),
                     3);
    assert_exactly(qn_get_resource(world, Position)->x, 12);
    assert_int_equal(apply(*state, "mut Health, Likes[@f] @f{Title}", ".hp = 0"), 2);
}

static void it_reads_what_is_inherited(void **state) {
    qn_world *world = prepared(*state);
    qn_entity base = qn_spawn(world, QN(Armor, {3}));
    qn_entity heir = qn_spawn(world, QN(Health, {.hp = 2}));
    qn_entity rebel = qn_spawn(world, QN(Health, {.hp = 2}), QN(Armor, {5}));
    assert_ok(qn_link(world, heir, IsA, base));
    assert_ok(qn_link(world, rebel, IsA, base));
    assert_int_equal(apply(*state, "mut Health IsA*:Armor", ".hp = .hp*IsA*:Armor.rating"), 2);
    assert_int_equal(qn_get(world, heir, Health)->hp, 6);
    assert_int_equal(qn_get(world, rebel, Health)->hp, 10);
}

enum {
    CROWD = 60
};

// What an observer has heard of.
typedef struct tally {
    size_t events;
    int64_t gain;
} tally;

static void count_gain(const qn_event *event, void *context) {
    tally *heard = context;
    heard->events++;
    heard->gain += ((const Health *)event->value)->hp - ((const Health *)event->old)->hp;
}

// The expected values come from the world as it was, so they hold for any order of the matches.
static void the_join_sees_the_world_as_it_was_before_the_run(void **state) {
    qn_world *world = prepared(*state);
    random_source random = {18};
    qn_entity crowd[CROWD];
    int32_t points[CROWD];
    bool likes[CROWD][CROWD] = {{false}};
    for (int i = 0; i < CROWD; i++) {
        points[i] = random_below(&random, 50);
        crowd[i] = qn_spawn(world, QN(Health, {.hp = points[i]}));
    }
    for (int i = 0; i < 4 * CROWD; i++) {
        int source = random_below(&random, CROWD);
        int target = random_below(&random, CROWD);
        likes[source][target] = true;
        assert_ok(qn_link(world, crowd[source], Likes, crowd[target]));
    }
    tally heard;
    assert_ok(qn_observer_add(world, &(qn_observer_desc){.on = QN_ON_SET,
                                                         .component = QN_ID(Health),
                                                         .callback = count_gain,
                                                         .context = &heard,
                                                         .wants_old = true}));
    qn_update *update = make(*state, "mut Health @f:Health, Likes[@f] Health.hp < @f:Health.hp",
                             ".hp += @f:Health.hp, .hp %= 97");
    qn_query *changed = fixture_query(*state, ">Health");
    for (int round = 0; round < 8; round++) {
        int32_t before[CROWD];
        memcpy(before, points, sizeof before);
        tally expected = {0};
        for (int i = 0; i < CROWD; i++) {
            bool written = false;
            for (int j = 0; j < CROWD; j++) {
                if (likes[i][j] && before[i] < before[j]) {
                    points[i] = (points[i] + before[j]) % 97;
                    written = true;
                }
            }
            expected.events += written;
            expected.gain += points[i] - before[i];
            // Moving some to another table changes the order of the matches.
            assert_ok(random_one_in(&random, 2) ? qn_add(world, crowd[i], Enemy)
                                                : qn_remove(world, crowd[i], Enemy));
        }
        sample_run(changed);
        heard = (tally){0};
        assert_ok(qn_update_run(update, NULL));
        for (int i = 0; i < CROWD; i++) {
            assert_int_equal(qn_get(world, crowd[i], Health)->hp, points[i]);
        }
        assert_true(expected.events > 10);
        assert_int_equal(heard.events, expected.events);
        assert_int_equal(heard.gain, expected.gain);
        assert_int_equal(sample_run(changed), expected.events);
    }
}

enum {
    THRONG = 700,
    ADMIRER = 301 // who likes more than one set of rounds holds
};

static int32_t fold(int32_t hp, float rating) {
    return (hp * 3 + (int32_t)rating) % 1009;
}

// Neither assignment commutes with another result's, so each match must get its own in order.
static void each_match_gets_its_results_in_order_among_many(void **state) {
    qn_world *world = prepared(*state);
    random_source random = {4};
    static qn_entity throng[THRONG];
    for (int i = 0; i < THRONG; i++) {
        throng[i] = qn_spawn(world, QN(Health, {.hp = i}), QN(Position), QN(Armor, {(float)i}));
    }
    for (int i = 0; i < 3 * THRONG; i++) {
        assert_ok(qn_link(world, throng[random_below(&random, THRONG)], Likes,
                          throng[random_below(&random, THRONG)]));
    }
    for (int i = 0; i < 9000; i++) {
        qn_entity idol = i % 50 == 0 ? qn_spawn(world) : qn_spawn(world, QN(Armor, {(float)i}));
        assert_ok(qn_link(world, throng[ADMIRER], Likes, idol));
    }
    qn_query *hurt = fixture_query(*state, ">Health");
    qn_query *moved = fixture_query(*state, ">Position");
    sample_run(hurt);
    sample_run(moved);
    const size_t results =
        apply(*state, "mut Health mut Position Armor ?@f:Armor, Likes[@f] Armor.rating != 70",
              "Health.hp = (Health.hp * 3 + @f:Armor.rating) % 1009, "
              "Position.x = Position.x / 2 + Health.hp, Position.y += 1");
    size_t pairs = 0;
    for (int i = 0; i < THRONG; i++) {
        int32_t hp = i;
        double x = 0;
        size_t own = 0;
        for (qn_walk f = qn_targets(world, throng[i], Likes); i != 70 && qn_walk_next(&f); own++) {
            const Armor *armor = qn_get(world, f.entity, Armor);
            hp = armor != NULL ? fold(hp, armor->rating) : hp;
            x = (double)(float)(x / 2 + hp);
        }
        assert_int_equal(qn_get(world, throng[i], Health)->hp, hp);
        assert_exactly(qn_get(world, throng[i], Position)->x, (float)x);
        assert_exactly(qn_get(world, throng[i], Position)->y, (float)own);
        assert_int_equal(qn_query_match(hurt, throng[i], NULL) == QN_MATCH_YES, own > 0);
        assert_int_equal(qn_query_match(moved, throng[i], NULL) == QN_MATCH_YES, own > 0);
        pairs += own;
    }
    assert_int_equal(results, pairs);
}

static void only_a_field_that_others_read_is_kept_aside(void **state) {
    prepared(*state);
    const char *query = "mut Position @f:Position, Likes[@f]";
    char plan[256];
    qn_update_explain(make(*state, query, ".y += @f:Position.x"), plan, sizeof plan);
    assert_null(strstr(plan, "stored after the run"));
    qn_update_explain(make(*state, query, ".y += 1, .x = @f:Position.y"), plan, sizeof plan);
    assert_non_null(strstr(plan, "stored after the run"));
}

static void neighbours_are_those_of_before_the_run(void **state) {
    qn_world *world = prepared(*state);
    qn_entity row[20];
    for (size_t i = 0; i < COUNT_OF(row); i++) {
        row[i] = qn_spawn(world, QN(Position, {(float)i, 0}));
    }
    assert_ok(qn_space_create(world, &(qn_space_desc){.component = QN_ID(Position)}));
    qn_update *update = make(*state, "mut Position @other:Position, within(Position, 1.5, @other)",
                             ".y += 100 * @other:Position.x + @other:Position.y");
    char plan[256];
    qn_update_explain(update, plan, sizeof plan);
    assert_non_null(strstr(plan, "stored after the run"));
    size_t pairs;
    assert_ok(qn_update_run(update, &pairs));
    assert_int_equal(pairs, 2 * (COUNT_OF(row) - 1));
    for (size_t i = 1; i + 1 < COUNT_OF(row); i++) {
        assert_exactly(qn_get(world, row[i], Position)->y, (float)(200 * i));
    }
    // The space follows, and so finds that they have all moved apart.
    assert_ok(qn_update_run(update, &pairs));
    assert_int_equal(pairs, 0);
}

static void it_does_not_see_its_own_late_writes_as_changes(void **state) {
    qn_world *world = prepared(*state);
    qn_entity ann = qn_spawn(world, QN(Health, {.hp = 1}));
    assert_ok(qn_link(world, ann, Likes, ann));
    qn_update *update =
        make(*state, "mut Health @f:Health, >Health Likes[@f]", ".hp += @f:Health.hp");
    assert_ok(qn_update_run(update, NULL));
    assert_ok(qn_update_run(update, NULL));
    assert_int_equal(qn_get(world, ann, Health)->hp, 2);
}

static void two_can_swap_their_names_whichever_allocation_fails(void **state) {
    fixture *test = *state;
    qn_world *world = prepared(test);
    qn_entity ann = qn_spawn(world);
    qn_entity bob = qn_spawn(world);
    assert_ok(qn_link(world, ann, Likes, bob));
    assert_ok(qn_link(world, bob, Likes, ann));
    size_t nth = 1;
    for (qn_status status = QN_ERROR_MEMORY; status != QN_OK; nth++) {
        assert_ok(qn_set(world, ann, Name, {"ann"}));
        assert_ok(qn_set(world, bob, Name, {"bob"}));
        assert_int_equal(qn_lookup(world, 0, "ann"), ann);
        qn_update *update = make(test, "mut Name @f:Name, Likes[@f]", ".value = @f:Name.value");
        allocator_fail(&test->allocator, nth, FAIL_ONCE);
        status = qn_update_run(update, NULL);
        allocator_recover(&test->allocator);
        if (status != QN_OK) {
            assert_reported(test, QN_ERROR_MEMORY, "memory");
        }
    }
    assert_true(nth > 6);
    assert_int_equal(qn_lookup(world, 0, "ann"), bob);
    assert_int_equal(qn_lookup(world, 0, "bob"), ann);
}

static void each_mistake_with_a_variable_is_pointed_out(void **state) {
    static const mistake mistakes[] = {
        {"", "@f:Armor.rating = 1", QN_ERROR_INVALID, "can only be read"},
        {"", "@f = null", QN_ERROR_INVALID, "can only be read"},
        {"Health.hp = ", "@g:Armor.rating", QN_ERROR_INVALID, "does not fetch @g:Armor"},
        {"Health.hp = ", "@f:Health.hp", QN_ERROR_INVALID, "does not fetch @f:Health"},
        {"Health.hp = ", "@f", QN_ERROR_INVALID, "of the type entity"},
        {"Health.hp = ", "IsA*:Armor.rating", QN_ERROR_INVALID, "does not fetch IsA*:Armor"},
        {"Health.hp = ", "Likes.weight", QN_ERROR_INVALID, "as in Likes[@f].weight"},
    };
    fixture *test = *state;
    prepared(test);
    qn_query *query = fixture_query(test, "mut Health Likes @f @f:Armor, Likes[@f]");
    for (const mistake *m = mistakes; m < mistakes + COUNT_OF(mistakes); m++) {
        assert_null(qn_update_create(query, mistake_text(m)));
        assert_pointed_out(test, m);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORAGE_TESTS(it_runs_once_for_each_pair),
        STORAGE_TESTS(it_reads_what_is_inherited),
        STORAGE_TESTS(the_join_sees_the_world_as_it_was_before_the_run),
        STORAGE_TESTS(each_match_gets_its_results_in_order_among_many),
        WORLD_TEST(only_a_field_that_others_read_is_kept_aside),
        STORAGE_TESTS(neighbours_are_those_of_before_the_run),
        STORAGE_TESTS(it_does_not_see_its_own_late_writes_as_changes),
        STORAGE_TESTS(two_can_swap_their_names_whichever_allocation_fails),
        WORLD_TEST(each_mistake_with_a_variable_is_pointed_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
