// Numbers as text: qn_scalar_parse and qn_scalar_format, against the C library in its own locale.
#define _POSIX_C_SOURCE 200809L

#include "support/fixture.h"
#include "support/random.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    TRIALS = 20000,
};

typedef union number {
    uint64_t bits;
    float f32;
    double f64;
} number;

static qn_status parse(const fixture *test, qn_kind kind, const char *text, number *value) {
    return qn_scalar_parse(test->world, qn_type_primitive(kind), value, text, strlen(text));
}

static number parsed(const fixture *test, qn_kind kind, const char *text) {
    number value = {0};
    if (parse(test, kind, text, &value) != QN_OK) {
        fail_test("%s: %s", text, test->error.message);
    }
    return value;
}

static const char *formatted(qn_kind kind, number value) {
    static char text[64];
    const size_t length = qn_scalar_format(qn_type_primitive(kind), &value, text, sizeof text);
    assert_int_equal(length, strlen(text));
    return text;
}

static void assert_reads_as(const fixture *test, qn_kind kind, const char *text,
                            const char *expected) {
    assert_string_equal(formatted(kind, parsed(test, kind, text)), expected);
}

static void assert_unreadable(fixture *test, qn_kind kind, const char *text) {
    number value = {42};
    if (parse(test, kind, text, &value) == QN_OK) {
        fail_test("\"%s\" was read as %s", text, formatted(kind, value));
    }
    assert_reported(test, QN_ERROR_INVALID, "");
    assert_int_equal(value.bits, 42);
}

static void each_integer_kind_takes_its_whole_range_and_no_more(void **state) {
    static const struct {
        qn_kind kind;
        const char *least, *most, *under, *over;
    } ranges[] = {
        {QN_KIND_I8, "-128", "127", "-129", "128"},
        {QN_KIND_I16, "-32768", "32767", "-32769", "32768"},
        {QN_KIND_I32, "-2147483648", "2147483647", "-2147483649", "2147483648"},
        {QN_KIND_I64, "-9223372036854775808", "9223372036854775807", "-9223372036854775809",
         "9223372036854775808"},
        {QN_KIND_U8, "0", "255", "-1", "256"},
        {QN_KIND_U16, "0", "65535", "-1", "65536"},
        {QN_KIND_U32, "0", "4294967295", "-1", "4294967296"},
        {QN_KIND_U64, "0", "18446744073709551615", "-1", "18446744073709551616"},
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        assert_reads_as(*state, ranges[i].kind, ranges[i].least, ranges[i].least);
        assert_reads_as(*state, ranges[i].kind, ranges[i].most, ranges[i].most);
        assert_unreadable(*state, ranges[i].kind, ranges[i].under);
        assert_unreadable(*state, ranges[i].kind, ranges[i].over);
    }
}

static void integers_have_several_spellings(void **state) {
    static const char *const pairs[][2] = {
        {"0x1F", "31"},
        {"-0x10", "-16"},
        {"0o17", "15"},
        {"0b101", "5"},
        {"+7", "7"},
        {"010", "10"},
        {"1e3", "1000"},
        {"1.0", "1"},
        {"1.5e1", "15"},
        {"1200e-2", "12"},
        {"-0", "0"},
        {"0e999999999999", "0"},
        {"9007199254740993.0", "9007199254740993"},
        {"9.223372036854775807e18", "9223372036854775807"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        assert_reads_as(*state, QN_KIND_I64, pairs[i][0], pairs[i][1]);
    }
    assert_exactly(parsed(*state, QN_KIND_F64, "0x10").f64, 16);
}

static void a_fraction_is_no_integer_however_small(void **state) {
    const char *texts[] = {"1.5", "1e-1", "1.00000000000000000000001", "inf", "nan", "1e30"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_unreadable(*state, QN_KIND_I64, texts[i]);
    }
}

static void malformed_numbers_are_refused(void **state) {
    const char *texts[] = {"",    "-",   ".",  "e5",  "1e",  "1e+", "1.2.3",
                           "1,5", "12a", "0x", "0b2", "--1", "1 2", "true"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_unreadable(*state, QN_KIND_I32, texts[i]);
        assert_unreadable(*state, QN_KIND_F64, texts[i]);
    }
}

static void only_the_given_length_is_read(void **state) {
    fixture *test = *state;
    const char digits[] = {'1', '.', '5', '7'};
    double value = 0;
    assert_ok(qn_scalar_parse(test->world, qn_type_primitive(QN_KIND_F64), &value, digits, 3));
    assert_exactly(value, 1.5);
    assert_ok(qn_scalar_parse(test->world, qn_type_primitive(QN_KIND_F64), &value, digits, 4));
    assert_exactly(value, 1.57);
}

static void a_float_is_rounded_once(void **state) {
    // Just over half way between two floats, but exactly half way once rounded to a double.
    assert_exactly(parsed(*state, QN_KIND_F32, "1.00000005960464477539062501").f32,
                   1 + FLT_EPSILON);
    assert_exactly(parsed(*state, QN_KIND_F32, "1.000000059604644775390625").f32, 1);
    assert_exactly(parsed(*state, QN_KIND_F32, "0x1000001000000001").f32, 0x1.000002p60);
    assert_exactly(parsed(*state, QN_KIND_F64, "9007199254740993").f64, 9007199254740992.0);
    assert_exactly(parsed(*state, QN_KIND_F64, "2.2250738585072011e-308").f64,
                   2.2250738585072011e-308);
}

static void the_last_of_thousands_of_digits_can_break_a_tie(void **state) {
    char text[3000];
    (void)snprintf(text, sizeof text, "9007199254740993.%0*d", 2900, 1);
    assert_exactly(parsed(*state, QN_KIND_F64, text).f64, 9007199254740994.0);
    (void)snprintf(text, sizeof text, "0.%0*de2900", 2900, 5);
    assert_exactly(parsed(*state, QN_KIND_F64, text).f64, 5);
}

static void floats_reach_their_limits_and_refuse_what_lies_past_them(void **state) {
    assert_exactly(parsed(*state, QN_KIND_F32, "3.4028235e38").f32, FLT_MAX);
    assert_exactly(parsed(*state, QN_KIND_F32, "1e-45").f32, FLT_TRUE_MIN);
    assert_exactly(parsed(*state, QN_KIND_F64, "1.7976931348623157e308").f64, DBL_MAX);
    assert_exactly(parsed(*state, QN_KIND_F64, "5e-324").f64, DBL_TRUE_MIN);
    assert_exactly(parsed(*state, QN_KIND_F64, "-0.0").f64, -0.0);
    assert_unreadable(*state, QN_KIND_F32, "3.5e38");
    assert_unreadable(*state, QN_KIND_F64, "1e309");
    assert_unreadable(*state, QN_KIND_F64, "1e99999999999999999999");
}

static void infinity_and_nan_are_read_with_or_without_a_dot(void **state) {
    assert_exactly(parsed(*state, QN_KIND_F32, "inf").f32, INFINITY);
    assert_exactly(parsed(*state, QN_KIND_F64, "-.inf").f64, -INFINITY);
    assert_true(isnan(parsed(*state, QN_KIND_F32, ".nan").f32));
    assert_true(isnan(parsed(*state, QN_KIND_F64, "nan").f64));
    const char *text = formatted(QN_KIND_F64, (number){.f64 = -INFINITY});
    assert_exactly(parsed(*state, QN_KIND_F64, text).f64, -INFINITY);
    text = formatted(QN_KIND_F32, (number){.f32 = NAN});
    assert_true(isnan(parsed(*state, QN_KIND_F32, text).f32));
}

static void everyday_floats_are_written_as_people_write_them(void **state) {
    const char *texts[] = {"0", "1", "-2.5", "0.1", "0.3", "100", "0.001", "123456.7", "-0"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_reads_as(*state, QN_KIND_F32, texts[i], texts[i]);
        assert_reads_as(*state, QN_KIND_F64, texts[i], texts[i]);
    }
    assert_string_equal(formatted(QN_KIND_F64, (number){.f64 = 0.1 + 0.2}), "0.30000000000000004");
}

static int significant_digits(const char *text) {
    int count = 0;
    int zeros = 0;
    for (; *text != '\0' && *text != 'e'; text++) {
        if (*text == '0') {
            zeros += count > 0;
        } else if (*text >= '1' && *text <= '9') {
            count += zeros + 1;
            zeros = 0;
        }
    }
    return count;
}

static double library_reading(qn_kind kind, const char *text) {
    return kind == QN_KIND_F32 ? strtof(text, NULL) : strtod(text, NULL);
}

static double widened(qn_kind kind, number value) {
    return kind == QN_KIND_F32 ? value.f32 : value.f64;
}

static void assert_shortest_round_trip(const fixture *test, qn_kind kind, number value) {
    const double real = widened(kind, value);
    if (!isfinite(real)) {
        return;
    }
    const char *text = formatted(kind, value);
    assert_exactly(library_reading(kind, text), real);
    assert_exactly(widened(kind, parsed(test, kind, text)), real);
    if (significant_digits(text) > 1) {
        char shorter[64];
        (void)snprintf(shorter, sizeof shorter, "%.*e", significant_digits(text) - 2, real);
        if (library_reading(kind, shorter) == real) {
            fail_test("%s would do for %s", shorter, text);
        }
    }
}

static void random_floats_round_trip_through_their_shortest_text(void **state) {
    random_source random = {1};
    for (int i = 0; i < TRIALS; i++) {
        assert_shortest_round_trip(*state, QN_KIND_F32, (number){random_bits(&random)});
        assert_shortest_round_trip(*state, QN_KIND_F64, (number){random_bits(&random)});
        const double everyday = random_below(&random, 2000000) / 1000.0;
        assert_shortest_round_trip(*state, QN_KIND_F32, (number){.f32 = (float)everyday});
        assert_shortest_round_trip(*state, QN_KIND_F64, (number){.f64 = everyday});
    }
}

// Random bits seldom give a number of these sizes, which are printed in fixed point.
static void floats_of_everyday_size_get_their_nearest_shortest_text(void **state) {
    random_source random = {3};
    for (int i = 0; i < TRIALS; i++) {
        const int bits = 1 + random_below(&random, 53);
        const double significand = (double)(random_bits(&random) >> (64 - bits) | 1);
        const double real = ldexp(significand, random_below(&random, 100) - 40 - bits);
        const qn_kind kind = i % 2 == 0 ? QN_KIND_F32 : QN_KIND_F64;
        const number value = i % 2 == 0 ? (number){.f32 = (float)real} : (number){.f64 = real};
        assert_shortest_round_trip(*state, kind, value);

        const char *text = formatted(kind, value);
        char nearest[64];
        (void)snprintf(nearest, sizeof nearest, "%.*e", significant_digits(text) - 1,
                       widened(kind, value));
        if (library_reading(kind, nearest) == widened(kind, value)) {
            assert_exactly(strtod(text, NULL), strtod(nearest, NULL));
        }
    }
}

static void powers_of_two_round_trip_through_their_shortest_text(void **state) {
    for (int power = -1074; power < 1024; power++) {
        assert_shortest_round_trip(*state, QN_KIND_F64, (number){.f64 = ldexp(1, power)});
        assert_shortest_round_trip(*state, QN_KIND_F32, (number){.f32 = ldexpf(1, power)});
    }
}

static void random_decimals_read_as_the_c_library_reads_them(void **state) {
    random_source random = {2};
    for (int i = 0; i < TRIALS; i++) {
        char text[64];
        const int whole = random_below(&random, 100000);
        const int shift = random_below(&random, 64);
        const unsigned long long fraction = random_bits(&random) >> shift;
        (void)snprintf(text, sizeof text, "%d.%llue%d", whole, fraction,
                       random_below(&random, 70) - 40);
        assert_exactly(parsed(*state, QN_KIND_F32, text).f32, strtof(text, NULL));
        assert_exactly(parsed(*state, QN_KIND_F64, text).f64, strtod(text, NULL));
    }
}

static void a_short_buffer_gets_what_fits_and_the_whole_length(void **state) {
    (void)state;
    const double value = 1234.5;
    char text[4];
    assert_int_equal(qn_scalar_format(qn_type_primitive(QN_KIND_F64), &value, NULL, 0), 6);
    assert_int_equal(qn_scalar_format(qn_type_primitive(QN_KIND_F64), &value, text, sizeof text),
                     6);
    assert_string_equal(text, "123");
}

// Few machines have such a locale installed, so it is compiled where the C library allows.
static bool enter_a_locale_with_a_decimal_comma(void) {
#ifndef __GLIBC__
    return (setlocale(LC_NUMERIC, "de_DE.UTF-8") != NULL ||
            setlocale(LC_NUMERIC, "German") != NULL) &&
           *localeconv()->decimal_point == ',';
#else
    if (setlocale(LC_NUMERIC, "de_DE.UTF-8") != NULL) {
        return true;
    }
    // NOLINTNEXTLINE(cert-env33-c): a fixed command
    if (system("localedef -i de_DE -f ISO-8859-1 ./comma-locale") != 0) {
        return false;
    }
    return setenv("LOCPATH", ".", 1) == 0 && setlocale(LC_NUMERIC, "comma-locale") != NULL;
#endif
}

static void a_locale_with_a_decimal_comma_changes_nothing(void **state) {
    if (!enter_a_locale_with_a_decimal_comma()) {
        skip();
    }
    assert_string_equal(localeconv()->decimal_point, ",");
    assert_reads_as(*state, QN_KIND_F32, "1.5", "1.5");
    assert_reads_as(*state, QN_KIND_F64, "0.30000000000000004", "0.30000000000000004");
    assert_exactly(parsed(*state, QN_KIND_F64, "1.2345678901234567890123e-300").f64,
                   1.2345678901234567890123e-300);
    assert_unreadable(*state, QN_KIND_F64, "1,5");
    assert_non_null(setlocale(LC_NUMERIC, "C"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(each_integer_kind_takes_its_whole_range_and_no_more),
        WORLD_TEST(integers_have_several_spellings),
        WORLD_TEST(a_fraction_is_no_integer_however_small),
        WORLD_TEST(malformed_numbers_are_refused),
        WORLD_TEST(only_the_given_length_is_read),
        WORLD_TEST(a_float_is_rounded_once),
        WORLD_TEST(the_last_of_thousands_of_digits_can_break_a_tie),
        WORLD_TEST(floats_reach_their_limits_and_refuse_what_lies_past_them),
        WORLD_TEST(infinity_and_nan_are_read_with_or_without_a_dot),
        WORLD_TEST(everyday_floats_are_written_as_people_write_them),
        WORLD_TEST(random_floats_round_trip_through_their_shortest_text),
        WORLD_TEST(floats_of_everyday_size_get_their_nearest_shortest_text),
        WORLD_TEST(powers_of_two_round_trip_through_their_shortest_text),
        WORLD_TEST(random_decimals_read_as_the_c_library_reads_them),
        cmocka_unit_test(a_short_buffer_gets_what_fits_and_the_whole_length),
        WORLD_TEST(a_locale_with_a_decimal_comma_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
