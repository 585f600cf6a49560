// The cost of a write, as the instructions that a child process is stepped through.
#include "ends.h"
#include "support/instructions.h"

#include <stdlib.h>

static bool write_nothing(void *writer) {
    qn_bytes diff;
    return qn_diff_write(writer, &diff) == QN_OK && diff.length == 0;
}

static long cost_of_nothing(size_t count, bool sparse) {
    fixture test;
    fixture_open(&test, NULL);
    ends_register(test.world, sparse);
    qn_entity *crowd = calloc(count, sizeof *crowd);
    qn_spawn_many(test.world, count, crowd, QN(Networked), QN(Spot), QN(Aim));
    for (size_t i = 1; i < count; i++) {
        qn_link(test.world, crowd[i], ChildOf, crowd[i / 10]);
    }
    qn_set_resource(test.world, Force, {1});
    const char *names[] = {"Spot", "Aim", "ChildOf", "res Force", NULL};
    qn_diff_writer *writer = qn_diff_writer_create(
        test.world, &(qn_selection_desc){"Networked Spot.x < 9 !ChildOf+{Force}", names});
    for (int i = 0; i < 3; i++) {
        qn_bytes diff;
        assert_ok(qn_diff_write(writer, &diff));
        assert_int_equal(diff.length > count, i == 0);
    }
    long cost = count_instructions(write_nothing, writer);
    qn_diff_writer_destroy(writer);
    free(crowd);
    fixture_close(&test);
    return cost;
}

static void with_nothing_changed_the_cost_does_not_grow_with_the_world(void **state) {
    (void)state;
    need_instruction_counts();
    for (int sparse = 0; sparse < 2; sparse++) {
        long few = cost_of_nothing(100, sparse);
        long many = cost_of_nothing(100000, sparse);
        print_message("%ld instructions for 100 entities, %ld for 100,000\n", few, many);
        assert_true(few > 500 && many <= few + 20);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_nothing_changed_the_cost_does_not_grow_with_the_world),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
