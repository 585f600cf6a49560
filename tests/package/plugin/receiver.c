#include "sender.h"

#include <quoin/diff.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static qn_entity carry(qn_world *from, qn_world *to, qn_entity entity) {
    const char *names[] = {"Armor", "Guards", "Health", NULL};
    qn_diff_writer *writer = qn_diff_writer_create(from, &(qn_selection_desc){NULL, names});
    qn_diff_reader *reader = qn_diff_reader_create(to, NULL);
    qn_bytes diff;
    assert_int_equal(qn_diff_write(writer, &diff), QN_OK);
    assert_int_equal(qn_diff_apply(reader, diff), QN_OK);
    qn_entity copy = qn_diff_entity(reader, entity);
    qn_diff_writer_destroy(writer);
    qn_diff_reader_destroy(reader);
    return copy;
}

static void diffs_pass_between_worlds_that_registered_in_other_orders(void **state) {
    (void)state;
    qn_world *theirs = qn_world_create(NULL);
    qn_entity knight = sender_populate(theirs);
    qn_world *ours = qn_world_create(NULL);
    qn_register(ours, Guards, .is.relation = true);
    QN_REGISTER(ours, Armor, Health);

    qn_entity copy = carry(theirs, ours, knight);
    assert_int_equal(qn_get(ours, copy, Health)->points, 30);
    assert_int_equal(qn_get(ours, copy, Armor)->rating, 5);
    assert_int_equal(qn_get_link(ours, copy, Guards, copy)->zeal, 9);

    qn_set(ours, copy, Health, {29});
    assert_int_equal(sender_points(theirs, carry(ours, theirs, copy)), 29);
    assert_int_equal(sender_points(theirs, knight), 30);
    qn_world_destroy(ours);
    qn_world_destroy(theirs);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(diffs_pass_between_worlds_that_registered_in_other_orders),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
