// Loads and reloads of trees that qn_enable has switched off.
#include "loading.h"

#define CAUSE_TYPE "types: {QuoinDisabled: {switched: bool, tagged: bool}}\n"

static void a_tag_that_a_reload_gives_below_a_tree_that_is_off_is_the_entitys_own(void **state) {
    fixture *test = *state;
    qn_scene scene = load(test, "entities: {room: {children: {lamp: , trap: }}}");
    qn_entity room = find(test, scene, "room");
    assert_ok(qn_enable(test->world, room, false));
    reload(test, scene, "entities: {room: {children: {lamp: , trap: {Disabled: }}}}");
    assert_ok(qn_enable(test->world, room, true));
    assert_false(qn_has(test->world, find(test, scene, "room/lamp"), Disabled));
    assert_true(qn_has(test->world, find(test, scene, "room/trap"), Disabled));
}

static void a_tag_that_the_file_says_is_inherited_stays_so(void **state) {
    fixture *test = *state;
    qn_scene scene = load(test, "entities: {room: {children: {lamp: }}}");
    qn_entity room = find(test, scene, "room");
    assert_ok(qn_enable(test->world, room, false));
    reload(test, scene,
           CAUSE_TYPE "entities: {room: {children: {lamp: {Disabled: , QuoinDisabled: }}}}");
    assert_ok(qn_enable(test->world, room, true));
    assert_false(qn_has(test->world, find(test, scene, "room/lamp"), Disabled));
}

static void a_tree_that_was_saved_without_the_tag_loads_switched_on(void **state) {
    fixture *test = *state;
    qn_scene scene = load(test, CAUSE_TYPE "entities:\n"
                                           "  room:\n"
                                           "    QuoinDisabled: {switched: true}\n"
                                           "    children: {lamp: {QuoinDisabled: }}\n");
    qn_entity later = qn_spawn(test->world);
    assert_ok(qn_link(test->world, later, ChildOf, find(test, scene, "room")));
    assert_false(qn_has(test->world, find(test, scene, "room/lamp"), Disabled));
    assert_false(qn_has(test->world, later, Disabled));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_tag_that_a_reload_gives_below_a_tree_that_is_off_is_the_entitys_own),
        WORLD_TEST(a_tag_that_the_file_says_is_inherited_stays_so),
        WORLD_TEST(a_tree_that_was_saved_without_the_tag_loads_switched_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
