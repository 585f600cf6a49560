// How the rate follows the link, on a simulated clock. QUOIN_FIGURES=1 prints what is measured.
#include "rig.h"

#include "net/server/core/peer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

QN_COMPONENT(Noise, (uint64_t, words, 32));

enum {
    MOST_ENTITIES = 1000,
    ENTITY_BYTES = sizeof(Noise)
};

typedef struct trial {
    rig *net;
    player *who;
    qn_entity entities[MOST_ENTITIES];
    size_t busy; // entities that change in each tick
    bool is_uploading;
    uint64_t random;
    double rate;
} trial;

typedef struct figures {
    double bytes_per_second;
    double used; // of the bottleneck
    double mean_queueing;
    double most_queueing;
} figures;

static Noise make_noise(trial *t) {
    Noise noise;
    for (size_t i = 0; i < COUNT_OF(noise.words); i++) {
        noise.words[i] = t->random = t->random * 6364136223846793005U + 1442695040888963407U;
    }
    return noise;
}

static qn_lossy *bottleneck(const trial *t) {
    return t->is_uploading ? t->who->up : t->who->down;
}

// The way back has the same delay and loss, and no bottleneck.
static void set_link(trial *t, qn_lossy_desc link) {
    t->rate = link.bytes_per_second;
    rig_weather(t->who,
                (qn_lossy_desc){.delay = link.delay, .jitter = link.jitter, .loss = link.loss});
    assert_ok(qn_lossy_set(bottleneck(t), &link));
}

static void begin(trial *t, rig *net, double ceiling, qn_lossy_desc link) {
    t->net = net;
    QN_REGISTER(net->world, Noise);
    rig_serve(net, &(qn_server_desc){.components = NAMES("Noise"), .messages = NAMES("Noise")});
    t->who = rig_add(net, &(qn_peer_desc){.bytes_per_second = ceiling},
                     &(qn_client_desc){.bytes_per_second = ceiling, .history = 1});
    QN_REGISTER(t->who->away.world, Noise);
    set_link(t, link);
    rig_await(net, t->who);
}

static void make_news(trial *t) {
    for (size_t i = 0; i < t->busy; i++) {
        Noise noise = make_noise(t);
        if (t->is_uploading) {
            assert_ok(qn_client_send(t->who->client, QN_SEND_UNRELIABLE, QN(Noise, noise)));
            continue;
        }
        if (t->entities[i] == 0) {
            t->entities[i] = qn_spawn(t->net->world);
        }
        assert_ok(qn_set(t->net->world, t->entities[i], Noise, noise));
    }
}

// The queue is measured just after each write, when it is at its longest.
static figures run(trial *t, double seconds, const char *label) {
    int ticks = (int)lround(seconds / RIG_TICK);
    uint64_t before = qn_lossy_get_stats(bottleneck(t)).bytes_carried;
    figures got = {0};
    for (int tick = 0; tick < ticks; tick++) {
        make_news(t);
        rig_run(t->net, 1);
        for (qn_value message; qn_peer_receive(t->who->peer, &message);) {
        }
        double queueing = qn_lossy_get_stats(bottleneck(t)).queueing;
        got.mean_queueing += queueing / ticks;
        got.most_queueing = fmax(got.most_queueing, queueing);
    }
    got.bytes_per_second =
        (double)(qn_lossy_get_stats(bottleneck(t)).bytes_carried - before) / seconds;
    got.used = t->rate > 0 ? got.bytes_per_second / t->rate : 0;
    if (getenv("QUOIN_FIGURES") != NULL) {
        printf("%-10s %9.0f B/s, %3.0f%% used, queueing %4.0f ms, at most %4.0f\n", label,
               got.bytes_per_second, 100 * got.used, 1000 * got.mean_queueing,
               1000 * got.most_queueing);
    }
    return got;
}

static void expect_settled(trial *t, double settling, double seconds) {
    run(t, settling, "settling");
    figures got = run(t, seconds, "settled");
    if (got.used < 0.8 || got.most_queueing >= 0.1) {
        fail_test("%.0f%% of %.0f B/s is used, with %.0f ms of queueing", 100 * got.used, t->rate,
                  1000 * got.most_queueing);
    }
}

static void follow_a_drop(trial *t, rig *net, double delay) {
    qn_lossy_desc wide = {.bytes_per_second = 1e6, .delay = delay};
    qn_lossy_desc narrow = {.bytes_per_second = 5e4, .delay = delay};
    t->busy = 100;
    begin(t, net, 1e8, wide);
    expect_settled(t, 2, 2);
    set_link(t, narrow);
    expect_settled(t, 3, 5);
    set_link(t, wide);
    expect_settled(t, 3, 2);
}

static void a_server_follows_a_link_that_narrows_and_widens(void **state) {
    follow_a_drop(&(trial){0}, *state, 0.05);
}

static void so_it_does_over_a_short_path(void **state) {
    follow_a_drop(&(trial){0}, *state, 0.005);
}

static void and_so_does_a_client(void **state) {
    follow_a_drop(&(trial){.is_uploading = true}, *state, 0.05);
}

static void random_loss_does_not_slow_a_fast_link(void **state) {
    trial t = {.busy = 800};
    begin(&t, *state, 1e8, (qn_lossy_desc){.bytes_per_second = 1e7, .delay = 0.05, .loss = 0.01});
    expect_settled(&t, 2, 0.5);
}

static void jitter_and_a_shallow_queue_are_borne(void **state) {
    trial t = {.busy = 30};
    qn_lossy_desc link = {
        .bytes_per_second = 2e5, .delay = 0.03, .jitter = 0.04, .loss = 0.05, .queue_bytes = 8000};
    begin(&t, *state, 1e8, link);
    run(&t, 3, "settling");
    uint64_t dropped = qn_lossy_get_stats(t.who->down).datagrams_dropped;
    uint64_t sent = qn_peer_get_stats(t.who->peer).datagrams_sent;
    assert_true(run(&t, 5, "settled").used > 0.8);
    dropped = qn_lossy_get_stats(t.who->down).datagrams_dropped - dropped;
    assert_in_range(dropped, 0, (qn_peer_get_stats(t.who->peer).datagrams_sent - sent) / 8);
}

static void a_longer_path_is_not_taken_for_a_queue_for_long(void **state) {
    trial t = {.busy = 30};
    begin(&t, *state, 1e8, (qn_lossy_desc){.bytes_per_second = 2e5, .delay = 0.01});
    expect_settled(&t, 2, 2);
    set_link(&t, (qn_lossy_desc){.bytes_per_second = 2e5, .delay = 0.1});
    expect_settled(&t, 3, 4);
}

static void the_budget_is_a_ceiling(void **state) {
    trial t = {.busy = 100};
    begin(&t, *state, 0, (qn_lossy_desc){.delay = 0.02});
    run(&t, 1.5, "settling");
    assert_in_range((uint64_t)run(&t, 1, "settled").bytes_per_second, 980000, 1020000);
}

// Every change must leave in the write that follows it.
static void expect_no_backlog(trial *t, int ticks) {
    for (; ticks > 0; ticks--) {
        make_news(t);
        rig_run(t->net, 1);
        assert_int_equal(qn_peer_get_stats(t->who->peer).backlog, 0);
    }
}

static void a_game_that_had_little_to_say_may_suddenly_say_more(void **state) {
    trial t = {.busy = 1};
    begin(&t, *state, 1e8, (qn_lossy_desc){.bytes_per_second = 1e6, .delay = 0.05, .loss = 0.01});
    expect_no_backlog(&t, 600);
    t.busy = 16;
    expect_no_backlog(&t, 60);

    // Once the link has shown what it carries, a lull does not make that forgotten.
    t.busy = 100;
    expect_settled(&t, 1.5, 1);
    t.busy = 1;
    run(&t, 10, "lull");
    t.busy = 50;
    expect_no_backlog(&t, 60);
}

static void a_write_sends_no_more_than_its_share_of_the_time(void **state) {
    trial t = {.busy = 100};
    begin(&t, *state, 1e8, (qn_lossy_desc){.bytes_per_second = 3e5, .delay = 0.1});
    run(&t, 4, "settling");
    for (int tick = 0; tick < 180; tick++) {
        uint64_t before = qn_peer_get_stats(t.who->peer).bytes_sent;
        make_news(&t);
        rig_run(t.net, 1);
        assert_in_range(qn_peer_get_stats(t.who->peer).bytes_sent - before, 0, 2 * 3e5 * RIG_TICK);
    }
    assert_in_range((uint64_t)qn_peer_get_stats(t.who->peer).link_rate, 270000, 345000);
}

// Returns the most bytes that it found waiting.
static size_t read_once_a_second(trial *t, int ticks_a_write) {
    rig *net = t->net;
    player *who = t->who;
    size_t most = 0;
    for (int tick = 1; tick <= 600; tick++) {
        qn_datagrams written;
        qn_bytes arrived;
        make_news(t);
        net->now += RIG_TICK;
        assert_ok(qn_server_capture(net->server));
        assert_ok(qn_peer_write(who->peer, net->now, &written));
        for (size_t i = 0; i < written.count; i++) {
            assert_ok(qn_lossy_send(who->down, net->now, written.items[i]));
        }
        size_t waiting = 0;
        while (tick % 60 == 0 && qn_lossy_receive(who->down, net->now, &arrived)) {
            waiting += arrived.length;
            assert_ok(qn_client_read(who->client, net->now, arrived));
        }
        most = waiting > most ? waiting : most;
        if (tick % ticks_a_write == 0) {
            assert_ok(qn_client_write(who->client, net->now, &written));
            for (size_t i = 0; i < written.count; i++) {
                assert_ok(qn_peer_read(who->peer, net->now, written.items[i]));
            }
        }
    }
    return most;
}

// The game has 1.5 MB a second to say.
static void a_client_that_reads_rarely_is_not_flooded(void **state) {
    trial t = {.busy = 100};
    begin(&t, *state, 1e8, (qn_lossy_desc){0});
    assert_in_range(read_once_a_second(&t, 60), 100 * ENTITY_BYTES, 45000);
    assert_in_range(read_once_a_second(&t, 1), 100 * ENTITY_BYTES, 45000);
    assert_true(run(&t, 1, "awake").bytes_per_second > 1.2e6);
}

// Returns the round trips that a join takes. The rig's links are a tick slower one way.
static double time_join(rig *net, size_t count, qn_lossy_desc link, double *most_queueing) {
    trial t = {.net = net, .busy = count};
    QN_REGISTER(net->world, Noise);
    make_news(&t);
    rig_serve(net, &(qn_server_desc){.components = NAMES("Noise")});
    t.who = rig_add(net, &(qn_peer_desc){.bytes_per_second = 1e8}, NULL);
    QN_REGISTER(t.who->away.world, Noise);
    set_link(&t, link);
    *most_queueing = 0;
    while (qn_client_get_stats(t.who->client).state != QN_NET_JOINED) {
        assert_true(net->now < 20);
        rig_run(net, 1);
        *most_queueing = fmax(*most_queueing, qn_lossy_get_stats(t.who->down).queueing);
    }
    assert_int_equal(rig_count(t.who->away.world, "Noise"), count);
    if (getenv("QUOIN_FIGURES") != NULL) {
        printf("joined in %.0f ms, queueing at most %.0f\n", 1000 * net->now,
               1000 * *most_queueing);
    }
    return net->now / (2 * link.delay + RIG_TICK);
}

static void a_client_has_joined_as_soon_as_it_has_everything(void **state) {
    double queueing = 0;
    assert_true(time_join(*state, 10, (qn_lossy_desc){.delay = 0.099}, &queueing) < 2.1);
}

static void the_first_flight_tells_that_a_link_is_fast(void **state) {
    double queueing = 0;
    qn_lossy_desc link = {.bytes_per_second = 1e7, .delay = 0.099};
    assert_true(time_join(*state, MOST_ENTITIES, link, &queueing) < 4.7);
}

// The first window alone is 0.8 s of this link.
static void and_a_slow_one_gets_no_more_for_it(void **state) {
    double queueing = 0;
    time_join(*state, MOST_ENTITIES, (qn_lossy_desc){.bytes_per_second = 5e4, .delay = 0.049},
              &queueing);
    assert_true(queueing < 0.8);
}

static void a_datagram_that_others_have_overtaken_is_lost_at_once(void **state) {
    trial t = {.busy = 16};
    rig *net = *state;
    begin(&t, net, 1e8, (qn_lossy_desc){0});
    run(&t, 0.5, "settling");
    make_news(&t);
    net->now += RIG_TICK;
    assert_ok(qn_server_capture(net->server));
    qn_datagrams written;
    assert_ok(qn_peer_write(t.who->peer, net->now, &written));
    assert_in_range(written.count, 4, 16);
    for (size_t i = 1; i < written.count; i++) {
        assert_ok(qn_client_read(t.who->client, net->now, written.items[i]));
    }
    rig_read_up(net, t.who, rig_write_up(net, t.who));
    rig_run(net, 1);
    assert_int_equal(qn_peer_get_stats(t.who->peer).datagrams_lost, 1);
}

static void put_small(net_writer *out, uint64_t number) {
    net_put_width(out, net_width(number));
    net_put(out, number, net_width(number));
}

// The client gets nothing, and says at once that it has had everything.
static void false_acknowledgements_earn_no_more_than_the_budget(void **state) {
    trial t = {.busy = 100};
    rig *net = *state;
    begin(&t, net, 2e5, (qn_lossy_desc){0});
    qn_peer *peer = t.who->peer;
    uint64_t before = qn_peer_get_stats(peer).bytes_sent;
    for (int tick = 0; tick < 120; tick++) {
        qn_datagrams written;
        make_news(&t);
        net->now += RIG_TICK;
        assert_ok(qn_server_capture(net->server));
        assert_ok(qn_peer_write(peer, net->now, &written));
        datagram lie = {0};
        net_writer out = {.bytes = lie.bytes};
        net_put(&out, NET_MAGIC | NET_PROTOCOL << 8, 16);
        put_small(&out, peer->channel.connection);
        put_small(&out, peer->channel.newest + 1);
        put_small(&out, peer->channel.next - 1);
        net_put_count(&out, 1);
        net_put_count(&out, peer->channel.next - 2);
        put_small(&out, peer->channel.streams[NET_CONTROL].sent);
        put_small(&out, 0);
        net_put(&out, 0, 2);
        put_small(&out, peer->session.epoch);
        net_put(&out, 0, 1);
        lie.length = net_length(&out);
        rig_read_up(net, t.who, lie);
    }
    // Two seconds, and the quarter that can be saved up.
    assert_in_range(qn_peer_get_stats(peer).bytes_sent - before, 380000, 450000 + QN_MAX_DATAGRAM);
    assert_true(isfinite(qn_peer_get_stats(peer).link_rate));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_server_follows_a_link_that_narrows_and_widens),
        RIG_TEST(so_it_does_over_a_short_path),
        RIG_TEST(and_so_does_a_client),
        RIG_TEST(random_loss_does_not_slow_a_fast_link),
        RIG_TEST(jitter_and_a_shallow_queue_are_borne),
        RIG_TEST(a_longer_path_is_not_taken_for_a_queue_for_long),
        RIG_TEST(the_budget_is_a_ceiling),
        RIG_TEST(a_game_that_had_little_to_say_may_suddenly_say_more),
        RIG_TEST(a_write_sends_no_more_than_its_share_of_the_time),
        RIG_TEST(a_client_that_reads_rarely_is_not_flooded),
        RIG_TEST(a_client_has_joined_as_soon_as_it_has_everything),
        RIG_TEST(the_first_flight_tells_that_a_link_is_fast),
        RIG_TEST(and_a_slow_one_gets_no_more_for_it),
        RIG_TEST(a_datagram_that_others_have_overtaken_is_lost_at_once),
        RIG_TEST(false_acknowledgements_earn_no_more_than_the_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
