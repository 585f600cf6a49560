#include "support/dump.h"
#include "support/fixture.h"

#include <math.h>
#include <string.h>

QN_ENUM(Mood, calm, angry);
QN_COMPONENT(Stop, (qn_string, name), (qn_entity, keeper), (uint8_t, wait));
QN_COMPONENT(Route, (qn_entity, owner), (Stop, ends, 2), (Stop, stops, QN_LIST), (Mood, mood),
             (float, speed));

QN_ENUM(NewMood, asleep, angry, calm);
QN_ENUM(FewMoods, calm);
QN_COMPONENT(NewStop, (int64_t, wait), (qn_string, name));
QN_COMPONENT(NewRoute, (double, pace), (NewMood, mood), (NewStop, stops, 2), (int, laps),
             (NewStop, ends, QN_LIST));
QN_COMPONENT(TightStop, (qn_string, name), (int8_t, wait));
QN_COMPONENT(TightRoute, (TightStop, stops, QN_LIST));
QN_COMPONENT(CalmRoute, (Stop, stops, QN_LIST), (FewMoods, mood));
QN_COMPONENT(WordyRoute, (Stop, stops, QN_LIST), (qn_string, speed));

static const char route_text[] =
    "{owner: #1.0, ends: [{name: \"a\", keeper: #2.0, wait: 1}, {name: \"\", keeper: null, wait: "
    "2}], "
    "stops: [{name: \"c\", keeper: #3.0, wait: 3}, {name: \"d\", keeper: #4.0, wait: 200}], "
    "mood: angry, speed: 1.5}";

static Route sample_route(void) {
    static Stop stops[] = {{"c", 3, 3}, {"d", 4, 200}};
    return (Route){1, {{"a", 2, 1}, {NULL, 0, 2}}, {stops, 2, 0}, Mood_angry, 1.5F};
}

static const qn_type *built(const fixture *test, qn_component_desc desc) {
    const qn_component component = qn_component_register(test->world, &desc);
    assert_int_not_equal(component.id, 0);
    return qn_component_get_info(test->world, component)->type;
}

#define BUILT(test, T) built(test, (qn_component_desc){.type = QN_TYPE(T)})

static const qn_type *route_type(const fixture *test) {
    qn_register(test->world, Stop,
                .fields = {{.name = "name", QN_DEFAULT(qn_string, "halt")},
                           {.name = "wait", QN_DEFAULT(uint8_t, 5)}});
    return BUILT(test, Route);
}

static const qn_type *field_type(const qn_type *type, const char *name) {
    return qn_type_field(type, name, strlen(name))->type;
}

static void a_default_value_has_the_defaults_of_its_parts(void **state) {
    fixture *test = *state;
    const qn_type *type = route_type(test);
    Route route;
    assert_ok(qn_value_init(test->world, type, &route));
    assert_value(type, &route,
                 "{owner: null, ends: [{name: \"halt\", keeper: null, wait: 5}, "
                 "{name: \"halt\", keeper: null, wait: 5}], stops: [], mood: calm, speed: 0}");
    qn_value_free(test->world, type, &route);
}

static void a_copy_shares_nothing_and_has_no_null_string(void **state) {
    fixture *test = *state;
    const qn_type *type = route_type(test);
    const Route given = sample_route();
    Route first;
    Route second;
    assert_ok(qn_value_copy(test->world, type, &first, &given));
    assert_ok(qn_value_copy(test->world, type, &second, &first));
    qn_value_free(test->world, type, &first);
    assert_value(type, &second, route_text);
    assert_string_equal(second.ends[1].name, "");
    assert_true(qn_value_equal(type, &second, &given));
    qn_value_free(test->world, type, &second);
}

static void equality_sees_every_part_but_no_padding(void **state) {
    const qn_type *type = route_type(*state);
    Stop padded[2];
    memset(padded, 0xff, sizeof padded);
    for (size_t i = 0; i < COUNT_OF(padded); i++) {
        padded[i].name = sample_route().stops.items[i].name;
        padded[i].keeper = sample_route().stops.items[i].keeper;
        padded[i].wait = sample_route().stops.items[i].wait;
    }
    const Route route = sample_route();
    Route others[5] = {route, route, route, route, route};
    others[0].stops.items = padded;
    others[0].stops.capacity = 9;
    assert_true(qn_value_equal(type, &route, &others[0]));

    padded[1].name = "dd";
    others[1].stops.count = 1;
    others[2].ends[1].wait = 0;
    others[3].mood = Mood_calm;
    others[4].owner = 7;
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        assert_false(qn_value_equal(type, &route, &others[i]));
    }
}

static void floats_are_equal_by_their_bits(void **state) {
    (void)state;
    const qn_type *type = qn_type_primitive(QN_KIND_F32);
    assert_true(qn_value_equal(type, &(float){NAN}, &(float){NAN}));
    assert_false(qn_value_equal(type, &(float){0.0F}, &(float){-0.0F}));
}

static void renumber(qn_entity *reference, void *context) {
    qn_entity *digits = context;
    *digits = *digits * 10 + *reference;
    *reference += 10;
}

static void references_are_visited_in_field_order_and_can_be_changed(void **state) {
    fixture *test = *state;
    const qn_type *type = route_type(test);
    const Route given = sample_route();
    Route route;
    assert_ok(qn_value_copy(test->world, type, &route, &given));
    qn_entity digits = 0;
    qn_value_visit_entities(type, &route, renumber, &digits);
    assert_int_equal(digits, 12034);
    assert_int_equal(route.stops.items[1].keeper, 14);
    qn_value_free(test->world, type, &route);
}

static void a_declaration_serves_the_calls_that_take_no_world(void **state) {
    const qn_type *type = BUILT(*state, Route);
    char text[128];
    qn_type_format(QN_TYPE(Stop), text, sizeof text);
    assert_string_equal(text, "{name: string, keeper: entity, wait: u8}");

    Stop stops[] = {{"c", 3, 3}, {"d", 4, 200}};
    const Route sample = sample_route();
    Route route = sample;
    route.stops.items = stops;
    assert_true(qn_value_equal(QN_TYPE(Route), &route, &sample));

    uint8_t expected[128];
    uint8_t actual[128];
    const size_t length = qn_value_encode(type, &route, expected, sizeof expected);
    assert_int_equal(qn_value_encode(QN_TYPE(Route), &route, actual, sizeof actual), length);
    assert_memory_equal(actual, expected, length);

    qn_entity digits = 0;
    qn_value_visit_entities(QN_TYPE(Route), &route, renumber, &digits);
    assert_int_equal(digits, 12034);
    assert_false(qn_value_equal(QN_TYPE(Route), &route, &sample));
}

static const qn_type *new_route_type(const fixture *test) {
    return built(test, (qn_component_desc){.type = QN_TYPE(NewRoute),
                                           .fields = {{.name = "pace", .was = "speed"},
                                                      {.name = "laps", QN_DEFAULT(int, 3)}}});
}

static void conversion_goes_by_name_former_name_and_default(void **state) {
    fixture *test = *state;
    const qn_type *type = new_route_type(test);
    const Route old = sample_route();
    NewRoute route;
    assert_ok(qn_value_convert(test->world, type, &route, route_type(test), &old));
    assert_value(
        type, &route,
        "{pace: 1.5, mood: angry, stops: [{wait: 3, name: \"c\"}, {wait: 200, name: \"d\"}], "
        "laps: 3, ends: [{wait: 1, name: \"a\"}, {wait: 2, name: \"\"}]}");
    qn_value_free(test->world, type, &route);
}

static void conversion_names_the_field_that_does_not_fit(void **state) {
    fixture *test = *state;
    const qn_type *from = route_type(test);
    const Route old = sample_route();
    Route room;
    assert_refused(test, qn_value_convert(test->world, BUILT(test, TightRoute), &room, from, &old),
                   QN_ERROR_INVALID, "wait");
    assert_refused(test, qn_value_convert(test->world, BUILT(test, CalmRoute), &room, from, &old),
                   QN_ERROR_NOT_FOUND, "mood");
    assert_refused(test, qn_value_convert(test->world, BUILT(test, WordyRoute), &room, from, &old),
                   QN_ERROR_INVALID, "speed");
}

static void making_a_value_without_memory_leaks_nothing(void **state) {
    fixture *test = *state;
    const qn_type *old = route_type(test);
    const qn_type *types[] = {old, old, new_route_type(test)};
    const Route given = sample_route();
    const size_t blocks = test->allocator.live_blocks;
    for (size_t way = 0; way < COUNT_OF(types); way++) {
        const qn_type *type = types[way];
        union {
            Route route;
            NewRoute converted;
        } made;
        size_t nth = 0;
        qn_status status = QN_ERROR_MEMORY;
        while (status != QN_OK) {
            assert_int_equal(test->allocator.live_blocks, blocks);
            allocator_fail(&test->allocator, ++nth, FAIL_ONCE);
            status = way == 0   ? qn_value_init(test->world, type, &made)
                     : way == 1 ? qn_value_copy(test->world, type, &made, &given)
                                : qn_value_convert(test->world, type, &made, old, &given);
            if (status != QN_OK) {
                assert_refused(test, status, QN_ERROR_MEMORY, "memory");
            }
        }
        assert_true(nth > 2);
        qn_value_free(test->world, type, &made);
    }
    allocator_recover(&test->allocator);
}

static void a_string_can_be_set_to_a_part_of_itself_and_survives_a_failure(void **state) {
    fixture *test = *state;
    const qn_type *type = qn_type_primitive(QN_KIND_STRING);
    qn_string text = NULL;
    assert_ok(qn_value_init(test->world, type, (void *)&text));
    assert_ok(qn_string_set(test->world, &text, "hello"));
    assert_ok(qn_string_set(test->world, &text, text));
    assert_ok(qn_string_set(test->world, &text, text + 2));
    allocator_fail(&test->allocator, 1, FAIL_ONCE);
    assert_refused(test, qn_string_set(test->world, &text, "goodbye"), QN_ERROR_MEMORY, "memory");
    assert_string_equal(text, "llo");
    assert_ok(qn_string_set(test->world, &text, NULL));
    assert_string_equal(text, "");
    qn_value_free(test->world, type, (void *)&text);
}

static void a_list_grows_with_defaults_all_or_nothing_and_shrinks(void **state) {
    fixture *test = *state;
    const qn_type *type = field_type(route_type(test), "stops");
    const Route given = sample_route();
    Route route;
    assert_ok(qn_value_copy(test->world, type, &route.stops, &given.stops));
    for (size_t nth = 1; route.stops.count == 2; nth++) {
        assert_true(qn_value_equal(type, &route.stops, &given.stops));
        allocator_fail(&test->allocator, nth, FAIL_ONCE);
        if (qn_list_resize(test->world, type, &route.stops, 9) != QN_OK) {
            assert_reported(test, QN_ERROR_MEMORY, "memory");
        }
    }
    allocator_recover(&test->allocator);
    assert_int_equal(route.stops.count, 9);
    assert_string_equal(route.stops.items[8].name, "halt");
    assert_ok(qn_list_resize(test->world, type, &route.stops, 1));
    assert_refused(test, qn_list_resize(test->world, type, &route.stops, SIZE_MAX), QN_ERROR_MEMORY,
                   "memory");
    assert_value(type, &route.stops, "[{name: \"c\", keeper: #3.0, wait: 3}]");
    qn_value_free(test->world, type, &route.stops);
}

static void reading_gives_the_plainest_scalar(void **state) {
    const qn_type *route = route_type(*state);
    const qn_type *u64 = qn_type_primitive(QN_KIND_U64);
    const qn_type *entity = qn_type_primitive(QN_KIND_ENTITY);
    const qn_type *mood = field_type(route, "mood");
    assert_int_equal(qn_scalar_read(u64, &(uint64_t){INT64_MAX}).kind, QN_SCALAR_INT);
    assert_int_equal(qn_scalar_read(u64, &(uint64_t){UINT64_MAX}).kind, QN_SCALAR_UINT);
    assert_int_equal(qn_scalar_read(qn_type_primitive(QN_KIND_I8), &(int8_t){-3}).as.integer, -3);
    assert_exactly(qn_scalar_read(qn_type_primitive(QN_KIND_F32), &(float){0.1F}).as.real, 0.1F);
    assert_int_equal(qn_scalar_read(entity, &(qn_entity){0}).kind, QN_SCALAR_NULL);
    assert_int_equal(qn_scalar_read(entity, &(qn_entity){5}).kind, QN_SCALAR_ENTITY);
    assert_string_equal(qn_scalar_read(mood, &(int32_t){1}).as.string, "angry");
    assert_int_equal(qn_scalar_read(mood, &(int32_t){7}).as.integer, 7);
    assert_int_equal(qn_scalar_read(route, route->defaults).kind, QN_SCALAR_NULL);
}

static void writing_takes_what_fits_exactly_and_refuses_the_rest(void **state) {
    fixture *test = *state;
    const struct {
        qn_kind kind;
        qn_scalar scalar;
        const char *result; // null if it is refused
    } cases[] = {
        {QN_KIND_I8, qn_scalar_int(-128), "-128"},
        {QN_KIND_I8, qn_scalar_int(128), NULL},
        {QN_KIND_U64, qn_scalar_int(-1), NULL},
        {QN_KIND_I64, qn_scalar_uint(UINT64_MAX), NULL},
        {QN_KIND_I32, qn_scalar_real(3), "3"},
        {QN_KIND_I32, qn_scalar_real(3.5), NULL},
        {QN_KIND_I32, qn_scalar_real(NAN), NULL},
        {QN_KIND_I64, qn_scalar_real(-0x1p63), "-9223372036854775808"},
        {QN_KIND_I64, qn_scalar_real(0x1p63), NULL},
        {QN_KIND_U64, qn_scalar_real(0x1p63), "9223372036854775808"},
        {QN_KIND_U64, qn_scalar_real(0x1p64), NULL},
        {QN_KIND_F32, qn_scalar_int(2), "2"},
        {QN_KIND_F32, qn_scalar_real(0.1), "0.1"},
        {QN_KIND_F32, qn_scalar_real(1e39), NULL},
        {QN_KIND_F32, qn_scalar_string("1"), NULL},
        {QN_KIND_BOOL, qn_scalar_bool(true), "true"},
        {QN_KIND_BOOL, qn_scalar_int(1), NULL},
        {QN_KIND_I32, qn_scalar_bool(true), NULL},
        {QN_KIND_ENTITY, qn_scalar_entity(3), "#3.0"},
        {QN_KIND_ENTITY, {QN_SCALAR_NULL, {false}}, "null"},
        {QN_KIND_ENTITY, qn_scalar_int(3), NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const qn_type *type = qn_type_primitive(cases[i].kind);
        uint64_t value = 42;
        const qn_status status = qn_scalar_write(test->world, type, &value, cases[i].scalar);
        if (cases[i].result != NULL) {
            assert_value(type, &value, cases[i].result);
        } else {
            assert_refused(test, status, QN_ERROR_INVALID, "");
            assert_int_equal(value, 42);
        }
    }
}

static void the_type_decides_how_a_text_reads(void **state) {
    fixture *test = *state;
    const qn_type *mood = field_type(route_type(test), "mood");
    const qn_type *string = qn_type_primitive(QN_KIND_STRING);
    const qn_type *boolean = qn_type_primitive(QN_KIND_BOOL);
    Mood feeling = Mood_calm;
    bool flag = false;
    qn_string text = NULL;
    assert_ok(qn_scalar_parse(test->world, mood, &feeling, "angry!", 5));
    assert_refused(test, qn_scalar_parse(test->world, mood, &feeling, "clam", 4),
                   QN_ERROR_NOT_FOUND, "clam");
    assert_int_equal(feeling, Mood_angry);
    assert_ok(qn_scalar_parse(test->world, boolean, &flag, "true", 4));
    assert_refused(test, qn_scalar_parse(test->world, boolean, &flag, "maybe", 5), QN_ERROR_INVALID,
                   "maybe");
    assert_true(flag);
    assert_ok(qn_value_init(test->world, string, (void *)&text));
    assert_ok(qn_scalar_parse(test->world, string, (void *)&text, "1e3 and more", 3));
    assert_string_equal(text, "1e3");
    qn_value_free(test->world, string, (void *)&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_declaration_serves_the_calls_that_take_no_world),
        WORLD_TEST(a_default_value_has_the_defaults_of_its_parts),
        WORLD_TEST(a_copy_shares_nothing_and_has_no_null_string),
        WORLD_TEST(equality_sees_every_part_but_no_padding),
        cmocka_unit_test(floats_are_equal_by_their_bits),
        WORLD_TEST(references_are_visited_in_field_order_and_can_be_changed),
        WORLD_TEST(conversion_goes_by_name_former_name_and_default),
        WORLD_TEST(conversion_names_the_field_that_does_not_fit),
        WORLD_TEST(making_a_value_without_memory_leaks_nothing),
        WORLD_TEST(a_string_can_be_set_to_a_part_of_itself_and_survives_a_failure),
        WORLD_TEST(a_list_grows_with_defaults_all_or_nothing_and_shrinks),
        WORLD_TEST(reading_gives_the_plainest_scalar),
        WORLD_TEST(writing_takes_what_fits_exactly_and_refuses_the_rest),
        WORLD_TEST(the_type_decides_how_a_text_reads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
