// What a server must find out for itself: a long pause, and writes that no call announces.
#include "rig.h"

static void churn(qn_world *world) {
    for (int i = 0; i < 200000; i++) {
        assert_ok(qn_despawn(world, qn_spawn(world, QN(Count))));
    }
}

static void it_stays_small_and_its_clients_then_get_what_they_missed(void **state) {
    rig *net = *state;
    qn_world *world = net->world;
    qn_entity parent = qn_spawn(world, QN(Count, {1}), QN(Position));
    qn_entity child = qn_spawn(world, QN(Count, {2}));
    qn_entity doomed = qn_spawn(world, QN(Count, {3}));
    assert_ok(qn_link(world, child, ChildOf, parent));
    assert_ok(qn_set_resource(world, Count, {4}));
    rig_serve(net,
              &(qn_server_desc){.components = NAMES("Count", "Position", "ChildOf", "res Count")});
    player *who = rig_join(net);
    qn_entity parent_copy = rig_copy(who, parent);
    assert_non_null(qn_get_resource(who->away.world, Count));

    assert_ok(qn_remove(world, parent, Count));
    assert_ok(qn_unlink(world, child, ChildOf, parent));
    assert_ok(qn_set(world, child, Count, {20}));
    assert_ok(qn_despawn(world, doomed));
    assert_ok(qn_remove_resource(world, Count));
    size_t before = net->home.allocator.live_bytes;
    churn(world);
    assert_true(net->home.allocator.live_bytes < before + 65536 * sizeof(qn_log_entry));

    rig_run(net, 3);
    assert_int_equal(rig_copy(who, parent), parent_copy);
    assert_false(qn_has(who->away.world, parent_copy, Count));
    assert_int_equal(qn_target(who->away.world, rig_copy(who, child), ChildOf), 0);
    assert_int_equal(COPY(who, child, Count)->n, 20);
    assert_null(qn_get_resource(who->away.world, Count));
    assert_int_equal(rig_count(who->away.world, "Entity"), 2);
}

static void what_was_hidden_meanwhile_is_not_sent(void **state) {
    rig *net = *state;
    qn_world *world = net->world;
    qn_register(world, NetGroup, .is.sparse = true);
    qn_entity vault = qn_spawn(world, QN(NetGroup, {7}));
    qn_entity gem = qn_spawn(world);
    qn_entity freed = qn_spawn(world, QN(NetGroup, {7}));
    const player *who = rig_join(net);

    assert_ok(qn_link(world, gem, ChildOf, vault));
    assert_ok(qn_remove(world, freed, NetGroup));
    size_t before = net->home.allocator.live_bytes;
    for (int i = 0; i < 200000; i++) {
        assert_ok(qn_despawn(world, qn_spawn(world, QN(NetGroup, {1}))));
    }
    assert_true(net->home.allocator.live_bytes < before + 2 * sizeof(qn_log_entry) * 65536);

    rig_run(net, 3);
    assert_int_equal(rig_find(who, gem), 0);
    assert_int_not_equal(rig_find(who, freed), 0);
}

static void a_client_gets_what_is_written_through_a_pointer_kept_across_captures(void **state) {
    rig *net = *state;
    qn_entity counter = qn_spawn(net->world, QN(Count));
    rig_serve(net, &(qn_server_desc){.components = NAMES("Count")});
    player *who = rig_join(net);
    Count *count = qn_get_mut(net->world, counter, Count);
    for (int n = 1; n < 4; n++) {
        count->n = n;
        rig_run(net, 3);
        assert_int_equal(COPY(who, counter, Count)->n, n);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(it_stays_small_and_its_clients_then_get_what_they_missed),
        RIG_TEST(what_was_hidden_meanwhile_is_not_sent),
        RIG_TEST(a_client_gets_what_is_written_through_a_pointer_kept_across_captures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
