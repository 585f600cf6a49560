#include "support/fixture.h"

#include <string.h>

static void a_failure_reaches_the_caller_the_handler_and_the_last_error(void **state) {
    fixture *test = *state;
    assert_ok(qn_last_error(test->world)->status);
    assert_status(qn_fail(test->world, QN_ERROR_IO, "no file %s, %d", "a.yaml", 2), QN_ERROR_IO);
    assert_int_equal(test->unclaimed_errors, 1);
    assert_reported(test, QN_ERROR_IO, "no file a.yaml, 2");
    assert_string_equal(qn_last_error(test->world)->message, "no file a.yaml, 2");
}

static void success_does_not_clear_the_last_error(void **state) {
    fixture *test = *state;
    assert_refused(test, qn_fail(test->world, QN_ERROR_IO, "earlier"), QN_ERROR_IO, "earlier");
    assert_true(qn_alive(test->world, qn_spawn(test->world)));
    assert_status(qn_last_error(test->world)->status, QN_ERROR_IO);
}

static void a_message_may_quote_the_last_one(void **state) {
    fixture *test = *state;
    qn_fail(test->world, QN_ERROR_INVALID, "not a number");
    qn_fail(test->world, QN_ERROR_IO, "line 3: %s", qn_last_error(test->world)->message);
    assert_reported(test, QN_ERROR_IO, "line 3: not a number");
}

static void a_long_message_is_cut_between_characters(void **state) {
    fixture *test = *state;
    char euros[3 * QN_MAX_ERROR_TEXT + 1] = {0};
    for (size_t i = 0; i < QN_MAX_ERROR_TEXT; i++) {
        memcpy(euros + 3 * i, "\xe2\x82\xac", 4);
    }
    for (int lead = 0; lead < 3; lead++) {
        qn_fail(test->world, QN_ERROR_IO, "%.*s%s", lead, "ab", euros);
        assert_reported(test, QN_ERROR_IO, "\xe2\x82\xac");
        const char *rest = test->error.message + lead;
        const size_t length = strspn(rest, "\xe2\x82\xac");
        assert_in_range(length, QN_MAX_ERROR_TEXT - 16, QN_MAX_ERROR_TEXT - 1);
        assert_int_equal(length % 3, 0);
    }
}

static void the_handler_can_be_silenced_and_put_back(void **state) {
    fixture *test = *state;
    qn_error_handler before = qn_world_set_error_handler(test->world, (qn_error_handler){0});
    assert_status(qn_despawn(test->world, 0), QN_ERROR_DEAD);
    assert_int_equal(test->unclaimed_errors, 0);
    assert_status(qn_last_error(test->world)->status, QN_ERROR_DEAD);
    assert_null(qn_world_set_error_handler(test->world, before).report);
    assert_refused(test, qn_despawn(test->world, 0), QN_ERROR_DEAD, "null");
}

static void modules_share_the_allocator_and_hear_of_its_failures(void **state) {
    fixture *test = *state;
    const size_t blocks = test->allocator.live_blocks;
    char *block = qn_memory_resize(test->world, NULL, 4);
    assert_int_equal(test->allocator.live_blocks, blocks + 1);
    memcpy(block, "abc", 4);
    block = qn_memory_resize(test->world, block, 4000);
    allocator_fail(&test->allocator, 1, FAIL_ONCE);
    assert_null(qn_memory_resize(test->world, block, 8000));
    assert_reported(test, QN_ERROR_MEMORY, "memory");
    assert_string_equal(block, "abc");
    assert_null(qn_memory_resize(test->world, block, 0));
    assert_int_equal(test->allocator.live_blocks, blocks);
}

static void a_message_is_utf8_whatever_it_quotes(void **state) {
    fixture *test = *state;
    qn_fail(test->world, QN_ERROR_IO, "'%s'", "caf\xc3\xa9 \xff\xc3 \xed\xa0\x80");
    assert_reported(test, QN_ERROR_IO, "'caf\xc3\xa9 ?\? ?\?\?'");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_failure_reaches_the_caller_the_handler_and_the_last_error),
        WORLD_TEST(success_does_not_clear_the_last_error),
        WORLD_TEST(a_message_may_quote_the_last_one),
        WORLD_TEST(a_long_message_is_cut_between_characters),
        WORLD_TEST(the_handler_can_be_silenced_and_put_back),
        WORLD_TEST(modules_share_the_allocator_and_hear_of_its_failures),
        WORLD_TEST(a_message_is_utf8_whatever_it_quotes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
