#include "support/dump.h"
#include "support/fixture.h"

QN_ENUM(Mood, calm, angry);
QN_COMPONENT(Vec2, (float, x), (float, y));
QN_COMPONENT(Mixed, (uint8_t, small), (double, wide), (int16_t, three, 3), (Mood, mood),
             (qn_string, text), (Vec2, path, QN_LIST), (qn_entity, owner), (bool, last));

#define F32 qn_type_primitive(QN_KIND_F32)
#define STRUCT_OF(...)                                          \
    (&(qn_type){.kind = QN_KIND_STRUCT,                         \
                .count = COUNT_OF(((qn_field[]){__VA_ARGS__})), \
                .fields = (qn_field[]){__VA_ARGS__}})
#define ENUM_OF(...)                                                 \
    (&(qn_type){.kind = QN_KIND_ENUM,                                \
                .count = COUNT_OF(((qn_enumerator[]){__VA_ARGS__})), \
                .enumerators = (qn_enumerator[]){__VA_ARGS__}})
#define ARRAY_OF(type, length) \
    (&(qn_type){.kind = QN_KIND_ARRAY, .count = (length), .element = (type)})

static void assert_rejected(fixture *test, const qn_type *type, qn_status status,
                            const char *part) {
    assert_null(qn_type_create(test->world, type));
    assert_reported(test, status, part);
}

static bool same_layout(const fixture *test, const qn_type *a, const qn_type *b) {
    const qn_type *left = qn_type_create(test->world, a);
    const qn_type *right = qn_type_create(test->world, b);
    assert_true(left != NULL && right != NULL);
    const bool same = qn_type_same_layout(left, right);
    assert_int_equal(qn_type_same_layout(right, left), same);
    qn_type_destroy(test->world, left);
    qn_type_destroy(test->world, right);
    return same;
}

static uint32_t traits_of(const fixture *test, const qn_type *description) {
    const qn_type *type = qn_type_create(test->world, description);
    assert_non_null(type);
    const uint32_t published = 2 * QN_TRAIT_UNIQUE - 1;
    const uint32_t traits = (type->traits & published) ^ QN_TRAIT_BUILT;
    qn_type_destroy(test->world, type);
    return traits;
}

static void primitives_are_built_and_named_as_in_scenes(void **state) {
    (void)state;
    static const struct {
        qn_kind kind;
        const char *name;
        size_t size;
    } primitives[] = {
        {QN_KIND_BOOL, "bool", sizeof(bool)},
        {QN_KIND_I8, "i8", 1},
        {QN_KIND_I16, "i16", 2},
        {QN_KIND_I32, "i32", 4},
        {QN_KIND_I64, "i64", 8},
        {QN_KIND_U8, "u8", 1},
        {QN_KIND_U16, "u16", 2},
        {QN_KIND_U32, "u32", 4},
        {QN_KIND_U64, "u64", 8},
        {QN_KIND_F32, "f32", 4},
        {QN_KIND_F64, "f64", 8},
        {QN_KIND_ENTITY, "entity", 8},
        {QN_KIND_STRING, "string", sizeof(qn_string)},
    };
    for (size_t i = 0; i < COUNT_OF(primitives); i++) {
        const qn_type *type = qn_type_primitive(primitives[i].kind);
        assert_string_equal(type->name, primitives[i].name);
        assert_int_equal(type->size, primitives[i].size);
        assert_true(type->traits & QN_TRAIT_BUILT);
    }
    assert_null(qn_type_primitive(QN_KIND_STRUCT));
    assert_null(qn_type_primitive(QN_KIND_ENUM));
    assert_null(qn_type_primitive(QN_KIND_ARRAY));
    assert_null(qn_type_primitive(QN_KIND_LIST));
}

static void a_type_made_at_run_time_is_laid_out_as_the_compiler_would(void **state) {
    qn_field fields[COUNT_OF(qn_fields_of_Mixed)];
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        fields[i] = (qn_field){.name = QN_TYPE(Mixed)->fields[i].name,
                               .type = QN_TYPE(Mixed)->fields[i].type};
    }
    const qn_type loose = {.kind = QN_KIND_STRUCT, .count = COUNT_OF(fields), .fields = fields};
    assert_true(same_layout(*state, &loose, QN_TYPE(Mixed)));
}

static void a_built_type_keeps_nothing_of_its_description(void **state) {
    fixture *test = *state;
    char name[] = "title";
    char text[] = "untitled";
    qn_string fallback = text;
    const qn_type *type = qn_type_create(
        test->world,
        STRUCT_OF({name, qn_type_primitive(QN_KIND_STRING), .default_value = &fallback}));
    name[0] = 'x';
    text[0] = 'x';
    assert_value(type, type->defaults, "{title: \"untitled\"}");
    qn_type_destroy(test->world, type);
}

static void layouts_differ_by_name_kind_order_length_and_enumerator(void **state) {
    const qn_type *i32 = qn_type_primitive(QN_KIND_I32);
    const qn_type *vec2 = QN_TYPE(Vec2);
    const qn_field x = {.name = "x", .type = F32};
    const qn_field y = {.name = "y", .type = F32};
    assert_true(
        same_layout(*state, vec2, STRUCT_OF(x, {"y", F32, QN_DEFAULT(float, 1), .step = 2})));
    assert_false(same_layout(*state, vec2, STRUCT_OF(x, {.name = "z", .type = F32})));
    assert_false(same_layout(*state, vec2, STRUCT_OF(x, {.name = "y", .type = i32})));
    assert_false(same_layout(*state, vec2, STRUCT_OF(y, x)));
    assert_false(same_layout(*state, vec2, STRUCT_OF(x)));
    assert_false(same_layout(*state, ARRAY_OF(F32, 2), ARRAY_OF(F32, 3)));
    assert_true(same_layout(*state, QN_TYPE(Mood), ENUM_OF({"calm", 0}, {"angry", 1})));
    assert_false(same_layout(*state, QN_TYPE(Mood), ENUM_OF({"calm", 0}, {"angry", 2})));
    assert_false(same_layout(*state, QN_TYPE(Mood), ENUM_OF({"calm", 0}, {"cross", 1})));
}

static void ignore_value(void *value, void *context) {
    (void)value;
    (void)context;
}

static void traits_gather_those_of_every_part(void **state) {
    const qn_type blob = {.kind = QN_KIND_STRUCT, .size = 8, .align = 8};
    qn_type handle = *QN_TYPE(Vec2);
    handle.hooks.free = ignore_value;
    assert_int_equal(traits_of(*state, QN_TYPE(Vec2)), 0);
    assert_int_equal(traits_of(*state, QN_TYPE(Mixed)), QN_TRAIT_OWNS | QN_TRAIT_ENTITIES);
    assert_int_equal(traits_of(*state, ARRAY_OF(&blob, 2)), QN_TRAIT_OPAQUE);
    assert_int_equal(traits_of(*state, STRUCT_OF({.name = "held", .type = &handle})),
                     QN_TRAIT_OWNS | QN_TRAIT_UNIQUE);
}

static void a_field_is_found_by_its_whole_name(void **state) {
    fixture *test = *state;
    const qn_type *type = qn_type_create(test->world, QN_TYPE(Mixed));
    assert_ptr_equal(qn_type_field(type, "wide.x", 4), &type->fields[1]);
    assert_null(qn_type_field(type, "wid", 3));
    assert_null(qn_type_field(type, "wider", 5));
    assert_null(qn_type_field(F32, "x", 1));
    qn_type_destroy(test->world, type);
}

static void a_type_is_written_as_in_a_scene(void **state) {
    fixture *test = *state;
    const qn_type path = {.kind = QN_KIND_LIST, .element = QN_TYPE(Vec2)};
    const qn_type *type = qn_type_create(
        test->world, STRUCT_OF({.name = "hp", .type = F32}, {.name = "path", .type = &path}));
    char text[64];
    assert_int_equal(qn_type_format(type, text, sizeof text), 23);
    assert_string_equal(text, "{hp: f32, path: [Vec2]}");
    assert_int_equal(qn_type_format(type, text, 4), 23);
    assert_string_equal(text, "{hp");
    assert_int_equal(qn_type_format(type, NULL, 0), 23);
    qn_type_destroy(test->world, type);
}

static void a_malformed_field_is_refused_by_name(void **state) {
    const qn_field speed = {.name = "speed", .type = F32};
    assert_rejected(*state, STRUCT_OF({.name = "top speed", .type = F32}), QN_ERROR_INVALID,
                    "top speed");
    assert_rejected(*state, STRUCT_OF({.name = "speed"}), QN_ERROR_INVALID, "speed");
    assert_rejected(*state, STRUCT_OF({.type = F32}), QN_ERROR_INVALID, "identifier");
    assert_rejected(*state, STRUCT_OF(speed, speed), QN_ERROR_CONFLICT, "speed");
    assert_rejected(*state, STRUCT_OF({"speed", F32, QN_DEFAULT(double, 1)}), QN_ERROR_INVALID,
                    "speed");
    assert_rejected(*state, ENUM_OF({"calm", 0}, {"calm", 1}), QN_ERROR_CONFLICT, "calm");
    assert_rejected(*state, ARRAY_OF(NULL, 2), QN_ERROR_INVALID, "");
    assert_rejected(*state, &(qn_type){.kind = (qn_kind)99}, QN_ERROR_INVALID, "kind");
}

static void a_field_may_not_overlap_stick_out_or_be_misaligned(void **state) {
    const size_t offsets[] = {0, 6, 12, SIZE_MAX - 3};
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        qn_type type = *STRUCT_OF({.name = "first", .type = F32},
                                  {.name = "second", .type = F32, .offset = offsets[i]});
        type.size = 12;
        type.align = 4;
        assert_rejected(*state, &type, QN_ERROR_INVALID, "second");
    }
}

static void a_type_past_a_limit_is_refused(void **state) {
    assert_int_equal(traits_of(*state, ARRAY_OF(F32, QN_MAX_TYPE_SIZE / 4)), 0);
    assert_rejected(*state, ARRAY_OF(F32, QN_MAX_TYPE_SIZE / 4 + 1), QN_ERROR_LIMIT, "");
    assert_rejected(*state, ARRAY_OF(F32, SIZE_MAX / 4 + 2), QN_ERROR_LIMIT, "");

    qn_type endless = {.kind = QN_KIND_LIST};
    endless.element = &endless;
    assert_rejected(*state, &endless, QN_ERROR_LIMIT, "32");

    // Each level doubles the parts, though the description stays small.
    qn_type levels[20] = {{.kind = QN_KIND_U8}};
    qn_field fields[COUNT_OF(levels)][2];
    for (size_t i = 1; i < COUNT_OF(levels); i++) {
        fields[i][0] = (qn_field){.name = "a", .type = &levels[i - 1]};
        fields[i][1] = (qn_field){.name = "b", .type = &levels[i - 1]};
        levels[i] = (qn_type){.kind = QN_KIND_STRUCT, .count = 2, .fields = fields[i]};
    }
    assert_rejected(*state, &levels[COUNT_OF(levels) - 1], QN_ERROR_LIMIT, "16384");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(primitives_are_built_and_named_as_in_scenes),
        WORLD_TEST(a_type_made_at_run_time_is_laid_out_as_the_compiler_would),
        WORLD_TEST(a_built_type_keeps_nothing_of_its_description),
        WORLD_TEST(layouts_differ_by_name_kind_order_length_and_enumerator),
        WORLD_TEST(traits_gather_those_of_every_part),
        WORLD_TEST(a_field_is_found_by_its_whole_name),
        WORLD_TEST(a_type_is_written_as_in_a_scene),
        WORLD_TEST(a_malformed_field_is_refused_by_name),
        WORLD_TEST(a_field_may_not_overlap_stick_out_or_be_misaligned),
        WORLD_TEST(a_type_past_a_limit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
