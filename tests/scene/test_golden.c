// Scenes as a release wrote or read them. These files never change: a new version adds its own.
#include "saving.h"
#include "support/folder.h"

#define GOLDEN QUOIN_SOURCE_DIR "/tests/scene/golden/"

static void assert_is_the_keep(fixture *test, const char *path) {
    load_with(test, (qn_scene_desc){.path = path, .allow_unbound = true});
    char expected[4096];
    read_file(GOLDEN "keep-1-saved.yaml", expected, sizeof expected);
    assert_saves(test, (qn_scene_save_desc){0}, expected, "");
}

static void every_spelling_of_version_1_loads_whole(void **state) {
    assert_is_the_keep(*state, GOLDEN "keep-1.yaml");
}

static void yaml_saved_as_version_1_loads_whole(void **state) {
    assert_is_the_keep(*state, GOLDEN "keep-1-saved.yaml");
}

static void json_saved_as_version_1_loads_whole(void **state) {
    assert_is_the_keep(*state, GOLDEN "keep-1-saved.json");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(every_spelling_of_version_1_loads_whole),
        WORLD_TEST(yaml_saved_as_version_1_loads_whole),
        WORLD_TEST(json_saved_as_version_1_loads_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
