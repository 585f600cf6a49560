#include "loading.h"

#include <stdlib.h>

QN_COMPONENT(Target, (qn_entity, who));
QN_COMPONENT(Squad, (Target, leader), (qn_entity, flanks, 2), (qn_entity, members, QN_LIST));
QN_COMPONENT(Likes, (float, weight), (qn_entity, because));
QN_TAG(Portal);

static qn_entity target_of(fixture *test, qn_scene scene, const char *path) {
    return qn_get(test->world, find(test, scene, path), Target)->who;
}

static void an_entity_is_named_by_its_key_unless_it_says_otherwise(void **state) {
    fixture *test = *state;
    qn_scene scene = load(test, "entities:\n"
                                "  ann: {id: 7, was: anne}\n"
                                "  bob: {Name: Robert}\n"
                                "  cy: {Name: null}\n"
                                "  di: {Name: 'null'}\n");
    assert_string_equal(qn_get(test->world, find(test, scene, "ann"), Name)->value, "ann");
    assert_string_equal(qn_get(test->world, find(test, scene, "bob"), Name)->value, "Robert");
    assert_false(qn_has(test->world, find(test, scene, "cy"), Name));
    assert_string_equal(qn_get(test->world, find(test, scene, "di"), Name)->value, "null");
    assert_int_equal(qn_query_count(fixture_query(test, "Entity")), 4);
}

static void children_keep_the_order_of_the_file(void **state) {
    fixture *test = *state;
    qn_scene scene = load(test, "entities:\n"
                                "  late: {ChildOf: top}\n"
                                "  top: {children: {z: , a: {children: {deep: }}, m: }}\n");
    assert_children(test, find(test, scene, "top"), "z a m late");
    assert_int_equal(qn_lookup(test->world, 0, "top/a/deep"), find(test, scene, "deep"));
}

static void a_reference_is_a_path_first_and_then_a_unique_key(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Target);
    qn_scene scene =
        load(test, "entities:\n"
                   "  top: {Target: hand}\n"
                   "  path: {Target: bob/hand}\n"
                   "  bare: {Target: ring}\n"
                   "  slash: {Target: 'a\\/b'}\n"
                   "  at: {Target: '\\@home'}\n"
                   "  none: {Target: {who: null}}\n"
                   "  bob: {children: {hand: {children: {ring: , a/b: , '@home': }}}}\n"
                   "  hand:\n");
    assert_int_equal(target_of(test, scene, "top"), qn_lookup(test->world, 0, "hand"));
    assert_int_equal(target_of(test, scene, "path"), qn_lookup(test->world, 0, "bob/hand"));
    assert_int_equal(target_of(test, scene, "bare"), qn_lookup(test->world, 0, "bob/hand/ring"));
    assert_int_equal(target_of(test, scene, "slash"), find(test, scene, "bob/hand/a\\/b"));
    assert_int_equal(target_of(test, scene, "at"), find(test, scene, "bob/hand/@home"));
    assert_int_equal(target_of(test, scene, "none"), 0);
    assert_int_equal(qn_scene_find(test->world, scene, "hand/ring"), 0);
}

static void references_are_translated_wherever_they_stand(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Target, Squad);
    qn_entity player = qn_spawn(test->world);
    qn_scene scene = load_with(
        test,
        (qn_scene_desc){
            .text = "relations: {Likes: {many: true, fields: {weight: f32, because: entity}}}\n"
                    "resources: {Target: b}\n"
                    "entities:\n"
                    "  a:\n"
                    "    Squad: {leader: b, flanks: [null, a], members: [b, '@player']}\n"
                    "    Likes: ['@player', {to: b, weight: 2, because: a}]\n"
                    "  b:\n",
            .bindings = &(qn_scene_binding){"player", player},
            .binding_count = 1});
    qn_entity a = find(test, scene, "a");
    qn_entity b = find(test, scene, "b");
    const Squad *squad = qn_get(test->world, a, Squad);
    assert_int_equal(squad->leader.who, b);
    assert_memory_equal(squad->flanks, ((qn_entity[]){0, a}), sizeof squad->flanks);
    assert_int_equal(squad->members.count, 2);
    assert_memory_equal(squad->members.items, ((qn_entity[]){b, player}), 2 * sizeof a);
    assert_int_equal(qn_get_resource(test->world, Target)->who, b);
    assert_int_equal(qn_target(test->world, a, Likes), player);
    assert_exactly(qn_get_link(test->world, a, Likes, b)->weight, 2);
    assert_int_equal(qn_get_link(test->world, a, Likes, b)->because, a);
}

static void a_handle_in_a_registered_default_is_not_translated(void **state) {
    fixture *test = *state;
    qn_entity outsider = qn_spawn(test->world);
    qn_register(test->world, Squad, .fields = {{.name = "leader", QN_DEFAULT(Target, {outsider})}});
    qn_scene scene = load(test, "entities: {a: {Squad: {members: [b]}}, b: }");
    assert_int_equal(qn_get(test->world, find(test, scene, "a"), Squad)->leader.who, outsider);
}

static void a_binding_must_be_given_and_alive(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Target);
    qn_scene_binding binding = {"player", qn_spawn(test->world)};
    qn_scene_desc desc = {
        .text = "entities: {a: {Target: '@playr'}}", .bindings = &binding, .binding_count = 1};
    assert_rejected_with(test, desc, QN_ERROR_NOT_FOUND,
                         ":1:24: unknown binding 'playr'; did you mean 'player'?");
    desc.allow_unbound = true;
    assert_int_equal(target_of(test, load_with(test, desc), "a"), 0);
    assert_ok(qn_despawn(test->world, binding.entity));
    desc.text = "entities: {a: {Target: '@player'}}";
    assert_rejected_with(test, desc, QN_ERROR_DEAD, "'@player' is bound to a dead entity");
}

static void instances_under_hosts_share_nothing_and_go_with_them(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Target);
    qn_scene_desc desc = {.text = "entities: {b: {Target: a}, a: }"};
    desc.under = qn_spawn(test->world);
    qn_scene kept = load_with(test, desc);
    size_t before = qn_world_get_stats(test->world).entities;
    desc.under = qn_spawn(test->world);
    qn_scene gone = load_with(test, desc);
    assert_children(test, desc.under, "b a");
    assert_int_equal(target_of(test, gone, "b"), qn_lookup(test->world, desc.under, "a"));
    assert_ok(qn_despawn(test->world, desc.under));
    assert_int_equal(qn_world_get_stats(test->world).entities, before);
    assert_int_equal(target_of(test, kept, "b"), find(test, kept, "a"));
    assert_int_equal(qn_scene_find(test->world, gone, "a"), 0);
    assert_reported(test, QN_ERROR_DEAD, "has gone");
    assert_rejected_with(test, desc, QN_ERROR_DEAD, "the host entity is dead");
    assert_ok(qn_despawn(test->world, find(test, kept, "a")));
    assert_int_equal(qn_scene_find(test->world, kept, "a"), 0);
}

static void a_relation_takes_its_options_from_the_file(void **state) {
    fixture *test = *state;
    load(test, "relations: {Holds: {owned: true, acyclic: true}, Near: }");
    qn_component_options holds = info_of(test, "Holds")->is;
    qn_component_options near = info_of(test, "Near")->is;
    assert_true(holds.relation && holds.owned && holds.acyclic && !holds.many);
    assert_true(near.relation && !near.owned && !near.acyclic && !near.many);
}

static void anchors_aliases_and_merge_keys_work(void **state) {
    fixture *test = *state;
    qn_scene scene = load(test, "types: {A: {x: i32, y: i32}, B: {x: i32}}\n"
                                "entities:\n"
                                "  one: &one {A: &a {x: &n 1, y: 2}, B: 3, children: {kid: }}\n"
                                "  two: &two {B: *n, Name: second}\n"
                                "  both: {A: {y: 5, <<: *a}, <<: [*two, *one]}\n");
    qn_entity both = find(test, scene, "both");
    assert_component(test, both, "A", "{x: 1, y: 5}");
    assert_component(test, both, "B", "{x: 1}");
    assert_component(test, both, "Name", "{value: \"second\"}");
    assert_int_not_equal(find(test, scene, "both/kid"), find(test, scene, "one/kid"));
}

static void open_portal(const qn_event *event, void *context) {
    (void)context;
    char text[] = "entities: {beyond: {Target: '@door'}}";
    qn_scene_desc desc = {.text = text,
                          .under = event->entity,
                          .bindings = &(qn_scene_binding){"door", event->entity},
                          .binding_count = 1};
    assert_ok(qn_scene_load(event->world, &desc, NULL));
    qn_spawn(event->world, QN(Name, {"witness"}));
}

static void an_observer_may_spawn_and_load_during_a_load(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Portal, Target);
    qn_observer_desc observer = {
        .on = QN_ON_ADD, .component = QN_ID(Portal), .callback = open_portal};
    assert_ok(qn_observer_add(test->world, &observer));
    qn_scene scene = load(test, "entities: {door: {Portal: }}");
    qn_entity beyond = qn_lookup(test->world, 0, "door/beyond");
    assert_int_equal(qn_get(test->world, beyond, Target)->who, find(test, scene, "door"));
    assert_int_not_equal(qn_lookup(test->world, 0, "witness"), 0);
}

static void a_queued_load_that_is_dropped_leaks_nothing(void **state) {
    fixture *test = *state;
    qn_spawn(test->world);
    qn_iter it = qn_query_iter(fixture_query(test, "Entity"));
    assert_true(qn_next(&it));
    assert_ok(qn_scene_load(it.world, &(qn_scene_desc){.text = "entities: {a: }"}, NULL));
    assert_int_equal(qn_lookup(test->world, 0, "a"), 0);
}

static void many_siblings_and_a_long_chain_resolve(void **state) {
    fixture *test = *state;
    const int count = 20000;
    QN_REGISTER(test->world, Target);
    draft text = {0};
    draft_add(&text, "entities:\n  e0:\n");
    for (int i = 1; i < count; i++) {
        draft_add(&text, "  e%d: {ChildOf: e%d, Target: e%d}\n", i, i - 1, count - i);
    }
    qn_scene scene = load(test, text.text);
    assert_int_equal(target_of(test, scene, "e1"), find(test, scene, "e19999"));
    assert_int_equal(qn_target(test->world, find(test, scene, "e777"), ChildOf),
                     find(test, scene, "e776"));
    draft_add(&text, "  e15000:\n");
    assert_refused(test, qn_scene_load(test->world, &(qn_scene_desc){.text = text.text}, NULL),
                   QN_ERROR_CONFLICT, ":20002:3: repeated key 'e15000'; it is first on line 15002");
    free(text.text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(an_entity_is_named_by_its_key_unless_it_says_otherwise),
        WORLD_TEST(children_keep_the_order_of_the_file),
        WORLD_TEST(a_reference_is_a_path_first_and_then_a_unique_key),
        WORLD_TEST(references_are_translated_wherever_they_stand),
        WORLD_TEST(a_handle_in_a_registered_default_is_not_translated),
        WORLD_TEST(a_binding_must_be_given_and_alive),
        WORLD_TEST(instances_under_hosts_share_nothing_and_go_with_them),
        WORLD_TEST(a_relation_takes_its_options_from_the_file),
        WORLD_TEST(anchors_aliases_and_merge_keys_work),
        WORLD_TEST(an_observer_may_spawn_and_load_during_a_load),
        WORLD_TEST(a_queued_load_that_is_dropped_leaks_nothing),
        WORLD_TEST(many_siblings_and_a_long_chain_resolve),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
