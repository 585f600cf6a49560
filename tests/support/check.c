#include "check.h"

#include <stdlib.h>
#include <string.h>

void fail_test_at(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vprint_error(format, arguments);
    va_end(arguments);
    print_error("\n");
    _fail(file, line);
    abort();
}

static uint64_t bits_of(double number) {
    uint64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

void check_exactly(double actual, double expected, const char *file, int line) {
    if (bits_of(actual) != bits_of(expected)) {
        fail_test_at(file, line, "%.17g is not %.17g", actual, expected);
    }
}

void check_contains(const char *text, const char *part, const char *file, int line) {
    if (text == NULL || strstr(text, part) == NULL) {
        fail_test_at(file, line, "\"%s\" is not in \"%s\"", part, text == NULL ? "(null)" : text);
    }
}

void check_same_text(const char *actual, const char *expected, const char *file, int line) {
    size_t start = 0;
    for (size_t i = 0; actual[i] == expected[i]; i++) {
        if (actual[i] == '\0') {
            return;
        }
        if (actual[i] == '\n') {
            start = i + 1;
        }
    }
    fail_test_at(file, line, "the texts differ:\n  actual:   %.*s\n  expected: %.*s",
                 (int)strcspn(actual + start, "\n"), actual + start,
                 (int)strcspn(expected + start, "\n"), expected + start);
}

void check_status(qn_status actual, qn_status expected, const char *file, int line) {
    if (actual != expected) {
        fail_test_at(file, line, "the status is %s, not %s", status_name(actual),
                     status_name(expected));
    }
}

const char *status_name(qn_status status) {
    static const char *const names[] = {
        [QN_OK] = "OK",
        [QN_ERROR_MEMORY] = "MEMORY",
        [QN_ERROR_DEAD] = "DEAD",
        [QN_ERROR_NOT_FOUND] = "NOT_FOUND",
        [QN_ERROR_INVALID] = "INVALID",
        [QN_ERROR_CONFLICT] = "CONFLICT",
        [QN_ERROR_CYCLE] = "CYCLE",
        [QN_ERROR_LIMIT] = "LIMIT",
        [QN_ERROR_STATE] = "STATE",
        [QN_ERROR_IO] = "IO",
    };
    return (size_t)status < COUNT_OF(names) ? names[status] : "unknown";
}
