#include "base/writer.h"
#include "support/fixture.h"
#include "world/core/heap.h"

#include <stdlib.h>
#include <string.h>

static void a_fixed_writer_cuts_its_text_and_counts_the_rest(void **state) {
    (void)state;
    char buffer[8];
    qn_writer out = qn_writer_make(buffer, sizeof buffer);
    qn_write_format(&out, "%d", 1234567);
    assert_true(qn_writer_is_whole(&out));
    qn_write_text(&out, "8");
    qn_write_format(&out, "%d", 90);
    assert_false(qn_writer_is_whole(&out));
    assert_int_equal(out.length, 10);
    assert_string_equal(buffer, "1234567");
}

static void a_growing_writer_keeps_all_with_few_allocations(void **state) {
    fixture *test = *state;
    size_t before = test->allocator.allocations;
    qn_writer out = qn_writer_growing(qn_world_heap(test->world), SIZE_MAX);
    for (int i = 0; i < 10000; i++) {
        qn_write_format(&out, "%04d", i);
        qn_write_text(&out, ",");
    }
    assert_true(qn_writer_is_whole(&out));
    assert_int_equal(strlen(out.buffer), 50000);
    for (size_t i = 0; i < 10000; i++) {
        assert_int_equal(strtol(out.buffer + 5 * i, NULL, 10), i);
    }
    assert_in_range(test->allocator.allocations - before, 1, 10);
    qn_writer_free(&out);
}

static void a_growing_writer_stops_at_its_limit(void **state) {
    fixture *test = *state;
    qn_writer out = qn_writer_growing(qn_world_heap(test->world), 1000);
    qn_write_format(&out, "%1000s", "end");
    assert_true(qn_writer_is_whole(&out));
    assert_string_equal(out.buffer + 997, "end");
    qn_write_text(&out, "!");
    assert_false(qn_writer_is_whole(&out));
    assert_int_equal(out.length, 1001);
    assert_int_equal(out.capacity, 1001);
    qn_writer_free(&out);
}

static void text_that_was_lost_for_lack_of_memory_is_never_passed_over(void **state) {
    fixture *test = *state;
    qn_writer out = qn_writer_growing(qn_world_heap(test->world), SIZE_MAX);
    qn_write_text(&out, "start");
    allocator_fail(&test->allocator, 1, FAIL_ONCE);
    qn_write_format(&out, "%1000s", "lost");
    allocator_recover(&test->allocator);
    qn_write_text(&out, "after");
    assert_false(qn_writer_is_whole(&out));
    assert_int_equal(out.length, 1010);

    qn_writer_free(&out);
    qn_write_text(&out, "again");
    assert_string_equal(out.buffer, "again");
    qn_writer_free(&out);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fixed_writer_cuts_its_text_and_counts_the_rest),
        WORLD_TEST(a_growing_writer_keeps_all_with_few_allocations),
        WORLD_TEST(a_growing_writer_stops_at_its_limit),
        WORLD_TEST(text_that_was_lost_for_lack_of_memory_is_never_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
