// A listener and its clients in one process, on a simulated clock. Every socket in this folder is
// on loopback, and talks only to another that the test has opened.
#ifndef QUOIN_TESTS_TRANSPORT_SCENE_H
#define QUOIN_TESTS_TRANSPORT_SCENE_H

#include "relay.h"

#include "support/fixture.h"

#include <quoin/transport.h>

QN_COMPONENT(Count, (int32_t, n));

typedef struct end {
    fixture test;
    qn_client *client;
    qn_transport *transport;
} end;

typedef struct scene {
    fixture home;
    qn_server *server;
    qn_transport *listener;
    qn_secret key;
    char address[80]; // that clients call
    end ends[8];
    int end_count;
    relay *relay;
    double now;
    int joins;
    int leaves;
    qn_transport_event event; // the newest, and copies of its texts
    char reason[QN_MAX_REASON + 1];
    char user[QN_MAX_USER + 1];
} scene;

#define SCENE_TEST(test) cmocka_unit_test_setup_teardown(test, scene_set_up, scene_tear_down)
int scene_set_up(void **state);
int scene_tear_down(void **state);

// Without an address it takes the last listener's, or any port.
void listen_with(scene *s, qn_transport_desc desc);
void listen_with_key(scene *s);

// Clients that connect from now on go through it.
relay *add_relay(scene *s);

qn_secret token_for(const scene *s, const char *user);
end *connect_with(scene *s, qn_transport_desc desc);
end *connect_as(scene *s, const char *user);
void disconnect(end *leaver);

void step(scene *s);
void run_for(scene *s, double seconds);

#define RUN_UNTIL(s, condition)                  \
    for (int steps = 0; !(condition); steps++) { \
        assert_in_range(steps, 0, 20000);        \
        step(s);                                 \
    }

// Of the client's copy; -1 if it has none.
int count_at(const end *at, qn_entity remote);
bool has_joined(const end *at);
bool has_ended(const end *at);
qn_transport_stats stats_of(const end *at);

#endif
