// Scenes with a deep acyclic relation with many targets, where a search for a cycle goes far.
#include "loading.h"
#include "world/core/core.h"

#include <stdlib.h>

QN_TAG(Needs);

static void register_needs(qn_world *world) {
    qn_register(world, Needs, .is = {.relation = true, .many = true, .acyclic = true});
}

// Each entity needs the two before it, and `more` ends the scene.
static draft write_ladder(int count, const char *more) {
    draft scene = {0};
    draft_add(&scene, "entities:\n  n0: {Needs: base}\n  n1: {Needs: n0}\n");
    for (int i = 2; i < count; i++) {
        draft_add(&scene, "  n%d: {Needs: [n%d, n%d]}\n", i, i - 1, i - 2);
    }
    draft_add(&scene, "%s", more);
    return scene;
}

// Cuts each link to the entity just before, which leaves two deep chains to be joined again.
static void cut_rungs(fixture *test, qn_scene scene, int count) {
    qn_entity before = find(test, scene, "n0");
    for (int i = 1; i < count; i++) {
        draft key = {0};
        draft_add(&key, "n%d", i);
        qn_entity entity = find(test, scene, key.text);
        assert_ok(qn_unlink(test->world, entity, Needs, before));
        before = entity;
        free(key.text);
    }
}

static void a_reset_searches_for_cycles_in_linear_time(void **state) {
    fixture *test = *state;
    const int count = 2000;
    register_needs(test->world);
    const qn_links *links = qn_store_info(qn_store_of(test->world), QN_ID(Needs))->links;
    draft text = write_ladder(count, "  base:\n");
    qn_scene scene = load(test, text.text);
    char *loaded = dump_everything(test->world);
    cut_rungs(test, scene, count);

    uint64_t searched = links->searched;
    reset(test, scene, text.text);
    assert_in_range(links->searched - searched, 1, 5 * links->count);
    char *restored = dump_everything(test->world);
    assert_same_text(restored, loaded);
    free(restored);
    free(loaded);
    free(text.text);
}

static void a_cycle_is_refused_at_its_place_after_the_searches_were_put_off(void **state) {
    fixture *test = *state;
    const int count = 200;
    register_needs(test->world);
    draft text = write_ladder(count, "  base:\n  top: {Needs: n199}\n");
    draft closed = write_ladder(count, "  base: {Needs: n150}\n  top: {Needs: [n199, n7]}\n");
    qn_scene scene = load(test, text.text);
    cut_rungs(test, scene, count);

    char *before = dump_everything(test->world);
    assert_refused(
        test,
        qn_scene_reload(test->world, scene, &(qn_scene_desc){.text = closed.text, .reset = true}),
        QN_ERROR_CYCLE, ":202:17: Needs: this link from 'base' closes a cycle");
    char *after = dump_everything(test->world);
    assert_same_text(after, before);
    free(after);
    free(before);
    free(closed.text);
    free(text.text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_reset_searches_for_cycles_in_linear_time),
        WORLD_TEST(a_cycle_is_refused_at_its_place_after_the_searches_were_put_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
