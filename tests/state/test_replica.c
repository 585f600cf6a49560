// What diffs, merges and clients share, used directly as a new receiver would.
#include "state/replica/copies.h"
#include "state/replica/links.h"
#include "state/replica/sites.h"
#include "state/replica/waiting.h"
#include "support/fixture.h"

enum {
    CHILDREN = 5
};

typedef struct family {
    qn_replica_edit edit;
    qn_link_list list;
    qn_entity children[CHILDREN];
} family;

static family begin_family(qn_world *world) {
    family f = {.edit.world = world,
                .list = {QN_ID(ChildOf), qn_spawn_values(world, NULL, 0), true}};
    assert_true(qn_replica_begin(&f.edit));
    for (int i = 0; i < CHILDREN; i++) {
        f.children[i] = qn_edit_spawn(f.edit.edit);
        assert_true(qn_replica_link(&f.edit, f.children[i], (qn_value){QN_ID(ChildOf), 0, NULL},
                                    f.list.entity));
    }
    return f;
}

static void commit(qn_replica_edit *edit) {
    bool is_applied = false;
    assert_int_equal(qn_replica_commit(edit, NULL, NULL, &is_applied), QN_OK);
    assert_true(is_applied);
    qn_replica_free(edit);
}

static void commit_and_expect(family *f, const int *order) {
    commit(&f->edit);
    qn_walk walk = qn_sources_id(f->edit.world, f->list.entity, f->list.relation);
    for (int i = 0; i < CHILDREN; i++) {
        assert_true(qn_walk_next(&walk));
        assert_true(walk.entity == f->children[order[i]]);
    }
    assert_false(qn_walk_next(&walk));
}

// Child 3, one that has no copy, one that is not in the list, and child 1.
static void want_some(family *f) {
    const qn_entity wanted[] = {f->children[3], 0, f->list.entity, f->children[1]};
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++) {
        assert_true(qn_replica_want(&f->edit, wanted[i]));
    }
}

static void wanted_members_go_last(void **state) {
    family f = begin_family(((fixture *)*state)->world);
    want_some(&f);
    assert_true(qn_replica_order_last(&f.edit, f.list));
    commit_and_expect(&f, (int[]){0, 2, 4, 3, 1});
}

static void wanted_members_trade_places_and_the_others_stay(void **state) {
    family f = begin_family(((fixture *)*state)->world);
    want_some(&f);
    assert_true(qn_replica_want(&f.edit, f.children[3]));
    assert_true(qn_replica_order_among(&f.edit, f.list));
    commit_and_expect(&f, (int[]){0, 3, 2, 1, 4});
}

// The sender has the member first, then two that have no copies, and then child 0.
static bool look_past_a_gap(int64_t distance, qn_entity *entity, const void *context) {
    *entity = distance == 3 ? ((const family *)context)->children[0] : 0;
    return distance > 0 && distance <= 3;
}

static void a_member_is_placed_by_its_nearest_neighbour_that_is_there(void **state) {
    family f = begin_family(((fixture *)*state)->world);
    assert_true(
        qn_replica_place(&f.edit, f.list, f.children[4], (qn_neighbours){look_past_a_gap, &f}));
    commit_and_expect(&f, (int[]){4, 0, 1, 2, 3});
}

static void an_origin_leads_to_its_copy_only_in_the_same_life(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    const qn_entity remote = qn_pair(2, 7);
    qn_copies copies = {.record_size = sizeof(qn_copy),
                        .receiver = qn_receiver_add(world, QN_RECEIVER_DIFF_READER)};
    assert_true(qn_copies_reserve(world, &copies, 1));
    assert_true(qn_id_map_reserve(world, &copies.by_slot, 1));
    uint32_t number = copies.count++;
    qn_replica_edit edit = {.world = world};
    assert_true(qn_replica_begin(&edit));
    qn_copies_enter(&copies, number, (qn_copy){remote, qn_edit_spawn(edit.edit), 1});
    qn_copy *copy = qn_copies_at(&copies, number);
    qn_origin origin = qn_copy_origin(&copies, copy);
    assert_int_equal(qn_edit_origin(edit.edit, origin), QN_OK);
    commit(&edit);

    assert_ptr_equal(qn_copies_find(&copies, remote), copy);
    assert_null(qn_copies_find(&copies, qn_pair(3, 7)));
    assert_ptr_equal(qn_copies_find_origin(&copies, &origin), copy);
    assert_true(qn_copy_is_intact(world, &copies, copy));

    copy->life++;
    assert_null(qn_copies_find_origin(&copies, &origin));
    assert_false(qn_copy_is_intact(world, &copies, copy));

    qn_copies_withdraw(&copies, copy);
    assert_null(qn_copies_find(&copies, remote));
    qn_copies_free(world, &copies);
}

static void a_value_is_woken_once_with_each_target_that_came(void **state) {
    const qn_world *world = ((fixture *)*state)->world;
    const qn_referrer guard = {.entity = 1};
    const qn_referrer archer = {.entity = 2};
    qn_waiting waiting = {0};
    assert_true(qn_waiting_open(world, &waiting));
    const uint64_t targets[] = {7, 7, 8, 9};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        assert_true(qn_referrers_note(waiting.referrers, guard, targets[i]));
    }
    assert_true(qn_referrers_note(waiting.referrers, archer, 9));

    assert_true(qn_waiting_wake(world, &waiting, 7));
    assert_true(qn_waiting_wake(world, &waiting, 8));
    assert_int_equal(waiting.woken.count, 1);
    uint64_t digits = 0;
    QN_FOR_WAKEUPS(wakeup, &waiting, guard) {
        digits = 10 * digits + wakeup->target;
    }
    assert_int_equal(digits, 87);
    assert_null(qn_waiting_first(&waiting, archer));

    qn_waiting_settle(&waiting);
    assert_null(qn_waiting_first(&waiting, guard));
    assert_true(qn_waiting_wake(world, &waiting, 9));
    assert_int_equal(waiting.woken.count, 2);
    qn_waiting_free(world, &waiting);
}

static void a_site_is_written_unless_its_list_has_been_shortened(void **state) {
    const qn_world *world = ((fixture *)*state)->world;
    const qn_entity remote = qn_pair(1, 7);
    qn_sites sites = {0};
    assert_true(qn_vector_push(world, &sites.sites, (qn_site){0}));
    for (uint32_t i = 1; i <= 2; i++) {
        assert_true(
            qn_vector_push(world, &sites.sites, (qn_site){1, i, i * sizeof(qn_entity), NULL}));
        assert_true(qn_sites_add_reference(world, &sites, 0, remote, i));
    }
    qn_entity elements[3] = {0};
    qn_list shortened = {.items = elements, .count = 2};
    QN_FOR_SITE_REFERENCES(reference, &sites, 0, qn_entity_slot(remote)) {
        qn_sites_write(&sites, reference->at, &shortened, 42);
    }
    assert_memory_equal(elements, ((qn_entity[]){0, 42, 0}), sizeof elements);
    assert_null(qn_sites_first(&sites, 1, qn_entity_slot(remote)));
    qn_sites_free(world, &sites);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(wanted_members_go_last),
        WORLD_TEST(wanted_members_trade_places_and_the_others_stay),
        WORLD_TEST(a_member_is_placed_by_its_nearest_neighbour_that_is_there),
        WORLD_TEST(an_origin_leads_to_its_copy_only_in_the_same_life),
        WORLD_TEST(a_value_is_woken_once_with_each_target_that_came),
        WORLD_TEST(a_site_is_written_unless_its_list_has_been_shortened),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
