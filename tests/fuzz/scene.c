// An input is a scene, and then what it is reloaded as. It may nest the files beside this one.
#include "crowd.h"
#include "state/snapshot/format.h"
#include "state/worlds.h"
#include "write_back.h"

#include <quoin/prefab.h>
#include <quoin/save.h>
#include <quoin/scene.h>

#include <stdlib.h>

#define FILES QUOIN_SOURCE_DIR "/tests/fuzz/files/"

static void note_problem(const qn_scene_problem *problem, void *context) {
    (void)context;
    fuzz_note_warning(problem->text, NULL);
    for (const char *at = problem->message; *at != '\0'; at++) {
        assert_true((uint8_t)*at >= ' ');
    }
}

static void count_change(const qn_scene_change *change, void *context) {
    (void)change;
    ++*(size_t *)context;
}

// Loads, or reloads if there is a scene. A second reload must find nothing to do.
static bool apply(fixture *test, qn_scene *scene, qn_scene_desc desc) {
    const uint64_t before = hash_of(test->world);
    const size_t components = qn_world_get_stats(test->world).components;
    fuzz_begin(test);
    const qn_status status = scene->record == 0 ? qn_scene_load(test->world, &desc, scene)
                                                : qn_scene_reload(test->world, *scene, &desc);
    if (!fuzz_end(test, status == QN_OK)) {
        assert_int_equal(hash_of(test->world), before);
        assert_int_equal(qn_world_get_stats(test->world).components, components);
        return false;
    }
    size_t changes = 0;
    desc.on_change = count_change;
    desc.context = &changes;
    if (qn_scene_reload(test->world, *scene, &desc) != QN_OK) {
        fail_test("the same text is refused: %s", test->error.message);
    }
    assert_int_equal(changes, 0);
    return true;
}

// What is saved loads in a world that knows nothing, and then saves as the same text.
static void check_saved(fixture *test, bool json) {
    size_t warnings = 0;
    const qn_scene_save_desc desc = {
        .json = json, .on_warning = fuzz_note_warning, .context = &warnings};
    fuzz_begin(test);
    char *text = qn_scene_save_text(test->world, &desc);
    if (!fuzz_end(test, text != NULL)) {
        return;
    }
    fixture again;
    fixture_open(&again, NULL);
    if (qn_scene_load(again.world, &(qn_scene_desc){.text = text}, NULL) != QN_OK) {
        fail_test("what was saved is refused: %s", again.error.message);
    }
    char *second = qn_scene_save_text(again.world, &desc);
    assert_non_null(second);
    if (warnings == 0) {
        assert_same_text(second, text);
    }
    qn_memory_resize(again.world, second, 0);
    qn_memory_resize(test->world, text, 0);
    fixture_close(&again);
}

static void spawn_as_prefab(fixture *test, const qn_scene_desc *desc) {
    fuzz_begin(test);
    qn_prefab *prefab = qn_prefab_load(test->world, desc);
    fuzz_end(test, prefab != NULL && qn_prefab_spawn(test->world, prefab) != 0);
    qn_prefab_destroy(prefab);
}

// A reload that fails must leave the instances as they were.
static void edit_as_live_prefab(fixture *test, qn_scene_desc desc, const qn_bytes texts[2]) {
    desc.live = true;
    desc.text = (const char *)texts[0].data;
    desc.length = texts[0].length;
    fuzz_begin(test);
    qn_prefab *prefab = qn_prefab_load(test->world, &desc);
    const bool spawned = prefab != NULL && qn_prefab_spawn(test->world, prefab) != 0 &&
                         qn_prefab_spawn(test->world, prefab, QN(Name, {"other"})) != 0;
    fuzz_end(test, spawned);
    if (spawned && texts[1].length > 0) {
        const uint64_t before = hash_of(test->world);
        desc.text = (const char *)texts[1].data;
        desc.length = texts[1].length;
        fuzz_begin(test);
        const bool applied = qn_prefab_reload(prefab, &desc) == QN_OK;
        fuzz_end(test, applied);
        assert_true(applied || hash_of(test->world) == before);
    }
    qn_prefab_destroy(prefab);
}

static bool play(const char *path, const qn_bytes texts[2]) {
    fixture test;
    crowd_open(&test, false);
    const qn_scene_binding player = {"player", qn_spawn(test.world, QN(Networked))};
    qn_scene_desc desc = {
        .path = path, .bindings = &player, .binding_count = 1, .on_problem = note_problem};
    qn_scene scene = {0};
    for (int i = 0; i < 2 && texts[i].length > 0; i++) {
        desc.text = (const char *)texts[i].data;
        desc.length = texts[i].length;
        if (apply(&test, &scene, desc)) {
            check_saved(&test, texts[i].data[0] == '{');
        }
    }
    if (scene.record != 0) {
        spawn_as_prefab(&test, &desc);
        fuzz_begin(&test);
        fuzz_end(&test, qn_scene_unload(test.world, scene) == QN_OK);
        assert_true(qn_alive(test.world, player.entity));
        edit_as_live_prefab(&test, desc, texts);
        fuzz_check_sound(&test);
    }
    fixture_close(&test);
    free((void *)texts[0].data);
    free((void *)texts[1].data);
    return scene.record != 0;
}

bool fuzz_scene(qn_bytes input) {
    qn_bytes texts[2];
    texts[0] = fuzz_take_part(&input);
    texts[1] = fuzz_take(&input, SIZE_MAX);
    fuzz_write_back(texts[0]);
    return play(FILES "input.yaml", texts);
}

// A text that begins with `!` becomes the JSON chunk of a container.
static qn_bytes contain(qn_bytes json) {
    if (json.length == 0 || json.data[0] != '!') {
        return json;
    }
    const size_t length = json.length + 19;
    uint8_t *bytes = realloc((void *)json.data, length);
    assert_non_null(bytes);
    memmove(bytes + 20, bytes + 1, length - 20);
    const uint64_t words[] = {0x46546C67, 2, length, length - 20, 0x4E4F534A};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        qn_store_little(bytes + 4 * i, words[i], 4);
    }
    return (qn_bytes){bytes, length};
}

bool fuzz_gltf(qn_bytes input) {
    qn_bytes texts[2];
    texts[0] = contain(fuzz_take_part(&input));
    texts[1] = contain(fuzz_take(&input, SIZE_MAX));
    return play(FILES "input.gltf", texts);
}
