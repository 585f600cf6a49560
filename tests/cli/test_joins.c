// Joins, inheritance, indexes and spaces, from the command and from the shell.
#include "running.h"

#define QUERY(...) QUOIN("query", "herd.yaml", __VA_ARGS__)
#define SHELL(input) QUOIN_FED(input, "shell", "herd.yaml")

static int write_herd(void **state) {
    if (folder_enter(state) != 0) {
        return -1;
    }
    write_file("herd.yaml", "types: {Health: {hp: i32}, Position: {x: f32, y: f32, z: f32}}\n"
                            "relations: {Likes: {many: true}}\n"
                            "entities:\n"
                            "  ann: {Health: 10, Position: [1, 0, 50], Likes: [bob, cat]}\n"
                            "  bob: {Health: 20, Position: [99, 9, 50], Likes: [ann]}\n"
                            "  cat: {Health: 5, Position: [50, 0, 50], children: {kit: }}\n");
    return 0;
}

static void a_join_has_a_row_for_each_result_in_every_format(void **state) {
    (void)state;
    char *pairs = "@friend @friend:Health, Likes[@friend]";
    assert_prints(QUERY(pairs, "--sort", "@friend:Health.hp"),
                  "entity  @friend  @friend:Health.hp\n"
                  "ann     cat      5\n"
                  "bob     ann      10\n"
                  "ann     bob      20\n");
    assert_prints(QUERY(pairs, "--sort", "@friend", "--limit", "2", "--csv"),
                  "entity,'@friend,'@friend:Health.hp\r\nbob,ann,10\r\nann,bob,20\r\n");
    assert_prints(QUERY(pairs, "--sort", "@friend", "--limit", "1", "--json"),
                  "{\"entity\":\"bob\",\"@friend\":\"ann\",\"@friend:Health\":{\"hp\":10}}\n");
    assert_prints(QUERY(pairs, "--count"), "3\n");
    assert_prints(QUERY(pairs, "--summary", "mean(@friend:Health.hp)", "--by", "Entity"),
                  "Entity  mean(@friend:Health.hp)\nann     12.5\nbob     10\n");
}

static void an_update_over_a_join_shows_its_results(void **state) {
    (void)state;
    assert_prints(
        QUERY("mut Health @friend, Likes[@friend]", "--set", ".hp += 1", "--sort", "@friend"),
        "entity  Health.hp  @friend\n"
        "bob     21         ann\n"
        "ann     12         bob\n"
        "ann     12         cat\n");
    assert_prints(QUERY("mut Health @friend:Health, Likes[@friend] Health.hp == 10", "--set",
                        ".hp += @friend:Health.hp", "--sort", "@friend:Health.hp"),
                  "entity  Health.hp  @friend:Health.hp\n"
                  "ann     35         5\n"
                  "ann     35         20\n");
}

static void an_inherited_value_has_its_column(void **state) {
    (void)state;
    assert_prints(QUERY("ChildOf*:Health, !Likes", "--sort", "entity"),
                  "entity   ChildOf*:Health.hp\ncat      5\ncat/kit  5\n");
}

static void a_space_makes_within_work_on_a_scene(void **state) {
    (void)state;
    char *near = "@other, within(Position, 5, @other)";
    assert_fails(QUERY(near), 1, "^");
    assert_prints(QUERY(near, "--space", "Position"), "entity  @other\n");
    assert_prints(QUERY(near, "--space", "Position x z wrap 100 100", "--sort", "entity"),
                  "entity  @other\nann     bob\nbob     ann\n");
    assert_prints(SHELL("space Position x z\nEntity, within(Position, 2, 51, 51)\n"),
                  "entity\ncat\n");

    char *const mistakes[][2] = {{"", "a space takes a component"},
                                 {"Positon", "did you mean 'Position'?"},
                                 {"Position x w", "w"},
                                 {"Position x y z x", "two or three fields"},
                                 {"Position wrap 100", "as many lengths"},
                                 {"Position wrap 1 2 3 4", "as many lengths"},
                                 {"Position wrap 1 far", "as many lengths"},
                                 {"Position, Health", "Health"}};
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        assert_fails(QUERY("Health", "--space", mistakes[i][0]), 1, mistakes[i][1]);
    }
}

static void an_index_is_used_and_changes_no_result(void **state) {
    (void)state;
    char *query = "Entity, Health.hp == 20";
    assert_prints(QUERY(query, "--index", "Position.x, Health.hp"), "entity\nbob\n");
    assert_contains(QUERY(query, "--index", "Position.x, Health.hp", "--explain").out, "index");
    assert_contains(SHELL("index Health.hp\nexplain Health.hp == 20\n").out, "index");
    assert_fails(QUERY(query, "--index", "Health.ph"), 1, "did you mean 'hp'?");
    assert_fails(SHELL("index\n"), 1, "an index takes a field");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_join_has_a_row_for_each_result_in_every_format),
        cmocka_unit_test(an_update_over_a_join_shows_its_results),
        cmocka_unit_test(an_inherited_value_has_its_column),
        cmocka_unit_test(a_space_makes_within_work_on_a_scene),
        cmocka_unit_test(an_index_is_used_and_changes_no_result),
    };
    return cmocka_run_group_tests(tests, write_herd, folder_leave);
}
