// Where a reload leaves the entities whose parents it drops, once the game has moved things about.
#include "loading.h"

static void move(fixture *test, qn_entity child, qn_entity parent) {
    assert_ok(qn_link(test->world, child, ChildOf, parent));
}

static void orphans_of_a_chain_that_the_game_reversed_go_up_outermost_first(void **state) {
    fixture *test = *state;
    qn_scene scene = load(test, "entities: {low: , middle: , high: , top: }");
    const char *const chain[] = {"low", "middle", "high", "top"};
    for (size_t i = 0; i < 3; i++) {
        const qn_entity parent = find(test, scene, chain[i]);
        move(test, parent, find(test, scene, chain[i + 1]));
        move(test, qn_spawn(test->world, QN(Name, {chain[i]})), parent);
    }
    reload(test, scene, "entities: {top: }");
    assert_children(test, find(test, scene, "top"), "high middle low");
}

// The game made a > b > c > d of them. The file now drops b and puts a under c.
static void an_orphan_does_not_go_up_to_what_the_file_moved_below_it(void **state) {
    fixture *test = *state;
    qn_scene scene = load(test, "entities: {a: , b: , c: , d: }");
    const qn_entity a = find(test, scene, "a");
    const qn_entity c = find(test, scene, "c");
    move(test, find(test, scene, "b"), a);
    move(test, c, find(test, scene, "b"));
    move(test, find(test, scene, "d"), c);
    reload(test, scene, "entities: {c: {children: {a: }}, d: }");
    assert_int_equal(qn_target(test->world, c, ChildOf), 0);
    assert_children(test, c, "d a");
    assert_children(test, a, "");
}

// Likewise, but the orphan is the game's own, and holds an entity of the scene.
static void the_games_orphan_does_not_close_a_cycle_either(void **state) {
    fixture *test = *state;
    qn_scene scene = load(test, "entities: {top: {children: {a: {children: {b: }}}}, c: }");
    const qn_entity a = find(test, scene, "a");
    const qn_entity c = find(test, scene, "c");
    const qn_entity own = qn_spawn(test->world, QN(Name, {"own"}));
    move(test, own, find(test, scene, "b"));
    move(test, c, own);
    reload(test, scene, "entities: {top: , c: {children: {a: }}}");
    assert_int_equal(qn_target(test->world, a, ChildOf), c);
    assert_true(qn_alive(test->world, own));
    for (qn_walk above = qn_ancestors(test->world, own, ChildOf); qn_walk_next(&above);) {
        assert_int_not_equal(above.entity, own);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(orphans_of_a_chain_that_the_game_reversed_go_up_outermost_first),
        WORLD_TEST(an_orphan_does_not_go_up_to_what_the_file_moved_below_it),
        WORLD_TEST(the_games_orphan_does_not_close_a_cycle_either),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
