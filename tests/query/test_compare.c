// Comparisons that test whole blocks of a column agree with comparing each value by itself, at the
// edges of every kind of number.
#include "support/fixture.h"
#include "type/scalar.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

enum {
    ROWS = 2 * 64 + 20
};

static qn_scalar edges[64];
static size_t edge_count;

static void list_edges(void) {
    static const int64_t integers[] = {
        0,     1,         -1,        127,        128,       -128,      -129,
        255,   256,       32767,     -32768,     65535,     16777217,  (INT64_C(1) << 53) + 1,
        65536, INT32_MAX, INT32_MIN, UINT32_MAX, INT64_MAX, INT64_MIN, INT64_C(1) << 32};
    static const double reals[] = {-0.0,   0.1,    0.5,       -0.5,        -1.5,    126.5,
                                   127.5,  -128.5, 0x1p53,    FLT_MAX,     1e-320,  1e300,
                                   -1e300, 1.0,    -HUGE_VAL, (double)NAN, HUGE_VAL};
    edge_count = 0;
    for (size_t i = 0; i < COUNT_OF(integers); i++) {
        edges[edge_count++] = qn_scalar_int(integers[i]);
    }
    for (size_t i = 0; i < COUNT_OF(reals); i++) {
        edges[edge_count++] = qn_scalar_real(reals[i]);
    }
}

static const char *const operators[] = {"==", "!=", "<", "<=", ">", ">="};

static bool holds(size_t which, int order) {
    const bool by_operator[] = {order == 0,  order != 0,
                                order == -1, order == -1 || order == 0,
                                order == 1,  order == 1 || order == 0};
    return by_operator[which];
}

static void check_operator(fixture *test, const qn_type *field, const qn_scalar *values,
                           size_t which) {
    char text[64];
    snprintf(text, sizeof text, "Entity, Number.value %s $edge", operators[which]);
    qn_query *query = fixture_query(test, text);
    for (size_t i = 0; i < edge_count; i++) {
        qn_scalar edge = edges[i];
        assert_ok(qn_query_bind(query, "edge", edge));
        assert_ok(qn_scalar_suit(field, &edge, &test->error));
        size_t expected = 0;
        for (size_t row = 0; row < ROWS; row++) {
            expected += holds(which, qn_scalar_order(values[row], edge));
        }
        if (qn_query_count(query) != expected) {
            fail_test("%s of %s is wrong for edge %zu", text, field->name, i);
        }
    }
}

// With a `spread` of 1 the fields are a dense array.
static void check_kind(qn_kind kind, size_t spread) {
    fixture test;
    fixture_open(&test, NULL);
    const qn_type *field = qn_type_primitive(kind);
    qn_type type = {
        .name = "Number",
        .size = spread * field->size,
        .align = field->align,
        .fields = &(qn_field){.name = "value", .type = field, .offset = (spread - 1) * field->size},
        .count = 1};
    qn_component number = qn_component_register(test.world, &(qn_component_desc){.type = &type});
    qn_scalar values[ROWS];
    for (size_t row = 0; row < ROWS; row++) {
        // The field stays zero for an edge that it cannot hold.
        union {
            double align;
            char bytes[3 * sizeof(double)];
        } value = {.bytes = {0}};
        char *place = value.bytes + type.fields->offset;
        qn_scalar_store(NULL, field, place, edges[row % edge_count], &test.error);
        values[row] = qn_scalar_load(field, place);
        assert_ok(qn_set_id(test.world, qn_spawn(test.world), number, type.size, &value));
    }
    for (size_t which = 0; which < COUNT_OF(operators); which++) {
        check_operator(&test, field, values, which);
    }
    fixture_close(&test);
}

static void every_kind_of_number_compares_as_its_values_do(void **state) {
    (void)state;
    list_edges();
    for (qn_kind kind = QN_KIND_I8; kind <= QN_KIND_F64; kind++) {
        check_kind(kind, 1);
        check_kind(kind, 3);
    }
}

QN_COMPONENT(Lamp, (uint8_t, watts), (bool, is_on));

static void a_bool_compares_as_its_values_do(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Lamp);
    for (int row = 0; row < 150; row++) {
        qn_spawn(test->world, QN(Lamp, {7, row % 3 == 0}));
    }
    assert_int_equal(qn_query_count(fixture_query(test, "Lamp.is_on == true")), 50);
    assert_int_equal(qn_query_count(fixture_query(test, "Lamp.is_on != false")), 50);
    assert_int_equal(qn_query_count(fixture_query(test, "Lamp.is_on == false")), 100);
    assert_int_equal(qn_query_count(fixture_query(test, "Lamp.is_on != true")), 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_number_compares_as_its_values_do),
        WORLD_TEST(a_bool_compares_as_its_values_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
