#include "support/dump.h"
#include "support/fixture.h"

#include <string.h>

QN_ENUM(Mood, calm, angry, asleep);
QN_COMPONENT(Position, (float, x), (float, y));
QN_COMPONENT(Everything, (bool, flag), (int8_t, i8), (int16_t, i16), (int32_t, i32), (int64_t, i64),
             (uint8_t, u8), (uint16_t, u16), (uint32_t, u32), (uint64_t, u64), (int, whole),
             (unsigned, natural), (float, f32), (double, f64), (Mood, mood), (qn_entity, friend),
             (qn_string, text), (Position, at), (int16_t, history, 3), (Position, path, QN_LIST));
QN_TAG(a);
QN_TAG(A_name_of_sixty_four_bytes_which_is_the_most_that_a_name_may_be_);

typedef struct Foreign {
    char hidden[3];
    double mass;
    int32_t count;
} Foreign;
QN_REFLECT(Foreign, (int32_t, count), (double, mass));

typedef struct Blob {
    _Alignas(64) unsigned char bytes[64];
} Blob;
QN_OPAQUE(Blob);

#define LONG_NAME A_name_of_sixty_four_bytes_which_is_the_most_that_a_name_may_be_
#define ID_OF(T) QN_ID(T).id

static uint64_t id_of(const char *name) {
    return qn_component_id(name, strlen(name)).id;
}

static void ids_are_frozen(void **state) {
    (void)state;
    assert_int_equal(ID_OF(a), UINT64_C(0xaf63dc4c8601ec8c));
    assert_int_equal(ID_OF(Position), UINT64_C(0xc1611c0558728a2a));
    assert_int_equal(ID_OF(Name), UINT64_C(0xef49aec68fd1dc66));
    assert_int_equal(ID_OF(ChildOf), UINT64_C(0xac33c472a8064430));
    assert_int_equal(ID_OF(LONG_NAME), UINT64_C(0x93cbb110c60320a1));
    assert_int_equal(id_of("\xe4\xbd\x8d"), UINT64_C(0x1e62c51b679117e5));
}

static void an_id_is_the_same_at_compile_time_and_at_run_time(void **state) {
    (void)state;
    assert_int_equal(ID_OF(a), id_of("a"));
    assert_int_equal(ID_OF(Position), qn_component_id("Position.x", 8).id);
    assert_int_equal(ID_OF(Disabled), id_of("Disabled"));
    assert_int_equal(ID_OF(IsResource), id_of("IsResource"));
    assert_int_equal(ID_OF(LONG_NAME),
                     id_of("A_name_of_sixty_four_bytes_which_is_the_most_that_a_name_may_be_"));
    assert_int_equal(QN_HASH_("\xe4\xbd\x8d"), id_of("\xe4\xbd\x8d"));
}

static const qn_type *registered(const fixture *test, const qn_type *type) {
    qn_component component = qn_component_register(test->world, &(qn_component_desc){.type = type});
    assert_int_equal(component.id, id_of(type->name));
    return qn_component_get_info(test->world, component)->type;
}

static void every_field_has_its_kind_and_the_compilers_offset(void **state) {
#define FIELD(name, kind) \
    { #name, QN_KIND_##kind, offsetof(Everything, name) }
    static const struct {
        const char *name;
        qn_kind kind;
        size_t offset;
    } expected[] = {
        FIELD(flag, BOOL), FIELD(i8, I8),         FIELD(i16, I16),       FIELD(i32, I32),
        FIELD(i64, I64),   FIELD(u8, U8),         FIELD(u16, U16),       FIELD(u32, U32),
        FIELD(u64, U64),   FIELD(whole, I32),     FIELD(natural, U32),   FIELD(f32, F32),
        FIELD(f64, F64),   FIELD(mood, ENUM),     FIELD(friend, ENTITY), FIELD(text, STRING),
        FIELD(at, STRUCT), FIELD(history, ARRAY), FIELD(path, LIST),
    };
    const qn_type *type = registered(*state, QN_TYPE(Everything));
    assert_int_equal(type->size, sizeof(Everything));
    assert_int_equal(type->align, _Alignof(Everything));
    assert_int_equal(type->count, COUNT_OF(expected));
    for (size_t i = 0; i < type->count; i++) {
        assert_string_equal(type->fields[i].name, expected[i].name);
        assert_int_equal(type->fields[i].type->kind, expected[i].kind);
        assert_int_equal(type->fields[i].offset, expected[i].offset);
    }
}

static void a_value_of_every_kind_goes_into_the_world_and_comes_back(void **state) {
    fixture *test = *state;
    const qn_type *type = registered(test, QN_TYPE(Everything));
    Position path[] = {{5, 6}, {7, 8}};
    qn_entity entity = qn_spawn(test->world, QN(Everything, {true,
                                                             -8,
                                                             -16,
                                                             -32,
                                                             -64,
                                                             8,
                                                             16,
                                                             32,
                                                             UINT64_MAX,
                                                             -1,
                                                             1,
                                                             0.5F,
                                                             0.25,
                                                             Mood_asleep,
                                                             UINT64_C(2) << 32 | 9,
                                                             "hello",
                                                             {1, 2},
                                                             {3, 4, 5},
                                                             {path, 2, 0}}));
    path[0].x = 0;
    assert_value(type, qn_get(test->world, entity, Everything),
                 "{flag: true, i8: -8, i16: -16, i32: -32, i64: -64, u8: 8, u16: 16, u32: 32, "
                 "u64: 18446744073709551615, whole: -1, natural: 1, f32: 0.5, f64: 0.25, "
                 "mood: asleep, friend: #9.2, text: \"hello\", at: {x: 1, y: 2}, "
                 "history: [3, 4, 5], path: [{x: 5, y: 6}, {x: 7, y: 8}]}");
}

static void a_reflected_struct_keeps_the_fields_that_are_not_described(void **state) {
    fixture *test = *state;
    const qn_type *type = registered(test, QN_TYPE(Foreign));
    qn_entity entity = qn_spawn(test->world, QN(Foreign, {"hi", 2.5, 7}));
    assert_ok(qn_add(test->world, entity, Disabled));
    assert_value(type, qn_get(test->world, entity, Foreign), "{count: 7, mass: 2.5}");
    assert_string_equal(qn_get(test->world, entity, Foreign)->hidden, "hi");
}

static void an_opaque_type_is_stored_whole_and_aligned(void **state) {
    fixture *test = *state;
    qn_register(test->world, Blob, .is.sparse = test->sparse);
    assert_true(registered(test, QN_TYPE(Blob))->traits & QN_TRAIT_OPAQUE);
    qn_entity entities[100];
    for (size_t i = 0; i < COUNT_OF(entities); i++) {
        entities[i] = qn_spawn(test->world, QN(Blob, {.bytes[63] = (unsigned char)i}));
    }
    for (size_t i = 0; i < COUNT_OF(entities); i++) {
        const Blob *blob = qn_get(test->world, entities[i], Blob);
        assert_int_equal((uintptr_t)blob % _Alignof(Blob), 0);
        assert_int_equal(blob->bytes[63], i);
    }
}

static void a_value_may_be_braces_an_expression_or_left_out(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    qn_register(world, Position, .fields = {{.name = "y", QN_DEFAULT(float, 9)}});
    assert_ok(QN_REGISTER(world, a));
    const qn_type *type = registered(test, QN_TYPE(Position));
    const Position given = {3, 4};
    qn_entity entity = qn_spawn(world, QN(Position), QN(a));
    assert_true(qn_has(world, entity, a));
    assert_value(type, qn_get(world, entity, Position), "{x: 0, y: 9}");
    assert_ok(qn_set(world, entity, Position, given));
    assert_value(type, qn_get(world, entity, Position), "{x: 3, y: 4}");
    assert_ok(qn_set(world, entity, Position, {.x = 1}));
    assert_value(type, qn_get(world, entity, Position), "{x: 1, y: 0}");
    assert_ok(qn_set(world, entity, Position));
    assert_value(type, qn_get(world, entity, Position), "{x: 0, y: 9}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_are_frozen),
        cmocka_unit_test(an_id_is_the_same_at_compile_time_and_at_run_time),
        WORLD_TEST(every_field_has_its_kind_and_the_compilers_offset),
        WORLD_TEST(a_value_of_every_kind_goes_into_the_world_and_comes_back),
        WORLD_TEST(a_reflected_struct_keeps_the_fields_that_are_not_described),
        STORAGE_TESTS(an_opaque_type_is_stored_whole_and_aligned),
        WORLD_TEST(a_value_may_be_braces_an_expression_or_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
