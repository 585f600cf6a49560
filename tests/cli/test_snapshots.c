// Snapshots in each command.
#define _XOPEN_SOURCE 700

#include "running.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void make_level(void) {
    write_file("level.yaml",
               "types: {Health: {hp: f32, max: f32}}\n"
               "entities: {boss: {Health: [5, 9], children: {rat: {Health: [1, 1]}}}}");
    assert_prints(QUOIN("convert", "level.yaml", "level.qns"), "");
}

static void a_scene_becomes_a_snapshot_and_a_scene_again(void **state) {
    (void)state;
    make_level();
    assert_prints(QUOIN("convert", "level.qns", "small.QNS", "--compress"), "");
    assert_prints(QUOIN("convert", "small.QNS", "back.yaml"), "");
    assert_prints(QUOIN("diff", "level.yaml", "back.yaml"), "");
    assert_prints(QUOIN("diff", "level.yaml", "small.QNS"), "");
    assert_prints(QUOIN("diff", "level.qns", "small.QNS", "--exact"), "");
    struct stat plain;
    struct stat small;
    assert_int_equal(stat("level.qns", &plain) + stat("small.QNS", &small), 0);
    assert_true(small.st_size < plain.st_size);
    assert_fails(QUOIN("convert", "level.qns", "a.yaml", "--compress"), 2, "only a snapshot");
}

static void every_command_reads_a_snapshot(void **state) {
    (void)state;
    make_level();
    assert_prints(QUOIN("check", "level.qns"), "");
    assert_prints(QUOIN("query", "level.qns", "mut Health, !ChildOf", "--set", ".hp = 2", "--save",
                        "hurt.qns", "--count"),
                  "1\n");
    assert_string_equal(QUOIN("diff", "level.qns", "hurt.qns").out, "~ boss: Health.hp: 5 -> 2\n");
    const outcome exact = QUOIN("diff", "level.qns", "hurt.qns", "--exact");
    assert_contains(exact.out, "(boss): Health.hp is 5 in the first world, 2 in the second\n");
    assert_int_equal(exact.status, 1);
    assert_prints(QUOIN_FED("count Health\nload hurt.qns\ncount Health\n", "shell", "level.qns"),
                  "2\n4\n");
    write_file("heal.lua",
               "world:system('heal', 'mut Health', function(q) q:update('.hp += 1') end)");
    assert_prints(QUOIN("run", "hurt.qns", "heal.lua", "--steps", "3", "--save", "hurt.qns"), "");
    assert_string_equal(QUOIN("diff", "level.qns", "hurt.qns").out,
                        "~ boss/rat: Health.hp: 1 -> 4\n");
}

static void a_bad_snapshot_is_named_and_nothing_is_saved(void **state) {
    (void)state;
    make_level();
    assert_int_equal(truncate("level.qns", 100), 0);
    assert_fails(QUOIN("check", "level.qns"), 1, "quoin: level.qns: it is cut short\n");
    assert_fails(QUOIN("convert", "level.qns", "none.yaml"), 1, "it is cut short");
    assert_int_not_equal(access("none.yaml", F_OK), 0);
    make_level();
    assert_int_equal(rename("level.qns", "save.dat"), 0);
    assert_fails(QUOIN("check", "save.dat"), 1, "save.dat");
}

// It is of the scene below with `max: 9`, after the boss was hurt and the rat despawned.
static void the_golden_saved_game_still_picks_up_an_edit_of_its_level(void **state) {
    (void)state;
    write_file("edit.lua",
               "world:scenes()[1]:reload_text[[\n"
               "types: {Health: {hp: f32, max: f32}}\n"
               "entities: {boss: {Health: [5, 25], children: {rat: {Health: [1, 1]}}}}]]\n"
               "for e, health in world:query('Health'):each() do print(health.hp, health.max) end");
    char golden[] = QUOIN_SOURCE_DIR "/tests/state/golden/savegame-1.qns";
    assert_prints(QUOIN("run", golden, "edit.lua"), "2.0\t25.0\n");
}

// The pipe stays empty until the command has told of its waiting.
static void a_long_load_tells_of_itself(void **state) {
    (void)state;
    make_level();
    write_file("slow.sh", "mkfifo slow.qns told\n"
                          "\"$1\" convert slow.qns slow.yaml 2>told &\n"
                          "{ read -r line; cat level.qns >slow.qns; cat >/dev/null; } <told\n"
                          "wait $! && test \"$line\" = 'quoin: loading slow.qns: 1 s'\n");
    const pid_t child = fork();
    if (child == 0) {
        execlp("timeout", "timeout", "60", "sh", "slow.sh", QUOIN_COMMAND, (char *)NULL);
        _exit(127);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_prints(QUOIN("diff", "level.yaml", "slow.yaml"), "");
}

static void a_copied_world_does_not_differ_by_its_origins(void **state) {
    (void)state;
    write_file("copy.lua", "local quoin = require 'quoin'\n"
                           "local game, viewer = quoin.world(), quoin.world()\n"
                           "game:spawn{Name = 'knight'}\n"
                           "local writer = game:diff_writer{components = {'Name'}}\n"
                           "viewer:diff_reader():apply(writer:write())\n"
                           "game:save('game.qns')\n"
                           "viewer:save('viewer.qns')\n");
    assert_prints(QUOIN("run", "copy.lua"), "");
    assert_prints(QUOIN("diff", "game.qns", "viewer.qns"), "");
    assert_prints(QUOIN("diff", "viewer.qns", "game.qns", "--exact"), "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_scene_becomes_a_snapshot_and_a_scene_again),
        cmocka_unit_test(every_command_reads_a_snapshot),
        cmocka_unit_test(a_bad_snapshot_is_named_and_nothing_is_saved),
        cmocka_unit_test(the_golden_saved_game_still_picks_up_an_edit_of_its_level),
        cmocka_unit_test(a_long_load_tells_of_itself),
        cmocka_unit_test(a_copied_world_does_not_differ_by_its_origins),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
