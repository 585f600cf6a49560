#include "rig.h"

#include "support/random.h"

#include <quoin/checkpoint.h>

#include <string.h>

static void reliable_messages_arrive_once_and_in_order_both_ways(void **state) {
    rig *net = *state;
    player *who = rig_join(net);
    rig_weather(who, (qn_lossy_desc){.loss = 0.5, .repeats = 0.3, .jitter = 0.2});
    static char text[3001];
    memset(text, 'x', sizeof text - 1);
    uint32_t up = 0;
    size_t down = 0;
    for (uint32_t tick = 0; up < 200 || down < 200; tick++) {
        assert_in_range(tick, 0, 3000);
        if (tick < 200) {
            assert_ok(qn_client_send(who->client, QN_SEND_RELIABLE, QN(Input, {tick, 0.5F, 0})));
            assert_ok(
                qn_peer_send(who->peer, QN_SEND_RELIABLE, QN(Notes, {.text = text + 15 * tick})));
        }
        rig_run(net, 1);
        qn_value message;
        while (qn_peer_receive(who->peer, &message)) {
            assert_null(qn_message_as(message, Notes));
            assert_int_equal(qn_message_as(message, Input)->number, up++);
        }
        while (qn_client_receive(who->client, &message)) {
            assert_string_equal(((const Notes *)message.data)->text, text + 15 * down++);
        }
    }
    assert_true(up == 200 && down == 200);
    assert_int_equal(rig_count(net->world, "Entity"), 0);
}

static void unreliable_messages_arrive_at_most_once(void **state) {
    rig *net = *state;
    player *who = rig_join(net);
    rig_weather(who, (qn_lossy_desc){.loss = 0.3, .repeats = 0.5, .jitter = 0.1});
    bool seen[300] = {false};
    size_t count = 0;
    for (uint32_t tick = 0; tick < COUNT_OF(seen); tick++) {
        assert_ok(qn_client_send(who->client, QN_SEND_UNRELIABLE, QN(Input, {tick, 0, 0})));
        rig_run(net, 1);
        for (qn_value message; qn_peer_receive(who->peer, &message); count++) {
            assert_false(seen[((const Input *)message.data)->number]);
            seen[((const Input *)message.data)->number] = true;
        }
    }
    assert_in_range(count, 170, 240);
}

static void references_are_translated_and_name_only_what_is_shown(void **state) {
    rig *net = *state;
    qn_entity a = qn_spawn(net->world);
    rig_serve(net, &(qn_server_desc){.messages = NAMES("Target")});
    const player *who = rig_add(net, NULL, NULL);
    qn_entity own = qn_spawn(who->away.world);
    rig_await(net, who);
    qn_entity hidden = qn_spawn(net->world);
    qn_peer_set_visibility(who->peer, hidden, QN_VISIBLE_NEVER);
    rig_run(net, 1);
    qn_peer_send(who->peer, QN_SEND_RELIABLE, QN(Target, {a, hidden}));
    for (int i = 0; i < 2; i++) {
        qn_client_send(who->client, QN_SEND_RELIABLE, QN(Target, {rig_copy(who, a), own}));
    }
    rig_run(net, 1);
    qn_value message;
    assert_true(qn_client_receive(who->client, &message));
    assert_memory_equal(message.data, (&(Target){rig_copy(who, a), 0}), sizeof(Target));
    assert_true(qn_peer_receive(who->peer, &message));
    assert_memory_equal(message.data, (&(Target){a, 0}), sizeof(Target));
    qn_peer_set_visibility(who->peer, a, QN_VISIBLE_NEVER);
    assert_true(qn_peer_receive(who->peer, &message));
    assert_memory_equal(message.data, (&(Target){0, 0}), sizeof(Target));
}

// Runs until the client has a message, which must be an Input.
static Input await_input(rig *net, const player *who, int most_ticks) {
    qn_value message;
    for (int tick = 0; !qn_client_receive(who->client, &message); tick++) {
        assert_in_range(tick, 0, most_ticks - 1);
        rig_run(net, 1);
    }
    return *qn_message_as(message, Input);
}

static void a_message_arrives_with_the_new_entity_that_it_names(void **state) {
    rig *net = *state;
    player *who = rig_join(net);
    for (uint32_t is_lost = 0; is_lost < 2; is_lost++) {
        qn_entity pawn = qn_spawn(net->world);
        if (is_lost) {
            rig_write_down(net, who);
        }
        assert_ok(qn_peer_send(who->peer, QN_SEND_RELIABLE, QN(Input, {1, 0, pawn})));
        assert_ok(qn_peer_send(who->peer, QN_SEND_RELIABLE, QN(Input, {2, 0, 0})));
        Input first = await_input(net, who, 60);
        assert_int_equal(first.number, 1);
        assert_int_equal(first.at, rig_copy(who, pawn));
        assert_int_equal(await_input(net, who, 1).number, 2);
    }
}

static void a_message_stops_waiting_for_what_dies_or_is_hidden(void **state) {
    rig *net = *state;
    player *who = rig_join(net);
    qn_entity doomed = qn_spawn(net->world);
    qn_entity hidden = qn_spawn(net->world);
    assert_ok(qn_peer_send(who->peer, QN_SEND_RELIABLE, QN(Input, {1, 0, doomed})));
    assert_ok(qn_peer_send(who->peer, QN_SEND_RELIABLE, QN(Input, {2, 0, hidden})));
    rig_write_down(net, who);
    assert_ok(qn_despawn(net->world, doomed));
    assert_ok(qn_server_set_group(net->server, hidden, 1));
    assert_int_equal(await_input(net, who, 1).at, 0);
    assert_int_equal(await_input(net, who, 1).at, 0);
}

static void a_message_does_not_name_the_heir_to_a_handle(void **state) {
    rig *net = *state;
    const player *who = rig_join(net);
    qn_checkpoint *checkpoint = qn_checkpoint_take(net->world);
    qn_entity first = qn_spawn(net->world);
    rig_run(net, 2);
    assert_ok(
        qn_client_send(who->client, QN_SEND_RELIABLE, QN(Input, {0, 0, rig_copy(who, first)})));
    rig_run(net, 1);
    assert_ok(qn_peer_send(who->peer, QN_SEND_RELIABLE, QN(Input, {0, 0, first})));
    assert_ok(qn_checkpoint_restore(net->world, checkpoint));
    assert_int_equal(qn_spawn(net->world), first);
    qn_value message;
    assert_true(qn_peer_receive(who->peer, &message));
    assert_int_equal(qn_message_as(message, Input)->at, 0);
    assert_int_equal(await_input(net, who, 1).at, 0);
}

static void what_a_message_names_overtakes_a_backlog(void **state) {
    rig *net = *state;
    static qn_entity entities[8000];
    qn_spawn_many(net->world, COUNT_OF(entities), entities, QN(Count));
    rig_serve(net, &(qn_server_desc){.messages = NAMES("Input")});
    const player *who = rig_add(net, &(qn_peer_desc){.bytes_per_second = 20000}, NULL);
    assert_ok(qn_peer_send(who->peer, QN_SEND_RELIABLE, QN(Input, {0, 0, entities[7999]})));
    Input input = await_input(net, who, 30);
    assert_int_equal(input.at, rig_copy(who, entities[7999]));
    assert_int_equal(qn_client_get_stats(who->client).state, QN_NET_JOINING);
}

static void a_change_of_types_loses_no_reference_either_way(void **state) {
    rig *net = *state;
    qn_entity entity = qn_spawn(net->world);
    rig_serve(net, &(qn_server_desc){.messages = NAMES("Input")});
    const player *who = rig_add(net, NULL, &(qn_client_desc){.learn = true});
    rig_await(net, who);
    qn_entity copy = rig_copy(who, entity);
    assert_ok(qn_client_send(who->client, QN_SEND_RELIABLE, QN(Input, {0, 0, copy})));
    rig_run(net, 1);
    qn_component_register(net->world, &(qn_component_desc){.type = &(qn_type){.name = "Late"}});
    assert_ok(qn_peer_send(who->peer, QN_SEND_RELIABLE, QN(Input, {0, 0, entity})));
    qn_value message;
    assert_false(qn_peer_receive(who->peer, &message));
    assert_int_equal(await_input(net, who, 10).at, copy);
    assert_true(qn_peer_receive(who->peer, &message));
    assert_int_equal(qn_message_as(message, Input)->at, entity);
}

static void a_message_of_many_zeros_is_padded_and_arrives(void **state) {
    rig *net = *state;
    const player *who = rig_join(net);
    static int64_t zeros[4000];
    uint64_t before = qn_client_get_stats(who->client).bytes_sent;
    assert_ok(
        qn_client_send(who->client, QN_SEND_UNRELIABLE, QN(Notes, {.numbers = {zeros, 4000, 0}})));
    rig_run(net, 1);
    assert_in_range(qn_client_get_stats(who->client).bytes_sent - before, 500, 550);
    qn_value message;
    assert_true(qn_peer_receive(who->peer, &message));
    assert_int_equal(((const Notes *)message.data)->numbers.count, 4000);
}

static void what_cannot_be_sent_is_refused(void **state) {
    rig *net = *state;
    player *who = rig_join(net);
    static char text[70001];
    memset(text, 'x', sizeof text - 1);
    assert_refused(&net->home, qn_peer_send(who->peer, QN_SEND_RELIABLE, QN(Count)),
                   QN_ERROR_NOT_FOUND, "Count is not among");
    assert_refused(&net->home, qn_peer_send(who->peer, QN_SEND_RELIABLE, QN(Notes, {.text = text})),
                   QN_ERROR_LIMIT, "65536 bytes");
    assert_refused(&net->home,
                   qn_peer_send(who->peer, QN_SEND_UNRELIABLE, QN(Notes, {.text = text + 69000})),
                   QN_ERROR_LIMIT, "512 bytes");
    player *fresh = rig_add(net, NULL, NULL);
    assert_refused(&fresh->away, qn_client_send(fresh->client, QN_SEND_RELIABLE, QN(Input)),
                   QN_ERROR_STATE, "schema");
}

static void a_reader_that_falls_behind_holds_up_the_sender_and_loses_nothing(void **state) {
    rig *net = *state;
    player *who = rig_join(net);
    static char text[10001];
    memset(text, 'x', sizeof text - 1);
    size_t sent = 0;
    size_t before = net->home.allocator.live_bytes;
    for (; qn_client_send(who->client, QN_SEND_RELIABLE, QN(Notes, {.text = text})) == QN_OK;
         sent++) {
        assert_in_range(sent, 0, 200);
        rig_run(net, 2);
    }
    assert_reported(&who->away, QN_ERROR_LIMIT, "a megabyte is waiting");
    assert_in_range(net->home.allocator.live_bytes - before, 0, 200000);
    for (int tick = 0; sent > 0; tick++) {
        assert_in_range(tick, 0, 1000);
        for (qn_value message; qn_peer_receive(who->peer, &message);) {
            sent--;
        }
        rig_run(net, 1);
    }
}

static void a_message_is_only_of_its_own_type_and_size(void **state) {
    (void)state;
    assert_non_null(qn_message_as(QN(Disabled), Disabled));
    assert_null(qn_message_as(QN(Disabled), IsResource));
    assert_null(qn_message_as(((qn_value){QN_ID(Input), 1, "x"}), Input));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(reliable_messages_arrive_once_and_in_order_both_ways),
        RIG_TEST(unreliable_messages_arrive_at_most_once),
        RIG_TEST(references_are_translated_and_name_only_what_is_shown),
        RIG_TEST(a_message_arrives_with_the_new_entity_that_it_names),
        RIG_TEST(a_message_stops_waiting_for_what_dies_or_is_hidden),
        RIG_TEST(a_message_does_not_name_the_heir_to_a_handle),
        RIG_TEST(what_a_message_names_overtakes_a_backlog),
        RIG_TEST(a_change_of_types_loses_no_reference_either_way),
        RIG_TEST(a_message_of_many_zeros_is_padded_and_arrives),
        cmocka_unit_test(a_message_is_only_of_its_own_type_and_size),
        RIG_TEST(what_cannot_be_sent_is_refused),
        RIG_TEST(a_reader_that_falls_behind_holds_up_the_sender_and_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
