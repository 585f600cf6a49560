// Random edits of a scene, with random play between the reloads, against the table of rules.
#include "game.h"

#include <stdlib.h>
#include <string.h>

static void edit_a_little(game *g, version *old) {
    *old = g->file;
    for (int edits = random_below(&g->random, 7); edits > 0; edits--) {
        edit_file(g, old);
    }
    memset(g->events, 0, sizeof g->events);
}

static void every_rule_holds_through_random_edits_and_play(void **state) {
    (void)state;
    static game g;
    int cycles = 0;
    for (uint64_t seed = 1; seed <= 150; seed++) {
        open_game(&g, seed, NULL);
        // Half the games begin with losses and have few resets, so that some entities stay unborn.
        for (int i = 0; seed % 2 == 0 && i < 3; i++) {
            assert_ok(qn_alive(g.test.world, g.handles[i]) ? qn_despawn(g.test.world, g.handles[i])
                                                           : QN_OK);
        }
        for (int round = 0; round < 20; round++) {
            for (int moves = random_below(&g.random, 8); moves > 0; moves--) {
                play(&g);
            }
            version old;
            sight live;
            observe(&g, &live);
            edit_a_little(&g, &old);
            bool resets = random_one_in(&g.random, seed % 2 == 0 ? 20 : 4);
            char *text = write_version(&g.file);
            (resets ? reset : reload)(&g.test, g.scene, text);
            free(text);
            find_handles(&g);
            cycles += check_reload(&g, &old, &live, resets);
        }
        fixture_close(&g.test);
    }
    assert_true(cycles > 10);
}

static char *describe(game *g) {
    draft text = {0};
    sight seen;
    observe(g, &seen);
    // A resource's entity outlasts it, so only those that queries see are counted.
    draft_add(&text, "%zu entities\n", qn_query_count(fixture_query(&g->test, "Entity")));
    for (int i = 0; i < THINGS; i++) {
        const thing *t = &seen.things[i];
        draft_add(&text, "%d: %d %d %d %d %d %d ", i, t->there, t->has_pair, t->a, t->b, t->has_ref,
                  t->who);
        for (int j = 0; j < LISTED; j++) {
            draft_add(&text, "%d", t->likes[j]);
        }
        for (const row *list = seen.lists[i]; list < seen.lists[i] + LIST_KINDS; list++) {
            draft_add(&text, " |");
            for (int j = 0; j < list->count; j++) {
                draft_add(&text, " %d", list->items[j]);
            }
        }
        if (t->there && i < LISTED) {
            char *own = dump_value(info_of(&g->test, "Own")->type,
                                   value_of(&g->test, g->handles[i], "Own"));
            draft_add(&text, " %s %s", qn_get(g->test.world, g->handles[i], Name)->value, own);
            free(own);
        }
        draft_add(&text, "\n");
    }
    return text.text;
}

static void without_play_a_reload_equals_a_fresh_load(void **state) {
    (void)state;
    static game g;
    static game fresh;
    for (uint64_t seed = 1; seed <= 60; seed++) {
        open_game(&g, seed, NULL);
        for (int round = 0; round < 15; round++) {
            version old;
            edit_a_little(&g, &old);
            char *text = write_version(&g.file);
            reload(&g.test, g.scene, text);
            find_handles(&g);
            open_game(&fresh, seed, &g.file);
            char *actual = describe(&g);
            char *expected = describe(&fresh);
            assert_same_text(actual, expected);
            fixture_close(&fresh.test);
            free(text);
            free(actual);
            free(expected);
        }
        fixture_close(&g.test);
    }
}

static void ignore_change(const qn_scene_change *change, void *context) {
    (void)change;
    (void)context;
}

static void a_failure_at_any_allocation_changes_nothing(void **state) {
    (void)state;
    static game g;
    for (uint64_t seed = 1; seed <= 8; seed++) {
        open_game(&g, seed, NULL);
        for (int i = 0; i < 10; i++) {
            play(&g);
        }
        version old = g.file;
        for (int i = 0; i < 25; i++) {
            edit_file(&g, &old);
        }
        g.file.extra_fields = (old.extra_fields + 1) % 3;
        sight live;
        observe(&g, &live);
        memset(g.events, 0, sizeof g.events);
        char *before = dump_everything(g.test.world);
        qn_scene_desc desc = {
            .text = write_version(&g.file), .reset = seed % 4 == 0, .on_change = ignore_change};
        for (size_t nth = 1;; nth++) {
            allocator_fail(&g.test.allocator, nth, seed % 2 ? FAIL_ONCE : FAIL_FROM_THEN_ON);
            qn_status status = qn_scene_reload(g.test.world, g.scene, &desc);
            allocator_recover(&g.test.allocator);
            if (status == QN_OK) {
                assert_true(nth > 50);
                break;
            }
            assert_refused(&g.test, status, QN_ERROR_MEMORY, "memory");
            char *after = dump_everything(g.test.world);
            assert_same_text(after, before);
            free(after);
        }
        find_handles(&g);
        check_reload(&g, &old, &live, desc.reset);
        free(before);
        free((char *)desc.text);
        fixture_close(&g.test);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_play_a_reload_equals_a_fresh_load),
        cmocka_unit_test(every_rule_holds_through_random_edits_and_play),
        cmocka_unit_test(a_failure_at_any_allocation_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
