// Spellings, error messages and explanations.
#include "sample.h"

#include <stdio.h>
#include <string.h>

static void assert_prints(fixture *test, const char *text, const char *standard) {
    assert_string_equal(qn_query_text(fixture_query(test, text)), standard);
    assert_string_equal(qn_query_text(fixture_query(test, standard)), standard);
}

static void every_form_prints_back_as_it_was_written(void **state) {
    static const char *const texts[] = {
        "Entity",
        "mut Health Armor ?Title, Player !Enemy | Enemy !Player",
        "Entity, (Player | Enemy) !(Armor >Health) +Title",
        "?mut Health ?mut res Armor res Title has(Player)",
        "any(mut Health Armor) any(Player res Title)",
        "Health ?ChildOf:Health Follows+:Armor Likes",
        "mut * except(Health Armor) Health",
        "*, allow(Disabled) allow(IsResource)",
        "Entity, Health.hp <= -3 Health.history[2] > 0.25 Health.feeling != angry",
        "Entity, Title.text >= \"a\\\"b\\x0a\" Title.giver == null Title.years[7] < $year",
        "Entity, Armor.rating == nan | Armor.rating > -inf | Armor.rating < 1e-7",
        "Name, ChildOf+[\"ship/turret\"] Likes[$friend] Likes.weight > 1",
        "Entity, Likes{Enemy !Player | Follows+{>Health}} >sources(ChildOf) >Likes +Follows",
        "Entity, !()",
    };
    sample_world(*state);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_prints(*state, texts[i], texts[i]);
    }
}

static void other_spellings_print_in_the_standard_one(void **state) {
    static const char *const pairs[][2] = {
        {"Player|Enemy", "Entity, Player | Enemy"},
        {"Player !Enemy", "Entity, Player !Enemy"},
        {"Player Enemy", "Player Enemy"},
        {" ? Health\n\tHealth , ((Player)(Player Enemy))", "Health, Player Enemy"},
        {"Health, !!Player !(!Enemy) ()", "Health, Player Enemy"},
        {"Health, allow(Disabled) Player allow(Disabled)", "Health, Player allow(Disabled)"},
        {"* except(Health, Armor)", "* except(Health Armor)"},
        {"Health.hp==0x10 Title.text=='a'", "Entity, Health.hp == 16 Title.text == \"a\""},
        {"Health.hp == 2.0 | Health.hp == 2", "Entity, Health.hp == 2"},
        {"Armor.rating < -0.0", "Entity, Armor.rating < 0"},
        {"Query<&Health>", "Health"},
        {"Query<(), With<Player>>", "Entity, Player"},
        {"Query<(Entity, (Ref<Health>, Mut<Armor>,), Has<Player>), (),>",
         "Entity Health mut Armor has(Player)"},
        {"Query<(AnyOf<(&Health, &mut Armor)>, Option<Res<Title>>), Allow<Disabled>>",
         "any(Health mut Armor) ?res Title, allow(Disabled)"},
        {"Query<(&mut Health, Option<&Armor>), Or<((With<Player>, Without<Enemy>), Added<Title>, "
         "Changed<Armor>)>>",
         "mut Health ?Armor, Player !Enemy | +Title | >Armor"},
    };
    sample_world(*state);
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        assert_prints(*state, pairs[i][0], pairs[i][1]);
    }
}

static const mistake mistakes[] = {
    {"", "", QN_ERROR_INVALID, "expected a component's name, but the text ends"},
    {"Health, !", "Enemi", QN_ERROR_NOT_FOUND, "Enemy"},
    {"mut ", "Helth", QN_ERROR_NOT_FOUND, "Health"},
    {"has(", "player)", QN_ERROR_NOT_FOUND, "Player"},
    {"* except(Health ", "Armour)", QN_ERROR_NOT_FOUND, "Armor"},
    {"Health, allow(", "Disable)", QN_ERROR_NOT_FOUND, "Disabled"},
    {"", "ChildOff:Health", QN_ERROR_NOT_FOUND, "ChildOf"},
    {"Health.", "histori[0] < 1", QN_ERROR_NOT_FOUND, "history"},
    {"Health.feeling == ", "angri", QN_ERROR_NOT_FOUND, "angry"},
    {"Health ", "> Armor", QN_ERROR_INVALID, "a comparison needs a field"},
    {"Health", ">Armor", QN_ERROR_INVALID, "touch only the name after them"},
    {"Health, ", "+ Armor", QN_ERROR_INVALID, "'+' must touch the name"},
    {"Health.hp ", "= 1", QN_ERROR_INVALID, "one of == != < <= > >="},
    {"Health.hp <", "", QN_ERROR_INVALID, "expected a value"},
    {"Health.hp < ", "1x", QN_ERROR_INVALID, "'1x' is not a number"},
    {"Health.hp < ", "1e999", QN_ERROR_INVALID, "out of range"},
    {"Health.hp < ", "\"low\"", QN_ERROR_INVALID, "expected a number"},
    {"Health.hp < $", "", QN_ERROR_INVALID, "a parameter's name"},
    {"Health.", "1 < 1", QN_ERROR_INVALID, "a field's name"},
    {"Health.history", " < 1", QN_ERROR_INVALID, "name one element"},
    {"Health.history[", "3] < 1", QN_ERROR_INVALID, "from 0 to 2"},
    {"Health.history[1", "x] < 1", QN_ERROR_INVALID, "']' right after the index"},
    {"Health.hp[", "0] < 1", QN_ERROR_INVALID, "not an array or a list"},
    {"Player.", "hp < 1", QN_ERROR_INVALID, "has no fields"},
    {"Title.text == ", "king", QN_ERROR_INVALID, "a string goes in quotes"},
    {"Title.text == \"king\" | Title.text == ", "king", QN_ERROR_INVALID, "goes in quotes"},
    {"Title.text == ", "\"king", QN_ERROR_INVALID, "no closing quote"},
    {"Title.text == ", "\"\\x00\"", QN_ERROR_INVALID, "zero byte"},
    {"Health, (Player", "", QN_ERROR_INVALID, "expected ')'"},
    {"Health, Player", ")", QN_ERROR_INVALID, "a term, '|' or the end"},
    {"Health, Player", ", Enemy", QN_ERROR_INVALID, "one comma"},
    {"Health, ", "mut Armor", QN_ERROR_INVALID, "'mut' cannot stand here"},
    {"mut Health ", "!Enemy", QN_ERROR_INVALID, "a comma before the filter"},
    {"Health, !allow(", "Disabled)", QN_ERROR_INVALID, "only at the top level"},
    {"Health, Likes{allow(", "Disabled)}", QN_ERROR_INVALID, "only at the top level"},
    {"Health, Player | ", "allow(Disabled)", QN_ERROR_INVALID, "an alternative of its own"},
    {"Health, ", "allow(Disabled) | Player", QN_ERROR_INVALID, "an alternative of its own"},
    {"Health, ChildOf", ":Armor", QN_ERROR_INVALID, "write ChildOf{Name}"},
    {"Health, ChildOf[", "ship]", QN_ERROR_INVALID, "path in quotes"},
    {"Health, ", "Armor{Player}", QN_ERROR_INVALID, "Armor is not a relation"},
    {"Health, >sources(", "Armor)", QN_ERROR_INVALID, "Armor is not a relation"},
    {"", "Likes:Health", QN_ERROR_INVALID, "may have many targets"},
    {"res ", "Likes", QN_ERROR_INVALID, "is a relation"},
    {"mut ChildOf", ":Health", QN_ERROR_INVALID, "cannot be 'mut' or 'res'"},
    {"?", "*", QN_ERROR_INVALID, "'*' cannot go with"},
    {"* ", "*", QN_ERROR_CONFLICT, "only one '*'"},
    {"mut Health ?", "Health", QN_ERROR_CONFLICT, "Health is written, and fetched again"},
    {"mut * ", "Health", QN_ERROR_CONFLICT, "Health is written, and fetched again"},
    {"Query<", "Health>", QN_ERROR_INVALID, "&T, &mut T"},
    {"Query<&Health, ", "Player>", QN_ERROR_INVALID, "With, Without"},
    {"Query<&Health, With<", "Playr>>", QN_ERROR_NOT_FOUND, "Player"},
    {"Query<Option<", "(&Health, &Armor)>>", QN_ERROR_INVALID, "optional as a whole"},
    {"Query<&Health> ", "x", QN_ERROR_INVALID, "the end of the query"},
};

static void each_mistake_is_named_with_its_column_and_a_caret(void **state) {
    fixture *test = *state;
    qn_world *world = sample_world(test);
    for (const mistake *m = mistakes; m < mistakes + COUNT_OF(mistakes); m++) {
        if (qn_query_create(world, &(qn_query_desc){.text = mistake_text(m)}) != NULL) {
            fail_test("\"%s\" was accepted", mistake_text(m));
        }
        assert_pointed_out(test, m);
    }
}

static void the_caret_counts_characters_in_the_line_at_fault(void **state) {
    fixture *test = *state;
    qn_world *world = sample_world(test);
    const char *text = "Health,\nTitle.text == \"\xc3\xa9\" Enemi\n| Player";
    assert_null(qn_query_create(world, &(qn_query_desc){.text = text}));
    assert_reported(test, QN_ERROR_NOT_FOUND, "line 2, column 19: ");
    assert_contains(test->error.message, "\" Enemi\n                    ^");

    char long_text[1024];
    snprintf(long_text, sizeof long_text, "Health,%400sEnemi%400sPlayer", "", "");
    assert_null(qn_query_create(world, &(qn_query_desc){.text = long_text}));
    assert_reported(test, QN_ERROR_NOT_FOUND, "column 408: ");
    const char *line = strchr(test->error.message, '\n');
    const char *caret_line = strrchr(test->error.message, '\n');
    assert_int_equal(strstr(line, "Enemi") - line, strchr(caret_line, '^') - caret_line);
}

static void a_built_query_cannot_say_more_than_its_parts(void **state) {
    fixture *test = *state;
    qn_world *world = sample_world(test);
    const qn_term allow[] = {{.kind = QN_TERM_ALLOW, .name = "Disabled"}, {.name = "Player"}};
    const qn_term wrong[] = {
        {.name = "Player | Enemy"},
        {.kind = QN_TERM_COMPARE, .name = "Health", .path = "hp > 0 | Health.hp"},
        {.kind = QN_TERM_COMPARE, .name = "Health", .path = "hp", .parameter = "a Enemy"},
        {.kind = QN_TERM_COMPARE, .name = "Health"},
        {.kind = QN_TERM_COMPARE, .name = "Health", .path = "hp..x"},
        {.kind = QN_TERM_LINKS_TO, .name = "ChildOf", .value = qn_scalar_int(1)},
        {.kind = QN_TERM_NONE, .terms = allow, .count = 1},
        {.kind = QN_TERM_ANY, .terms = allow, .count = 2},
        {.kind = QN_TERM_LINKS_IF, .name = "ChildOf", .terms = allow, .count = 1},
        {.kind = QN_TERM_ALL, .count = 1},
        {.kind = (qn_term_kind)(QN_TERM_NONE + 1)},
    };
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        assert_null(qn_query_create(world, &(qn_query_desc){.filter = &wrong[i]}));
        assert_reported(test, QN_ERROR_INVALID, "in a built query");
    }
    assert_null(qn_query_create(world, &(qn_query_desc){.text = "Health", .filter = wrong}));
    assert_reported(test, QN_ERROR_INVALID, "either its text");
}

static void a_fault_in_a_built_query_is_pointed_out_in_its_text(void **state) {
    fixture *test = *state;
    qn_world *world = sample_world(test);
    const qn_fetch fetches[] = {{.name = "Health", .mut = true}, {.name = "Helth"}};
    assert_null(qn_query_create(world, &(qn_query_desc){.fetches = fetches, .fetch_count = 2}));
    assert_reported(test, QN_ERROR_NOT_FOUND, "\n  mut Health Helth\n             ^");

    qn_term term = {.kind = QN_TERM_COMPARE, .name = "Health", .path = "hq"};
    assert_null(qn_query_create(world, &(qn_query_desc){.filter = &term}));
    assert_reported(test, QN_ERROR_NOT_FOUND, "\n  Entity, Health.hq == null\n                 ^");

    term.path = "hp";
    term.parameter = "least";
    qn_query_count(sample_query(test, (qn_query_desc){.filter = &term}));
    assert_reported(test, QN_ERROR_STATE,
                    "\n  Entity, Health.hp == $least\n                       ^");
}

static void a_built_number_is_the_same_whatever_its_type(void **state) {
    sample_world(*state);
    const qn_scalar values[] = {qn_scalar_real(0x1p62), qn_scalar_uint(UINT64_C(1) << 62),
                                qn_scalar_int(INT64_C(1) << 62)};
    qn_term terms[COUNT_OF(values)];
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        terms[i] =
            (qn_term){.kind = QN_TERM_COMPARE, .name = "Health", .path = "hp", .value = values[i]};
    }
    qn_term filter = {.kind = QN_TERM_ANY, .terms = terms, .count = COUNT_OF(terms)};
    assert_string_equal(qn_query_text(sample_query(*state, (qn_query_desc){.filter = &filter})),
                        "Entity, Health.hp == 4611686018427387904");
}

static void the_builders_shorthands_give_the_query_that_text_does(void **state) {
    sample_world(*state);
    const qn_fetch excepted = {.component = QN_ID(Armor)};
    const qn_fetch fetches[] = {{.kind = QN_FETCH_ALL, .items = &excepted, .count = 1},
                                {.name = "Armor", .mut = true, .resource = true}};
    qn_query_desc desc = {.fetches = fetches,
                          .fetch_count = COUNT_OF(fetches),
                          .filter = &QN_ANY(QN_ALL(QN_WITH(Player), QN_WITHOUT(Enemy)),
                                            QN_NONE(QN_ADDED(Health), QN_CHANGED(Title)))};
    assert_string_equal(qn_query_text(sample_query(*state, desc)),
                        "* except(Armor) mut res Armor, Player !Enemy | !(+Health | >Title)");
}

static void assert_explains(fixture *test, qn_query_desc desc, const char *part) {
    char text[1024];
    qn_query *query = sample_query(test, desc);
    size_t length = qn_query_explain(query, text, sizeof text);
    assert_int_equal(length, strlen(text));
    assert_int_equal(qn_query_explain(query, NULL, 0), length);
    assert_contains(text, part);
}

static void explain_shows_the_filter_without_redundant_terms(void **state) {
    static const char *const pairs[][2] = {
        {"Health, Health", "Health"},
        {"Health, Health | Player", "Health"},
        {"Health, !Health | Player", "Health Player"},
        {"Health, >Health", ">Health"},
        {"Player | Player Enemy", "Player"},
        {"Health, Player | !Player", "Health"},
        {"!(Player | !Enemy)", "!Player Enemy"},
        {"!Health (Health.hp > 0 | Enemy)", "!Health Enemy"},
        {"Likes{Player (Player | Enemy)}", "Likes{Player}"},
        {"Player Likes{Player}", "Player Likes{Player}"},
    };
    sample_world(*state);
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        char line[128];
        snprintf(line, sizeof line, "\nfilter: %s !IsResource !Disabled\n", pairs[i][1]);
        assert_explains(*state, (qn_query_desc){.text = pairs[i][0]}, line);
    }
}

static void explain_says_when_nothing_can_match(void **state) {
    static const char *const texts[] = {
        "Health, !Health",
        ">Health !Health",
        "Likes{Player !Player}",
        "(Player | Enemy) (Player | !Enemy) (!Player | Armor) (!Player | !Armor)",
    };
    sample_world(*state);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_explains(*state, (qn_query_desc){.text = texts[i]}, "it can never match\n");
    }
    assert_explains(*state, (qn_query_desc){.text = "Ghost", .late = true}, "until they are\n");
}

static void explain_gives_the_access_and_the_method(void **state) {
    qn_world *world = sample_world(*state);
    qn_spawn(world, QN(Health), QN(Armor));
    qn_spawn(world, QN(Health));
    assert_explains(*state, (qn_query_desc){.text = "mut Health res Title, Armor.rating > 0"},
                    "reads: res Title, Armor\nwrites: Health\n"
                    "tables: 1 with 1 entities; in 1 of them rows are tested\n");
    assert_explains(*state, (qn_query_desc){.text = "Health, ChildOf[$parent]"},
                    "candidates: those of ChildOf[$parent]\n");
    assert_explains(*state, (qn_query_desc){.text = "mut Health ?ChildOf:Health"},
                    "order: parents first, by ChildOf\n");
    assert_explains(*state, (qn_query_desc){.text = "res Title"}, "runs: once");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(every_form_prints_back_as_it_was_written),
        WORLD_TEST(other_spellings_print_in_the_standard_one),
        WORLD_TEST(each_mistake_is_named_with_its_column_and_a_caret),
        WORLD_TEST(the_caret_counts_characters_in_the_line_at_fault),
        WORLD_TEST(a_built_query_cannot_say_more_than_its_parts),
        WORLD_TEST(a_fault_in_a_built_query_is_pointed_out_in_its_text),
        WORLD_TEST(a_built_number_is_the_same_whatever_its_type),
        WORLD_TEST(the_builders_shorthands_give_the_query_that_text_does),
        WORLD_TEST(explain_shows_the_filter_without_redundant_terms),
        WORLD_TEST(explain_says_when_nothing_can_match),
        WORLD_TEST(explain_gives_the_access_and_the_method),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
