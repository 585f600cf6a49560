// What a save holds, and how it is spelt.
#include "saving.h"
#include "world/component/origin.h"

#include <stdlib.h>
#include <string.h>

QN_COMPONENT(Health, (float, hp));
QN_COMPONENT(Target, (qn_entity, who));
QN_COMPONENT(Orders, (qn_entity, pair, 2), (qn_entity, queue, QN_LIST), (Target, inner));
QN_TAG(Likes);
typedef struct Body {
    void *pointer;
} Body;
QN_OPAQUE(Body);
QN_COMPONENT(Sprite, (int32_t, frame), (Body, cache));

static const qn_scene_save_desc whole = {0};

static qn_entity named(fixture *test, const char *name, qn_entity parent) {
    qn_entity entity = qn_spawn(test->world, QN(Name, {name}));
    assert_ok(parent != 0 ? qn_link(test->world, entity, ChildOf, parent) : QN_OK);
    return entity;
}

static const char camp[] =
    "types:\n"
    "  Stop: {at: entity, mood: {enum: {calm: 1, 'no': 5}}}\n"
    "  Route: {stops: [Stop], speed: {type: [f32, 2], default: [1, .inf], was: pace}}\n"
    "  Unused: {}\n"
    "relations: {Trusts: {many: true, fields: {level: u64}}}\n"
    "resources: {Stop: [axe]}\n"
    "entities:\n"
    "  chief: {Name: a/b, Disabled: , children: {axe: }}\n"
    "  scout: {Trusts: [chief, {to: axe, level: 18446744073709551615}], Route: [[[axe, 'no'], "
    "[]]]}\n";

static void a_world_is_saved_with_its_types(void **state) {
    load(*state, camp);
    assert_saves(*state, whole,
                 "quoin: 1\n"
                 "types:\n"
                 "  Route:\n"
                 "    stops: [Stop]\n"
                 "    speed: {type: [f32, 2], default: [1, .inf], was: pace}\n"
                 "  Stop:\n"
                 "    at: entity\n"
                 "    mood: {enum: {calm: 1, \"no\": 5}}\n"
                 "  Unused: {}\n"
                 "relations:\n"
                 "  Trusts:\n"
                 "    many: true\n"
                 "    fields:\n"
                 "      level: u64\n"
                 "resources:\n"
                 "  Stop: {at: \"a\\\\/b/axe\", mood: calm}\n"
                 "entities:\n"
                 "  a/b:\n"
                 "    Disabled: {}\n"
                 "    children:\n"
                 "      axe: {}\n"
                 "  scout:\n"
                 "    Route:\n"
                 "      stops:\n"
                 "        - {at: \"a\\\\/b/axe\", mood: \"no\"}\n"
                 "        - {at: null, mood: calm}\n"
                 "      speed: [1, .inf]\n"
                 "    Trusts:\n"
                 "      - {to: \"a\\\\/b\", level: 0}\n"
                 "      - {to: \"a\\\\/b/axe\", level: 18446744073709551615}\n",
                 "");
}

static void json_has_the_same_lines(void **state) {
    load(*state, "types: {Range: {ends: [f32]}}\n"
                 "entities: {a: {Range: [-.inf, .nan, -0], children: {b: }}}");
    assert_saves(*state, (qn_scene_save_desc){.json = true},
                 "{\n"
                 "  \"quoin\": 1,\n"
                 "  \"types\": {\n"
                 "    \"Range\": {\n"
                 "      \"ends\": [\"f32\"]\n"
                 "    }\n"
                 "  },\n"
                 "  \"entities\": {\n"
                 "    \"a\": {\n"
                 "      \"Range\": {\"ends\": [\"-Infinity\", \"NaN\", -0]},\n"
                 "      \"children\": {\n"
                 "        \"b\": {}\n"
                 "      }\n"
                 "    }\n"
                 "  }\n"
                 "}\n",
                 "");
}

static void an_empty_world_is_its_version(void **state) {
    assert_saves(*state, whole, "quoin: 1\n", "");
}

static void siblings_of_one_name_are_numbered_around_real_names(void **state) {
    fixture *test = *state;
    qn_entity hall = qn_spawn(test->world);
    named(test, "entity", 0);
    static const char *const names[] = {"door", "door", "door~2", "door", "", "caf\xE9"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        named(test, names[i], hall);
    }
    assert_saves(test, whole,
                 "quoin: 1\n"
                 "entities:\n"
                 "  entity~2:\n"
                 "    Name: null\n"
                 "    children:\n"
                 "      door: {}\n"
                 "      door~3:\n"
                 "        Name: door\n"
                 "      door~2: {}\n"
                 "      door~4:\n"
                 "        Name: door\n"
                 "      entity:\n"
                 "        Name: \"\"\n"
                 "      entity~2:\n"
                 "        Name: !!binary \"Y2Fm6Q==\"\n"
                 "  entity: {}\n",
                 "");
    assert_null(qn_scene_save_text(test->world, &(qn_scene_save_desc){.json = true}));
    assert_reported(test, QN_ERROR_INVALID, "'caf\\xE9' is not UTF-8");
}

static void a_reference_to_what_is_left_out_never_finds_a_stranger(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Target);
    qn_entity y = named(test, "y", 0);
    qn_entity x = qn_spawn(test->world, QN(Name, {"x"}), QN(Target, {y}));
    saved result = save_with(test, (qn_scene_save_desc){.root = x});
    assert_string_equal(result.warnings,
                        "x: Target: the reference to y is saved as null, since that is left out\n");
    fixture other;
    fixture_open(&other, NULL);
    assert_true(named(&other, "y", 0) == y);
    assert_component(&other, find(&other, load(&other, result.text), "x"), "Target", "{who: null}");
    fixture_close(&other);
    saved_free(&result);

    assert_ok(qn_despawn(test->world, y));
    assert_int_equal(qn_entity_slot(named(test, "heir", 0)), qn_entity_slot(y));
    result = save_with(test, whole);
    assert_contains(result.text, "Target: {who: null}");
    assert_string_equal(result.warnings, "");
    saved_free(&result);
}

static void references_everywhere_follow_their_entities_to_other_handles(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Target, Orders);
    qn_entity a = named(test, "a", 0);
    qn_entity b = named(test, "b", a);
    qn_entity c = named(test, "c", b);
    qn_entity d = named(test, "d", 0);
    assert_ok(qn_set_resource(test->world, Target, {a}));
    assert_ok(qn_set(test->world, d, Orders, {{0, b}, {&c, 1, 1}, {d}}));
    saved result = save_with(test, whole);

    fixture other;
    fixture_open(&other, NULL);
    QN_REGISTER(other.world, Target, Orders);
    for (int i = 0; i < 7; i++) {
        qn_spawn(other.world);
    }
    qn_scene scene = load(&other, result.text);
    const Orders *orders = qn_get(other.world, find(&other, scene, "d"), Orders);
    assert_true(find(&other, scene, "a") != a);
    assert_true(qn_get_resource(other.world, Target)->who == find(&other, scene, "a"));
    assert_true(orders->pair[0] == 0 && orders->pair[1] == find(&other, scene, "b"));
    assert_true(orders->queue.count == 1 && orders->queue.items[0] == find(&other, scene, "c"));
    assert_true(orders->inner.who == find(&other, scene, "d"));
    fixture_close(&other);
    saved_free(&result);
}

static const char family[] =
    "types: {Health: {hp: f32}, Target: {who: entity}}\n"
    "relations: {Likes: }\n"
    "resources: {Health: 9, Target: }\n"
    "entities:\n"
    "  a: {Health: 1, children: {b: {Likes: a, children: {c: {Health: 3}}}}}\n";

static void a_subtree_comes_away_from_its_parent_without_resources(void **state) {
    fixture *test = *state;
    qn_scene_save_desc desc = {.root = find(test, load(test, family), "b")};
    assert_saves(test, desc,
                 "quoin: 1\ntypes:\n  Health:\n    hp: f32\n"
                 "entities:\n  b:\n    children:\n      c:\n        Health: {hp: 3}\n",
                 "a/b: Likes: the link to a is not saved, since that is left out\n");
    assert_ok(qn_despawn(test->world, desc.root));
    assert_null(qn_scene_save_text(test->world, &desc));
    assert_reported(test, QN_ERROR_DEAD, "the root entity is dead");
}

static void a_query_gives_its_matches_and_keeps_its_changes(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Health);
    qn_component health = QN_ID(Health);
    qn_scene_save_desc desc = {.query = fixture_query(test, "Entity, >Health"),
                               .resources = {.allow = &health, .allow_count = 1}};
    load(test, family);
    assert_saves(test, desc,
                 "quoin: 1\ntypes:\n  Health:\n    hp: f32\nresources:\n  Health: {hp: 9}\n"
                 "entities:\n  a:\n    Health: {hp: 1}\n  c:\n    Health: {hp: 3}\n",
                 "a/b/c: ChildOf: the link to a/b is not saved, since that is left out\n");
    assert_int_equal(qn_query_count(desc.query), 2);
    desc.query = fixture_query(test, "Entity, Health.hp < $most");
    assert_null(qn_scene_save_text(test->world, &desc));
    assert_reported(test, QN_ERROR_STATE, "most");
}

static void lists_allow_and_deny_components_and_resources(void **state) {
    fixture *test = *state;
    load(test, family);
    qn_component some[] = {QN_ID(Likes), QN_ID(Health), QN_ID(Name), QN_ID(ChildOf)};
    qn_scene_save_desc desc = {.components = {some, 2, some + 1, 1},
                               .resources = {NULL, 0, some + 1, 1}};
    assert_saves(test, desc,
                 "quoin: 1\ntypes:\n  Target:\n    who: entity\nrelations:\n  Likes: {}\n"
                 "resources:\n  Target: {who: null}\n"
                 "entities:\n  a:\n    children:\n      b:\n        Likes: a\n"
                 "        children:\n          c: {}\n",
                 "");
    desc = (qn_scene_save_desc){.components = {some, 0, some + 2, 2}, .resources = {.allow = some}};
    assert_saves(test, desc,
                 "quoin: 1\nentities:\n  entity:\n    Name: null\n  entity~2:\n    Name: null\n"
                 "  entity~3:\n    Name: null\n",
                 "");
}

static void what_is_not_for_saving_stays_out(void **state) {
    fixture *test = *state;
    assert_int_not_equal(qn_receiver_add(test->world, QN_RECEIVER_CLIENT), 0);
    qn_register(test->world, Body, .is.transient = true);
    qn_register(test->world, Sprite, .fields = {{.name = "cache", .not_saved = true}});
    qn_entity host = qn_spawn(test->world, QN(Name, {"host"}), QN(Body), QN(Sprite, {7, {test}}));
    load_with(test, (qn_scene_desc){.text = "entities: {guest: }", .under = host});
    static const char expected[] =
        "quoin: 1\ntypes:\n  Sprite:\n    frame: i32\nentities:\n  host:\n"
        "    Sprite: {frame: 7}\n    children:\n      guest: {}\n";
    assert_saves(test, whole, expected, "");
    assert_saves(test, (qn_scene_save_desc){.root = host}, expected, "");
    const Sprite *again = qn_get(test->world, find(test, load(test, expected), "host"), Sprite);
    assert_true(again->frame == 7 && again->cache.pointer == NULL);
}

static void what_cannot_be_described_is_refused_by_name(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Sprite);
    assert_saves(test, whole, "quoin: 1\n", "");
    qn_entity a = qn_spawn(test->world, QN(Name, {"a"}), QN(Sprite));
    assert_null(qn_scene_save_text(test->world, NULL));
    assert_reported(test, QN_ERROR_INVALID, "Sprite cannot be saved, as Body is opaque");
    qn_component sprite = QN_ID(Sprite);
    qn_scene_save_desc desc = {.components = {.deny = &sprite, .deny_count = 1}};
    assert_saves(test, desc, "quoin: 1\nentities:\n  a: {}\n", "");

    qn_field to = {.name = "to", .type = qn_type_primitive(QN_KIND_U8)};
    qn_type road = {.name = "Road", .count = 1, .fields = &to};
    qn_component id = qn_component_register(
        test->world, &(qn_component_desc){.type = &road, .is.relation = true});
    assert_ok(qn_link_id(test->world, a, id, a, 1, NULL));
    assert_null(qn_scene_save_text(test->world, &desc));
    assert_reported(test, QN_ERROR_INVALID, "Road cannot be saved");
}

static void a_resource_keeps_only_its_value(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Health);
    assert_ok(qn_set_resource(test->world, Health, {1}));
    assert_ok(qn_set(test->world, qn_resource_entity(test->world, Health), Name, {"life"}));
    assert_saves(test, whole,
                 "quoin: 1\ntypes:\n  Health:\n    hp: f32\nresources:\n  Health: {hp: 1}\n",
                 "resources: Health: Name is not saved, since a scene gives a resource's entity "
                 "nothing else\n");
}

static void trees_move_so_that_a_target_keeps_the_order_of_its_sources(void **state) {
    fixture *test = *state;
    qn_register(test->world, Likes, .is.relation = true);
    qn_entity a = named(test, "a", 0);
    qn_entity b = named(test, "b", 0);
    qn_entity c = named(test, "c", b);
    assert_ok(qn_link(test->world, c, Likes, a));
    assert_ok(qn_link(test->world, a, Likes, a));
    assert_saves(test, whole,
                 "quoin: 1\nrelations:\n  Likes: {}\nentities:\n"
                 "  b:\n    children:\n      c:\n        Likes: a\n  a:\n    Likes: a\n",
                 "");
    assert_ok(qn_link(test->world, b, Likes, a));
    saved result = save_with(test, whole);
    assert_string_equal(
        result.warnings,
        "a: Likes: its sources will load in the file's order, which is not theirs\n");
    saved_free(&result);
}

static void save_chain(fixture *test, size_t levels, const char *expected) {
    qn_entity last = 0;
    for (size_t i = 0; i < levels; i++) {
        last = named(test, "@link", last);
    }
    qn_entity root = qn_lookup(test->world, 0, "@link");
    named(test, "twig", root);
    saved first = save_with(test, whole);
    assert_contains(first.text, expected);
    assert_ok(qn_world_clear(test->world));

    fixture other;
    fixture_open(&other, NULL);
    root = find(&other, load(&other, first.text), "\\@link");
    qn_walk walk = qn_descendants(other.world, root, ChildOf);
    for (size_t depth = 1; depth < levels; depth++) {
        assert_true(qn_walk_next(&walk) && walk.depth == depth);
        assert_string_equal(qn_get(other.world, walk.entity, Name)->value, "@link");
    }
    assert_true(qn_walk_next(&walk) && walk.entity == qn_lookup(other.world, root, "twig"));
    assert_saves(&other, whole, first.text, "");
    fixture_close(&other);
    saved_free(&first);
}

static void a_hierarchy_too_deep_to_nest_is_saved_with_links(void **state) {
    save_chain(*state, 100, "\n      twig: {}\n");
    save_chain(*state, 101, "\n  twig:\n    ChildOf: \"\\\\@link\"\n");
    save_chain(*state, 10000, "\n  \"@link~10000\":\n    Name: \"@link\"\n");
}

static void warnings_stop_at_their_limit(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Target);
    qn_entity outsider = named(test, "\x1b[2J", 0);
    for (int i = 0; i < QN_MAX_SAVE_WARNINGS + 5; i++) {
        qn_spawn(test->world, QN(Target, {outsider}));
    }
    saved result = save_with(test, (qn_scene_save_desc){.query = fixture_query(test, "Target")});
    assert_contains(result.warnings, "to \\x1B[2J is saved as null, since that is left out\n"
                                     "and 5 more\n");
    saved_free(&result);
}

static void spellings_that_only_saves_need_are_checked(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Health);
    assert_rejected(test, "resources: {Health: nan(0x1)}", QN_ERROR_INVALID, "not 'nan(0x1)'");
    assert_rejected(test, "resources: {Name: !!binary a*b}", QN_ERROR_INVALID, "needs base64");
    assert_rejected(test, "resources: {Name: !!binary AA==}", QN_ERROR_INVALID, "zero character");
    load(test, "resources:\n  Name: !!binary |\n    aGVs\n    bG8=\n");
    assert_string_equal(qn_get_resource(test->world, Name)->value, "hello");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_world_is_saved_with_its_types),
        WORLD_TEST(json_has_the_same_lines),
        WORLD_TEST(an_empty_world_is_its_version),
        WORLD_TEST(siblings_of_one_name_are_numbered_around_real_names),
        WORLD_TEST(a_reference_to_what_is_left_out_never_finds_a_stranger),
        WORLD_TEST(references_everywhere_follow_their_entities_to_other_handles),
        WORLD_TEST(a_subtree_comes_away_from_its_parent_without_resources),
        WORLD_TEST(a_query_gives_its_matches_and_keeps_its_changes),
        WORLD_TEST(lists_allow_and_deny_components_and_resources),
        WORLD_TEST(what_is_not_for_saving_stays_out),
        WORLD_TEST(what_cannot_be_described_is_refused_by_name),
        WORLD_TEST(a_resource_keeps_only_its_value),
        WORLD_TEST(trees_move_so_that_a_target_keeps_the_order_of_its_sources),
        WORLD_TEST(a_hierarchy_too_deep_to_nest_is_saved_with_links),
        WORLD_TEST(warnings_stop_at_their_limit),
        WORLD_TEST(spellings_that_only_saves_need_are_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
