// `quoin run`, and scripts as the files of other commands.
#define _XOPEN_SOURCE 700

#include "running.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void files_load_in_order_and_then_the_world_steps(void **state) {
    (void)state;
    write_file("one.yaml", "{types: {Age: {steps: i32}}, entities: {bob: {Age: 5}}}");
    write_file("first.lua", "bob = world:lookup('bob')");
    write_file("second.lua", "world:system('age', 'mut Age', function(q, dt)\n"
                             "  q:update('.steps += 1') print(world:get(bob, 'Age').steps, dt)\n"
                             "end)");
    assert_prints(QUOIN("run", "one.yaml", "first.lua", "second.lua", "--steps=2", "--hz", "512",
                        "--threads", "2"),
                  "6\t0.001953125\n7\t0.001953125\n");
    assert_prints(QUOIN("run", "one.yaml", "first.lua", "second.lua", "--steps=0"), "");
    assert_fails(QUOIN("run", "second.lua", "one.yaml"), 1, "second.lua:1: ");
}

static void it_ends_when_there_is_nothing_to_step(void **state) {
    (void)state;
    write_file("idle.lua", "print('once') world:system('draw', nil, error, {schedule = 'other'})");
    assert_prints(QUOIN("run", "idle.lua"), "once\n");
    write_file("brief.lua", "local n = 0\n"
                            "world:system('s', nil, function()\n"
                            "  n = n + 1 print(n) world:enable_system('s', n < 3)\n"
                            "end)");
    assert_prints(QUOIN("run", "brief.lua", "--hz", "1000"), "1\n2\n3\n");
}

// Gives its standard output and error. It ends by itself if the test does not end it.
static FILE *start(char **words, pid_t *child) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    *child = fork();
    if (*child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        alarm(30);
        execv(QUOIN_COMMAND, words);
        _exit(127);
    }
    assert_true(*child > 0);
    close(ends[1]);
    return fdopen(ends[0], "r");
}

static void await(FILE *output, const char *part) {
    char line[200];
    do {
        if (fgets(line, sizeof line, output) == NULL) {
            fail_test("it ended without printing \"%s\"", part);
        }
    } while (strstr(line, part) == NULL);
}

static void watching_follows_scenes_and_scripts_through_their_mistakes(void **state) {
    (void)state;
    const char *script = "world:system('s', 'Name, >Name', function(q)\n"
                         "  for _, name in q:each() do print('hello ' .. name.value) end\n"
                         "end)";
    write_file("level.yaml", "entities: {ann: }");
    write_file("game.lua", script);
    pid_t child = 0;
    FILE *output =
        start((char *[]){"quoin", "run", "level.yaml", "game.lua", "--watch", NULL}, &child);
    await(output, "hello ann");
    write_file("level.yaml", "entities: {ann: , bob: {Nme: }}");
    await(output, "level.yaml:1:25: unknown component");
    write_file("level.yaml", "entities: {ann: , bob: }");
    await(output, "quoin: reloaded level.yaml: 1 spawned\n");
    await(output, "hello bob");
    write_file("game.lua", "world:system('s', nil, function() error('oops') end)");
    await(output, "oops");
    await(output, "paused");
    write_file("game.lua", script);
    await(output, "hello ann");
    int status = 0;
    assert_true(kill(child, SIGINT) == 0 && waitpid(child, &status, 0) == child);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == 0);
    assert_int_equal(fclose(output), 0);
}

static void watching_reaches_the_instances_of_a_live_prefab(void **state) {
    (void)state;
    write_file("orc.yaml", "entities: {orc: }");
    write_file("game.lua", "world:prefab('orc.yaml', {live = true}):spawn()\n"
                           "world:system('s', 'Name, +Name', function(q)\n"
                           "  for _, name in q:each() do print('hello ' .. name.value) end\n"
                           "end)");
    pid_t child = 0;
    FILE *output = start((char *[]){"quoin", "run", "game.lua", "--watch", NULL}, &child);
    await(output, "hello orc");
    write_file("orc.yaml", "entities: {orc: {children: {axe: }}}");
    await(output, "quoin: reloaded orc.yaml: 1 spawned\n");
    await(output, "hello axe");
    int status = 0;
    assert_true(kill(child, SIGINT) == 0 && waitpid(child, &status, 0) == child);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == 0);
    assert_int_equal(fclose(output), 0);
}

static void watching_does_not_double_what_a_script_made(void **state) {
    (void)state;
    const char *script = "world:load('level.yaml')\n"
                         "for _ = 1, %d do world:spawn{Name = 'bee'} end\n"
                         "world:system('s', 'Name', function(q)\n"
                         "  print('names: ' .. q:count()) world:remove_system('s')\n"
                         "end) %s";
    char text[300];
    write_file("level.yaml", "entities: {ann: }");
    (void)snprintf(text, sizeof text, script, 3, "");
    write_file("game.lua", text);
    pid_t child = 0;
    FILE *output = start((char *[]){"quoin", "run", "game.lua", "--watch", NULL}, &child);
    await(output, "names: 4\n");
    (void)snprintf(text, sizeof text, script, 2, "world:spawn{Nme = 1}");
    write_file("game.lua", text);
    await(output, "quoin: game.lua:5: unknown component 'Nme'");
    await(output, "could not reload");
    (void)snprintf(text, sizeof text, script, 2, "");
    write_file("game.lua", text);
    await(output, "names: 3\n");
    assert_true(kill(child, SIGINT) == 0 && waitpid(child, NULL, 0) == child);
    assert_int_equal(fclose(output), 0);
}

static void end_run(pid_t child, FILE *output) {
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == 0);
    assert_int_equal(fclose(output), 0);
}

// The first script prints the systems' names and a global, whenever any of those has changed.
static void watching_replaces_a_script_whole_and_follows_require(void **state) {
    (void)state;
    write_file("report.lua",
               "local last\n"
               "world:system('report', nil, function()\n"
               "  local line = 'now'\n"
               "  for _, s in ipairs(world:systems()) do line = line .. ' ' .. s.name end\n"
               "  line = line .. ' ' .. said .. ' ' .. require('count')\n"
               "  if line ~= last then print(line) end\n"
               "  last = line\n"
               "end)");
    write_file("count.lua", "loads = (loads or 0) + 1 return loads");
    write_file("word.lua", "return 'a'");
    write_file("tools.lua", "world:system('tool', nil, function() end) return require 'word'");
    write_file("game.lua", "said = require 'tools' .. require 'count'\n"
                           "world:system('rain', nil, function() end)");
    pid_t child = 0;
    FILE *output =
        start((char *[]){"quoin", "run", "report.lua", "game.lua", "--watch", NULL}, &child);
    await(output, "now report tool rain a1 1\n");

    write_file("word.lua", "return 'b'");
    write_file("game.lua", "local word = require 'tools' .. require 'count'\n"
                           "world:system('snow', nil, function() end)\n"
                           "said = require 'broken' .. word");
    write_file("broken.lua",
               "world:system('hail', nil, function() end) said = '?' error('half way')");
    await(output, "broken.lua:1: half way");
    await(output, "now report tool rain ? 1\n");

    write_file("broken.lua", "return 'mended-'");
    await(output, "now report tool snow mended-b1 1\n");

    write_file("game.lua", "said = 'alone'\n"
                           "world:system('end', nil, function() world:stop() end)");
    await(output, "now report end alone 1\n");
    end_run(child, output);
}

static void a_script_gets_a_seed_a_step_and_arguments_and_may_stop(void **state) {
    (void)state;
    write_file("sim.lua", "print(world:seed(), arg[0], #arg, ...)\n"
                          "local steps = 0\n"
                          "world:system('s', nil, function(dt)\n"
                          "  steps = steps + 1 print(dt) if steps == 2 then world:stop() end\n"
                          "end)");
    assert_prints(QUOIN("run", "sim.lua", "--steps", "9", "--dt", "2.5", "--seed",
                        "9007199254740993", "--save", "end.qns", "--", "--help", "a b"),
                  "9007199254740993\tsim.lua\t2\t--help\ta b\n2.5\n2.5\n");
    write_file("seed.lua", "print(world:seed()) world:stop() world:system('s', nil, error)");
    assert_prints(QUOIN("run", "end.qns", "seed.lua", "--seed", "5"), "9007199254740993\n");
    assert_prints(QUOIN("run", "--seed", "5", "--", "seed.lua"), "5\n");
    write_file("dice.lua", "local first = math.random(1 << 40) math.randomseed(5)\n"
                           "print(first == math.random(1 << 40))");
    assert_prints(QUOIN("run", "dice.lua", "--seed", "5"), "true\n");
    assert_fails(QUOIN("run", "sim.lua", "--seed", "-1"), 2, "--seed takes a whole number");
    assert_fails(QUOIN("run", "sim.lua", "--seed", "18446744073709551616"), 2, "--seed takes");
    assert_fails(QUOIN("run", "sim.lua", "--dt", "-1"), 2, "--dt takes");
}

// These need no waiting for a watcher, as they call what it would.
static void a_script_that_runs_again_finds_what_it_made(void **state) {
    (void)state;
    char cases[] = QUOIN_SOURCE_DIR "/tests/cli/rerun_cases.lua";
    assert_prints(QUOIN("run", cases, "--steps", "0"), "");
}

static void check_compiles_a_script_and_runs_none_of_it(void **state) {
    (void)state;
    write_file("eager.lua", "print('ran') io.open('made', 'w'):close() error('failed')");
    assert_prints(QUOIN("check", "eager.lua"), "");
    assert_int_not_equal(access("made", F_OK), 0);
}

static void a_signal_ends_it_after_the_step(void **state) {
    (void)state;
    write_file("long.lua", "world:system('s', nil, function() print('step') end)\n"
                           "last = setmetatable({}, {__gc = function() print('end') end})");
    pid_t child = 0;
    FILE *output = start((char *[]){"quoin", "run", "long.lua", NULL}, &child);
    char line[16] = "";
    assert_non_null(fgets(line, sizeof line, output));
    assert_int_equal(kill(child, SIGINT), 0);
    while (fgets(line, sizeof line, output) != NULL) {
    }
    assert_int_equal(fclose(output), 0);
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == 0);
    assert_string_equal(line, "end\n");
}

static void a_failure_names_its_line_and_ends_the_run(void **state) {
    (void)state;
    write_file("syntax.lua", "\nlocal = 1");
    assert_fails(QUOIN("run", "syntax.lua"), 1, "syntax.lua:2: ");
    assert_fails(QUOIN("check", "syntax.lua"), 1, "syntax.lua:2: ");
    assert_fails(QUOIN("run", "absent.lua"), 1, "absent.lua");
    write_file("late.lua", "world:system('s', nil, function()\nerror('\\27[2J') end)");
    outcome result = QUOIN("run", "late.lua");
    assert_fails(result, 1, "in system 's': late.lua:2: ");
    assert_null(strchr(result.err, '\033'));
    write_file("caught.lua", "print((pcall(world.query, world, 'Helth')))");
    assert_prints(QUOIN("run", "caught.lua"), "false\n");
}

static void limits_turn_runaway_scripts_into_errors(void **state) {
    (void)state;
    write_file("spin.lua", "world:system('s', nil, function()\nwhile true do end end)");
    assert_fails(QUOIN("run", "spin.lua", "--instructions", "1e5"), 1,
                 "spin.lua:2: the script ran");
    write_file("hoard.lua", "local s = 'x'\nwhile true do s = s .. s end");
    assert_fails(QUOIN("run", "hoard.lua", "--memory", "2"), 1, "hoard.lua:2: not enough memory");
}

static void bad_numbers_are_bad_usage(void **state) {
    (void)state;
    static char *const words[] = {"--steps=-1", "--steps=1.5", "--steps=",      "--hz=0",
                                  "--hz=nan",   "--hz=60x",    "--threads=257", "--memory=0"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        assert_fails(QUOIN("run", "any.lua", words[i]), 2, "takes a");
    }
}

static void a_script_requires_the_files_beside_it(void **state) {
    (void)state;
    assert_int_equal(mkdir("game", 0700), 0);
    write_file("game/rules.lua", "return 'fair'");
    write_file("game/main.lua", "\xEF\xBB\xBF#!/usr/bin/env quoin\r\nprint((require 'rules'))\r\n");
    assert_prints(QUOIN("run", "game/main.lua"), "fair\n");
    assert_true(remove("game/rules.lua") == 0 && remove("game/main.lua") == 0);
    assert_int_equal(rmdir("game"), 0);
}

static void other_commands_take_a_script_for_a_file(void **state) {
    (void)state;
    write_file("made.lua",
               "world:component('Age', 'steps: i32')\n"
               "world:spawn{Name = 'bob', Age = 1}\n"
               "world:system('age', 'mut Age', function(q) q:update('.steps += 1') end)");
    assert_prints(QUOIN("query", "made.lua", "Age", "--json"),
                  "{\"entity\":\"bob\",\"Age\":{\"steps\":1}}\n");
    assert_prints(QUOIN("check", "made.lua"), "");
    assert_contains(QUOIN_FED("step 41\nAge\n", "shell", "made.lua").out, "42");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_load_in_order_and_then_the_world_steps),
        cmocka_unit_test(it_ends_when_there_is_nothing_to_step),
        cmocka_unit_test(a_signal_ends_it_after_the_step),
        cmocka_unit_test(watching_follows_scenes_and_scripts_through_their_mistakes),
        cmocka_unit_test(watching_reaches_the_instances_of_a_live_prefab),
        cmocka_unit_test(watching_does_not_double_what_a_script_made),
        cmocka_unit_test(watching_replaces_a_script_whole_and_follows_require),
        cmocka_unit_test(a_script_gets_a_seed_a_step_and_arguments_and_may_stop),
        cmocka_unit_test(a_script_that_runs_again_finds_what_it_made),
        cmocka_unit_test(check_compiles_a_script_and_runs_none_of_it),
        cmocka_unit_test(a_failure_names_its_line_and_ends_the_run),
        cmocka_unit_test(limits_turn_runaway_scripts_into_errors),
        cmocka_unit_test(bad_numbers_are_bad_usage),
        cmocka_unit_test(a_script_requires_the_files_beside_it),
        cmocka_unit_test(other_commands_take_a_script_for_a_file),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
