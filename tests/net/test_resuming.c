// Reliable messages across a lost connection: each arrives once, or is handed back.
#include "rig.h"

#include "support/random.h"

#include <string.h>

enum {
    BURST = 39,
    MOST_SENT = 4000
};

// One direction.
typedef struct tally {
    uint32_t sent;
    uint8_t received[MOST_SENT];
    uint8_t returned[MOST_SENT];
    int64_t newest; // that was received, plus one
} tally;

// Some are long enough to be confirmed in part.
static Notes next_message(tally *way, int64_t *number) {
    static char text[3001];
    memset(text, 'x', sizeof text - 1);
    assert_in_range(way->sent, 0, MOST_SENT - 1);
    *number = way->sent++;
    return (Notes){.text = *number % 5 == 0 ? text : "", .numbers = {number, 1, 0}};
}

static void send_up(const player *who, tally *way) {
    int64_t number = 0;
    Notes notes = next_message(way, &number);
    assert_ok(qn_client_send(who->client, QN_SEND_RELIABLE,
                             (qn_value){QN_ID(Notes), sizeof notes, &notes}));
}

static void send_down(const player *who, tally *way) {
    int64_t number = 0;
    Notes notes = next_message(way, &number);
    assert_ok(
        qn_peer_send(who->peer, QN_SEND_RELIABLE, (qn_value){QN_ID(Notes), sizeof notes, &notes}));
}

static int64_t number_of(qn_value message) {
    const Notes *notes = qn_message_as(message, Notes);
    int64_t number = notes->numbers.items[0];
    assert_int_equal(notes->text != NULL ? strlen(notes->text) : 0, number % 5 == 0 ? 3000 : 0);
    return number;
}

static void note_received(tally *way, qn_value message) {
    int64_t number = number_of(message);
    assert_true(number >= way->newest);
    way->newest = number + 1;
    way->received[number]++;
}

static void collect(const player *who, tally *up, tally *down) {
    qn_value message;
    while (qn_peer_receive(who->peer, &message)) {
        note_received(up, message);
    }
    while (qn_client_receive(who->client, &message)) {
        note_received(down, message);
    }
    while (qn_client_undelivered(who->client, &message)) {
        up->returned[number_of(message)]++;
    }
    while (qn_peer_undelivered(who->peer, &message)) {
        down->returned[number_of(message)]++;
    }
}

static void run(rig *net, const player *who, tally *up, tally *down, int ticks) {
    for (int i = 0; i < ticks; i++) {
        rig_run(net, 1);
        collect(who, up, down);
    }
}

static void assert_fates(const tally *way, uint8_t received, uint8_t returned) {
    assert_true(way->sent > 0);
    for (uint32_t i = 0; i < way->sent; i++) {
        assert_int_equal(way->received[i], received);
        assert_int_equal(way->returned[i], returned);
    }
}

static player *send_into_a_drop(rig *net, tally *up, tally *down) {
    player *who = rig_join(net);
    rig_weather(who, (qn_lossy_desc){.loss = 1});
    for (int i = 0; i < BURST; i++) {
        send_up(who, up);
        send_down(who, down);
    }
    run(net, who, up, down, 11 * 60);
    assert_int_equal(qn_peer_get_stats(who->peer).state, QN_NET_TIMED_OUT);
    rig_weather(who, (qn_lossy_desc){0});
    return who;
}

static void replace_peer(rig *net, player *who, tally *up, tally *down) {
    qn_peer_close(who->peer);
    collect(who, up, down);
    qn_peer_destroy(who->peer);
    who->peer = qn_peer_create(net->server, NULL);
    assert_ok(qn_client_reconnect(who->client));
}

static void what_was_sent_into_a_drop_arrives_after_it(void **state) {
    static tally up, down;
    const player *who = send_into_a_drop(*state, &up, &down);
    run(*state, who, &up, &down, 180);
    assert_fates(&up, 1, 0);
    assert_fates(&down, 1, 0);
    assert_int_equal(qn_client_get_stats(who->client).undelivered, 0);
}

static void with_a_new_peer_both_ends_get_their_messages_back(void **state) {
    static tally up, down;
    player *who = send_into_a_drop(*state, &up, &down);
    replace_peer(*state, who, &up, &down);
    run(*state, who, &up, &down, 60);
    assert_fates(&up, 0, 1);
    assert_fates(&down, 0, 1);
    assert_int_equal(qn_client_get_stats(who->client).undelivered, BURST);
}

static void a_client_that_closes_between_connections_gets_them_back(void **state) {
    static tally up, down;
    const player *who = send_into_a_drop(*state, &up, &down);
    qn_client_close(who->client);
    run(*state, who, &up, &down, 30);
    assert_fates(&up, 0, 1);
    assert_int_equal(qn_client_get_stats(who->client).state, QN_NET_CLOSED);
    assert_int_equal(qn_peer_get_stats(who->peer).state, QN_NET_TIMED_OUT);
}

static void a_closed_end_hands_back_its_own_entities_and_keeps_what_arrived(void **state) {
    rig *net = *state;
    const player *who = rig_join(net);
    qn_entity own = qn_spawn(who->away.world);
    assert_ok(qn_client_send(who->client, QN_SEND_RELIABLE, QN(Input, {1, 0, 0})));
    rig_run(net, 1);
    qn_entity unsent = qn_spawn(net->world);
    assert_ok(qn_peer_send(who->peer, QN_SEND_RELIABLE, QN(Input, {2, 0, unsent})));
    qn_peer_close(who->peer);
    assert_ok(qn_peer_send(who->peer, QN_SEND_RELIABLE, QN(Input, {3, 0, 0})));
    qn_value message;
    assert_true(qn_peer_receive(who->peer, &message));
    assert_true(qn_peer_undelivered(who->peer, &message));
    assert_int_equal(qn_message_as(message, Input)->at, unsent);
    assert_true(qn_peer_undelivered(who->peer, &message));
    assert_int_equal(qn_message_as(message, Input)->number, 3);
    assert_false(qn_peer_undelivered(who->peer, &message));

    assert_ok(qn_client_send(who->client, QN_SEND_RELIABLE, QN(Input, {4, 0, own})));
    qn_client_close(who->client);
    assert_true(qn_client_undelivered(who->client, &message));
    assert_true(qn_client_undelivered(who->client, &message));
    assert_int_equal(qn_message_as(message, Input)->at, own);
}

// The client has its messages ready before the server has sent it any entity again.
static void name_entities_across_a_drop(rig *net, qn_naming naming) {
    static qn_entity entities[2000];
    assert_ok(qn_spawn_many(net->world, COUNT_OF(entities), entities, QN(Count)));
    qn_entity named = entities[COUNT_OF(entities) - 1];
    rig_serve(net, &(qn_server_desc){.messages = NAMES("Input"), .naming = naming});
    player *who = rig_add(net, &(qn_peer_desc){.bytes_per_second = 30000}, NULL);
    rig_await(net, who);
    qn_entity copy = rig_copy(who, named);
    rig_weather(who, (qn_lossy_desc){.loss = 1});
    assert_ok(qn_client_send(who->client, QN_SEND_RELIABLE, QN(Input, {0, 0, copy})));
    assert_ok(qn_peer_send(who->peer, QN_SEND_RELIABLE, QN(Input, {0, 0, named})));
    rig_run(net, 11 * 60);
    rig_weather(who, (qn_lossy_desc){0});
    for (int arrivals = 0, tick = 0; arrivals < 2; tick++) {
        assert_in_range(tick, 0, 600);
        rig_run(net, 1);
        qn_value message;
        for (; qn_peer_receive(who->peer, &message); arrivals++) {
            assert_int_equal(qn_message_as(message, Input)->at, named);
        }
        for (; qn_client_receive(who->client, &message); arrivals++) {
            assert_int_equal(qn_message_as(message, Input)->at, copy);
        }
    }
}

static void a_message_keeps_its_handles_across_a_drop(void **state) {
    name_entities_across_a_drop(*state, QN_NAMING_HANDLES);
}

static void a_message_keeps_its_aliases_across_a_drop(void **state) {
    name_entities_across_a_drop(*state, QN_NAMING_ALIASES);
}

static void copies_of_confirmed_messages_do_not_pile_up(void **state) {
    rig *net = *state;
    static tally up, down;
    const player *who = rig_join(net);
    size_t before = who->away.allocator.live_bytes;
    while (up.sent < 1000) {
        send_up(who, &up);
        run(net, who, &up, &down, 1);
    }
    assert_in_range(who->away.allocator.live_bytes - before, 0, 100000);
}

// Reconnections come at any moment, also in the middle of the last.
static void play_through_drops(rig *net, uint64_t seed, bool replaces_peers) {
    static tally up, down;
    up = down = (tally){0};
    random_source random = {seed};
    player *who = rig_join(net);
    rig_weather(who, (qn_lossy_desc){.loss = 0.2, .repeats = 0.1, .delay = 0.03, .jitter = 0.05});
    run(net, who, &up, &down, 30);
    for (int tick = 0; tick < 1500; tick++) {
        if (qn_client_get_stats(who->client).state != QN_NET_CONNECTING && tick % 4 == 0) {
            send_up(who, &up);
            send_down(who, &down);
        }
        int dice = random_below(&random, 200);
        if (dice < 5) {
            assert_ok(qn_client_reconnect(who->client));
        } else if (dice == 5 && replaces_peers) {
            // What is on its way to the old peer does not reach the new one.
            net->now += 1;
            for (qn_bytes late; qn_lossy_receive(who->up, net->now, &late);) {
            }
            replace_peer(net, who, &up, &down);
        }
        run(net, who, &up, &down, 1);
    }
    rig_weather(who, (qn_lossy_desc){0});
    run(net, who, &up, &down, 600);
    if (!replaces_peers) {
        assert_fates(&up, 1, 0);
        assert_fates(&down, 1, 0);
        return;
    }
    for (uint32_t i = 0; i < up.sent; i++) {
        assert_true(up.returned[i] <= 1 && up.received[i] + up.returned[i] >= 1);
        assert_true(down.returned[i] <= 1 && down.received[i] + down.returned[i] >= 1);
    }
    assert_true(qn_client_get_stats(who->client).undelivered > 0);
}

static void no_message_is_lost_or_repeated_through_random_drops(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 8; seed++) {
        static rig net;
        rig_open(&net);
        play_through_drops(&net, seed, seed % 2 == 0);
        rig_close(&net);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(what_was_sent_into_a_drop_arrives_after_it),
        RIG_TEST(with_a_new_peer_both_ends_get_their_messages_back),
        RIG_TEST(a_client_that_closes_between_connections_gets_them_back),
        RIG_TEST(a_closed_end_hands_back_its_own_entities_and_keeps_what_arrived),
        RIG_TEST(a_message_keeps_its_handles_across_a_drop),
        RIG_TEST(a_message_keeps_its_aliases_across_a_drop),
        RIG_TEST(copies_of_confirmed_messages_do_not_pile_up),
        cmocka_unit_test(no_message_is_lost_or_repeated_through_random_drops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
