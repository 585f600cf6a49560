// Update expressions, rule by rule.
#include "query/sample.h"

#include <stdio.h>
#include <string.h>

QN_COMPONENT(Position, (float, x), (float, y));
QN_COMPONENT(Velocity, (float, x), (float, y));
QN_COMPONENT(Counts, (int8_t, tiny), (uint8_t, byte), (int64_t, large), (uint64_t, huge),
             (double, real), (bool, flag));

static qn_world *prepared(const fixture *test) {
    qn_world *world = sample_world(test);
    qn_register(world, Position, .is.sparse = test->sparse);
    QN_REGISTER(world, Velocity, Counts);
    return world;
}

static qn_update *make(fixture *test, qn_query *query, const char *text) {
    qn_update *update = qn_update_create(query, text);
    if (update == NULL) {
        fail_test("no update: %s", test->error.message);
    }
    return update;
}

static size_t run(qn_update *update) {
    size_t matches;
    assert_ok(qn_update_run(update, &matches));
    return matches;
}

static size_t apply(fixture *test, const char *query, const char *text) {
    return run(make(test, fixture_query(test, query), text));
}

static void matches_are_updated_in_the_order_written_and_no_others(void **state) {
    qn_world *world = prepared(*state);
    qn_entity moving =
        qn_spawn(world, QN(Position, {1, 2}), QN(Velocity, {8, 4}), QN(Health, {.hp = 1}));
    qn_entity frozen = qn_spawn(world, QN(Position), QN(Velocity, {8, 4}), QN(Health), QN(Enemy));
    qn_update *update =
        make(*state, fixture_query(*state, "mut Position Velocity mut Health, !Enemy"),
             "Position.x += Velocity.x * dt, Position.y = Position.x * -(1 + 1),"
             "Health.hp = max(0, Health.hp - 1),");
    assert_ok(qn_update_bind(update, "dt", qn_scalar_real(0.5)));
    assert_int_equal(run(update), 1);
    assert_int_equal(run(update), 1);
    assert_exactly(qn_get(world, moving, Position)->x, 9);
    assert_exactly(qn_get(world, moving, Position)->y, -18);
    assert_int_equal(qn_get(world, moving, Health)->hp, 0);
    assert_exactly(qn_get(world, frozen, Position)->x, 0);
}

static void the_only_writable_fetch_need_not_be_named(void **state) {
    qn_world *world = prepared(*state);
    qn_entity entity = qn_spawn(world, QN(Health, {3, {1, 2, 3}, Feeling_calm}), QN(Armor, {0.5f}));
    apply(*state, "mut Health Armor", ".history[0] *= 10, .history[2] = .hp * Armor.rating + .5");
    assert_exactly(qn_get(world, entity, Health)->history[0], 10);
    assert_exactly(qn_get(world, entity, Health)->history[2], 2);
}

static void arithmetic_follows_the_manual(void **state) {
    static const char *const cases[][3] = {
        {"tiny", "2 + 3 * 4 - 10 / 5", "12"},
        {"tiny", "100 - 10 - 1", "89"},
        {"tiny", "-7 / 2", "-3"},
        {"tiny", "7 / 2 * 2", "6"},
        {"tiny", "7 / 2.0 * 2", "7"},
        {"real", "7 / 2", "3.5"},
        {"tiny", "-2.9", "-2"},
        {"tiny", "min(4, abs(-3), 9) + max(-1, -2)", "2"},
        {"tiny", ".tiny * 100", "127"},
        {"tiny", ".tiny * -100", "-128"},
        {"tiny", ".tiny * 100 / 100", "5"},
        {"byte", ".byte - 6", "0"},
        {"byte", "inf", "255"},
        {"byte", "nan", "5"},
        {"byte", "1 / 0.0", "255"},
        {"tiny", "1 + 1 / (.byte - 5)", "5"},
        {"tiny", "min(1, 1 / 0)", "5"},
        {"large", "max(9, .large / 0)", "5"},
        {"large", "9007199254740993 + .large", "9007199254740998"},
        {"large", "-9223372036854775808", "-9223372036854775808"},
        {"large", "-9223372036854775808 / -1", "9223372036854775807"},
        {"large", "1e300", "9223372036854775807"},
        {"large", "18446744073709551615 - 18446744073709551610 - .huge - 1", "-1"},
        {"huge", "18446744073709551614", "18446744073709551614"},
        {"huge", ".huge * 4611686018427387904", "18446744073709551615"},
        {"huge", ".large - 6", "0"},
        {"real", "-1 / 0", "-inf"},
        {"real", "max(1, nan)", "nan"},
        {"tiny", "1 + 7 % 4 * 2", "7"},
        {"tiny", "-7 % 3", "2"},
        {"tiny", "7 % -3", "-2"},
        {"tiny", "7 % 0", "5"},
        {"large", "-18446744073709551615 % 10", "5"},
        {"large", "(.large + 1) % 0", "5"},
        {"real", "-0.5 % 100", "99.5"},
        {"real", "-1e-30 % 100", "0"},
        {"real", "-4.0 % 2", "0"},
        {"real", "1e300 % 7", "1"},
        {"real", "1 % 0", "nan"},
        {"real", "inf % 2", "nan"},
        {"real", "-3 % inf", "-3"},
        {"tiny", "sqrt(8) * 10", "20"},
        {"tiny", "sqrt(8.0) * 10", "28"},
        {"tiny", "sqrt(-1)", "5"},
        {"huge", "sqrt(18446744073709551615)", "4294967295"},
        {"huge", "sqrt(18446744065119617024)", "4294967294"},
        {"real", "sqrt(-1)", "nan"},
        {"tiny", "floor(-7 / 2.0)", "-4"},
        {"tiny", "floor(-7 / 2)", "-3"},
        {"real", "floor(-inf)", "-inf"},
        {"tiny", "clamp(.tiny, 7, 9) + clamp(.tiny, 1, 2) + clamp(.tiny, 0, 9)", "14"},
        {"tiny", "clamp(0, 9, 7)", "7"},
        {"real", "clamp(1, nan, 2)", "nan"},
        {"tiny", "if(.tiny > 4 || .flag && false, 1, 2)", "1"},
        {"tiny", "if(!.flag && 1 + 1 == 2, 1, 1 / 0)", "1"},
        {"tiny", "if(1 / 0 == 0, 1, 2)", "5"},
        {"tiny", "if(.flag && 1 / 0 == 0, 1, 2)", "2"},
        {"large", "if(.large - 6 < .huge, 1, 1 / 0)", "1"},
        {"real", "if(nan == nan || nan < 1 || nan >= 1, 1, 2)", "2"},
        {"real", "if(nan != nan && 0.0 == -0.0, 1, 2)", "1"},
        {"flag", ".tiny >= 5", "true"},
        {"flag", "!(1 / 0 == 1)", "false"},
        {"flag", "!!!.flag == (.real != 0)", "true"},
    };
    qn_world *world = prepared(*state);
    const qn_type *type = qn_component_get_info(world, QN_ID(Counts))->type;
    qn_entity entity = qn_spawn(world);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const qn_field *field = qn_type_field(type, cases[i][0], strlen(cases[i][0]));
        char text[128];
        char result[64];
        assert_ok(qn_set(world, entity, Counts, {5, 5, 5, 5, 5, false}));
        snprintf(text, sizeof text, ".%s = %s", field->name, cases[i][1]);
        apply(*state, "mut Counts", text);
        qn_scalar_format(field->type, (const char *)qn_get(world, entity, Counts) + field->offset,
                         result, sizeof result);
        if (strcmp(result, cases[i][2]) != 0) {
            fail_test("%s gives %s, not %s", text, result, cases[i][2]);
        }
    }
}

static void strings_enums_bools_and_entities_can_be_set(void **state) {
    qn_world *world = prepared(*state);
    qn_entity king = qn_spawn(world, QN(Name, {"king"}));
    qn_entity bob = qn_spawn(world, QN(Name, {"bob"}), QN(Title), QN(Health), QN(Counts));
    const char *query = "mut Name mut Title mut Health mut Counts";
    apply(*state, query,
          "Title.text = Name.value, Name.value = \"sir\", Health.feeling = angry,"
          "Counts.flag = true, Title.giver = \"king\"");
    assert_string_equal(qn_get(world, bob, Title)->text, "bob");
    assert_int_equal(qn_lookup(world, 0, "sir"), bob);
    assert_int_equal(qn_get(world, bob, Health)->feeling, Feeling_angry);
    assert_true(qn_get(world, bob, Counts)->flag);
    assert_int_equal(qn_get(world, bob, Title)->giver, king);
    apply(*state, query, "Title.giver = Entity, Title.text = Title.text");
    assert_int_equal(qn_get(world, bob, Title)->giver, bob);
    assert_string_equal(qn_get(world, bob, Title)->text, "bob");
    apply(*state, query, "Title.giver = null");
    assert_int_equal(qn_get(world, bob, Title)->giver, 0);
}

static void conditions_test_and_choose_bools_and_enums(void **state) {
    qn_world *world = prepared(*state);
    qn_entity weak = qn_spawn(world, QN(Health, {.hp = 1}), QN(Counts), QN(Position, {0.1f, 0}));
    qn_entity strong =
        qn_spawn(world, QN(Health, {9, {0}, Feeling_angry}), QN(Counts), QN(Position));
    qn_update *update = make(*state, fixture_query(*state, "mut Health mut Counts Position"),
                             "Counts.tiny = if(angry == Health.feeling, 7, 3),"
                             "Health.feeling = if(Health.hp < low && awake, $mood, calm),"
                             "Counts.flag = Position.x == 0.1");
    assert_string_equal(qn_update_parameter(update, 0), "low");
    assert_ok(qn_update_bind(update, "low", qn_scalar_int(5)));
    assert_refused(*state, qn_update_bind(update, "awake", qn_scalar_int(1)), QN_ERROR_INVALID,
                   "expected");
    assert_ok(qn_update_bind(update, "awake", qn_scalar_bool(true)));
    assert_ok(qn_update_bind(update, "mood", qn_scalar_string("angry")));
    run(update);
    assert_int_equal(qn_get(world, weak, Counts)->tiny, 3);
    assert_int_equal(qn_get(world, strong, Counts)->tiny, 7);
    assert_int_equal(qn_get(world, weak, Health)->feeling, Feeling_angry);
    assert_int_equal(qn_get(world, strong, Health)->feeling, Feeling_calm);
    assert_true(qn_get(world, weak, Counts)->flag);
    assert_false(qn_get(world, strong, Counts)->flag);
}

QN_COMPONENT(Rides, (int32_t, seat), (qn_string, ticket));

static void the_data_of_a_lone_link_is_read_and_written(void **state) {
    qn_world *world = prepared(*state);
    qn_register(world, Rides, .is.relation = true);
    qn_entity bus = qn_spawn(world, QN(Health, {.hp = 1}));
    qn_entity rider = qn_spawn(world, QN(Health, {.hp = 2}));
    assert_ok(qn_link(world, rider, Rides, bus, {10, "single"}));
    qn_query *moved = fixture_query(*state, ">Rides");
    assert_visits(moved, rider);
    apply(*state, "mut Health ?mut Rides",
          "Rides.seat += Health.hp, Health.hp = Rides.seat * 2, Rides.ticket = 'return'");
    assert_int_equal(qn_get_link(world, rider, Rides, bus)->seat, 12);
    assert_string_equal(qn_get_link(world, rider, Rides, bus)->ticket, "return");
    assert_int_equal(qn_get(world, rider, Health)->hp, 24);
    assert_int_equal(qn_get(world, bus, Health)->hp, 1);
    assert_visits(moved, rider);
}

static void an_assignment_runs_for_each_of_many_links(void **state) {
    qn_world *world = prepared(*state);
    assert_ok(qn_set_resource(world, Counts, {0}));
    qn_entity idols[700];
    assert_ok(qn_spawn_many(world, COUNT_OF(idols), idols, QN(Enemy)));
    qn_entity fans[] = {qn_spawn(world, QN(Health), QN(Armor, {2})),
                        qn_spawn(world, QN(Health), QN(Armor, {3}))};
    for (size_t i = 0; i < COUNT_OF(idols); i++) {
        assert_ok(qn_link(world, fans[i % 7 == 0], Likes, idols[i], {(float)i}));
    }
    qn_checkpoint *before = qn_checkpoint_take(world);
    assert_int_equal(apply(*state, "mut Likes mut Health Armor mut res Counts",
                           "Likes.weight *= Armor.rating, Health.hp += Likes.weight,"
                           "Counts.real += Likes.weight, Health.history[0] = Likes.weight"),
                     2);
    int32_t sums[2] = {0};
    for (size_t i = 0; i < COUNT_OF(idols); i++) {
        size_t fan = i % 7 == 0;
        assert_exactly(qn_get_link(world, fans[fan], Likes, idols[i])->weight,
                       (float)(i * (2 + fan)));
        sums[fan] += (int32_t)(i * (2 + fan));
    }
    assert_int_equal(qn_get(world, fans[0], Health)->hp, sums[0]);
    assert_int_equal(qn_get(world, fans[1], Health)->hp, sums[1]);
    assert_exactly(qn_get(world, fans[0], Health)->history[0], 699 * 2);
    assert_exactly(qn_get_resource(world, Counts)->real, sums[0] + sums[1]);
    assert_ok(qn_checkpoint_restore(world, before));
    assert_exactly(qn_get_link(world, fans[0], Likes, idols[699])->weight, 699);

    qn_register(world, Rides, .is.relation = true, .is.many = true);
    assert_null(qn_update_create(fixture_query(*state, "mut Likes Rides"), ".weight = Rides.seat"));
    assert_reported(*state, QN_ERROR_INVALID, "only one relation with many targets");
}

static void the_deepest_stack_of_operands_fits(void **state) {
    qn_world *world = prepared(*state);
    qn_entity entity = qn_spawn(world, QN(Health));
    static char text[4096];
    char *end = text + sprintf(text, ".hp += 1 + 1 * ");
    for (int i = 0; i < QN_MAX_QUERY_DEPTH; i++) {
        end += sprintf(end, "if(true, 1, true || true && 1 < 1 + 1 * ");
    }
    *end++ = '1';
    memset(end, ')', QN_MAX_QUERY_DEPTH);
    assert_null(qn_update_create(fixture_query(*state, "mut Health"), text));
    assert_reported(*state, QN_ERROR_INVALID, "expected a number");
    assert_int_equal(qn_get(world, entity, Health)->hp, 0);
}

static void a_path_is_looked_up_for_each_run(void **state) {
    fixture *test = *state;
    qn_world *world = prepared(test);
    qn_entity bob = qn_spawn(world, QN(Title));
    qn_update *update = make(test, fixture_query(test, "mut Title"), ".giver = \"king\"");
    for (int reign = 0; reign < 2; reign++) {
        assert_refused(test, qn_update_run(update, NULL), QN_ERROR_NOT_FOUND, "path 'king'");
        qn_entity king = qn_spawn(world, QN(Name, {"king"}));
        run(update);
        assert_int_equal(qn_get(world, bob, Title)->giver, king);
        assert_ok(qn_despawn(world, king));
    }
}

static void rows_that_lack_an_operand_are_neither_written_nor_marked(void **state) {
    qn_world *world = prepared(*state);
    qn_entity bare = qn_spawn(world, QN(Health, {.hp = 1}), QN(Title));
    qn_entity armed = qn_spawn(world, QN(Health, {.hp = 1}), QN(Armor, {3}));
    int32_t years[] = {10, 20};
    qn_entity titled = qn_spawn(world, QN(Health, {.hp = 1}), QN(Title, {.years = {years, 2, 0}}));
    qn_query *hurt = fixture_query(*state, ">Health");
    qn_query *aged = fixture_query(*state, ">Title");
    assert_int_equal(sample_run(hurt) + sample_run(aged), 5);

    assert_int_equal(apply(*state, "mut Health ?Armor", "Health.hp += Armor.rating"), 3);
    assert_visits(hurt, armed);
    apply(*state, "mut Health ?mut Title", "Title.years[1] += 1, Health.hp += Title.years[1]");
    assert_visits(hurt, titled);
    assert_visits(aged, titled);
    apply(*state, "mut Health ?res Armor", "Health.hp = Armor.rating");
    assert_visits_none(hurt);
    assert_int_equal(qn_get(world, bare, Health)->hp, 1);
    assert_int_equal(qn_get(world, armed, Health)->hp, 4);
    assert_int_equal(qn_get(world, titled, Health)->hp, 22);
}

static void an_update_is_a_run_of_its_query_and_does_not_see_its_own_writes(void **state) {
    qn_world *world = prepared(*state);
    qn_entity first = qn_spawn(world, QN(Health));
    qn_spawn(world, QN(Health));
    qn_update *update = make(*state, fixture_query(*state, "mut Health, >Health"), ".hp += 1");
    assert_int_equal(run(update), 2);
    assert_int_equal(run(update), 0);
    assert_ok(qn_set(world, first, Health, {.hp = 10}));
    assert_int_equal(run(update), 1);
    assert_int_equal(qn_get(world, first, Health)->hp, 11);
}

static void a_resource_is_written_once_for_each_match_in_turn(void **state) {
    qn_world *world = prepared(*state);
    assert_ok(qn_set_resource(world, Counts, {0}));
    qn_entity entities[600];
    assert_ok(qn_spawn_many(world, COUNT_OF(entities), entities, QN(Health)));
    apply(*state, "mut Health mut res Counts", "Counts.large += 1, Health.hp = res Counts.large");
    for (size_t i = 0; i < COUNT_OF(entities); i++) {
        assert_int_equal(qn_get(world, entities[i], Health)->hp, i + 1);
    }
    assert_int_equal(apply(*state, "mut res Counts", ".large *= 2"), 1);
    assert_int_equal(qn_get_resource(world, Counts)->large, 1200);
}

static void a_sum_of_reals_is_rounded_once(void **state) {
    qn_world *world = prepared(*state);
    assert_ok(qn_set_resource(world, Counts, {0}));
    assert_ok(qn_set_resource(world, Velocity, {1e9f, 0}));
    assert_ok(qn_spawn_many(world, 10000, NULL, QN(Position)));
    const char *query = "mut Position mut res Velocity mut res Counts";
    apply(*state, query, "Position.x = 0.1, Position.y = 4");
    apply(*state, query,
          "Velocity.x -= Position.y, Velocity.y = Position.x + Velocity.y + 0, Counts.real += 0.1");
    assert_exactly(qn_get_resource(world, Velocity)->x, 1e9f - 40000);
    assert_exactly(qn_get_resource(world, Velocity)->y, 1000);
    assert_exactly(qn_get_resource(world, Counts)->real, 1000);

    // Here another assignment reads the total so far, and two add to it.
    apply(*state, query, "Velocity.y += 0.3, Velocity.y -= 0.2, Position.x = Velocity.y");
    assert_float_equal(qn_get_resource(world, Velocity)->y, 2000, 0.001);
    assert_int_equal(qn_query_count(fixture_query(*state, "Position.x < 1500.05")), 5000);
}

static void a_sum_of_integers_is_exact_and_saturates_only_at_the_end(void **state) {
    qn_world *world = prepared(*state);
    assert_ok(qn_set_resource(world, Counts, {.byte = 1}));
    const int32_t swings[] = {INT32_MAX, INT32_MAX, -INT32_MAX, 5, -INT32_MAX};
    for (size_t i = 0; i < COUNT_OF(swings); i++) {
        qn_spawn(world, QN(Health, {.hp = swings[i]}));
    }
    apply(*state, "Health mut res Counts",
          ".tiny += Health.hp, .byte += 0.5, .large -= Health.hp * 8589934592, .huge -= Health.hp");
    const Counts *counts = qn_get_resource(world, Counts);
    assert_int_equal(counts->tiny, 5);
    assert_int_equal(counts->byte, 3);
    assert_true(counts->large == -5 * INT64_C(8589934592));
    assert_int_equal(counts->huge, 0);

    // What is written in between replaces the total.
    apply(*state, "Health mut res Counts", ".byte = 0, .byte += Health.hp - 2, .tiny += 100");
    assert_int_equal(qn_get_resource(world, Counts)->byte, 0);
    assert_int_equal(qn_get_resource(world, Counts)->tiny, INT8_MAX);
}

static void a_sum_skips_the_rows_that_lack_a_field(void **state) {
    qn_world *world = prepared(*state);
    int32_t years[] = {100, 200};
    assert_ok(qn_set_resource(world, Title, {.years = {years, 2, 0}}));
    qn_entity parent = qn_spawn(world, QN(Position, {0.25f, 0}));
    for (int i = 0; i < 600; i++) {
        qn_entity child = qn_spawn(world, QN(Enemy));
        assert_ok(i % 3 == 0 ? QN_OK : qn_link(world, child, ChildOf, parent));
    }
    apply(*state, "?ChildOf:Position mut res Title, Enemy",
          ".years[1] += ChildOf:Position.x, .years[0] += 1, .years[2] += 1");
    assert_int_equal(qn_get_resource(world, Title)->years.items[0], 700);
    assert_int_equal(qn_get_resource(world, Title)->years.items[1], 300);
}

static void values_flow_down_a_hierarchy_in_one_run(void **state) {
    qn_world *world = prepared(*state);
    qn_entity chain[300];
    assert_ok(qn_spawn_many(world, COUNT_OF(chain), chain, QN(Health)));
    for (size_t i = 1; i < COUNT_OF(chain); i++) {
        assert_ok(qn_link(world, chain[i - 1], ChildOf, chain[i]));
    }
    assert_ok(qn_set(world, chain[299], Armor, {7}));
    apply(*state, "mut Health ?ChildOf:Health ?ChildOf+:Armor",
          ".hp = ChildOf:Health.hp + 1, .history[0] = ChildOf+:Armor.rating");
    for (size_t i = 0; i < COUNT_OF(chain); i++) {
        assert_int_equal(qn_get(world, chain[i], Health)->hp, 299 - i);
        assert_exactly(qn_get(world, chain[i], Health)->history[0], i < 299 ? 7 : 0);
    }
}

static void a_star_lets_it_reach_any_component_that_the_match_has(void **state) {
    qn_world *world = prepared(*state);
    qn_entity both = qn_spawn(world, QN(Health), QN(Armor));
    qn_entity one = qn_spawn(world, QN(Armor));
    apply(*state, "mut *", "Health.hp = 4, Armor.rating = 2, Armor.rating += Health.hp");
    assert_exactly(qn_get(world, both, Armor)->rating, 6);
    assert_exactly(qn_get(world, one, Armor)->rating, 2);
}

static void parameters_are_listed_checked_and_kept(void **state) {
    fixture *test = *state;
    qn_world *world = prepared(test);
    qn_entity bob = qn_spawn(world, QN(Health), QN(Title));
    qn_update *update =
        make(test, fixture_query(test, "mut Health mut Title"),
             "Health.feeling = angry, Health.hp += step * $step, Title.text = text");
    assert_string_equal(qn_update_parameter(update, 0), "step");
    assert_string_equal(qn_update_parameter(update, 1), "text");
    assert_null(qn_update_parameter(update, 2));
    assert_refused(test, qn_update_bind(update, "stop", qn_scalar_int(3)), QN_ERROR_NOT_FOUND,
                   "did you mean 'step'");
    assert_ok(qn_update_bind(update, "$step", qn_scalar_int(3)));
    assert_refused(test, qn_update_bind(update, "step", qn_scalar_string("4")), QN_ERROR_INVALID,
                   "expected a number");
    assert_refused(test, qn_update_run(update, NULL), QN_ERROR_STATE, "$text has not been given");
    assert_int_equal(qn_get(world, bob, Health)->feeling, Feeling_calm);

    char text[] = "sir";
    assert_ok(qn_update_bind(update, "text", qn_scalar_string(text)));
    text[0] = 'f';
    run(update);
    run(update);
    assert_int_equal(qn_get(world, bob, Health)->hp, 18);
    assert_string_equal(qn_get(world, bob, Title)->text, "sir");
}

static void it_follows_a_late_component_and_its_migrations(void **state) {
    fixture *test = *state;
    qn_entity entity = qn_spawn(test->world);
    qn_query *query = sample_query(test, (qn_query_desc){.text = "?mut Armor", .late = true});
    qn_update *update = make(test, query, ".rating += 1.5");
    assert_int_equal(run(update), 1);
    qn_world *world = prepared(test);
    assert_ok(qn_set(world, entity, Armor, {0.5f}));
    run(update);

    qn_field fields[] = {{.name = "weight", .type = qn_type_primitive(QN_KIND_I64)},
                         {.name = "rating", .type = qn_type_primitive(QN_KIND_F64)}};
    qn_type type = {.name = "Armor", .fields = fields, .count = 2};
    assert_ok(qn_component_migrate(world, &(qn_component_desc){.type = &type}));
    run(update);
    assert_exactly(((const double *)qn_get_id(world, entity, QN_ID(Armor), 16))[1], 3.5);
    type.count = 1;
    assert_ok(qn_component_migrate(world, &(qn_component_desc){.type = &type}));
    assert_refused(test, qn_update_run(update, NULL), QN_ERROR_NOT_FOUND, "rating");
}

static void each_mistake_is_named_with_its_column_and_a_caret(void **state) {
    static const mistake mistakes[] = {
        {"", "", QN_ERROR_INVALID, "expected a field"},
        {"", "Helth.hp = 1", QN_ERROR_NOT_FOUND, "did you mean 'Health'"},
        {"Health.", "ph = 1", QN_ERROR_NOT_FOUND, "did you mean 'hp'"},
        {"Health.hp ", "== 1", QN_ERROR_INVALID, "=, +=, -=, *=, /= or %="},
        {"Health.hp = 1 +", "", QN_ERROR_INVALID, "expected a value"},
        {"Health.hp = 1 ", "2", QN_ERROR_INVALID, "an operator"},
        {"Health.hp = (1", "", QN_ERROR_INVALID, "expected ')'"},
        {"Health.hp = ", "mix(1, 2)", QN_ERROR_NOT_FOUND, "unknown function 'mix'"},
        {"Health.hp = min(1", ")", QN_ERROR_INVALID, "a second argument"},
        {"Health.hp = abs(1", ", 2)", QN_ERROR_INVALID, "expected ')'"},
        {"Health.hp = ", "\"ten\"", QN_ERROR_INVALID, "expected a number"},
        {"Health.hp = ", "Title.text", QN_ERROR_INVALID, "of the type string"},
        {"Health.hp = ", "Armor", QN_ERROR_INVALID, "a whole Armor"},
        {"Health.history", " = 1", QN_ERROR_INVALID, "name one element"},
        {"Health.feeling = ", "angri", QN_ERROR_NOT_FOUND, "angry"},
        {"Title.text ", "+= \"s\"", QN_ERROR_INVALID, "not computed"},
        {"Title.giver = ", "3", QN_ERROR_INVALID, "entity"},
        {"", ".hp = 1", QN_ERROR_INVALID, "exactly one `mut` fetch"},
        {"", "Armor.rating = 1", QN_ERROR_INVALID, "unless the query fetches `mut Armor`"},
        {"Health.hp = ", "Position.x", QN_ERROR_INVALID, "does not fetch Position"},
        {"Health.hp = ", "res Armor.rating", QN_ERROR_INVALID, "does not fetch res Armor"},
        {"", "ChildOf:Armor.rating = 1", QN_ERROR_INVALID, "can only be read"},
        {"", "Likes.weight = 1", QN_ERROR_INVALID, "unless the query fetches `mut Likes`"},
        {"Health.hp = ", "Likes[@who].weight", QN_ERROR_INVALID, "does not fetch @who"},
        {"Health.hp = ", "Armor[@who].rating", QN_ERROR_INVALID, "is no relation"},
        {"Health.hp = ", "@ who", QN_ERROR_INVALID, "must touch"},
        {"Health.hp = clamp(1, 2", ")", QN_ERROR_INVALID, "an upper limit"},
        {"Health.hp = if(true, 2", ")", QN_ERROR_INVALID, "does not hold"},
        {"Health.hp = if(", "Health.hp, 1, 2)", QN_ERROR_INVALID, "expected a condition"},
        {"Health.hp = if(1 ", "+ 1, 1, 2)", QN_ERROR_INVALID, "this gives a number"},
        {"Health.hp = if(1 < 2 ", "< 3, 1, 2)", QN_ERROR_INVALID, "cannot be chained"},
        {"Health.hp = 1 ", "< 2", QN_ERROR_INVALID, "use if(condition, a, b)"},
        {"Health.hp = 1 < 2 ", "? 3 : 4", QN_ERROR_INVALID, "is written if("},
        {"Health.hp = if(Health.feeling == ", "angri, 1, 2)", QN_ERROR_NOT_FOUND, "angry"},
        {"Health.hp = if(", "Health.feeling < 1, 1, 2)", QN_ERROR_INVALID, "expected a number"},
        {"Health.hp = if(Title.text ", "== 'a', 1, 2)", QN_ERROR_INVALID, "the query's filter"},
        {"Title.text = ", "if(true, 'a', 'b')", QN_ERROR_INVALID, "not computed"},
        {"", "Entity = null", QN_ERROR_INVALID, "cannot be set"},
    };
    fixture *test = *state;
    prepared(test);
    qn_query *query = fixture_query(test, "mut Health mut Title Armor ChildOf:Armor Likes");
    for (const mistake *m = mistakes; m < mistakes + COUNT_OF(mistakes); m++) {
        assert_null(qn_update_create(query, mistake_text(m)));
        assert_pointed_out(test, m);
    }
}

static void it_may_reach_its_limits_but_not_pass_them(void **state) {
    fixture *test = *state;
    qn_entity entity = qn_spawn(prepared(test), QN(Health));
    qn_query *query = fixture_query(test, "mut Health");
    static char text[QN_MAX_QUERY_TEXT + 2];
    for (int over = 0; over < 2; over++) {
        char *end = text + sprintf(text, ".hp += ");
        for (int i = 0; i < QN_MAX_QUERY_DEPTH + over; i++) {
            end += sprintf(end, "1 + 1 * max(0, ");
        }
        end += sprintf(end, "1 + 1 * 1");
        memset(end, ')', (size_t)(QN_MAX_QUERY_DEPTH + over));
        qn_update_run(qn_update_create(query, text), NULL);
    }
    assert_reported(test, QN_ERROR_LIMIT, "at most 64 deep");
    assert_int_equal(qn_get(test->world, entity, Health)->hp, QN_MAX_QUERY_DEPTH + 2);

    char *end = text + sprintf(text, ".hp = 0");
    for (int i = 0; i < QN_MAX_UPDATE_PARAMETERS; i++) {
        end += sprintf(end, "+p%d", i);
    }
    make(test, query, text);
    sprintf(end, "+q");
    assert_null(qn_update_create(query, text));
    assert_reported(test, QN_ERROR_LIMIT, "at most 256 parameters");

    for (end = text + sprintf(text, ".hp =0"); end < text + QN_MAX_QUERY_TEXT;) {
        end += sprintf(end, "+1");
    }
    run(make(test, query, text));
    assert_int_equal(qn_get(test->world, entity, Health)->hp, (QN_MAX_QUERY_TEXT - 6) / 2);
    *end = ' ';
    assert_null(qn_update_create(query, text));
    assert_reported(test, QN_ERROR_LIMIT, "at most 65536 bytes");
}

static void explain_shows_what_is_fused_and_in_what_arithmetic(void **state) {
    prepared(*state);
    qn_update *update = make(
        *state, fixture_query(*state, "mut Position Velocity mut Counts mut Title"),
        "Position.x += Velocity.x * 2,\nPosition.y += Velocity.y * 2, Position.x = Counts.real,"
        "Counts.tiny += 1, Counts.huge += 1, Title.years[0] = 1, Title.text = 'a'");
    char text[512];
    size_t length = qn_update_explain(update, text, sizeof text);
    assert_int_equal(length, strlen(text));
    assert_same_text(text, "update: Position.x += Velocity.x * 2, Position.y += Velocity.y * 2; "
                           "in f32, vectorised, 2 fused\n"
                           "update: Position.x = Counts.real; in f64, vectorised\n"
                           "update: Counts.tiny += 1; in integers, vectorised\n"
                           "update: Counts.huge += 1; in 64-bit integers, row by row\n"
                           "update: Title.years[0] = 1; in integers, row by row\n"
                           "update: Title.text = 'a'; copied, row by row\n");
}

static void binding_numbers_and_running_allocate_nothing(void **state) {
    fixture *test = *state;
    assert_ok(qn_spawn_many(prepared(test), 1000, NULL, QN(Position), QN(Health)));
    qn_update *update = make(test, fixture_query(test, "mut Position mut Health"),
                             "Position.x += dt, Health.hp = Position.x * 2");
    size_t allocations = test->allocator.allocations;
    assert_ok(qn_update_bind(update, "dt", qn_scalar_real(1)));
    assert_int_equal(run(update), 1000);
    assert_int_equal(test->allocator.allocations, allocations);
}

static void any_allocation_may_fail(void **state) {
    fixture *test = *state;
    qn_entity bob = qn_spawn(prepared(test), QN(Title, {.text = "mister"}));
    qn_query *query = fixture_query(test, "mut Title");
    size_t nth = 1;
    for (qn_status status = QN_ERROR_MEMORY; status != QN_OK; nth++) {
        assert_string_equal(qn_get(test->world, bob, Title)->text, "mister");
        allocator_fail(&test->allocator, nth, FAIL_ONCE);
        qn_update *update = qn_update_create(query, ".years[3] += 1, .text = title");
        status = qn_update_bind(update, "title", qn_scalar_string("grand admiral"));
        status = status == QN_OK ? qn_update_run(update, NULL) : status;
        if (status != QN_OK) {
            assert_reported(test, QN_ERROR_MEMORY, "memory");
        }
        qn_update_destroy(update);
    }
    allocator_recover(&test->allocator);
    assert_true(nth > 5);
    assert_string_equal(qn_get(test->world, bob, Title)->text, "grand admiral");
}

static void heal(qn_iter *it, void *context) {
    qn_update **update = context;
    if (*update == NULL) {
        *update = qn_update_create(qn_system_query(it, 0), ".hp += dt");
    }
    if (qn_update_bind(*update, "dt", qn_scalar_real((double)it->dt)) == QN_OK) {
        qn_update_run(*update, NULL);
    }
}

static void a_system_may_use_the_updates_of_its_own_queries_alone(void **state) {
    fixture *test = *state;
    qn_world *world = prepared(test);
    qn_entity entity = qn_spawn(world, QN(Health));
    qn_update *update = NULL;
    qn_system_desc desc = {.name = "heal", .query = "mut Health", .run = heal, .context = &update};
    assert_ok(qn_system_add(world, &desc));
    assert_ok(qn_step(world, 2));
    assert_ok(qn_step(world, 3));

    update = make(test, fixture_query(test, "mut Health"), ".hp += dt");
    qn_step(world, 1);
    assert_reported(test, QN_ERROR_STATE, "only the updates of its own queries");
    update = NULL;
    assert_ok(qn_system_add(world, &(qn_system_desc){.name = "heal",
                                                     .query = "mut Health",
                                                     .batch = heal,
                                                     .context = &update,
                                                     .parallel = true}));
    assert_refused(test, qn_step(world, 1), QN_ERROR_STATE, "a parallel one none");
    assert_int_equal(qn_get(world, entity, Health)->hp, 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORAGE_TESTS(matches_are_updated_in_the_order_written_and_no_others),
        WORLD_TEST(the_only_writable_fetch_need_not_be_named),
        WORLD_TEST(arithmetic_follows_the_manual),
        STORAGE_TESTS(strings_enums_bools_and_entities_can_be_set),
        STORAGE_TESTS(conditions_test_and_choose_bools_and_enums),
        STORAGE_TESTS(the_data_of_a_lone_link_is_read_and_written),
        STORAGE_TESTS(an_assignment_runs_for_each_of_many_links),
        WORLD_TEST(the_deepest_stack_of_operands_fits),
        WORLD_TEST(a_path_is_looked_up_for_each_run),
        STORAGE_TESTS(rows_that_lack_an_operand_are_neither_written_nor_marked),
        STORAGE_TESTS(an_update_is_a_run_of_its_query_and_does_not_see_its_own_writes),
        STORAGE_TESTS(a_resource_is_written_once_for_each_match_in_turn),
        STORAGE_TESTS(a_sum_of_reals_is_rounded_once),
        WORLD_TEST(a_sum_of_integers_is_exact_and_saturates_only_at_the_end),
        WORLD_TEST(a_sum_skips_the_rows_that_lack_a_field),
        STORAGE_TESTS(values_flow_down_a_hierarchy_in_one_run),
        STORAGE_TESTS(a_star_lets_it_reach_any_component_that_the_match_has),
        WORLD_TEST(parameters_are_listed_checked_and_kept),
        STORAGE_TESTS(it_follows_a_late_component_and_its_migrations),
        WORLD_TEST(each_mistake_is_named_with_its_column_and_a_caret),
        WORLD_TEST(it_may_reach_its_limits_but_not_pass_them),
        WORLD_TEST(explain_shows_what_is_fused_and_in_what_arithmetic),
        STORAGE_TESTS(binding_numbers_and_running_allocate_nothing),
        WORLD_TEST(any_allocation_may_fail),
        WORLD_TEST(a_system_may_use_the_updates_of_its_own_queries_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
