#include "support/dump.h"
#include "support/fixture.h"

#include <stdlib.h>
#include <string.h>

QN_ENUM(Mood, calm, angry);
QN_COMPONENT(Stop, (qn_string, name), (Mood, mood));
QN_COMPONENT(Route, (bool, open), (int16_t, turns, 2), (float, speed), (qn_entity, owner),
             (Stop, stops, QN_LIST));

// These bytes are the format, which saved games depend on.
static const char type_bytes[] = "\0\5Route\5"
                                 "\4open\1"
                                 "\5turns\17\2\3"
                                 "\5speed\12"
                                 "\5owner\15"
                                 "\5stops\20\0\4Stop\2"
                                 "\4name\16"
                                 "\4mood\14\4Mood\2\4calm\0\0\0\0\5angry\1\0\0\0";
static const char value_bytes[] = "\1"
                                  "\2\1\377\377"
                                  "\0\0\200\277"
                                  "\7\0\0\0\3\0\0\0"
                                  "\1\2hi\1\0\0\0";

static qn_bytes bytes_of(const void *data, size_t length) {
    return (qn_bytes){data, length};
}

static void types_and_values_have_fixed_encodings(void **state) {
    fixture *test = *state;
    const qn_type *type = qn_type_create(test->world, QN_TYPE(Route));
    Stop stop = {"hi", Mood_angry};
    Route route = {true, {0x102, -1}, -1, UINT64_C(3) << 32 | 7, {&stop, 1, 1}};
    char buffer[200];
    assert_int_equal(qn_type_encode(type, buffer, sizeof buffer), sizeof type_bytes - 1);
    assert_memory_equal(buffer, type_bytes, sizeof type_bytes - 1);
    assert_int_equal(qn_value_encode(type, &route, NULL, 0), sizeof value_bytes - 1);
    qn_value_encode(type, &route, buffer, sizeof buffer);
    assert_memory_equal(buffer, value_bytes, sizeof value_bytes - 1);

    qn_bytes bytes = bytes_of(type_bytes, sizeof type_bytes);
    const qn_type *decoded = qn_type_decode(test->world, &bytes);
    assert_true(decoded != NULL && bytes.length == 1 && qn_type_same_layout(decoded, type));
    Route copy;
    assert_ok(qn_value_init(test->world, decoded, &copy));
    bytes = bytes_of(value_bytes, sizeof value_bytes);
    assert_ok(qn_value_decode(test->world, decoded, &copy, &bytes));
    assert_true(bytes.length == 1 && qn_value_equal(type, &copy, &route));
    qn_value_free(test->world, decoded, &copy);
    qn_type_destroy(test->world, decoded);
    qn_type_destroy(test->world, type);
}

// Decodes from a block of exactly that size, and claims a failure, which must be the data's.
static bool decodes(fixture *test, const qn_type *type, const char *data, size_t length) {
    char *block = memcpy(malloc(length + (length == 0)), data, length);
    qn_bytes bytes = bytes_of(block, length);
    bool decoded = false;
    if (type != NULL) {
        Route route;
        assert_ok(qn_value_init(test->world, type, &route));
        decoded = qn_value_decode(test->world, type, &route, &bytes) == QN_OK;
        qn_value_free(test->world, type, &route);
    } else {
        const qn_type *made = qn_type_decode(test->world, &bytes);
        decoded = made != NULL;
        qn_type_destroy(test->world, made);
    }
    if (!decoded) {
        assert_true(test->error.status != QN_ERROR_MEMORY && bytes.length == length);
        assert_reported(test, test->error.status, "");
    }
    free(block);
    return decoded;
}

static void cut_bytes_are_refused_and_changed_ones_do_no_harm(void **state) {
    fixture *test = *state;
    const qn_type *route = qn_type_create(test->world, QN_TYPE(Route));
    for (int of_type = 0; of_type < 2; of_type++) {
        const qn_type *type = of_type ? NULL : route;
        size_t length = (of_type ? sizeof type_bytes : sizeof value_bytes) - 1;
        char data[sizeof type_bytes];
        memcpy(data, of_type ? type_bytes : value_bytes, length);
        size_t refused = 0;
        for (size_t i = 0; i < length; i++) {
            assert_false(decodes(test, type, data, i));
            for (int change = 0; change < 256; change++) {
                data[i]++;
                refused += !decodes(test, type, data, length);
            }
        }
        assert_true(refused > 500);
    }
    assert_false(decodes(test, route, "\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\377\377\377\377\17", 22));
    assert_contains(test->error.message, "longer than the data");
    char deep[100];
    assert_false(decodes(test, NULL, memset(deep, QN_KIND_LIST, sizeof deep), sizeof deep));
    assert_contains(test->error.message, "too deep");
    qn_type_destroy(test->world, route);
}

enum {
    STOPS = 400
};

// Their lengths go round from empty to beyond what is packed.
static const char *stop_name(size_t stop) {
    static const char text[] =
        "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-+*/<=>";
    return text + sizeof text - 1 - (stop % 8 == 0 ? stop / 8 + 18 : stop % 18);
}

static qn_bytes encode_long_route(const qn_type *type) {
    static uint8_t bytes[STOPS * 80];
    Stop stops[STOPS];
    for (size_t i = 0; i < STOPS; i++) {
        stops[i] = (Stop){stop_name(i), Mood_calm};
    }
    Route route = {.stops = {stops, STOPS, STOPS}};
    return bytes_of(bytes, qn_value_encode(type, &route, bytes, sizeof bytes));
}

static void many_strings_share_allocations_and_each_can_go_alone(void **state) {
    fixture *test = *state;
    const qn_type *type = qn_type_create(test->world, QN_TYPE(Route));
    size_t blocks = test->allocator.live_blocks;
    Route route;
    assert_ok(qn_value_init(test->world, type, &route));
    // The second round decodes over the strings of the first.
    for (int round = 0; round < 2; round++) {
        qn_bytes left = encode_long_route(type);
        assert_ok(qn_value_decode(test->world, type, &route, &left));
        assert_in_range(test->allocator.live_blocks - blocks, 2, STOPS / 10);
    }
    const size_t kept = 101;
    for (size_t i = 0; i < STOPS; i++) {
        assert_string_equal(route.stops.items[i].name, stop_name(i));
        if (i != kept) {
            assert_ok(qn_string_set(test->world, &route.stops.items[i].name, ""));
        }
    }
    assert_string_equal(route.stops.items[kept].name, stop_name(kept));
    assert_int_equal(test->allocator.live_blocks - blocks, 2); // the list, and one pack
    qn_value_free(test->world, type, &route);
    assert_int_equal(test->allocator.live_blocks, blocks);
    qn_type_destroy(test->world, type);
}

static qn_status decode_and_free(fixture *test, const qn_type *type, qn_bytes bytes) {
    size_t blocks = test->allocator.live_blocks;
    Route route;
    assert_ok(qn_value_init(test->world, type, &route));
    qn_status status = qn_value_decode(test->world, type, &route, &bytes);
    qn_value_free(test->world, type, &route);
    assert_int_equal(test->allocator.live_blocks, blocks);
    return status;
}

static void a_failure_among_many_strings_leaks_none(void **state) {
    fixture *test = *state;
    const qn_type *type = qn_type_create(test->world, QN_TYPE(Route));
    qn_bytes bytes = encode_long_route(type);
    size_t before = test->allocator.allocations;
    assert_ok(decode_and_free(test, type, bytes));
    for (size_t nth = test->allocator.allocations - before; nth > 0; nth--) {
        allocator_fail(&test->allocator, nth, FAIL_ONCE);
        assert_refused(test, decode_and_free(test, type, bytes), QN_ERROR_MEMORY, "memory");
    }
    // The last stop is a short name and a mood of four bytes.
    assert_refused(test, decode_and_free(test, type, bytes_of(bytes.data, bytes.length - 5)),
                   QN_ERROR_INVALID, "too soon");
    ((uint8_t *)bytes.data)[bytes.length - 5] = 0;
    assert_refused(test, decode_and_free(test, type, bytes), QN_ERROR_INVALID, "zero byte");
    qn_type_destroy(test->world, type);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(types_and_values_have_fixed_encodings),
        WORLD_TEST(cut_bytes_are_refused_and_changed_ones_do_no_harm),
        WORLD_TEST(many_strings_share_allocations_and_each_can_go_alone),
        WORLD_TEST(a_failure_among_many_strings_leaks_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
