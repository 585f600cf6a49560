// Runs the built command in a folder of its own.
#define _XOPEN_SOURCE 700

#include "support/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct outcome {
    int status;
    char out[4096];
    char err[4096];
} outcome;

static char folder[] = "quoin-cli-XXXXXX";

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

static void read_back(FILE *file, char *text, size_t capacity) {
    rewind(file);
    text[fread(text, 1, capacity - 1, file)] = '\0';
    assert_int_equal(fclose(file), 0);
}

#define QUOIN(...) run_into(tmpfile(), (char *[]){"quoin", __VA_ARGS__, NULL})

static outcome run_into(FILE *out, char **words) {
    FILE *err = tmpfile();
    assert_true(out != NULL && err != NULL);
    pid_t child = fork();
    if (child == 0) {
        dup2(fileno(out), STDOUT_FILENO);
        dup2(fileno(err), STDERR_FILENO);
        execv(QUOIN_COMMAND, words);
        _exit(127);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    outcome result = {.status = WEXITSTATUS(status)};
    read_back(out, result.out, sizeof result.out);
    read_back(err, result.err, sizeof result.err);
    return result;
}

static void assert_prints(outcome result, const char *expected) {
    assert_string_equal(result.err, "");
    assert_same_text(result.out, expected);
    assert_int_equal(result.status, 0);
}

static void assert_fails(outcome result, int status, const char *part) {
    assert_contains(result.err, part);
    assert_string_equal(result.out, "");
    assert_int_equal(result.status, status);
}

static int enter_folder(void **state) {
    (void)state;
    if (mkdtemp(folder) == NULL || chdir(folder) != 0) {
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

static int leave_folder(void **state) {
    (void)state;
    (void)remove("my level.yaml");
    (void)remove("other.yaml");
    return chdir("..") != 0 || rmdir(folder) != 0;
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
    outcome result = run_into(fopen("other.yaml", "rb"), (char *[]){"quoin", "--version", NULL});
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
        cmocka_unit_test(check_lists_every_problem_of_every_file),
        cmocka_unit_test(bad_input_exits_with_1),
        cmocka_unit_test(output_that_cannot_be_written_exits_with_1),
        cmocka_unit_test(bad_usage_exits_with_2),
        cmocka_unit_test(help_and_version_go_to_standard_output),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
