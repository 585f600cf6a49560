// cmocka, with the headers that it needs, and the assertions that it lacks.
#ifndef QUOIN_TESTS_CHECK_H
#define QUOIN_TESTS_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <quoin/base.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// Fails the test, as fail_msg does, but is known not to return.
#define fail_test(...) fail_test_at(__FILE__, __LINE__, __VA_ARGS__)
_Noreturn void fail_test_at(const char *file, int line, const char *format, ...) QN_PRINTF(3, 4);

// Equal bit for bit: zero differs from minus zero, and NaN from every number.
#define assert_exactly(actual, expected) check_exactly(actual, expected, __FILE__, __LINE__)
void check_exactly(double actual, double expected, const char *file, int line);

#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
void check_contains(const char *text, const char *part, const char *file, int line);

// As assert_string_equal, but shows only the first line that differs.
#define assert_same_text(actual, expected) check_same_text(actual, expected, __FILE__, __LINE__)
void check_same_text(const char *actual, const char *expected, const char *file, int line);

#define assert_status(actual, expected) check_status(actual, expected, __FILE__, __LINE__)
#define assert_ok(status) assert_status(status, QN_OK)
void check_status(qn_status actual, qn_status expected, const char *file, int line);

const char *status_name(qn_status status);

#endif
