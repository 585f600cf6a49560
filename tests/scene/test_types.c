#include "loading.h"

#include <stdlib.h>

QN_COMPONENT(Health, (float, hp), (float, max));
QN_COMPONENT(Vec2, (double, x), (double, y));
QN_COMPONENT(Texture, (qn_string, path), (int, handle));

static void every_kind_of_field_loads_exactly(void **state) {
    fixture *test = *state;
    qn_scene scene =
        load(test, "types:\n"
                   "  All: {a: bool, b: i8, c: u16, d: i64, e: u64, f: f32, g: f64,\n"
                   "        h: string, i: {enum: [calm, angry]}, j: [u8, 2]}\n"
                   "entities:\n"
                   "  e: {All: [True, -128, 1e3, -9223372036854775808,\n"
                   "            18446744073709551615, 0.5, -.inf, no, angry, [1.0, 0xff]]}\n");
    assert_component(
        test, find(test, scene, "e"), "All",
        "{a: true, b: -128, c: 1000, d: -9223372036854775808, e: 18446744073709551615, "
        "f: 0.5, g: -inf, h: \"no\", i: angry, j: [1, 255]}");
}

static void types_and_sections_come_in_any_order(void **state) {
    fixture *test = *state;
    qn_scene scene =
        load(test, "entities:\n"
                   "  e: {Map: {rows: [[[1, 2]], []], moods: [b, a], grid: [[1], [2]]}}\n"
                   "types:\n"
                   "  Map: {rows: [[Point]], moods: [{enum: {a: 5, b: -1}}], grid: [[i8, 1], 2]}\n"
                   "  Point: {x: i32, y: i32}\n"
                   "quoin: 1\n");
    assert_component(test, find(test, scene, "e"), "Map",
                     "{rows: [[{x: 1, y: 2}], []], moods: [b, a], grid: [[1], [2]]}");
}

static void what_is_left_out_takes_its_default(void **state) {
    fixture *test = *state;
    qn_scene scene = load(test, "types:\n"
                                "  Point: {x: i32, y: {type: i32, default: 7}}\n"
                                "  Shape:\n"
                                "    type: {type: string, default: box}\n"
                                "    at: {type: Point, default: {x: 3}}\n"
                                "    path: {type: [Point], default: [[8, 9]]}\n"
                                "entities:\n"
                                "  bare: {Shape: null}\n"
                                "  some: {Shape: {type: null, at: {y: 1}, path: [{x: 2}]}}\n");
    assert_component(test, find(test, scene, "bare"), "Shape",
                     "{type: \"box\", at: {x: 3, y: 7}, path: [{x: 8, y: 9}]}");
    assert_component(test, find(test, scene, "some"), "Shape",
                     "{type: \"\", at: {x: 3, y: 1}, path: [{x: 2, y: 7}]}");
}

static void short_forms_fill_the_fields(void **state) {
    fixture *test = *state;
    qn_scene scene = load(
        test, "types:\n"
              "  Point: {x: i32, y: i32}\n"
              "  Speed: {value: i32}\n"
              "  Limit: {speed: Speed}\n"
              "  Place: {at: Point}\n"
              "  Scores: {all: [i32]}\n"
              "  Tag:\n"
              "entities:\n"
              "  e: {Point: [1], Speed: [2], Limit: 3, Place: [4, 5], Scores: [6], Tag: true}\n");
    qn_entity entity = find(test, scene, "e");
    assert_component(test, entity, "Point", "{x: 1, y: 0}");
    assert_component(test, entity, "Speed", "{value: 2}");
    assert_component(test, entity, "Limit", "{speed: {value: 3}}");
    assert_component(test, entity, "Place", "{at: {x: 4, y: 5}}");
    assert_component(test, entity, "Scores", "{all: [6]}");
    assert_true(qn_has_id(test->world, entity, info_of(test, "Tag")->component));
}

static void a_registered_type_wins_and_values_convert_by_name(void **state) {
    fixture *test = *state;
    qn_register(test->world, Health,
                .fields = {{.name = "max", .was = "limit", QN_DEFAULT(float, 100)}});
    qn_scene scene =
        load(test, "types:\n"
                   "  Health: {limit: i32, colour: string, hp: {type: u8, default: 9}}\n"
                   "entities:\n"
                   "  in_order: {Health: [50, red, 5]}\n"
                   "  defaults: {Health: }\n"
                   "  new_name: {Health: {hp: 1.5, max: 2}}\n");
    assert_component(test, find(test, scene, "in_order"), "Health", "{hp: 5, max: 50}");
    assert_component(test, find(test, scene, "defaults"), "Health", "{hp: 9, max: 100}");
    assert_component(test, find(test, scene, "new_name"), "Health", "{hp: 1.5, max: 2}");
    assert_rejected(test, "types: {Health: {hp: string}}\nentities: {e: {Health: lots}}",
                    QN_ERROR_INVALID, ":2:24: Health: field 'hp'");
}

static void a_registered_type_wins_inside_a_type_of_the_file(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Vec2);
    qn_scene scene = load(test, "types:\n"
                                "  Vec2: {y: i8, x: i8}\n"
                                "  Route: {from: {type: Vec2, default: [1, 2]}, stops: [Vec2]}\n"
                                "entities: {e: {Route: {stops: [[3, 4]]}}}\n");
    assert_int_equal(info_of(test, "Route")->type->fields[0].type->size, sizeof(Vec2));
    assert_component(test, find(test, scene, "e"), "Route",
                     "{from: {x: 2, y: 1}, stops: [{x: 4, y: 3}]}");
}

static void former_names_still_load(void **state) {
    fixture *test = *state;
    qn_register(test->world, Health, .was = "Life", .fields = {{.name = "max", .was = "limit"}});
    qn_scene scene = load(test, "entities: {e: {Life: {limit: 4}}}");
    assert_component(test, find(test, scene, "e"), "Health", "{hp: 0, max: 4}");
}

static void take_handle(void *value, void *context) {
    ((Texture *)value)->handle = ++*(int *)context;
}

static void drop_handle(void *value, void *context) {
    assert_int_not_equal(((Texture *)value)->handle, 0);
    --*(int *)context;
}

static void a_value_that_cannot_be_copied_is_freed_exactly_once(void **state) {
    fixture *test = *state;
    int held = 0;
    qn_register(test->world, Texture,
                .hooks = {.init = take_handle, .free = drop_handle, .context = &held});
    assert_rejected(test, "entities: {a: {Texture: {path: x}}, b: {ChildOf: b}}", QN_ERROR_CYCLE,
                    "cycle");
    assert_int_equal(held, 0);
    load(test, "entities: {a: {Texture: {path: x}}, b: {Texture: }}");
    assert_int_equal(held, 2);
    assert_ok(qn_world_clear(test->world));
    assert_int_equal(held, 0);
}

static void a_type_reads_from_text_with_or_without_braces(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Vec2);
    const char *const spellings[] = {"at: Vec2, max: {type: f32, default: 100}",
                                     "{at: Vec2, max: {type: f32, default: 100}}",
                                     "at: Vec2,\nmax: {type: f32, default: 100} # most",
                                     "at: Vec2 # here, now\nmax: {type: f32, default: 100}\n"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        const qn_type *type = qn_type_from_yaml(test->world, "Thing", spellings[i]);
        assert_non_null(type);
        assert_string_equal(type->name, "Thing");
        assert_value(type, type->defaults, "{at: {x: 0, y: 0}, max: 100}");
        qn_type_destroy(test->world, type);
    }
    const qn_type *tag = qn_type_from_yaml(test->world, "Tag", "");
    assert_int_equal(tag->size, 0);
    qn_type_destroy(test->world, tag);
    assert_null(qn_type_from_yaml(test->world, "Thing", "a: f32, b: strng"));
    assert_reported(test, QN_ERROR_NOT_FOUND,
                    "Thing:1:12: unknown type 'strng'; did you mean 'string'?");
}

static void a_value_reads_from_text_with_paths_of_the_world(void **state) {
    fixture *test = *state;
    qn_scene scene = load(test, "entities: {ship: {children: {gun: }}}");
    const qn_type *type = qn_type_from_yaml(test->world, "Aim", "at: entity, note: string");
    struct {
        qn_entity at;
        qn_string note;
    } aim;
    assert_ok(qn_value_from_yaml(test->world, type, &aim, "{at: ship/gun, note: fire}"));
    assert_int_equal(aim.at, find(test, scene, "gun"));
    assert_string_equal(aim.note, "fire");
    qn_value_free(test->world, type, &aim);
    assert_refused(test, qn_value_from_yaml(test->world, type, &aim, "{note: x, at: moon}"),
                   QN_ERROR_NOT_FOUND, ":1:15: no entity has the path 'moon'");
    qn_type_destroy(test->world, type);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(every_kind_of_field_loads_exactly),
        WORLD_TEST(types_and_sections_come_in_any_order),
        WORLD_TEST(what_is_left_out_takes_its_default),
        WORLD_TEST(short_forms_fill_the_fields),
        WORLD_TEST(a_registered_type_wins_and_values_convert_by_name),
        WORLD_TEST(a_registered_type_wins_inside_a_type_of_the_file),
        WORLD_TEST(former_names_still_load),
        WORLD_TEST(a_value_that_cannot_be_copied_is_freed_exactly_once),
        WORLD_TEST(a_type_reads_from_text_with_or_without_braces),
        WORLD_TEST(a_value_reads_from_text_with_paths_of_the_world),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
