// A snapshot among the files of `quoin run` and `quoin shell`.
#include "running.h"

#include <string.h>

static const char model[] = "world:component('Age', 'steps: i32')\n"
                            "world:component('Clock', 'ticks: i32')\n"
                            "world:set_resource('Clock', 0)\n"
                            "local queen = world:spawn{Age = 100}\n"
                            "world:spawn_many(3, {Age = true})\n"
                            "world:system('age', 'mut Age', function(q)\n"
                            "  q:update('.steps += 1')\n"
                            "  world:set_resource('Clock', world:resource('Clock').ticks + 1)\n"
                            "  world:spawn{Age = world:get(queen, 'Age').steps}\n"
                            "end)\n";

// `result` is of a run that saved resumed.qns.
static void assert_resumed(outcome result, const char *output) {
    assert_contains(result.err, "half.qns is resumed");
    assert_int_equal(strchr(result.err, '\n')[1], '\0');
    assert_string_equal(result.out, output);
    assert_int_equal(result.status, 0);
    assert_prints(QUOIN("diff", "whole.qns", "resumed.qns", "--exact"), "");
    assert_int_equal(remove("resumed.qns"), 0);
}

#define HALF "--steps", "2", "--save", "half.qns"
#define WHOLE "--steps", "4", "--save", "whole.qns"
#define REST "--steps", "2", "--save", "resumed.qns"

static void a_resumed_run_ends_as_one_that_never_stopped(void **state) {
    (void)state;
    write_file("model.lua", model);
    assert_prints(QUOIN("run", "model.lua", HALF), "");
    assert_prints(QUOIN("run", "model.lua", WHOLE), "");
    assert_resumed(QUOIN("run", "model.lua", "half.qns", REST), "");
    assert_resumed(QUOIN("run", "half.qns", "model.lua", REST), "");
    write_file("count.lua", "print(world:query('Age'):count())");
    assert_resumed(QUOIN("run", "half.qns", "model.lua", "count.lua", REST), "6\n");
    assert_string_equal(QUOIN_FED("count Age\n", "shell", "half.qns", "model.lua").out, "6\n");

    write_file("more.lua", "pcall(world.spawn, world, {Age = 7})");
    assert_prints(QUOIN("run", "model.lua", "more.lua", HALF), "");
    assert_prints(QUOIN("run", "model.lua", "more.lua", WHOLE), "");
    assert_resumed(QUOIN("run", "half.qns", "model.lua", "more.lua", REST), "");
}

static void a_level_that_the_snapshot_has_is_not_loaded_twice(void **state) {
    (void)state;
    write_file("level.yaml", "{types: {Age: {steps: i32}}, entities: {bob: {Age: 5}}}");
    write_file("rules.lua",
               "world:spawn{Age = 1}\n"
               "world:system('s', 'mut Age', function(q) q:update('.steps += 1') end)");
    assert_prints(QUOIN("run", "level.yaml", "rules.lua", HALF), "");
    assert_prints(QUOIN("run", "level.yaml", "rules.lua", WHOLE), "");
    assert_resumed(QUOIN("run", "level.yaml", "rules.lua", "half.qns", REST), "");
    assert_resumed(QUOIN("run", "half.qns", "./level.yaml", "rules.lua", REST), "");
    assert_resumed(QUOIN("run", "level.yaml", "half.qns", "rules.lua", REST), "");
    assert_string_equal(QUOIN_FED("count Age\n", "shell", "level.yaml", "half.qns").out, "2\n");
    assert_prints(QUOIN_FED("count Age\n", "shell", "half.qns", "level.yaml"), "2\n");

    write_file("game.lua", "world:load('level.yaml') dofile('rules.lua')");
    assert_resumed(QUOIN("run", "game.lua", "half.qns", REST), "");
    assert_resumed(QUOIN("run", "half.qns", "game.lua", REST), "");
}

static void other_files_still_read_a_snapshot_or_add_to_it(void **state) {
    (void)state;
    write_file("model.lua", model);
    assert_prints(QUOIN("run", "model.lua", HALF), "");
    write_file("read.lua",
               "world:component('Age', 'steps: i32') print(world:query('Age'):count())");
    assert_prints(QUOIN("run", "half.qns", "read.lua"), "6\n");
    write_file("props.yaml", "entities: {barrel: }");
    assert_prints(QUOIN_FED("count Age | Name\n", "shell", "props.yaml", "half.qns"), "7\n");

    write_file("add.lua", "world:component('Boss') world:spawn{Age = 1, Boss = true}");
    outcome added = QUOIN("run", "half.qns", "add.lua", "read.lua");
    assert_string_equal(added.out, "7\n");
    assert_contains(added.err, "add.lua has added entities to those of the snapshot");
    write_file("wrong.lua", "\nworld:spawn{Aeg = 1}");
    assert_fails(QUOIN("run", "half.qns", "wrong.lua"), 1, "quoin: wrong.lua:2: unknown component");
    assert_fails(QUOIN("run", "model.lua", "absent.qns"), 1, "absent.qns");
}

static void a_scene_saved_from_a_run_is_not_added_to_its_scripts_entities(void **state) {
    (void)state;
    write_file("model.lua", model);
    assert_prints(QUOIN("run", "model.lua", "--steps", "2", "--save", "saved.yaml"), "");
    assert_fails(QUOIN("run", "model.lua", "saved.yaml", "--steps", "0"), 1, "a second time");
    assert_fails(QUOIN("run", "saved.yaml", "./model.lua", "--steps", "0"), 1, "a second time");

    write_file("add.lua", "world:spawn{Age = 1}");
    assert_prints(QUOIN("run", "saved.yaml", "add.lua", "--save", "more.json"), "");
    assert_fails(QUOIN("run", "model.lua", "more.json", "--steps", "0"), 1, "a second time");
    write_file("model.lua", "local count = world:query('Age'):count()\n"
                            "if count == 0 then world:spawn{Age = 1} end print(count)");
    assert_prints(QUOIN("run", "more.json", "model.lua"), "7\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_resumed_run_ends_as_one_that_never_stopped),
        cmocka_unit_test(a_level_that_the_snapshot_has_is_not_loaded_twice),
        cmocka_unit_test(other_files_still_read_a_snapshot_or_add_to_it),
        cmocka_unit_test(a_scene_saved_from_a_run_is_not_added_to_its_scripts_entities),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
