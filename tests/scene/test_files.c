// Which file a path leads to, and which of its bytes are read.
#define _XOPEN_SOURCE 700

#include "loading.h"
#include "support/folder.h"

#include <quoin/watch.h>

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    JSON_START = 20,
    JSON_LENGTH = 64,
    CHUNK_HEADER = 8,
};

typedef struct lookout {
    qn_watcher *watcher;
    int now;
    int reloads;
    int failures;
    int files;
} lookout;

static void count_reload(qn_scene scene, qn_status status, void *context) {
    (void)scene;
    lookout *out = context;
    out->reloads += status == QN_OK;
    out->failures += status != QN_OK;
}

static void count_file(const char *path, void *context) {
    (void)path;
    ((lookout *)context)->files++;
}

static void let_settle(lookout *out) {
    for (int i = 0; i < 3; i++) {
        qn_watcher_poll(out->watcher, out->now++);
    }
}

static void start_watching(fixture *test, lookout *out) {
    qn_watcher_desc desc = {.on_reload = count_reload, .on_file = count_file, .context = out};
    *out = (lookout){.watcher = qn_watcher_create(test->world, &desc)};
    let_settle(out);
}

static void make_folder(const char *path) {
    assert_int_equal(mkdir(path, 0700), 0);
}

static void make_link(const char *path, const char *target) {
    assert_int_equal(symlink(target, path), 0);
}

static void two_dots_after_a_link_lead_to_the_parent_of_its_target(void **state) {
    fixture *test = *state;
    make_folder("opt");
    make_folder("opt/tools");
    make_link("tools", "opt/tools");
    write_file("opt/town.yaml", "entities: {inn: {from: inn.yaml}}");
    write_file("opt/inn.yaml", "entities: {host: }");
    write_file("inn.yaml", "entities: {decoy: }");
    qn_scene scene = load_with(test, (qn_scene_desc){.path = "tools/../town.yaml"});
    find(test, scene, "inn/host");

    lookout out;
    start_watching(test, &out);
    write_file("inn.yaml", "entities: {another_decoy: }");
    let_settle(&out);
    assert_int_equal(out.reloads, 0);
    write_file("opt/inn.yaml", "entities: {cook: }");
    let_settle(&out);
    find(test, scene, "inn/cook");
    qn_watcher_destroy(out.watcher);
}

static void a_cycle_and_the_root_are_judged_by_where_two_dots_lead(void **state) {
    fixture *test = *state;
    make_folder("maps");
    make_folder("maps/deep");
    make_folder("maps/deep/er");
    make_folder("library");
    make_link("maps/shortcut", "deep/er");
    make_link("maps/shared", "../library");
    make_link("maps/broken", "nowhere");
    make_link("current", "maps");
    write_file("library/tree.yaml", "entities: {trunk: }");
    write_file("maps/deep/a.yaml", "entities: {namesake: }");
    write_file("maps/a.yaml",
               "entities: {x: {from: shortcut/../a.yaml}, y: {from: shared/tree.yaml}}");
    qn_scene_desc desc = {.path = "current/a.yaml"};
    qn_scene scene = load_with(test, desc);
    find(test, scene, "x/namesake");
    find(test, scene, "y/trunk");

    desc.path = "maps/a.yaml";
    write_file(desc.path, "entities: {x: {from: shortcut/../../a.yaml}}");
    assert_rejected_with(test, desc, QN_ERROR_CYCLE, "would be nested in itself");
    write_file(desc.path, "entities: {x: {from: shared/../private.yaml}}");
    assert_rejected_with(test, desc, QN_ERROR_INVALID, "outside the scene root");
    write_file(desc.path, "entities: {x: {from: broken/../b.yaml}}");
    assert_rejected_with(test, desc, QN_ERROR_IO, "a.yaml:1:22: cannot read maps/broken/../b.yaml");
}

static void a_scene_behind_a_link_reloads_after_its_folder_has_moved(void **state) {
    fixture *test = *state;
    make_folder("before");
    assert_int_equal(chdir("before"), 0);
    make_folder("data");
    make_folder("data/programs");
    make_link("programs", "data/programs");
    write_file("data/top.yaml", "entities: {room: {from: room.yaml}}");
    write_file("data/room.yaml", "entities: {chair: }");
    qn_scene scene = load_with(test, (qn_scene_desc){.path = "programs/../top.yaml"});
    assert_int_equal(rename("../before", "../after"), 0);
    write_file("data/room.yaml", "entities: {table: }");
    assert_ok(qn_scene_reload(test->world, scene, NULL));
    find(test, scene, "room/table");
    assert_int_equal(chdir(".."), 0);
}

static void put_word(FILE *file, size_t word) {
    for (int i = 0; i < 4; i++) {
        assert_int_not_equal(fputc((int)(word >> 8 * i & 0xFF), file), EOF);
    }
}

// Writes a model of one node, up to where the data of its binary chunk would begin.
static void put_model(FILE *file, const char *node, size_t size) {
    char json[JSON_LENGTH + 1];
    (void)snprintf(json, sizeof json,
                   "{\"asset\":{\"version\":\"2.0\"},\"nodes\":[{\"name\":\"%s\"}]}", node);
    assert_true(fputs("glTF", file) >= 0);
    put_word(file, 2);
    put_word(file, size);
    put_word(file, JSON_LENGTH);
    assert_true(fprintf(file, "JSON%-*s", JSON_LENGTH, json) > 0);
    put_word(file, size - JSON_START - JSON_LENGTH - CHUNK_HEADER);
    assert_int_equal(fwrite("BIN", 1, 4, file), 4);
    assert_int_equal(fclose(file), 0);
}

static void write_model(const char *path, const char *node, size_t size) {
    put_model(fopen(path, "wb"), node, size);
    assert_int_equal(truncate(path, (off_t)size), 0);
}

static void the_meshes_of_nested_models_count_towards_no_limit(void **state) {
    fixture *test = *state;
    write_model("hill.glb", "slope", QN_MAX_SCENE_BYTES / 2 + 4);
    write_model("lake.glb", "shore", QN_MAX_SCENE_BYTES / 2 + 4);
    qn_scene scene = load(test, "entities: {a: {from: hill.glb}, b: {from: lake.glb}}");
    find(test, scene, "a/slope");
    find(test, scene, "b/shore");
}

static void a_model_may_come_through_a_pipe(void **state) {
    fixture *test = *state;
    for (size_t missing = 0; missing < 2; missing++) {
        int ends[2];
        assert_int_equal(pipe(ends), 0);
        put_model(fdopen(ends[1], "wb"), "mast", JSON_START + JSON_LENGTH + CHUNK_HEADER + missing);
        char path[32];
        (void)snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
        qn_scene_desc desc = {.path = path};
        if (missing == 0) {
            find(test, load_with(test, desc), "mast");
        } else {
            assert_rejected_with(test, desc, QN_ERROR_INVALID, "it has 92 of its 93 bytes");
        }
        assert_int_equal(close(ends[0]), 0);
    }
}

static void new_meshes_are_news_to_the_program_but_not_to_the_scene(void **state) {
    fixture *test = *state;
    write_model("boat.glb", "hull", 1000);
    qn_scene scene = load_with(test, (qn_scene_desc){.path = "boat.glb"});
    lookout out;
    start_watching(test, &out);
    assert_ok(qn_watcher_add(out.watcher, "boat.glb"));
    write_model("boat.glb", "hull", 20000);
    let_settle(&out);
    assert_int_equal(out.reloads, 0);
    assert_int_equal(out.files, 1);

    // The exporter pauses in the middle of the meshes.
    put_model(fopen("boat.glb", "wb"), "sail", 20000);
    let_settle(&out);
    assert_int_equal(out.failures, 1);
    assert_reported(test, QN_ERROR_INVALID, "cut short");
    assert_int_equal(truncate("boat.glb", 20000), 0);
    let_settle(&out);
    find(test, scene, "sail");
    qn_watcher_destroy(out.watcher);
}

static void a_scene_may_name_its_schema(void **state) {
    fixture *test = *state;
    find(test, load(test, "{\"$schema\": \"scene.schema.json\", \"entities\": {\"a\": {}}}"), "a");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(two_dots_after_a_link_lead_to_the_parent_of_its_target),
        WORLD_TEST(a_cycle_and_the_root_are_judged_by_where_two_dots_lead),
        WORLD_TEST(a_scene_behind_a_link_reloads_after_its_folder_has_moved),
        WORLD_TEST(the_meshes_of_nested_models_count_towards_no_limit),
        WORLD_TEST(a_model_may_come_through_a_pipe),
        WORLD_TEST(new_meshes_are_news_to_the_program_but_not_to_the_scene),
        WORLD_TEST(a_scene_may_name_its_schema),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
