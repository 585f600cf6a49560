// Runs the built command in a folder of its own.
#include "running.h"
#include "support/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int write_level(void **state) {
    if (folder_enter(state) != 0) {
        return -1;
    }
    write_file("my level.yaml",
               "types: {Health: {hp: f32, max: i32}, Player: {}, Target: {who: entity}}\n"
               "relations: {Likes: {many: true, fields: {weight: f32}}}\n"
               "resources: {Target: sword}\n"
               "entities:\n"
               "  bob:\n"
               "    Player:\n"
               "    Health: [0.1, 100]\n"
               "    Target: '@player'\n"
               "    Likes: [sword, {to: bob, weight: 2}]\n"
               "    children: {sword: {Health: [5, 7]}}\n");
    return 0;
}

static outcome query(char *text, char *option) {
    return QUOIN("query", "my level.yaml", text, option);
}

static void a_table_has_a_column_for_each_field(void **state) {
    (void)state;
    assert_prints(query("Health ?Player ?Target has(Likes) ChildOf", NULL),
                  "entity     Health.hp  Health.max  Player  Target.who  has(Likes)  ChildOf\n"
                  "bob/sword  5          7           -       -           false       bob\n");
    assert_prints(
        query("Player res Target * except(Name Likes)", NULL),
        "entity  Player  res Target.who  *\n"
        "bob     yes     bob/sword       Health: {hp: 0.1, max: 100}, Target: {who: null}\n");
}

static void json_shows_every_kind_of_fetch(void **state) {
    (void)state;
    assert_prints(query("Entity Health Player ?ChildOf Likes has(Target)", "--json"),
                  "{\"entity\":\"bob\",\"Health\":{\"hp\":0.1,\"max\":100},\"Player\":{},"
                  "\"ChildOf\":null,\"Likes\":[{\"to\":\"bob/sword\",\"weight\":0},"
                  "{\"to\":\"bob\",\"weight\":2}],\"has(Target)\":true}\n");
    assert_prints(query("ChildOf:Health any(Player Name) * except(Health)", "--json"),
                  "{\"entity\":\"bob/sword\",\"ChildOf:Health\":{\"hp\":0.1,\"max\":100},"
                  "\"Player\":null,\"Name\":{\"value\":\"sword\"},\"ChildOf\":{\"to\":\"bob\"}}\n");
    assert_prints(query("res Target", "--json"),
                  "{\"entity\":null,\"res Target\":{\"who\":\"bob/sword\"}}\n");
}

static void json_is_exact_and_valid_for_any_value(void **state) {
    (void)state;
    write_file("other.yaml", "types: {V: {s: string, n: u64, r: [f64]}}\n"
                             "entities:\n"
                             "  e: {V: [\"\\\"\\\\\\n\\e\\x9b\\u202eé\", 18446744073709551615,\n"
                             "          [.nan, .inf, -.inf, -0.0, 0.30000000000000004]]}\n");
    assert_prints(QUOIN("query", "--json", "other.yaml", "V"),
                  "{\"entity\":\"e\",\"V\":{\"s\":\"\\\"\\\\\\n\\u001b\\u009b\\u202eé\","
                  "\"n\":18446744073709551615,"
                  "\"r\":[\"NaN\",\"Infinity\",\"-Infinity\",-0,0.30000000000000004]}}\n");
}

static void a_table_aligns_wide_text_and_escapes_controls(void **state) {
    (void)state;
    write_file("other.yaml", "entities: {日本語: , \"\\e[2J\": , é: {Name: ''}}");
    outcome result = QUOIN("query", "other.yaml", "Name, Name.value != \"\"");
    assert_prints(result, "entity       Name.value\n"
                          "日本語       日本語\n"
                          "\"\\u001b[2J\"  \"\\u001b[2J\"\n");
}

static void count_and_explain_answer_without_listing(void **state) {
    (void)state;
    assert_prints(query("Health", "--count"), "2\n");
    assert_prints(query("Entity, Health.hp > 9", "--count"), "0\n");
    outcome result = query("Entity, Player !Player", "--explain");
    assert_int_equal(result.status, 0);
    assert_contains(result.out, "never");
}

static outcome update(char *text, char *updates, char *option) {
    return QUOIN("query", "my level.yaml", text, "--set", updates, option);
}

static void set_prints_what_it_updated_even_if_that_no_longer_matches(void **state) {
    (void)state;
    assert_prints(update("mut Health, Health.max > 50 >Health", ".max = .hp * 30, .hp -= 1", NULL),
                  "entity  Health.hp  Health.max\n"
                  "bob     -0.9       3\n");
    assert_prints(update("mut Health, Health.max > 50",
                         ".hp = if(.hp < 1, sqrt(floor(16.5)), 0), .max = clamp(-1 % 8, 0, 9)",
                         NULL),
                  "entity  Health.hp  Health.max\n"
                  "bob     4          7\n");
    assert_prints(update("mut Name @p:Name, ChildOf[@p]", ".value = @p:Name.value", "--count"),
                  "1\n");
    assert_prints(update("mut Name ChildOf:Name", ".value = ChildOf:Name.value", "--json"),
                  "{\"entity\":\"bob/bob\",\"Name\":{\"value\":\"bob\"},"
                  "\"ChildOf:Name\":{\"value\":\"bob\"}}\n");
    assert_prints(update("mut res Target", ".who = 'bob'", "--json"),
                  "{\"entity\":null,\"res Target\":{\"who\":\"bob\"}}\n");
    assert_contains(update("mut Target, IsResource", ".who = null", NULL).out, "  null\n");
    assert_prints(update("mut Health, Health.hp > 9", ".hp = 0", "--json"), "");
    assert_prints(update("mut Health, Health.hp > 0", ".hp = 0", "--count"), "2\n");
    assert_contains(update("mut Health", ".hp *= 2", "--explain").out,
                    "tested\nupdate: .hp *= 2; in f32, vectorised\n");
}

static void a_bad_update_prints_nothing_but_its_error(void **state) {
    (void)state;
    char *options[] = {NULL, "--json", "--count", "--explain"};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        assert_fails(update("mut Health", ".hpp = 1", options[i]), 1, "  .hpp = 1\n   ^");
        assert_fails(update("mut Health", ".hp += dt", options[i]), 1, "$dt has not been given");
    }
    assert_fails(update("Health", "Health.hp = 1", NULL), 1, "fetches `mut Health`");
    assert_fails(update("mut Health, Likes[$who]", ".hp = 1", NULL), 1, "$who");
    assert_fails(query("mut Health", "--set"), 2, "a value must follow");
}

// Nine digits tell every f32 apart, and seventeen every f64; the C library is the judge.
static void json_gives_back_each_value_of_a_tree_of_transforms(void **state) {
    (void)state;
    static double values[120][4];
    random_source random = {7};
    FILE *file = fopen("other.yaml", "wb");
    fputs("types: {Transform: {translation: [f32, 3], weight: f64}}\nentities:\n", file);
    for (int i = 0; i < (int)COUNT_OF(values); i++) {
        double *v = values[i];
        for (int j = 0; j < 4; j++) {
            v[j] = ldexp((double)(int64_t)random_bits(&random), random_below(&random, 270) - 210);
            v[j] = j < 3 ? (double)(float)v[j] : v[j];
        }
        int indent = 2 + i % 6 * 4;
        fprintf(file, "%*sbone.%d:\n%*s  Transform: [[%.9g, %.17g, %.9e], %.17g]\n%*s  children:\n",
                indent, "", i, indent, "", v[0], v[1], v[2], v[3], indent, "");
    }
    assert_int_equal(fclose(file), 0);
    outcome result = QUOIN("query", "other.yaml", "Transform", "--json");
    for (int i = 0; i < (int)COUNT_OF(values); i++) {
        char key[64];
        snprintf(key, sizeof key, "bone.%d\",\"Transform\":{\"translation\":[", i);
        assert_contains(result.out, key);
        char *at = strstr(result.out, key) + strlen(key);
        for (int j = 0; j < 3; j++, at++) {
            assert_exactly((double)strtof(at, &at), values[i][j]);
        }
        assert_exactly(strtod(at + strlen(",\"weight\":"), NULL), values[i][3]);
    }
    assert_prints(QUOIN("query", "other.yaml", "Name, ChildOf+[\"bone.6\"]", "--count"), "5\n");
}

static void the_examples_scene_prints_as_it_is_written(void **state) {
    (void)state;
    char path[] = QUOIN_SOURCE_DIR "/examples/swarm/swarm.yaml";
    assert_prints(QUOIN("query", path, "Position Hive res Wind, Position.y < 0", "--json"),
                  "{\"entity\":\"apiary/south\",\"Position\":{\"x\":0,\"y\":-4},"
                  "\"Hive\":{\"bees\":20000,\"forages\":\"meadow/heather\"},"
                  "\"res Wind\":{\"x\":0.6,\"y\":-0.2}}\n");
}

static void check_lists_every_problem_of_every_file(void **state) {
    (void)state;
    assert_prints(QUOIN("check", "my level.yaml"), "");
    write_file("other.yaml", "entities:\n  a: {Nme: x}\n  b: {Player: }\n");
    outcome result = QUOIN("check", "my level.yaml", "other.yaml", "--", "-absent.yaml");
    assert_int_equal(result.status, 1);
    assert_same_text(result.err, "other.yaml:2:7: unknown component 'Nme'; did you mean 'Name'?\n"
                                 "other.yaml:3:7: unknown component 'Player'\n"
                                 "-absent.yaml: cannot read the file: No such file or directory\n");
}

static void bad_input_exits_with_1(void **state) {
    (void)state;
    assert_fails(query("Helth", NULL), 1, "'Health'");
    assert_fails(query("Entity, Likes[$who]", "--count"), 1, "who");
    assert_fails(query("Entity, Likes[$who]", NULL), 1, "who");
    assert_fails(QUOIN("query", "absent.yaml", "Name"), 1, "absent.yaml: cannot read");
}

static void output_that_cannot_be_written_exits_with_1(void **state) {
    (void)state;
    write_file("other.yaml", "");
    outcome result =
        run_command("", fopen("other.yaml", "rb"), (char *[]){"quoin", "--version", NULL});
    assert_fails(result, 1, "cannot write the output");
}

static void bad_usage_exits_with_2(void **state) {
    (void)state;
    assert_fails(QUOIN(NULL), 2, "no command");
    assert_fails(QUOIN("qeury"), 2, "did you mean 'query'?");
    assert_fails(QUOIN("check"), 2, "Usage: quoin check FILE...");
    assert_fails(query("Health", "--jsn"), 2, "did you mean '--json'?");
    assert_fails(query("Health", "Player"), 2, "'Player'");
    assert_fails(QUOIN("query", "my level.yaml", "Health", "--json", "--count"), 2, "choose one");
}

static void an_option_is_spelt_in_full_with_one_value_at_most(void **state) {
    (void)state;
    assert_fails(query("Health", "--js"), 2, "unknown option '--js'");
    assert_fails(query("Health", "--se"), 2, "unknown option '--se'");
    assert_fails(query("Health", "-json"), 2, "unknown option '-json'");
    assert_fails(query("Health", "-"), 2, "unknown option '-'");
    assert_fails(query("Health", "--json=yes"), 2, "no value goes with '--json'");
    assert_fails(QUOIN("query", "my level.yaml", "mut Health", "--set=.hp = 1", "--set", ".hp = 2"),
                 2, "only one value goes with '--set'");
}

static void options_may_stand_among_the_operands(void **state) {
    (void)state;
    assert_prints(
        QUOIN("query", "--count", "my level.yaml", "--set=.hp = 0", "mut Health, Health.hp > 0"),
        "2\n");
}

static void help_and_version_go_to_standard_output(void **state) {
    (void)state;
    assert_prints(QUOIN("--version"), "quoin " QN_VERSION "\n");
    const outcome results[] = {QUOIN("--help"), QUOIN("query", "--help"), QUOIN("check", "-h")};
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        assert_int_equal(results[i].status, 0);
        assert_contains(results[i].out, "Example:\n  quoin ");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_has_a_column_for_each_field),
        cmocka_unit_test(json_shows_every_kind_of_fetch),
        cmocka_unit_test(json_is_exact_and_valid_for_any_value),
        cmocka_unit_test(a_table_aligns_wide_text_and_escapes_controls),
        cmocka_unit_test(count_and_explain_answer_without_listing),
        cmocka_unit_test(set_prints_what_it_updated_even_if_that_no_longer_matches),
        cmocka_unit_test(a_bad_update_prints_nothing_but_its_error),
        cmocka_unit_test(json_gives_back_each_value_of_a_tree_of_transforms),
        cmocka_unit_test(the_examples_scene_prints_as_it_is_written),
        cmocka_unit_test(check_lists_every_problem_of_every_file),
        cmocka_unit_test(bad_input_exits_with_1),
        cmocka_unit_test(output_that_cannot_be_written_exits_with_1),
        cmocka_unit_test(bad_usage_exits_with_2),
        cmocka_unit_test(an_option_is_spelt_in_full_with_one_value_at_most),
        cmocka_unit_test(options_may_stand_among_the_operands),
        cmocka_unit_test(help_and_version_go_to_standard_output),
    };
    return cmocka_run_group_tests(tests, write_level, folder_leave);
}
