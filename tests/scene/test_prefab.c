#include "loading.h"

#include <quoin/prefab.h>

#include <stdlib.h>

QN_COMPONENT(Gun, (int32_t, ammo), (qn_entity, sight));
QN_COMPONENT(Label, (qn_string, text), (qn_entity, about, QN_LIST));
QN_TAG(Armed);

static const char turret[] =
    "relations: {Guards: {fields: {via: entity}}}\n"
    "entities:\n"
    "  sight: {ChildOf: turret, Label: [hi, [turret, '@base']]}\n"
    "  turret: {Gun: [6, sight], Guards: {to: '@base', via: sight}, children: {barrel: }}\n";

static qn_prefab *load_turret(fixture *test, qn_entity *base) {
    QN_REGISTER(test->world, Gun, Label, Armed);
    *base = qn_spawn(test->world, QN(Name, {"base"}));
    qn_prefab *prefab =
        qn_prefab_load(test->world, &(qn_scene_desc){.text = turret,
                                                     .bindings = &(qn_scene_binding){"base", *base},
                                                     .binding_count = 1});
    assert_non_null(prefab);
    return prefab;
}

static void assert_turret(fixture *test, qn_entity root, qn_entity base, int ammo) {
    assert_children(test, root, "barrel sight");
    qn_entity sight = qn_lookup(test->world, root, "sight");
    assert_int_equal(qn_get(test->world, root, Gun)->ammo, ammo);
    assert_int_equal(qn_get(test->world, root, Gun)->sight, sight);
    assert_memory_equal(qn_get(test->world, sight, Label)->about.items, ((qn_entity[]){root, base}),
                        2 * sizeof root);
    assert_int_equal(*(const qn_entity *)qn_get_link_id(
                         test->world, root, info_of(test, "Guards")->component, base, sizeof root),
                     sight);
}

static void each_spawn_refers_to_its_own_entities_and_takes_overrides(void **state) {
    fixture *test = *state;
    qn_entity base = 0;
    qn_prefab *prefab = load_turret(test, &base);
    assert_int_equal(qn_world_get_stats(test->world).entities, 1);
    qn_entity first = qn_prefab_spawn(test->world, prefab);
    Gun gun = *qn_prefab_get(prefab, Gun);
    gun.ammo = 1;
    qn_entity second = qn_prefab_spawn(test->world, prefab, QN(Gun, gun), QN(Armed));
    assert_turret(test, first, base, 6);
    assert_turret(test, second, base, 1);
    assert_true(qn_has(test->world, second, Armed) && !qn_has(test->world, first, Armed));
    assert_null(qn_prefab_get(prefab, Label));
    assert_int_equal(qn_scenes(test->world, NULL, 0), 0);

    qn_despawn(test->world, base);
    assert_false(qn_has_id(test->world, qn_prefab_spawn(test->world, prefab),
                           info_of(test, "Guards")->component));
    qn_prefab_destroy(prefab);
}

static void spawn_from_system(qn_iter *it, void *prefab) {
    for (size_t i = 0; i < it->count; i++) {
        assert_int_not_equal(qn_prefab_spawn(it->world, prefab), 0);
    }
}

static void a_queued_spawn_outlives_its_prefab(void **state) {
    fixture *test = *state;
    qn_entity base = 0;
    qn_prefab *prefab = load_turret(test, &base);
    qn_system_add(test->world, &(qn_system_desc){.name = "build",
                                                 .query = "Name",
                                                 .batch = spawn_from_system,
                                                 .context = prefab});
    assert_ok(qn_step(test->world, 1));
    assert_int_equal(qn_world_get_stats(test->world).entities, 4);
    qn_defer_begin(test->world);
    qn_entity root = qn_prefab_spawn(test->world, prefab);
    assert_refused(test, qn_prefab_reload(prefab, &(qn_scene_desc){.text = turret}), QN_ERROR_STATE,
                   "cannot be queued");
    qn_prefab_destroy(prefab);
    assert_false(qn_alive(test->world, root));
    assert_ok(qn_defer_end(test->world));
    assert_turret(test, root, base, 6);
}

static void a_reload_affects_later_spawns_and_a_failed_one_none(void **state) {
    fixture *test = *state;
    qn_entity host = qn_spawn(test->world);
    qn_prefab *prefab = qn_prefab_load(
        test->world,
        &(qn_scene_desc){.text = "types: {T: {a: i8}}\nentities: {e: {T: 1}}", .under = host});
    qn_prefab *other = qn_prefab_load(
        test->world, &(qn_scene_desc){.text = "resources: {T: 4}\nentities: {o: {T: 5}}"});
    qn_entity first = qn_prefab_spawn(test->world, prefab);
    assert_ok(qn_prefab_reload(
        prefab,
        &(qn_scene_desc){.text = "types: {T: {s: string, a: f32}}\nentities: {f: {T: [x, 2]}}"}));
    const char *const faulty[][2] = {
        {"entities: {a: , b: }", ":1:17: a prefab has one top-level entity, and 'b' is a second"},
        {"", "this has none"}};
    for (size_t i = 0; i < COUNT_OF(faulty); i++) {
        assert_refused(test, qn_prefab_reload(prefab, &(qn_scene_desc){.text = faulty[i][0]}),
                       QN_ERROR_INVALID, faulty[i][1]);
    }
    assert_null(qn_prefab_load(
        test->world,
        &(qn_scene_desc){.text = "entities: {r: , a: {ChildOf: b}, b: {ChildOf: a}}"}));
    assert_reported(test, QN_ERROR_CYCLE, "closes a cycle");
    assert_component(test, qn_prefab_spawn(test->world, prefab), "T", "{s: \"x\", a: 2}");
    assert_component(test, first, "T", "{s: \"\", a: 1}");
    assert_component(test, qn_prefab_spawn(test->world, other), "T", "{s: \"\", a: 5}");
    assert_component(test, qn_resource_entity_id(test->world, info_of(test, "T")->component), "T",
                     "{s: \"\", a: 4}");
    assert_children(test, host, "e f");
    qn_prefab_destroy(prefab);
    qn_prefab_destroy(other);
}

static void count_whole(const qn_event *event, void *count) {
    *(int *)count += qn_source_count(event->world, event->entity, ChildOf) == 2;
}

static void loading_and_spawning_fail_cleanly_at_every_allocation(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Gun, Label, Armed);
    int whole = 0;
    qn_observer_add(test->world, &(qn_observer_desc){.on = QN_ON_ADD,
                                                     .component = QN_ID(Gun),
                                                     .callback = count_whole,
                                                     .context = &whole});
    qn_scene_binding base = {"base", qn_spawn(test->world)};
    qn_prefab *prefab = NULL;
    qn_entity root = 0;
    for (int spawns = 0; spawns < 2; spawns++) {
        char *before = dump_everything(test->world);
        for (size_t nth = 1;; nth++) {
            allocator_fail(&test->allocator, nth, FAIL_ONCE);
            if (spawns) {
                root = qn_prefab_spawn(test->world, prefab, QN(Name, {"mine"}));
            } else {
                prefab = qn_prefab_load(
                    test->world,
                    &(qn_scene_desc){.text = turret, .bindings = &base, .binding_count = 1});
            }
            allocator_recover(&test->allocator);
            if (spawns ? root != 0 : prefab != NULL) {
                assert_true(nth > 4);
                break;
            }
            assert_reported(test, QN_ERROR_MEMORY, "memory");
            char *after = dump_everything(test->world);
            assert_same_text(after, before);
            free(after);
        }
        free(before);
    }
    assert_turret(test, root, base.entity, 6);
    assert_int_equal(qn_entity_slot(root), 1);
    assert_int_equal(whole, 1);
    qn_prefab_destroy(prefab);
}

static void count_event(const qn_event *event, void *count) {
    *(int *)count += qn_has(event->world, event->entity, Name);
}

// A spawn whose tables have room takes a shortcut, unless a log hears of spawns.
static void many_spawns_are_alike_with_and_without_the_shortcut(void **state) {
    (void)state;
    char *dumps[2];
    for (int logged = 0; logged < 2; logged++) {
        fixture test;
        fixture_open(&test, NULL);
        qn_entity base = 0;
        qn_prefab *prefab = load_turret(&test, &base);
        if (logged) {
            assert_non_null(qn_log_create(test.world, &(qn_log_desc){.spawns = true}));
        }
        int links = 0;
        assert_ok(qn_observer_add(test.world, &(qn_observer_desc){.on = QN_ON_LINK,
                                                                  .component = QN_ID(ChildOf),
                                                                  .callback = count_event,
                                                                  .context = &links}));
        qn_query *added = fixture_query(&test, "+Gun");
        for (int i = 0; i < 100; i++) {
            qn_entity root = 0;
            for (size_t nth = 1; root == 0; nth++) {
                const size_t before = qn_world_get_stats(test.world).entities;
                allocator_fail(&test.allocator, nth, FAIL_ONCE);
                root = i % 3 == 0 ? qn_prefab_spawn(test.world, prefab, QN(Label), QN(Armed))
                                  : qn_prefab_spawn(test.world, prefab);
                allocator_recover(&test.allocator);
                if (root == 0) {
                    assert_reported(&test, QN_ERROR_MEMORY, "memory");
                    assert_int_equal(qn_world_get_stats(test.world).entities, before);
                }
            }
            assert_turret(&test, root, base, 6);
            size_t fresh = 0;
            for (qn_iter it = qn_query_iter(added); qn_next(&it);) {
                fresh += it.count;
            }
            assert_int_equal(fresh, 1);
            if (i % 4 == 0) {
                assert_ok(qn_despawn(test.world, root));
            }
        }
        assert_int_equal(links, 200);
        dumps[logged] = dump_everything(test.world);
        qn_prefab_destroy(prefab);
        fixture_close(&test);
    }
    assert_same_text(dumps[0], dumps[1]);
    free(dumps[0]);
    free(dumps[1]);
}

static void a_prefab_may_be_destroyed_after_its_world(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    qn_entity base = 0;
    qn_prefab *prefab = load_turret(test, &base);
    assert_turret(test, qn_prefab_spawn(world, prefab), base, 6);
    qn_world_destroy(world);
    test->world = NULL;

    assert_int_equal(qn_prefab_spawn(world, prefab), 0);
    assert_reported(test, QN_ERROR_STATE, "destroyed");
    assert_refused(test, qn_prefab_reload(prefab, NULL), QN_ERROR_STATE, "destroyed");
    qn_prefab_destroy(prefab);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(each_spawn_refers_to_its_own_entities_and_takes_overrides),
        cmocka_unit_test(many_spawns_are_alike_with_and_without_the_shortcut),
        WORLD_TEST(a_queued_spawn_outlives_its_prefab),
        WORLD_TEST(a_prefab_may_be_destroyed_after_its_world),
        WORLD_TEST(a_reload_affects_later_spawns_and_a_failed_one_none),
        WORLD_TEST(loading_and_spawning_fail_cleanly_at_every_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
