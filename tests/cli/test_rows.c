// Summaries, order, limits and CSV, from the command and from the shell.
#include "running.h"

#include <string.h>
#include <unistd.h>

#define QUERY(...) QUOIN("query", "teams.yaml", __VA_ARGS__)
#define SHELL(input) QUOIN_FED(input, "shell", "teams.yaml")

static int write_teams(void **state) {
    if (folder_enter(state) != 0) {
        return -1;
    }
    write_file("teams.yaml",
               "types: {Health: {hp: i32}, Team: {id: i32}, Armor: {rating: f32}}\n"
               "entities:\n"
               "  ann: {Health: 10, Team: 1, Armor: 0.1}\n"
               "  bob: {Health: 25, Team: 1, Armor: .nan}\n"
               "  cat: {Health: 7, Team: 2, children: {kit: {Health: -1, Armor: 3}}}\n");
    return 0;
}

static void a_summary_comes_in_every_format(void **state) {
    (void)state;
    assert_prints(
        QUERY("Health Team", "--summary", "count, mean(Health.hp)", "--by", "Team.id", "--csv"),
        "Team.id,count,mean(Health.hp)\r\n1,2,17.5\r\n2,1,7\r\n");
    assert_prints(QUERY("Health ?ChildOf", "--by", "ChildOf"),
                  "ChildOf  count\ncat      1\n-        3\n");
    assert_prints(QUERY("?Armor ?Team, Health.hp < 20", "--summary", "min(Armor.rating)", "--by",
                        "Team.id", "--json"),
                  "{\"Team.id\":1,\"min(Armor.rating)\":0.1}\n"
                  "{\"Team.id\":2,\"min(Armor.rating)\":null}\n"
                  "{\"Team.id\":null,\"min(Armor.rating)\":3}\n");
    assert_prints(QUERY("Health, Health.hp > 99", "--summary", "max(Health.hp)", "--csv"),
                  "max(Health.hp)\r\n\"\"\r\n");
    assert_prints(QUERY("?Team, Health", "--by", "Team.id", "--sort", "count", "--descending",
                        "--limit", "1"),
                  "Team.id  count\n1        2\n");
    assert_prints(QUERY("mut Health", "--set", ".hp *= 2", "--summary", "sum(.hp)"),
                  "sum(.hp)\n82\n");
}

static void sorting_keeps_every_row_with_nan_and_what_is_absent_last(void **state) {
    (void)state;
    assert_prints(QUERY("Health", "--sort", "Health.hp", "--limit", "2", "--csv"),
                  "entity,Health.hp\r\ncat/kit,-1\r\ncat,7\r\n");
    assert_prints(QUERY("?Armor, Health", "--sort", "Armor.rating", "--descending"),
                  "entity   Armor.rating\ncat/kit  3\nann      0.1\nbob      nan\ncat      -\n");
    assert_prints(QUERY("Entity, Team", "--sort", "Health.hp", "--json"),
                  "{\"entity\":\"cat\"}\n{\"entity\":\"ann\"}\n{\"entity\":\"bob\"}\n");
    assert_prints(QUERY("Entity, Team", "--sort", "entity", "--descending"),
                  "entity\ncat\nbob\nann\n");
    assert_prints(QUERY("Entity, Health", "--sort", "ChildOf", "--limit", "1"),
                  "entity\ncat/kit\n");
    assert_prints(QUERY("mut Health", "--set", ".hp = -.hp", "--sort", "Health.hp", "--limit", "1"),
                  "entity  Health.hp\nbob     -25\n");
    assert_prints(QUERY("Health", "--limit", "0", "--csv"), "entity,Health.hp\r\n");
    assert_prints(QUERY("Entity, Team.id == 1", "--limit", "1", "--json"),
                  "{\"entity\":\"ann\"}\n");
}

static void a_sort_reaches_into_lists_and_takes_enums_by_number(void **state) {
    (void)state;
    write_file("parts.yaml", "types: {Bag: {mood: {enum: [calm, angry]}, items: [i32]}}\n"
                             "entities:\n"
                             "  a: {Bag: {mood: angry, items: [1, 9]}}\n"
                             "  b: {Bag: {mood: calm, items: [2]}}\n"
                             "  c: {Bag: {mood: angry, items: [3, 4]}}\n");
    assert_prints(QUOIN("query", "parts.yaml", "Entity, Bag", "--sort", "Bag.items[1]"),
                  "entity\nc\na\nb\n");
    assert_prints(
        QUOIN("query", "parts.yaml", "Bag", "--sort", "Bag.mood", "--csv"),
        "entity,Bag.mood,Bag.items\r\nb,calm,[2]\r\na,angry,\"[1, 9]\"\r\nc,angry,\"[3, 4]\"\r\n");
}

static void csv_is_quoted_and_a_formula_stays_text(void **state) {
    static const char *const cases[][2] = {
        {"plain text", "plain text"},
        {"", "\"\""},
        {"a,b", "\"a,b\""},
        {"say \\\"hi\\\"", "\"say \"\"hi\"\"\""},
        {"one\\r\\ntwo\\nthree", "\"one\r\ntwo\nthree\""},
        {"=1+1", "'=1+1"},
        {"+1", "'+1"},
        {"-5", "'-5"},
        {"@SUM(A1,A2)", "\"'@SUM(A1,A2)\""},
        {"  =1", "'  =1"},
        {"\\t=1", "\"'\t=1\""},
        {"\\r=1", "\"'\\u000d=1\""},
        {"\\uff1d1", "'\xEF\xBC\x9D"
                     "1"},
        {"\\e[2J", "\\u001b[2J"},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[256];
        snprintf(text, sizeof text,
                 "types: {Note: {text: string, size: f32}}\n"
                 "entities: {a: {Name: '=a', Note: {text: \"%s\", size: -2.5}}}\n",
                 cases[i][0]);
        write_file("note.yaml", text);
        snprintf(text, sizeof text, "entity,Note.text,Note.size\r\n'=a,%s,-2.5\r\n", cases[i][1]);
        assert_prints(QUOIN("query", "note.yaml", "Note", "--csv"), text);
    }
}

static void mistakes_are_named_and_nothing_is_printed_or_saved(void **state) {
    (void)state;
    assert_fails(QUERY("Health", "--summary", "mean(Health.hpp)"), 1,
                 "\n  mean(Health.hpp)\n              ^");
    assert_fails(QUERY("Health", "--by", "Team.id"), 1, "the query does not fetch Team");
    assert_fails(QUERY("Health", "--sort", "Helth.hp"), 1, "did you mean 'Health'?");
    assert_fails(QUERY("Health", "--sort", "Health"), 1, "name one field");
    assert_fails(QUERY("Health", "--sort", "ChildOf:Health.hp"), 1, "no such column");
    assert_fails(QUERY("Health", "--sort", "Health.hp[", "--save", "out.yaml"), 1, "no such field");
    assert_int_equal(access("out.yaml", F_OK), -1);
    assert_fails(QUERY("Health", "--limit", "-1"), 2, "a number of rows");
    assert_fails(QUERY("Health", "--csv", "--json"), 2, "choose one");
    assert_fails(QUERY("Health", "--count", "--by", "Health.hp"), 2, "has no rows");
    assert_fails(QUERY("Health", "--descending"), 2, "goes with --sort");
}

static void the_shell_takes_the_same_options(void **state) {
    (void)state;
    assert_prints(
        SHELL("csv Health Team --summary count, mean(Health.hp) --by Team.id\n"
              "mut Health; .hp = .hp --1 --sort='Health.hp' --descending --limit 1 --json\n"
              "Name, Name.value == 'a --csv' --summary \"count\"\n"),
        "Team.id,count,mean(Health.hp)\r\n1,2,17.5\r\n2,1,7\r\n"
        "{\"entity\":\"bob\",\"Health\":{\"hp\":26}}\n"
        "count\n0\n");
    assert_fails(SHELL("Health --limit\n"), 1, "a value must follow '--limit'");
    assert_fails(SHELL("Health --limit -1\n"), 1, "a number of rows");
    assert_fails(SHELL("Health --csv yes\n"), 1, "no value goes with '--csv'");
    assert_fails(SHELL("Health --by a --by b\n"), 1, "only one value");
    assert_fails(SHELL("json Health --csv\n"), 1, "choose one");
    assert_fails(SHELL("count Health --limit 1\n"), 1, "has no rows");
    outcome result = SHELL("mut Health; .hp = 0 --sort Health.no\ncount Health.hp == 0\n");
    assert_string_equal(result.out, "0\n");
}

static void the_shell_saves_as_carefully_as_the_command(void **state) {
    (void)state;
    assert_prints(SHELL("count mut Health; .hp = 1\nsave my copy.yaml\nsave copy.qns\n"),
                  "4\nsaved\nsaved\n");
    assert_prints(QUOIN("query", "my copy.yaml", "Health.hp == 1", "--count"), "4\n");
    assert_prints(QUOIN("query", "copy.qns", "Health.hp == 1", "--count"), "4\n");

    const char *written = "# Mine.\ntypes: {Aim: {at: entity}}\nentities: {a: {Aim: '@hero'}}\n";
    write_file("mine.yaml", written);
    assert_fails(SHELL("save mine.yaml\n"), 1, "would lose its comments");
    char now[128];
    read_file("mine.yaml", now, sizeof now);
    assert_string_equal(now, written);
    assert_prints(QUOIN_FED("count Aim\n", "shell", "mine.yaml"), "1\n");
    assert_contains(QUOIN_FED("save other.yaml\n", "shell", "mine.yaml").err,
                    "it is saved as null");

    assert_fails(SHELL("Helth\nsave half.yaml\n"), 1, "an earlier line failed");
    assert_int_equal(access("half.yaml", F_OK), -1);
    assert_fails(SHELL("save\n"), 1, "save takes the path");
    assert_fails(SHELL("save model.lua\n"), 1, "model.lua");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_summary_comes_in_every_format),
        cmocka_unit_test(sorting_keeps_every_row_with_nan_and_what_is_absent_last),
        cmocka_unit_test(a_sort_reaches_into_lists_and_takes_enums_by_number),
        cmocka_unit_test(csv_is_quoted_and_a_formula_stays_text),
        cmocka_unit_test(mistakes_are_named_and_nothing_is_printed_or_saved),
        cmocka_unit_test(the_shell_takes_the_same_options),
        cmocka_unit_test(the_shell_saves_as_carefully_as_the_command),
    };
    return cmocka_run_group_tests(tests, write_teams, folder_leave);
}
