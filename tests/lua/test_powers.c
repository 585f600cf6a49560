// What a script may not do: reach files without `io`, or take the place of the host's code.
#include "host.h"
#include "support/folder.h"

#include <quoin/scene.h>

#include <stdio.h>

QN_COMPONENT(Health, (float, hp));
QN_TAG(Player);

static host in;

static int open_host(void **state) {
    fixture_setup(state);
    const fixture *test = *state;
    host_open(&in, test->world);
    return 0;
}

static int close_host(void **state) {
    host_close(&in);
    return fixture_teardown(state);
}

#define HOST_TEST(test) cmocka_unit_test_setup_teardown(test, open_host, close_host)

static void without_io_no_call_reaches_a_file_or_a_socket(void **state) {
    (void)state;
    static const char *const scripts[] = {
        "world:save('out.yaml')",
        "world:save('out.qns')",
        "world:load('crate.yaml')",
        "world:load_snapshot('kept.qns', {replace = true})",
        "require('quoin').open('kept.qns')",
        "require('quoin').world():load('crate.yaml')",
        "world:prefab('crate.yaml')",
        "world:load_text('{}', {root = '.'})",
        "scene:reload()",
        "prefab:reload()",
        "world:watcher()",
        "watcher:add('crate.yaml')",
        "watcher:poll(1)",
        "world:server{components = {}}:listen{address = '127.0.0.1:0'}",
        // The check comes before the address is looked at.
        "world:client():connect{}",
        "require('quoin').token{key_file = 'crate.yaml', user = 'ann'}",
    };
    write_file("crate.yaml", "entities: {crate: }");
    assert_runs(&in, "scene, prefab = world:load('crate.yaml'), world:prefab('crate.yaml')\n"
                     "watcher = world:watcher()\n"
                     "world:save('kept.qns')\n"
                     "io = nil");
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        assert_script_fails(&in, scripts[i], "may not use files or sockets");
    }
    assert_null(fopen("out.yaml", "r"));
    assert_null(fopen("out.qns", "r"));
    assert_runs(&in, "world:load_text('entities: {box: }')\n"
                     "assert(world:save_text():find('box'))\n"
                     "world:load_bytes(world:save_bytes(), {replace = true})");
}

static void without_io_a_text_nests_no_file(void **state) {
    (void)state;
    static const char *const scripts[] = {
        "world:load_text(text)",    "world:batch(function() world:load_text(text) end)",
        "world:prefab_text(text)",  "scene:reload_text(text)",
        "prefab:reload_text(text)",
    };
    write_file("crate.yaml", "entities: {crate: }");
    assert_runs(&in, "text = 'entities: {a: {from: crate.yaml}}'\n"
                     "scene, prefab = world:load_text(text), world:prefab_text(text)\n"
                     "io = nil");
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        assert_script_fails(&in, scripts[i], "not allowed to read other files");
    }
}

static void only_the_standard_io_counts(void **state) {
    (void)state;
    assert_runs(&in, "standard = io\n"
                     "io = {open = print, write = io.write, stdout = io.stdout}");
    assert_script_fails(&in, "world:save('own.yaml')", "lacks the standard io.open");
    assert_runs(&in, "io = standard world:save('own.yaml')");
}

static void a_script_cannot_migrate_what_the_host_was_compiled_with(void **state) {
    fixture *test = *state;
    assert_runs(&in, "world:component('Health', 'hp: f32')");
    assert_ok(QN_REGISTER(test->world, Health, Player));
    qn_entity knight = qn_spawn(test->world, QN(Health, {10}));
    assert_runs(&in, "world:component('Health', 'hp: f32')");
    assert_script_fails(&in, "world:migrate('Health', 'shield: f64, hp: f32')", "was compiled");
    assert_script_fails(&in, "world:migrate('Player', 'number: i32')", "was compiled");
    assert_runs(&in, "local other <close> = require('quoin').world()\n"
                     "other:component('Health', 'shield: f64, hp: f32')\n"
                     "other:spawn{Health = {1, 2}}\n"
                     "world:load_bytes(other:save_bytes(), {merge = true, on_warning = type})\n"
                     "local scene = world:load_text('types: {Health: {hp: f32}}')\n"
                     "scene:reload_text('types: {Health: {shield: f64, hp: f32}}')");
    assert_true(qn_get(test->world, knight, Health)->hp == 10);
}

static void a_script_may_migrate_what_was_described_at_run_time(void **state) {
    (void)state;
    assert_runs(&in, "local other <close> = require('quoin').world()\n"
                     "other:component('Saved', 'n: i8')\n"
                     "other:spawn{Saved = 1}\n"
                     "world:load_bytes(other:save_bytes(), {merge = true})\n"
                     "world:load_text('types: {Staged: {n: i8}}')\n"
                     "world:component('Own')\n"
                     "for _, name in ipairs{'Saved', 'Staged', 'Own'} do\n"
                     "  world:migrate(name, 'n: i64')\n"
                     "  assert(world:describe(name).size == 8)\n"
                     "end");
}

static void count_run(qn_iter *it, void *runs) {
    (void)it;
    ++*(int *)runs;
}

static void count_event(const qn_event *event, void *events) {
    (void)event;
    ++*(int *)events;
}

static void the_hosts_systems_and_observers_stay(void **state) {
    fixture *test = *state;
    int runs = 0;
    int events = 0;
    assert_ok(qn_system_add(test->world,
                            &(qn_system_desc){.name = "move", .run = count_run, .context = &runs}));
    assert_ok(qn_observer_add(test->world, &(qn_observer_desc){.name = "named",
                                                               .on = QN_ON_ADD,
                                                               .component = QN_ID(Name),
                                                               .callback = count_event,
                                                               .context = &events}));
    assert_script_fails(&in, "world:system('move', nil, print)", "replace the system 'move'");
    assert_script_fails(&in, "world:remove_system('move')", "remove the system 'move'");
    assert_script_fails(&in, "world:observe('add', 'Name', print, {name = 'named'})",
                        "replace the observer 'named'");
    assert_script_fails(&in, "world:remove_observer('named')", "remove the observer 'named'");
    assert_runs(&in, "world:spawn{Name = 'a'} world:step(1)");
    assert_true(runs == 1 && events == 1);
}

static void a_new_state_may_take_over_from_an_old_one(void **state) {
    fixture *test = *state;
    const char *script = "world:system('think', nil, function() ran = true end)";
    host old;
    host_open(&old, test->world);
    assert_runs(&old, script);
    assert_runs(&in, script);
    host_close(&old);
    assert_runs(&in, "world:step(1) assert(ran)");
}

static qn_scene load_level_without_io(fixture *test) {
    write_file("level.yaml", "entities: {crate: }");
    write_file("other.yaml", "entities: {secret: }");
    assert_runs(&in, "world:load('level.yaml')\n"
                     "record = world:query('QuoinScene'):first()\n"
                     "other = require('quoin').world()\n"
                     "other:load('other.yaml')\n"
                     "io = nil");
    qn_scene scene;
    assert_int_equal(qn_scenes(test->world, &scene, 1), 1);
    return scene;
}

// Reloads every scene that has a file, as a watcher would, and says how many there are.
static size_t reload_all(fixture *test) {
    qn_scene scenes[4];
    size_t reloaded = 0;
    write_file("other.yaml", "entities: {secret: , newer: }");
    for (size_t i = 0, count = qn_scenes(test->world, scenes, COUNT_OF(scenes)); i < count; i++) {
        qn_scene_info info;
        assert_true(qn_scene_get_info(test->world, scenes[i], &info));
        if (info.path != NULL) {
            assert_ok(qn_scene_reload(test->world, scenes[i], NULL));
            reloaded++;
        }
    }
    assert_runs(&in, "assert(not world:save_text():find('newer'))");
    return reloaded;
}

static void without_io_a_scenes_record_cannot_be_written(void **state) {
    static const char *const scripts[] = {
        ("local r = world:get(record, 'QuoinScene') r.path = 'other.yaml'\n"
         "world:set(record, 'QuoinScene', r)"),
        "world:spawn{QuoinScene = world:get(record, 'QuoinScene')}",
        "for _, r in world:query('Entity mut QuoinScene'):each() do r.path = 'other.yaml' end",
        "for _, r in world:query('Entity mut QuoinScene'):each() do r.from_file = true end",
        "world:field('QuoinScene.from_file')[record] = true",
        "world:field('QuoinScene.path')[record] = 'other.yaml'",
        "world:query('mut QuoinScene'):map('QuoinScene.from_file', function() return true end)",
        "world:add(world:spawn(), 'QuoinScene')",
        "world:query('mut QuoinScene'):update('.from_file = true')",
        "require('quoin').world():component('QuoinScene', 'path: string')",
    };
    load_level_without_io(*state);
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        assert_script_fails(&in, scripts[i], "may not write a scene's record");
    }
    assert_runs(&in, "assert(world:get(record, 'QuoinScene').path == 'level.yaml')");
    assert_int_equal(reload_all(*state), 1);
}

static void without_io_bytes_bring_in_no_new_path(void **state) {
    load_level_without_io(*state);
    assert_runs(&in, "world:load_bytes(world:save_bytes(), {replace = true})");
    assert_int_equal(reload_all(*state), 1);
    assert_runs(&in, "world:load_bytes(other:save_bytes(), {merge = true})");
    assert_int_equal(reload_all(*state), 1);
    assert_runs(&in, "local writer = other:diff_writer{filter = 'QuoinScene',\n"
                     "                                 components = {'QuoinScene'}}\n"
                     "world:diff_reader():apply(writer:write())\n"
                     "assert(#world:scenes() == 3)");
    assert_int_equal(reload_all(*state), 1);
    assert_runs(&in, "world:load_bytes(other:save_bytes(), {replace = true})");
    assert_int_equal(reload_all(*state), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HOST_TEST(without_io_no_call_reaches_a_file_or_a_socket),
        HOST_TEST(without_io_a_text_nests_no_file),
        HOST_TEST(only_the_standard_io_counts),
        HOST_TEST(without_io_a_scenes_record_cannot_be_written),
        HOST_TEST(without_io_bytes_bring_in_no_new_path),
        HOST_TEST(a_script_cannot_migrate_what_the_host_was_compiled_with),
        HOST_TEST(a_script_may_migrate_what_was_described_at_run_time),
        HOST_TEST(the_hosts_systems_and_observers_stay),
        HOST_TEST(a_new_state_may_take_over_from_an_old_one),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
