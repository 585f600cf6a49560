// Symmetric relations in scenes, reloads and prefabs.
#include "loading.h"

#include "support/random.h"

#include <quoin/prefab.h>

#include <stdlib.h>
#include <string.h>

#define TYPES                                                                            \
    "relations:\n"                                                                       \
    "  Allied: {many: true, symmetric: true, fields: {pact: string, against: entity}}\n" \
    "  Married: {symmetric: true}\n"

// The layout of the scene's own type.
typedef struct alliance {
    const char *pact;
    qn_entity against;
} alliance;

static qn_walk partners(fixture *test, qn_entity entity, const char *relation) {
    return qn_targets_id(test->world, entity, info_of(test, relation)->component);
}

static qn_entity spouse(fixture *test, qn_entity entity) {
    return qn_target_id(test->world, entity, info_of(test, "Married")->component);
}

static void contradictions_are_refused(void **state) {
    fixture *test = *state;
    assert_rejected(test, "relations: {R: {symmetric: true, acyclic: true}}", QN_ERROR_INVALID,
                    "both 'symmetric' and 'acyclic'");
    assert_rejected(test, TYPES "entities: {a: {Married: c}, b: {Married: c}, c: }",
                    QN_ERROR_CONFLICT, "'c' has both 'a' and 'b'");
    assert_rejected(test, TYPES "entities: {a: {Married: b}, b: {Married: c}, c: }",
                    QN_ERROR_CONFLICT, "'b' has both 'a' and 'c'");
    assert_rejected(
        test, TYPES "entities: {a: {Allied: {to: b, pact: x}}, b: {Allied: {to: a, pact: y}}}",
        QN_ERROR_CONFLICT, "'a' and 'b' give their link different data");
    assert_rejected(test, TYPES "entities: {a: {Allied: [b, b]}, b: }", QN_ERROR_CONFLICT,
                    "repeats an earlier one");
    qn_scene scene = load(test, "relations: {R: }");
    assert_reload_rejected(test, scene, "relations: {R: {symmetric: true}}", QN_ERROR_CONFLICT,
                           "cannot change in a running world");
}

static void moving_a_link_to_its_other_side_is_no_change(void **state) {
    fixture *test = *state;
    qn_scene scene = load(test, TYPES "entities: {a: {Married: b}, b: , c: }");
    qn_entity a = find(test, scene, "a");
    qn_entity b = find(test, scene, "b");
    qn_entity c = find(test, scene, "c");
    assert_int_equal(spouse(test, b), a);
    assert_ok(qn_link_id(test->world, c, info_of(test, "Married")->component, b, 0, NULL));
    reload(test, scene, TYPES "entities: {a: {Married: b}, b: {Married: a}, c: }");
    reload(test, scene, TYPES "entities: {a: , b: {Married: a}, c: }");
    assert_int_equal(spouse(test, b), c);
    reset(test, scene, TYPES "entities: {a: , b: {Married: a}, c: }");
    assert_int_equal(spouse(test, a), b);
    assert_int_equal(spouse(test, c), 0);
}

static void a_prefab_links_both_ways_or_not_at_all(void **state) {
    fixture *test = *state;
    qn_entity king = qn_spawn(test->world, QN(Name, {"king"}));
    const qn_scene_binding binding = {"king", king};
    qn_prefab *prefab = qn_prefab_load(
        test->world,
        &(qn_scene_desc){.text =
                             TYPES "entities:\n"
                                   "  duke:\n"
                                   "    Married: '@king'\n"
                                   "    Allied: ['@king', {to: page, pact: oath, against: page}]\n"
                                   "    children: {page: }\n",
                         .bindings = &binding,
                         .binding_count = 1});
    assert_non_null(prefab);
    qn_entity first = qn_prefab_spawn(test->world, prefab, QN(Name, {"first"}));
    char *before = dump_everything(test->world);
    qn_entity second = 0;
    for (size_t nth = 1; second == 0; nth++) {
        allocator_fail(&test->allocator, nth, FAIL_ONCE);
        second = qn_prefab_spawn(test->world, prefab, QN(Name, {"second"}));
        allocator_recover(&test->allocator);
        if (second == 0) {
            assert_reported(test, QN_ERROR_MEMORY, "memory");
            char *after = dump_everything(test->world);
            assert_same_text(after, before);
            free(after);
        }
    }
    assert_string_equal(names_of(partners(test, king, "Allied"), test->world), "first second");
    assert_int_equal(spouse(test, king), second);
    assert_int_equal(spouse(test, first), 0);
    qn_walk page = qn_sources(test->world, second, ChildOf);
    assert_true(qn_walk_next(&page));
    qn_walk back = partners(test, page.entity, "Allied");
    assert_true(qn_walk_next(&back) && back.entity == second);
    assert_string_equal(((const alliance *)back.data)->pact, "oath");
    assert_int_equal(((const alliance *)back.data)->against, page.entity);
    free(before);
    qn_prefab_destroy(prefab);
}

enum {
    CAST = 6
};

// What a file means. Each way of writing it states a link at one end or at both.
typedef struct society {
    int pacts[CAST][CAST]; // zero for no alliance
    int spouses[CAST];     // -1 for none
} society;

static void change_society(society *now, random_source *random) {
    int a = random_below(random, CAST);
    int b = random_below(random, CAST);
    if (random_one_in(random, 3)) {
        for (int i = 0; i < CAST; i++) {
            if (i == a || i == b || now->spouses[i] == a || now->spouses[i] == b) {
                now->spouses[i] = -1;
            }
        }
        if (!random_one_in(random, 4)) {
            now->spouses[a] = b;
            now->spouses[b] = a;
        }
    } else {
        now->pacts[a][b] = now->pacts[b][a] = random_below(random, 4);
    }
}

static char *write_society(const society *now, random_source *random) {
    bool silent[CAST][CAST] = {{false}};
    for (int i = 0; i < CAST * CAST; i++) {
        int a = random_below(random, CAST);
        int b = random_below(random, CAST);
        silent[a][b] = a != b && !silent[b][a];
    }
    draft text = {0};
    draft_add(&text, TYPES "entities:\n");
    for (int a = 0; a < CAST; a++) {
        draft_add(&text, "  e%d:\n    Allied: [", a);
        for (int i = 0, start = random_below(random, CAST); i < CAST; i++) {
            int b = (start + i) % CAST;
            int pact = now->pacts[a][b];
            if (pact != 0 && !silent[a][b]) {
                draft_add(&text, "{to: e%d, pact: p%d, against: e%d}, ", b, pact, pact);
            }
        }
        draft_add(&text, "]\n");
        if (now->spouses[a] >= 0 && !silent[a][now->spouses[a]]) {
            draft_add(&text, "    Married: e%d\n", now->spouses[a]);
        }
    }
    return text.text;
}

static void find_cast(fixture *test, qn_scene scene, qn_entity *cast) {
    for (int i = 0; i < CAST; i++) {
        cast[i] = find(test, scene, (char[]){'e', (char)('0' + i), 0});
    }
}

static void check_society(fixture *test, const qn_entity *cast, const society *now) {
    const qn_component allied = info_of(test, "Allied")->component;
    for (int a = 0; a < CAST; a++) {
        assert_int_equal(spouse(test, cast[a]), now->spouses[a] < 0 ? 0 : cast[now->spouses[a]]);
        for (int b = 0; b < CAST; b++) {
            const alliance *link =
                qn_get_link_id(test->world, cast[a], allied, cast[b], sizeof *link);
            int pact = now->pacts[a][b];
            assert_int_equal(link != NULL, pact != 0);
            assert_true(link == NULL ||
                        (link->pact[1] == '0' + pact && link->against == cast[pact]));
        }
    }
}

static void check_order_as_fresh(fixture *test, const qn_entity *cast, const char *text) {
    fixture fresh;
    fixture_open(&fresh, NULL);
    qn_entity others[CAST];
    find_cast(&fresh, load(&fresh, text), others);
    for (int i = 0; i < CAST; i++) {
        draft expected = {0};
        draft_add(&expected, "%s", names_of(partners(&fresh, others[i], "Allied"), fresh.world));
        qn_walk sources = qn_sources_id(test->world, cast[i], info_of(test, "Allied")->component);
        assert_string_equal(names_of(partners(test, cast[i], "Allied"), test->world),
                            expected.text);
        assert_string_equal(names_of(sources, test->world), expected.text);
        free(expected.text);
    }
    fixture_close(&fresh);
}

static void reload_through_failures(fixture *test, qn_scene scene, qn_scene_desc desc) {
    char *before = dump_everything(test->world);
    for (size_t nth = 1;; nth++) {
        allocator_fail(&test->allocator, nth, FAIL_ONCE);
        qn_status status = qn_scene_reload(test->world, scene, &desc);
        allocator_recover(&test->allocator);
        if (status == QN_OK) {
            break;
        }
        assert_refused(test, status, QN_ERROR_MEMORY, "memory");
        char *after = dump_everything(test->world);
        assert_same_text(after, before);
        free(after);
    }
    free(before);
}

// The game's links must give way to a reset, and must not make any reload fail.
static void play(fixture *test, const qn_entity *cast, random_source *random) {
    for (int i = 0; i < 4; i++) {
        const qn_component married = info_of(test, "Married")->component;
        qn_entity a = cast[random_below(random, CAST)];
        qn_entity b = cast[random_below(random, CAST)];
        assert_ok(qn_unlink_id(test->world, a, info_of(test, "Allied")->component, b));
        assert_ok(qn_link_id(test->world, a, married, b, 0, NULL));
    }
}

static void a_reload_gives_what_the_file_means_on_whichever_side(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 30; seed++) {
        random_source random = {seed};
        society now = {0};
        memset(now.spouses, -1, sizeof now.spouses);
        fixture test;
        fixture_open(&test, NULL);
        char *text = write_society(&now, &random);
        qn_scene scene = load(&test, text);
        qn_entity cast[CAST];
        find_cast(&test, scene, cast);
        for (int round = 0; round < 12; round++) {
            for (int changes = random_below(&random, 8); changes > 0; changes--) {
                change_society(&now, &random);
            }
            free(text);
            text = write_society(&now, &random);
            if (round % 4 == 3) {
                play(&test, cast, &random);
                reload(&test, scene, text);
                reset(&test, scene, text);
                for (int i = 0; i < CAST; i++) {
                    if (now.spouses[i] < 0) {
                        assert_ok(qn_unlink_all_id(test.world, cast[i],
                                                   info_of(&test, "Married")->component));
                    }
                }
            } else if (seed <= 3 && round == 5) {
                reload_through_failures(&test, scene, (qn_scene_desc){.text = text});
            } else {
                reload(&test, scene, text);
            }
            check_society(&test, cast, &now);
            check_order_as_fresh(&test, cast, text);
        }
        free(text);
        fixture_close(&test);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(contradictions_are_refused),
        WORLD_TEST(moving_a_link_to_its_other_side_is_no_change),
        WORLD_TEST(a_prefab_links_both_ways_or_not_at_all),
        cmocka_unit_test(a_reload_gives_what_the_file_means_on_whichever_side),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
