#include "fuzz.h"

#include "state/worlds.h"

#include <stdlib.h>
#include <string.h>

#include <jansson.h>

fuzz_plan fuzz_failure;

static size_t allocations_before;

static void check_message(const char *message) {
    const size_t length = strlen(message);
    json_t *utf8 = json_string(message);
    if (utf8 == NULL || length == 0 || message[length - 1] == '\n') {
        fail_test("a malformed message: \"%s\"", message);
    }
    json_decref(utf8);
}

void fuzz_begin(fixture *test) {
    test->allocator.max_bytes = (size_t)4 << 20;
    allocations_before = test->allocator.allocations;
    if (fuzz_failure.fail_at > fuzz_failure.allocations) {
        allocator_fail(&test->allocator, fuzz_failure.fail_at - fuzz_failure.allocations,
                       fuzz_failure.mode);
    }
}

bool fuzz_end(fixture *test, bool accepted) {
    test->allocator.max_bytes = 0;
    allocator_recover(&test->allocator);
    fuzz_failure.allocations += test->allocator.allocations - allocations_before;
    if (!accepted) {
        assert_true(test->unclaimed_errors > 0 && test->error.status != QN_OK);
        check_message(test->error.message);
        test->unclaimed_errors = 0;
    }
    return accepted;
}

qn_bytes fuzz_take(qn_bytes *input, size_t length) {
    length = length < input->length ? length : input->length;
    uint8_t *copy = calloc(length + (length == 0), 1);
    assert_non_null(copy);
    if (length > 0) {
        memcpy(copy, input->data, length);
        *input = (qn_bytes){input->data + length, input->length - length};
    }
    return (qn_bytes){copy, length};
}

uint8_t fuzz_take_byte(qn_bytes *input) {
    if (input->length == 0) {
        return 0;
    }
    input->length--;
    return *input->data++;
}

qn_bytes fuzz_take_part(qn_bytes *input) {
    const uint8_t *end = input->length > 0 ? memchr(input->data, '\f', input->length) : NULL;
    const qn_bytes part = fuzz_take(input, end != NULL ? (size_t)(end - input->data) : SIZE_MAX);
    fuzz_take_byte(input);
    return part;
}

char *fuzz_take_text(qn_bytes *input) {
    const qn_bytes part = fuzz_take_part(input);
    char *text = realloc((void *)part.data, part.length + 1);
    assert_non_null(text);
    text[part.length] = '\0';
    return text;
}

void fuzz_note_warning(const char *message, void *context) {
    check_message(message);
    if (context != NULL) {
        ++*(size_t *)context;
    }
}

void fuzz_check_sound(fixture *test) {
    fixture again;
    fixture_open(&again, NULL);
    if (carry(test->world, again.world, (qn_snapshot_load_desc){0}) != QN_OK) {
        fail_test("its snapshot is refused: %s", again.error.message);
    }
    assert_same_state(test->world, again.world);
    fixture_close(&again);
    assert_ok(qn_world_clear(test->world));
    assert_int_equal(qn_world_get_stats(test->world).links, 0);
}
