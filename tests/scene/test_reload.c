#include "loading.h"

#include <stdlib.h>
#include <string.h>

QN_COMPONENT(Target, (qn_entity, who));
QN_COMPONENT(Squad, (qn_entity, members, QN_LIST), (int32_t, morale));
QN_COMPONENT(Health, (float, hp), (float, max));
QN_COMPONENT(Body, (float, mass), (int32_t, handle));
QN_TAG(Solid);

static qn_entity named(fixture *test, const char *name, qn_entity parent) {
    qn_entity entity = qn_spawn(test->world, QN(Name, {name}));
    assert_ok(parent != 0 ? qn_link(test->world, entity, ChildOf, parent) : QN_OK);
    return entity;
}

static void a_reference_that_the_game_made_is_never_translated(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    QN_REGISTER(world, Target, Squad);
    // In an empty world, the scene's first entities would have these slots.
    qn_entity outsiders[] = {named(test, "x", 0), named(test, "y", 0)};
    qn_scene scene = load(test, "entities: {a: {Target: b, Squad: {members: [b]}}, b: }");
    qn_entity a = find(test, scene, "a");
    qn_entity b = find(test, scene, "b");
    qn_entity members[] = {b, outsiders[0]};
    qn_set(world, a, Target, {outsiders[1]});
    qn_set(world, a, Squad, {{members, 2, 2}, 0});

    reload(test, scene, "entities: {c: , b: , a: {Target: b, Squad: {members: [b], morale: 3}}}");
    assert_int_equal(qn_get(world, a, Target)->who, outsiders[1]);
    const Squad *squad = qn_get(world, a, Squad);
    assert_int_equal(squad->morale, 3);
    assert_int_equal(squad->members.count, 2);
    assert_memory_equal(squad->members.items, members, sizeof members);

    reload(test, scene, "entities: {c: , b: , a: {Target: b, Squad: {members: [c]}}}");
    assert_int_equal(qn_get(world, a, Squad)->members.count, 1);
    assert_int_equal(qn_get(world, a, Squad)->members.items[0], find(test, scene, "c"));
}

static void a_fault_on_the_last_line_changes_nothing(void **state) {
    fixture *test = *state;
    qn_scene scene = load(test, "types: {T: {a: i32}}\nentities:\n  a: {T: 1}\n  b:\n");
    assert_reload_rejected(
        test, scene, "types: {T: {a: i32, b: f32}, U: }\nentities:\n  a: {T: [2]}\n  c: {Tt: }\n",
        QN_ERROR_NOT_FOUND, ":4:7: unknown component 'Tt'");
    assert_reload_rejected(
        test, scene,
        "types: {T: {z: string, a: i64}}\nentities:\n  a: {T: {a: 2}}\n  c: {ChildOf: c}\n",
        QN_ERROR_CYCLE, ":4:16:");
    assert_refused(test, qn_scene_reload(test->world, scene, NULL), QN_ERROR_INVALID,
                   "came from a text");
    assert_refused(test,
                   qn_scene_reload(test->world, scene,
                                   &(qn_scene_desc){.text = "", .under = find(test, scene, "a")}),
                   QN_ERROR_INVALID, "another host");
}

static void note_change(const qn_scene_change *change, void *context) {
    draft_add(context, "%s %s %s; ", qn_scene_change_name(change->kind),
              change->key != NULL ? change->key : "-",
              change->component.name != NULL ? change->component.name : "-");
}

static void assert_applies(fixture *test, qn_scene scene, const char *text, const char *expected) {
    draft report = {0};
    draft_add(&report, "%s", "");
    assert_ok(qn_scene_reload(
        test->world, scene,
        &(qn_scene_desc){.text = text, .on_change = note_change, .context = &report}));
    assert_string_equal(report.text, expected);
    free(report.text);
}

static void the_report_lists_what_was_applied_and_nothing_else_is_a_change(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Health, Target, Solid);
    qn_scene scene =
        load(test, "resources: {Health: [1, 1]}\nentities: {a: {Health: [1, 2], Solid: , children: "
                   "{x: , y: , z: }}, b: {Health: [3, 4], Target: a}}");
    qn_query *changed =
        fixture_query(test, "Entity, allow(QuoinScene) allow(IsResource) (>Health | >Name | "
                            ">Target | >ChildOf | >sources(ChildOf) | >QuoinScene)");
    for (qn_iter it = qn_query_iter(changed); qn_next(&it);) {
    }
    assert_applies(
        test, scene,
        "# only spelt otherwise\nresources: {Health: [1.0, 1]}\nentities: {a: {Solid: , Health: "
        "{max: 2, hp: 1}, children: {x: , y: , z: }}, b: {Health: [3, 4], Target: a}}",
        "");
    assert_int_equal(qn_query_count(changed), 1); // the record, for the file's new content
    assert_applies(test, scene,
                   "entities: {A: {was: a, Health: [1, 2], Target: , children: {y: , x: }}, b: "
                   "{Health: [3, 5], Target: A, children: {z: , n: }}}",
                   "spawn n -; remove - Health; set A Name; add A Target; remove A Solid; set b "
                   "Health; unlink z ChildOf; link z ChildOf; reorder A ChildOf; ");
    assert_null(qn_get_resource(test->world, Health));
}

static void entities_are_matched_by_id_former_key_path_and_then_key(void **state) {
    fixture *test = *state;
    qn_scene scene = load(test, "entities: {a: {id: 1, children: {n: }}, b: {children: {n: }}, c: "
                                "{children: {d: {children: {n: }}}}}");
    const char *const paths[] = {"a", "a/n", "b", "b/n", "c", "c/d", "c/d/n"};
    qn_entity before[COUNT_OF(paths)];
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        before[i] = find(test, scene, paths[i]);
    }
    const char *edited = "entities: {b: {id: 1, children: {n: }}, a: {was: b, children: {n: , d: "
                         "{children: {n: }}}}, c: }";
    const char *const moved[] = {"b", "b/n", "a", "a/n", "c", "a/d", "a/d/n"};
    for (int again = 0; again < 2; again++) {
        (again ? reset : reload)(test, scene, edited);
        for (size_t i = 0; i < COUNT_OF(paths); i++) {
            assert_int_equal(find(test, scene, moved[i]), before[i]);
        }
    }
    reload(test, scene, "entities: {c: {children: {n: }}}");
    assert_false(qn_alive(test->world, before[1]) || qn_alive(test->world, before[3]) ||
                 qn_alive(test->world, before[6]));
}

static void a_child_that_the_game_added_keeps_its_place_and_outlives_its_parent(void **state) {
    fixture *test = *state;
    qn_entity host = named(test, "host", 0);
    qn_scene scene = load_with(
        test, (qn_scene_desc){.text = "entities: {p: {children: {q: {children: {a: , b: , c: }}}}}",
                              .under = host});
    qn_entity q = find(test, scene, "q");
    qn_entity added[] = {named(test, "0", 0), named(test, "1", 0)};
    assert_ok(qn_splice(test->world, q, ChildOf, 0, 0, .entities = &added[0], .count = 1));
    assert_ok(qn_splice(test->world, q, ChildOf, 2, 0, .entities = &added[1], .count = 1));
    reload(test, scene, "entities: {p: {children: {q: {children: {c: , a: , b: }}}}}");
    assert_children(test, q, "0 c a 1 b");

    // The game's order stands while the file only adds.
    qn_entity c = find(test, scene, "c");
    assert_ok(qn_splice(test->world, q, ChildOf, 5, 0, .entities = &c, .count = 1));
    reload(test, scene, "entities: {p: {children: {q: {children: {f: , c: , a: , n: , b: }}}}}");
    assert_children(test, q, "0 f a 1 n b c");
    reset(test, scene, "entities: {p: {children: {q: {children: {f: , c: , a: , n: , b: }}}}}");
    assert_children(test, q, "0 f c a 1 n b");

    qn_scene inner = load_with(test, (qn_scene_desc){.text = "entities: {i: }", .under = q});
    qn_scene empty = load_with(test, (qn_scene_desc){.text = "", .under = q});
    reload(test, scene, "entities: {z: }");
    assert_children(test, host, "0 1 i z");
    assert_false(qn_alive(test->world, inner.record) || qn_alive(test->world, empty.record));
}

static void what_the_game_despawned_stays_dead_until_a_reset(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Target);
    qn_scene scene = load(test, "entities: {a: , b: , c: {Target: a}}");
    qn_despawn(test->world, find(test, scene, "a"));
    const char *edited = "entities: {a: {children: {b: , n: {children: {m: }}}}, c: {Target: a}}";
    reload(test, scene, edited);
    assert_int_equal(
        qn_scene_find(test->world, scene, "a") | qn_scene_find(test->world, scene, "m"), 0);
    assert_int_equal(qn_target(test->world, find(test, scene, "b"), ChildOf), 0);
    reload(test, scene, "entities: {a: {children: {b: , n: }}, c: {Target: a}, m: }");
    assert_true(qn_scene_find(test->world, scene, "m") != 0);
    reset(test, scene, edited);
    assert_children(test, find(test, scene, "a"), "b n");
    assert_int_equal(qn_get(test->world, find(test, scene, "c"), Target)->who,
                     find(test, scene, "a"));
}

static void a_type_of_the_file_migrates_and_one_of_the_program_does_not(void **state) {
    fixture *test = *state;
    qn_scene scene = load(test, "types: {V: {x: i8}, T: {n: i8, v: [V], k: {type: i8, default: "
                                "1}}, Solid: }\nentities: {a: {T: {n: 1, v: [[2]]}}}");
    qn_entity a = find(test, scene, "a");
    qn_entity own = qn_clone(test->world, a);
    *(int8_t *)qn_get_mut_id(test->world, a, info_of(test, "T")->component,
                             info_of(test, "T")->type->size) = 9;
    assert_applies(
        test, scene,
        "types: {T: {v: [V], m: {type: f64, was: n}, k: {type: i8, default: 4}}, V: {x: i16, y: "
        "{type: i8, default: 7}}, Solid: }\nentities: {a: {T: {m: 1, v: [[2]]}}}",
        "migrate - V; migrate - T; set a T; ");
    assert_component(test, a, "T", "{v: [{x: 2, y: 7}], m: 9, k: 4}");
    assert_component(test, own, "T", "{v: [{x: 2, y: 7}], m: 1, k: 1}");
    assert_reload_rejected(test, scene, "types: {T: {v: string}}", QN_ERROR_INVALID,
                           ":1:9: cannot migrate T");

    QN_REGISTER(test->world, Solid);
    reload(test, scene, "types: {Solid: {x: f32}}\nentities: {a: {Solid: 1}}");
    assert_true(qn_has(test->world, a, Solid));
    assert_int_equal(info_of(test, "Solid")->type->size, 0);
}

static void assert_mood(fixture *test, qn_entity entity, const char *expected) {
    assert_value(info_of(test, "M")->type->fields[0].type, value_of(test, entity, "M"), expected);
}

static void a_value_that_no_longer_fits_gives_way_unless_it_is_the_games(void **state) {
    fixture *test = *state;
    const char *const form = "types: {M: {s: {enum: [x, %s]}, who: entity, t: string}}\n"
                             "relations: {R: {fields: {w: %s}}}\nresources: {M: [%s, a, r]}\n"
                             "entities: {a: {M: [%s, a, e], R: {to: a, w: %s}}, %s}";
    draft texts[2] = {{0}};
    draft_add(&texts[0], form, "calm", "f32", "calm", "calm", "1.5", "b: {M: [calm]}");
    draft_add(&texts[1], form, "idle", "i32", "idle", "idle", "2", "");
    qn_scene scene = load(test, texts[0].text);
    qn_entity a = find(test, scene, "a");
    reload(test, scene, texts[1].text);
    assert_mood(test, a, "idle");
    assert_mood(test, qn_resource_entity_id(test->world, info_of(test, "M")->component), "idle");
    assert_int_equal(
        *(const int32_t *)qn_get_link_id(test->world, a, info_of(test, "R")->component, a, 4), 2);

    qn_entity copy = qn_clone(test->world, a);
    assert_reload_rejected(test, scene, texts[0].text, QN_ERROR_NOT_FOUND,
                           "unknown enumerator 'idle'");
    qn_despawn(test->world, copy);
    const qn_component_info *info = info_of(test, "M");
    char *value = qn_get_mut_id(test->world, a, info->component, info->type->size);
    memset(value + info->type->fields[1].offset, 0, sizeof a);
    assert_reload_rejected(test, scene, texts[0].text, QN_ERROR_NOT_FOUND,
                           "unknown enumerator 'idle'");
    reset(test, scene, texts[0].text);
    assert_mood(test, a, "calm");
    free(texts[0].text);
    free(texts[1].text);
}

static void two_instances_of_a_file_follow_its_type(void **state) {
    fixture *test = *state;
    const char *const versions[] = {
        "types: {T: {a: i8}}\nentities: {e: {T: [1]}}",
        "types: {T: {a: i8, b: i8}}\nentities: {e: {T: [1, 2]}}",
        "types: {T: {a: i8, b: i8, c: i8}}\nentities: {e: {T: [1, 2, 3]}}"};
    qn_scene scenes[] = {load(test, versions[0]), load(test, versions[0])};
    for (int version = 1; version < 3; version++) {
        reload(test, scenes[version % 2], versions[version]);
        reload(test, scenes[1 - version % 2], versions[version]);
    }
    assert_component(test, find(test, scenes[0], "e"), "T", "{a: 1, b: 2, c: 3}");
    assert_component(test, find(test, scenes[1], "e"), "T", "{a: 1, b: 2, c: 3}");
}

static void a_relation_keeps_its_options_but_its_data_migrates(void **state) {
    fixture *test = *state;
    qn_scene scene = load(test, "relations: {R: {many: true}}\nentities: {a: {R: [a]}}");
    assert_reload_rejected(test, scene, "relations: {R: }", QN_ERROR_CONFLICT,
                           "cannot change in a running world");
    assert_applies(
        test, scene,
        "relations: {R: {many: true, fields: {w: f32}}}\nentities: {a: {R: [{to: a, w: 2}]}}",
        "migrate - R; set a R; ");
}

static void what_a_dropped_component_required_goes_with_it(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Health);
    qn_register(test->world, Solid, .required = {QN_ID(Health)});
    qn_scene scene =
        load(test, "entities: {a: {Solid: }, b: {Solid: , Health: [1, 2]}, c: {Solid: }}");
    qn_set(test->world, find(test, scene, "c"), Health, {5, 5});
    reset(test, scene, "entities: {a: , b: {Solid: }, c: {Solid: }}");
    assert_false(qn_has(test->world, find(test, scene, "a"), Health));
    assert_component(test, find(test, scene, "b"), "Health", "{hp: 0, max: 0}");
    assert_component(test, find(test, scene, "c"), "Health", "{hp: 5, max: 5}");
}

static void open_body(void *value, void *open) {
    ((Body *)value)->handle = 1 + *(int *)open;
    ++*(int *)open;
}

static void close_body(void *value, void *open) {
    (void)value;
    --*(int *)open;
}

static void a_value_that_cannot_be_copied_is_freed_exactly_once(void **state) {
    fixture *test = *state;
    int open = 0;
    qn_register(test->world, Body,
                .hooks = {.init = open_body, .free = close_body, .context = &open});
    qn_scene scene = load(test, "entities: {a: {Body: {mass: 1}}, b: {Body: {mass: 1}}}");
    reload(test, scene, "entities: {a: {Body: {mass: 2}}, b: {Body: {mass: 1}}, c: {Body: }}");
    assert_exactly(qn_get(test->world, find(test, scene, "a"), Body)->mass, 2);
    assert_int_equal(open, 3);
    assert_ok(qn_scene_unload(test->world, scene));
    assert_int_equal(open, 0);
}

static void bindings_last_and_can_be_replaced(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Target);
    qn_scene_binding bindings[] = {{"p", named(test, "p", 0)}, {"q", named(test, "q", 0)}};
    qn_scene scene = load_with(test, (qn_scene_desc){.text = "entities: {a: {Target: '@p'}}",
                                                     .bindings = bindings,
                                                     .binding_count = 2});
    const char *edited = "entities: {a: {Target: '@q'}, b: {ChildOf: '@p'}}";
    reload(test, scene, edited);
    assert_int_equal(qn_get(test->world, find(test, scene, "a"), Target)->who, bindings[1].entity);
    bindings[1].entity = named(test, "r", 0);
    qn_despawn(test->world, bindings[0].entity);
    assert_ok(qn_scene_reload(
        test->world, scene,
        &(qn_scene_desc){.text = edited, .bindings = &bindings[1], .binding_count = 1}));
    assert_int_equal(qn_get(test->world, find(test, scene, "a"), Target)->who, bindings[1].entity);
    assert_int_equal(qn_scene_find(test->world, scene, "b"), 0);
}

static void unloading_leaves_resources_and_what_the_game_added(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Health);
    qn_entity host = named(test, "host", 0);
    qn_scene scene = load_with(
        test,
        (qn_scene_desc){.text = "resources: {Health: [1, 2]}\nentities: {a: {children: {b: }}}",
                        .under = host});
    qn_scene other = load(test, "");
    named(test, "rider", find(test, scene, "b"));
    qn_scene listed[2];
    assert_int_equal(qn_scenes(test->world, listed, 2), 2);
    assert_int_equal(listed[0].record, scene.record);
    assert_ok(qn_scene_unload(test->world, scene));
    assert_children(test, host, "rider");
    assert_non_null(qn_get_resource(test->world, Health));
    assert_int_equal(qn_scenes(test->world, listed, 2), 1);
    assert_int_equal(listed[0].record, other.record);
    assert_refused(test, qn_scene_unload(test->world, scene), QN_ERROR_DEAD, "unloaded");
}

static void a_queued_reload_happens_in_its_turn(void **state) {
    fixture *test = *state;
    qn_scene scene = load(test, "types: {T: }\nentities: {a: }");
    qn_defer_begin(test->world);
    reload(test, scene, "types: {T: }\nentities: {b: }");
    assert_int_equal(qn_scene_find(test->world, scene, "b"), 0);
    assert_ok(qn_defer_end(test->world));
    find(test, scene, "b");
    qn_defer_begin(test->world);
    reload(test, scene, "types: {T: {x: f32}}");
    assert_ok(qn_scene_unload(test->world, scene));
    reload(test, scene, "entities: {c: }");
    assert_refused(test, qn_defer_end(test->world), QN_ERROR_STATE, "cannot migrate");
    assert_int_equal(qn_world_get_stats(test->world).entities, 0);
}

static void a_cloned_host_has_an_instance_of_its_own(void **state) {
    fixture *test = *state;
    qn_entity host = named(test, "host", 0);
    QN_REGISTER(test->world, Target);
    load_with(test, (qn_scene_desc){.text = "entities: {a: {Target: a}}", .under = host});
    qn_entity copy = qn_clone(test->world, host);
    qn_scene scenes[2];
    assert_int_equal(qn_scenes(test->world, scenes, 2), 2);
    assert_applies(test, scenes[1], "entities: {a: {Target: a}, b: }", "spawn b -; ");
    assert_children(test, host, "a");
    assert_children(test, copy, "a b");
}

static void a_type_that_comes_back_is_still_the_files(void **state) {
    fixture *test = *state;
    qn_scene scene = load(test, "types: {T: {a: i8}}\nentities: {e: {T: 1}}");
    reload(test, scene, "entities: {e: }");
    reload(test, scene, "entities: {f: }");
    reload(test, scene, "types: {T: {a: i8, b: i8}}\nentities: {f: {T: [1, 2]}}");
    assert_component(test, find(test, scene, "f"), "T", "{a: 1, b: 2}");
}

static void what_the_games_component_requires_stays(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Health);
    qn_register(test->world, Solid, .required = {QN_ID(Health)});
    qn_register(test->world, Target, .required = {QN_ID(Health)});
    qn_scene scene = load(test, "entities: {a: {Solid: }, b: {Solid: }}");
    qn_set(test->world, find(test, scene, "a"), Target, {0});
    reload(test, scene, "entities: {a: , b: }");
    assert_true(qn_has(test->world, find(test, scene, "a"), Health));
    assert_false(qn_has(test->world, find(test, scene, "b"), Health));
}

static void an_entity_that_cannot_be_spawned_is_not_the_same_as_none(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Target);
    qn_scene scene = load(test, "entities: {p: , q: {children: {a: {Target: null}}}}");
    qn_entity a = find(test, scene, "a");
    qn_despawn(test->world, find(test, scene, "p"));
    qn_set(test->world, a, Target, {a});
    reload(test, scene, "entities: {p: {children: {n: {children: {a: {Target: n}}}}}, q: }");
    assert_int_equal(qn_get(test->world, a, Target)->who, 0);
    assert_children(test, find(test, scene, "q"), "a");
    qn_set(test->world, a, Target, {a});
    reload(test, scene, "entities: {p: {children: {n: }}, q: , a: {Target: n}}");
    assert_int_equal(qn_get(test->world, a, Target)->who, a);
    assert_children(test, find(test, scene, "q"), "");
    reload(test, scene, "entities: {p: , n: , q: , a: {Target: n}}");
    assert_int_equal(qn_get(test->world, a, Target)->who, find(test, scene, "n"));
}

static void a_new_file_that_drops_and_changes_gives_what_a_fresh_load_does(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Health, Solid);
    qn_scene scene = load(test, "entities: {a: {Health: [1, 2], Solid: }, b: {Health: [3, 4]}}");
    qn_entity a = find(test, scene, "a");
    qn_entity b = find(test, scene, "b");
    reload(test, scene, "entities: {a: {Health: [5]}}");
    assert_false(qn_alive(test->world, b) || qn_has(test->world, a, Solid));
    assert_component(test, a, "Health", "{hp: 5, max: 0}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_reference_that_the_game_made_is_never_translated),
        WORLD_TEST(a_fault_on_the_last_line_changes_nothing),
        WORLD_TEST(the_report_lists_what_was_applied_and_nothing_else_is_a_change),
        WORLD_TEST(entities_are_matched_by_id_former_key_path_and_then_key),
        WORLD_TEST(a_child_that_the_game_added_keeps_its_place_and_outlives_its_parent),
        WORLD_TEST(what_the_game_despawned_stays_dead_until_a_reset),
        WORLD_TEST(a_type_of_the_file_migrates_and_one_of_the_program_does_not),
        WORLD_TEST(a_value_that_no_longer_fits_gives_way_unless_it_is_the_games),
        WORLD_TEST(two_instances_of_a_file_follow_its_type),
        WORLD_TEST(a_relation_keeps_its_options_but_its_data_migrates),
        WORLD_TEST(what_a_dropped_component_required_goes_with_it),
        WORLD_TEST(a_value_that_cannot_be_copied_is_freed_exactly_once),
        WORLD_TEST(bindings_last_and_can_be_replaced),
        WORLD_TEST(unloading_leaves_resources_and_what_the_game_added),
        WORLD_TEST(a_queued_reload_happens_in_its_turn),
        WORLD_TEST(a_cloned_host_has_an_instance_of_its_own),
        WORLD_TEST(a_type_that_comes_back_is_still_the_files),
        WORLD_TEST(what_the_games_component_requires_stays),
        WORLD_TEST(an_entity_that_cannot_be_spawned_is_not_the_same_as_none),
        WORLD_TEST(a_new_file_that_drops_and_changes_gives_what_a_fresh_load_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
