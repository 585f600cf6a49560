// The shell, fed with lines.
#include "running.h"

#include <string.h>

#define SHELL(input) QUOIN_FED(input, "shell", "camp.yaml")

static int write_camp(void **state) {
    if (folder_enter(state) != 0) {
        return -1;
    }
    write_file("camp.yaml", "types: {Health: {hp: f32}, Target: {who: entity}, count: {}}\n"
                            "relations: {Likes: {many: true, fields: {weight: f32}}}\n"
                            "entities:\n"
                            "  chief: {Health: 80, children: {axe: }}\n"
                            "  scout: {Health: 20, count: }\n");
    return 0;
}

static void updates_last_from_line_to_line(void **state) {
    (void)state;
    assert_prints(SHELL("\xEF\xBB\xBF# Heal the weak.\r\n"
                        "mut Health, Health.hp < 50; .hp += 40\r\n"
                        "\n"
                        "  count mut Health ; .hp /= 2\n"
                        "count Health, Health.hp < 35;\n"
                        "json mut Name, Name.value != 'a\\';' count; .value = \"a;b\"\n"
                        "query count Health"),
                  "entity  Health.hp\nscout   60\n"
                  "2\n1\n"
                  "{\"entity\":\"a;b\",\"Name\":{\"value\":\"a;b\"}}\n"
                  "entity  count  Health.hp\na;b     yes    30\n");
}

static void explain_runs_nothing(void **state) {
    (void)state;
    assert_contains(SHELL("explain mut Health; .hp = 0\ncount Health.hp > 0\n").out,
                    "update: .hp = 0; in f32, vectorised\n2\n");
}

static void a_query_that_is_asked_again_sees_what_has_changed_since(void **state) {
    (void)state;
    assert_prints(SHELL(">Health\ncount >Health\ncount mut Health, count; .hp = 1\n"
                        "count >Health\nEntity,>Health\n>Health\n"),
                  "entity\nscout\nchief\n0\n1\n1\nentity\nscout\nentity\n");
}

static void spawn_reads_a_scenes_spelling_and_despawn_takes_a_query(void **state) {
    (void)state;
    assert_prints(SHELL("spawn orc: {Health: 5, Target: '@chief/axe', ChildOf: \"@scout\","
                        " Likes: [{to: imp, weight: 2}]}, imp: {}\n"
                        "Health Target Likes\n"
                        "despawn Health.hp > 10\n"
                        "Name\n"),
                  "spawned 2\n"
                  "entity     Health.hp  Target.who  Likes\n"
                  "scout/orc  5          chief/axe   [{to: imp, weight: 2}]\n"
                  "despawned 4\n"
                  "entity  Name.value\nimp     imp\n");
}

static void types_lists_each_component_with_its_fields(void **state) {
    (void)state;
    assert_prints(SHELL("types Likes\n"), "Likes  relation, many  {weight: f32}\n");
    outcome result = SHELL("types\n");
    assert_contains(result.out, "\nHealth  ");
    assert_contains(result.out, "relation, owned, acyclic");
}

static void it_may_begin_empty_and_load_files_later(void **state) {
    (void)state;
    assert_prints(
        QUOIN_FED("count Name\nload camp.yaml \ncount Name\nstep\nquit\nHelth\n", "shell"),
        "0\n3\n");
    assert_prints(QUOIN_FED("count Name\n", "shell", "camp.yaml", "camp.yaml"), "6\n");
    assert_contains(SHELL("help\n").out, "\ndespawn QUERY");
    assert_fails(QUOIN_FED("count Name\n", "shell", "absent.yaml"), 1, "absent.yaml: cannot read");
}

static void step_runs_a_scripts_systems_until_one_fails(void **state) {
    (void)state;
    write_file("decay.lua", "world:system('decay', 'mut Health, count', function(q, dt)\n"
                            "  assert(dt < 10, 'too long a step')\n"
                            "  q:update('.hp -= dt * 60', {dt = dt})\n"
                            "end)\n");
    outcome result = SHELL("load decay.lua\nstep\nstep 3 0.25\nstep 5 10\nstep 0\nHealth, count\n");
    assert_string_equal(result.out, "entity  Health.hp\nscout   -26\n");
    assert_contains(result.err, "decay.lua:2: too long a step");
    assert_null(strstr(strstr(result.err, "too long") + 1, "too long"));
}

static void a_bad_line_is_named_and_changes_nothing_and_the_rest_go_on(void **state) {
    static const char *const lines[][2] = {
        {"Helth", "did you mean 'Health'?\n  Helth\n  ^"},
        {"despwn Health", "unknown verb 'despwn'; did you mean 'despawn'?"},
        {"mut Health; .hp = 0, .hpp = 1", "did you mean 'hp'?"},
        {"count Health.hp > $least", "$least has not been given"},
        {"despawn", "expected a component's name"},
        {"despawn Health; .hp = 1", "column 7"},
        {"spawn a: {Health: 1}, b: {Helth: 1}", "column 21: unknown component 'Helth'"},
        {"spawn a: {Health: 1, Target: '@nobody'}", "nobody"},
        {"spawn a: {Health: 1", "quoin: "},
        {"spawn {Health: 1}", "spawn takes a key"},
        {"step many", "many"},
        {"step -1", "-1"},
        {"step 1 nan", "step takes a count"},
        {"step 1 2 3", "step takes a count"},
        {"types Helth", "did you mean 'Health'?"},
        {"load", "load takes the path"},
        {"load absent.yaml", "absent.yaml: cannot read"},
        {"Name.value == \"\x1b[2J\" |", "\" [2J\" |"},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        char input[256];
        snprintf(input, sizeof input, "\n%s\ncount Health.hp > 0\n", lines[i][0]);
        outcome result = SHELL(input);
        assert_contains(result.err, lines[i][1]);
        assert_contains(result.err, "\nquoin: line 2 of the input failed\n");
        assert_string_equal(result.out, "2\n");
        assert_int_equal(result.status, 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(updates_last_from_line_to_line),
        cmocka_unit_test(explain_runs_nothing),
        cmocka_unit_test(a_query_that_is_asked_again_sees_what_has_changed_since),
        cmocka_unit_test(spawn_reads_a_scenes_spelling_and_despawn_takes_a_query),
        cmocka_unit_test(types_lists_each_component_with_its_fields),
        cmocka_unit_test(it_may_begin_empty_and_load_files_later),
        cmocka_unit_test(step_runs_a_scripts_systems_until_one_fails),
        cmocka_unit_test(a_bad_line_is_named_and_changes_nothing_and_the_rest_go_on),
    };
    return cmocka_run_group_tests(tests, write_camp, folder_leave);
}
