// Lifetimes, values and links, whatever becomes of the datagrams.
#include "rig.h"

#include "net/server/core/server.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void a_slot_s_new_entity_arrives_whole(void **state) {
    rig *net = *state;
    qn_entity a = qn_spawn(net->world, QN(Count, {1}), QN(Networked));
    player *who = rig_join(net);
    qn_entity old = rig_copy(who, a);
    qn_despawn(net->world, a);
    qn_entity b = qn_spawn(net->world, QN(Count, {1}));
    assert_int_equal(qn_entity_slot(a), qn_entity_slot(b));
    rig_run(net, 1);
    assert_false(qn_alive(who->away.world, old));
    assert_int_equal(qn_client_entity(who->client, a), 0);
    assert_int_equal(COPY(who, b, Count)->n, 1);
    assert_false(qn_has(who->away.world, rig_copy(who, b), Networked));
}

static void an_unsent_entity_in_a_sent_one_s_slot_changes_nothing(void **state) {
    rig *net = *state;
    rig_serve(net, &(qn_server_desc){.filter = "Networked", .components = NAMES("Count")});
    qn_entity a = qn_spawn(net->world, QN(Count, {1}), QN(Networked));
    qn_entity other = qn_spawn(net->world, QN(Count, {2}), QN(Networked));
    player *who = rig_join(net);
    uint64_t bytes = qn_peer_component_bytes(who->peer, QN_ID(Count));
    qn_despawn(net->world, a);
    qn_entity unsent = qn_spawn(net->world, QN(Count, {3}));
    assert_int_equal(qn_entity_slot(a), qn_entity_slot(unsent));
    for (int n = 0; n < 10; n++) {
        qn_set(net->world, unsent, Count, {n});
        rig_run(net, 1);
    }
    assert_int_equal(qn_peer_component_bytes(who->peer, QN_ID(Count)), bytes);
    assert_int_equal(rig_count(who->away.world, "Entity"), 1);
    assert_int_equal(COPY(who, other, Count)->n, 2);
}

static void a_reference_that_arrives_first_is_null_and_then_patched(void **state) {
    rig *net = *state;
    player *who = rig_join(net);
    qn_entity b = qn_spawn(net->world);
    datagram of_b = rig_write_down(net, who);
    qn_entity a = qn_spawn(net->world, QN(Target, {b, 0}));
    qn_link(net->world, a, ChildOf, b);
    rig_read_down(net, who, rig_write_down(net, who));
    assert_int_equal(COPY(who, a, Target)->who, 0);
    assert_int_equal(qn_target(who->away.world, rig_copy(who, a), ChildOf), 0);
    rig_read_down(net, who, of_b);
    assert_int_equal(COPY(who, a, Target)->who, rig_copy(who, b));
    assert_int_equal(qn_target(who->away.world, rig_copy(who, a), ChildOf), rig_copy(who, b));
}

static void a_lost_change_arrives_although_a_later_one_was_acknowledged(void **state) {
    rig *net = *state;
    qn_entity a = qn_spawn(net->world, QN(Count, {0}));
    qn_entity b = qn_spawn(net->world, QN(Count, {0}));
    player *who = rig_join(net);
    qn_set(net->world, a, Count, {1});
    rig_write_down(net, who);
    qn_set(net->world, b, Count, {2});
    rig_run(net, 1);
    assert_true(COPY(who, a, Count)->n == 0 && COPY(who, b, Count)->n == 2);
    rig_run(net, 30);
    assert_true(COPY(who, a, Count)->n == 1 && COPY(who, b, Count)->n == 2);
    assert_int_equal(qn_peer_get_stats(who->peer).datagrams_lost, 1);
}

static void an_older_tick_never_replaces_a_newer(void **state) {
    rig *net = *state;
    qn_entity a = qn_spawn(net->world, QN(Count, {0}));
    player *who = rig_join(net);
    qn_set(net->world, a, Count, {9});
    datagram ninth = rig_write_down(net, who);
    qn_set(net->world, a, Count, {10});
    datagram tenth = rig_write_down(net, who);
    rig_read_down(net, who, tenth);
    rig_read_down(net, who, ninth);
    rig_read_down(net, who, tenth);
    assert_int_equal(COPY(who, a, Count)->n, 10);
    qn_set(net->world, a, Count, {11});
    rig_run(net, 2);
    assert_int_equal(COPY(who, a, Count)->n, 11);
}

static void a_change_and_back_is_still_sent(void **state) {
    rig *net = *state;
    qn_entity a = qn_spawn(net->world, QN(Count, {1}));
    player *who = rig_join(net);
    qn_set(net->world, a, Count, {2});
    rig_read_down(net, who, rig_write_down(net, who));
    qn_set(net->world, a, Count, {1});
    rig_read_down(net, who, rig_write_down(net, who));
    assert_int_equal(COPY(who, a, Count)->n, 1);
}

static void a_despawn_overtakes_its_spawn(void **state) {
    rig *net = *state;
    player *who = rig_join(net);
    qn_entity a = qn_spawn(net->world, QN(Count, {1}));
    datagram spawn = rig_write_down(net, who);
    qn_despawn(net->world, a);
    rig_run(net, 3);
    rig_read_down(net, who, spawn);
    assert_int_equal(rig_count(who->away.world, "Entity"), 0);
    rig_run(net, 30);
    assert_int_equal(rig_count(who->away.world, "Entity"), 0);
}

static void an_old_acknowledgement_does_not_stand_for_an_entity_shown_again(void **state) {
    rig *net = *state;
    qn_entity a = qn_spawn(net->world, QN(Count, {1}));
    player *who = rig_join(net);
    qn_set(net->world, a, Count, {2});
    rig_read_down(net, who, rig_write_down(net, who));
    qn_peer_set_visibility(who->peer, a, QN_VISIBLE_NEVER);
    rig_read_down(net, who, rig_write_down(net, who));
    assert_int_equal(qn_client_entity(who->client, a), 0);
    datagram old = rig_write_up(net, who);
    qn_peer_set_visibility(who->peer, a, QN_VISIBLE_ALWAYS);
    rig_write_down(net, who);
    rig_read_up(net, who, old);
    rig_run(net, 30);
    assert_int_equal(COPY(who, a, Count)->n, 2);
}

static void an_entity_without_components_reaches_a_late_client(void **state) {
    rig *net = *state;
    qn_entity bare = qn_spawn(net->world);
    rig_join(net);
    rig_run(net, 100);
    const player *late = rig_join(net);
    assert_int_equal(qn_components_of(late->away.world, rig_copy(late, bare), NULL, 0), 0);
}

// The rig checks the length of every datagram.
static void forty_thousand_entities_arrive_through_loss(void **state) {
    rig *net = *state;
    static qn_entity entities[40000];
    for (int i = 0; i < (int)COUNT_OF(entities); i++) {
        entities[i] = qn_spawn(net->world, QN(Count, {i}));
    }
    rig_serve(net, NULL);
    player *who = rig_add(net, NULL, NULL);
    rig_weather(who, (qn_lossy_desc){.loss = 0.1, .delay = 0.03, .jitter = 0.03});
    rig_run(net, 40);
    assert_int_equal(qn_client_get_stats(who->client).state, QN_NET_JOINING);
    assert_in_range(qn_peer_get_stats(who->peer).backlog, 1, COUNT_OF(entities));
    rig_await(net, who);
    for (int i = 0; i < (int)COUNT_OF(entities); i++) {
        assert_int_equal(COPY(who, entities[i], Count)->n, i);
    }
}

static void slow_drift_and_odd_floats_arrive(void **state) {
    rig *net = *state;
    qn_entity a = qn_spawn(net->world, QN(Position, {0, NAN, 0}));
    player *who = rig_join(net);
    assert_true(isnan(COPY(who, a, Position)->y));
    qn_get_mut(who->away.world, rig_copy(who, a), Position)->local = 5;
    for (int i = 1; i <= 500; i++) {
        qn_set(net->world, a, Position, {(float)i * 0.0005F, 3e38F, i});
        rig_run(net, 1);
        assert_true(fabs(COPY(who, a, Position)->x - i * 0.0005) <= RIG_STEP * 0.501);
    }
    assert_exactly(COPY(who, a, Position)->y, 3e38F);
    assert_int_equal(COPY(who, a, Position)->local, 5);
}

QN_ENUM(Mood, calm, angry);
QN_COMPONENT(Every, (bool, flag), (int8_t, tiny), (int16_t, small), (int64_t, large),
             (uint8_t, byte), (uint16_t, word), (uint32_t, natural), (float, single),
             (double, exact), (double, stepped, 2), (Mood, mood), (qn_string, texts, 2),
             (Count, counts, 3));

static void every_kind_of_field_arrives_at_its_extremes(void **state) {
    rig *net = *state;
    rig_serve(net, NULL);
    player *who = rig_add(net, NULL, NULL);
    qn_register(net->world, Every, .fields = {{.name = "stepped", .step = 0.25}});
    QN_REGISTER(who->away.world, Every);
    const Every values[] = {
        {true,
         INT8_MIN,
         INT16_MIN,
         INT64_MIN,
         255,
         65535,
         UINT32_MAX,
         -0.0F,
         0.1,
         {-1.75, 1e300},
         Mood_angry,
         {"é", "exactly8"},
         {{1}, {INT32_MIN}, {3}}},
        {false,
         INT8_MAX,
         INT16_MAX,
         INT64_MAX,
         0,
         0,
         0,
         INFINITY,
         NAN,
         {NAN, 0.5},
         Mood_calm,
         {"", "more than eight"},
         {{1}, {INT32_MAX}, {3}}},
        {.texts = {"", ""}},
    };
    qn_entity a = qn_spawn(net->world, QN(Every));
    rig_await(net, who);
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        qn_set(net->world, a, Every, values[i]);
        rig_run(net, 1);
        assert_true(qn_value_equal(qn_component_get_info(net->world, QN_ID(Every))->type,
                                   COPY(who, a, Every), &values[i]));
    }
}

static void a_record_larger_than_a_datagram_arrives_whole_while_it_changes(void **state) {
    rig *net = *state;
    static int64_t numbers[3000];
    qn_entity a = qn_spawn(net->world, QN(Notes));
    qn_entity small = qn_spawn(net->world, QN(Count, {0}));
    player *who = rig_join(net);
    rig_weather(who, (qn_lossy_desc){.loss = 0.2, .delay = 0.02});
    int64_t seen = 0;
    int versions = 0;
    for (int tick = 1; tick <= 300; tick++) {
        for (size_t i = 0; i < COUNT_OF(numbers); i++) {
            numbers[i] = (int64_t)tick << 40;
        }
        qn_set(net->world, a, Notes, {.numbers = {numbers, COUNT_OF(numbers), 0}});
        qn_set(net->world, small, Count, {tick});
        rig_run(net, 1);
        const Notes *notes = COPY(who, a, Notes);
        if (notes->numbers.count > 0) {
            assert_true(notes->numbers.items[0] >= seen);
            versions += notes->numbers.items[0] > seen;
            seen = notes->numbers.items[0];
            assert_int_equal(notes->numbers.items[COUNT_OF(numbers) - 1], seen);
        }
    }
    assert_in_range(versions, 3, 300);
    assert_in_range(COPY(who, small, Count)->n, 285, 300);
}

static void a_link_that_would_close_a_cycle_waits_while_its_record_applies(void **state) {
    rig *net = *state;
    qn_entity a = qn_spawn(net->world);
    qn_entity b = qn_spawn(net->world);
    qn_link(net->world, a, ChildOf, b);
    player *who = rig_join(net);
    qn_unlink(net->world, a, ChildOf, b);
    datagram unlink = rig_write_down(net, who);
    qn_link(net->world, b, ChildOf, a);
    qn_set(net->world, b, Count, {4});
    rig_read_down(net, who, rig_write_down(net, who));
    assert_int_equal(COPY(who, b, Count)->n, 4);
    assert_int_equal(qn_target(who->away.world, rig_copy(who, b), ChildOf), 0);
    rig_read_down(net, who, unlink);
    assert_int_equal(qn_target(who->away.world, rig_copy(who, b), ChildOf), rig_copy(who, a));
}

static void what_the_client_did_itself_is_left_alone(void **state) {
    rig *net = *state;
    qn_entity parent = qn_spawn(net->world);
    qn_entity kept = qn_spawn(net->world, QN(Count, {1}), QN(Position));
    qn_entity dropped = qn_spawn(net->world, QN(Count, {1}));
    qn_link(net->world, kept, ChildOf, parent);
    player *who = rig_join(net);
    qn_world *away = who->away.world;
    qn_entity own = qn_spawn(away);
    qn_link(away, own, ChildOf, rig_copy(who, parent));
    qn_set(away, rig_copy(who, kept), Purse, {3});
    qn_remove(away, rig_copy(who, kept), Count);
    qn_despawn(away, rig_copy(who, dropped));
    qn_set(net->world, kept, Count, {2});
    qn_set(net->world, dropped, Count, {2});
    qn_peer_set_visibility(who->peer, parent, QN_VISIBLE_NEVER);
    qn_peer_set_visibility(who->peer, kept, QN_VISIBLE_ALWAYS);
    rig_run(net, 2);
    assert_true(qn_alive(away, own));
    assert_int_equal(COPY(who, kept, Purse)->coins, 3);
    assert_int_equal(rig_count(away, "Count"), 0);
    assert_int_equal(rig_count(away, "Entity"), 2);
}

static void count_event(const qn_event *event, void *context) {
    (void)event;
    ++*(int *)context;
}

static void observers_hear_only_of_what_changed(void **state) {
    rig *net = *state;
    qn_entity a = qn_spawn(net->world, QN(Count, {1}), QN(Position));
    player *who = rig_join(net);
    int sets = 0;
    qn_observer_add(who->away.world, &(qn_observer_desc){.on = QN_ON_SET,
                                                         .component = QN_ID(Count),
                                                         .callback = count_event,
                                                         .context = &sets});
    qn_set(net->world, a, Position, {1, 1, 0});
    rig_run(net, 5);
    qn_client_reconnect(who->client);
    rig_await(net, who);
    assert_int_equal(sets, 0);
    qn_set(net->world, a, Count, {2});
    rig_run(net, 5);
    assert_int_equal(sets, 1);
}

static void peers_with_one_baseline_share_an_encoding(void **state) {
    rig *net = *state;
    qn_entity a = qn_spawn(net->world, QN(Count, {1}));
    for (int i = 0; i < 4; i++) {
        rig_join(net);
    }
    uint64_t before = net->server->encoder.encodings;
    qn_set(net->world, a, Count, {2});
    rig_run(net, 1);
    assert_int_equal(net->server->encoder.encodings - before, 1);
    assert_int_equal(COPY(&net->players[3], a, Count)->n, 2);
}

static void an_idle_world_costs_heartbeats_alone(void **state) {
    rig *net = *state;
    qn_spawn_many(net->world, 500, NULL, QN(Count));
    const player *who = rig_join(net);
    rig_run(net, 10);
    qn_net_stats before = qn_peer_get_stats(who->peer);
    uint64_t encodings = net->server->encoder.encodings;
    rig_run(net, 60);
    qn_net_stats after = qn_peer_get_stats(who->peer);
    assert_in_range(after.datagrams_sent - before.datagrams_sent, 8, 10);
    assert_in_range(after.bytes_sent - before.bytes_sent, 1, 200);
    assert_int_equal(net->server->encoder.encodings, encodings);
}

static void a_required_component_that_the_server_removed_is_not_added(void **state) {
    rig *net = *state;
    qn_entity a = qn_spawn(net->world, QN(Count, {1}));
    rig_serve(net, NULL);
    const player *who = rig_add(net, NULL, NULL);
    qn_register(who->away.world, Count, .required = {QN_ID(Target)});
    rig_await(net, who);
    assert_int_equal(COPY(who, a, Count)->n, 1);
    assert_null(COPY(who, a, Target));
}

static void more_large_records_than_the_window_holds_all_arrive(void **state) {
    rig *net = *state;
    static int64_t numbers[3000];
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        numbers[i] = INT64_MAX - (int64_t)i;
    }
    rig_serve(net, NULL);
    const player *who = rig_add(net, &(qn_peer_desc){.bytes_per_second = 1e8}, NULL);
    rig_await(net, who);
    qn_entity all[40];
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        all[i] = qn_spawn(net->world, QN(Notes, {.numbers = {numbers, COUNT_OF(numbers), 0}}));
    }
    rig_run(net, 120);
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        assert_int_equal(COPY(who, all[i], Notes)->numbers.count, COUNT_OF(numbers));
        assert_memory_equal(COPY(who, all[i], Notes)->numbers.items, numbers, sizeof numbers);
    }
}

static void a_tree_that_is_switched_off_reaches_a_client_as_tags(void **state) {
    rig *net = *state;
    qn_entity room = qn_spawn(net->world);
    qn_entity lamp = qn_spawn(net->world);
    assert_ok(qn_link(net->world, lamp, ChildOf, room));
    player *who = rig_join(net);
    for (int enabled = 0; enabled < 2; enabled++) {
        assert_ok(qn_enable(net->world, room, enabled));
        rig_run(net, 10);
        assert_int_equal(qn_has(who->away.world, rig_copy(who, room), Disabled), !enabled);
        assert_int_equal(qn_has(who->away.world, rig_copy(who, lamp), Disabled), !enabled);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_tree_that_is_switched_off_reaches_a_client_as_tags),
        RIG_TEST(a_slot_s_new_entity_arrives_whole),
        RIG_TEST(an_unsent_entity_in_a_sent_one_s_slot_changes_nothing),
        RIG_TEST(a_reference_that_arrives_first_is_null_and_then_patched),
        RIG_TEST(a_lost_change_arrives_although_a_later_one_was_acknowledged),
        RIG_TEST(an_older_tick_never_replaces_a_newer),
        RIG_TEST(a_change_and_back_is_still_sent),
        RIG_TEST(a_despawn_overtakes_its_spawn),
        RIG_TEST(an_old_acknowledgement_does_not_stand_for_an_entity_shown_again),
        RIG_TEST(an_entity_without_components_reaches_a_late_client),
        RIG_TEST(forty_thousand_entities_arrive_through_loss),
        RIG_TEST(slow_drift_and_odd_floats_arrive),
        RIG_TEST(every_kind_of_field_arrives_at_its_extremes),
        RIG_TEST(a_record_larger_than_a_datagram_arrives_whole_while_it_changes),
        RIG_TEST(a_link_that_would_close_a_cycle_waits_while_its_record_applies),
        RIG_TEST(what_the_client_did_itself_is_left_alone),
        RIG_TEST(observers_hear_only_of_what_changed),
        RIG_TEST(peers_with_one_baseline_share_an_encoding),
        RIG_TEST(an_idle_world_costs_heartbeats_alone),
        RIG_TEST(a_required_component_that_the_server_removed_is_not_added),
        RIG_TEST(more_large_records_than_the_window_holds_all_arrive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
