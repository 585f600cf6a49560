// A server and its clients in one process, joined by simulated links.
#ifndef QUOIN_TESTS_NET_RIG_H
#define QUOIN_TESTS_NET_RIG_H

#include "support/fixture.h"

#include <quoin/net.h>

#define RIG_STEP 0.01 // of Position
#define RIG_TICK (1.0 / 60)
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

QN_COMPONENT(Count, (int32_t, n));
QN_COMPONENT(Position, (float, x), (float, y), (int32_t, local)); // `local` is not replicated
QN_COMPONENT(Target, (qn_entity, who), (qn_entity, other));
QN_COMPONENT(Notes, (qn_string, text), (int64_t, numbers, QN_LIST), (Target, targets, QN_LIST));
QN_COMPONENT(Purse, (uint64_t, coins)); // sparse
QN_COMPONENT(Likes, (int32_t, weight)); // a relation with many targets
QN_COMPONENT(Input, (uint32_t, number), (float, push), (qn_entity, at));
QN_TAG(Networked);

typedef struct player {
    fixture away;
    qn_client *client;
    qn_peer *peer;
    qn_lossy *up;
    qn_lossy *down;
    uint64_t digest;  // of all that the peer wrote
    size_t delivered; // datagrams that the client read
} player;

// It must not move while open.
typedef struct rig {
    fixture home;
    qn_world *world;
    qn_server *server;
    player players[4];
    int player_count;
    double now;
    void (*after_read)(struct rig *net, player *reader);
    void *context;
} rig;

// Entries for a cmocka table, whose tests find a rig in *state, with a world but no server yet.
#define RIG_TEST(test) cmocka_unit_test_setup_teardown(test, rig_setup, rig_teardown)
int rig_setup(void **state);
int rig_teardown(void **state);
void rig_open(rig *net);
void rig_close(rig *net);

void rig_register(qn_world *world);

// Each description may be null. The client's world gets the types above, unless it learns.
void rig_serve(rig *net, const qn_server_desc *desc);
player *rig_add(rig *net, const qn_peer_desc *peer, const qn_client_desc *client);

// Serves everything, unless there is a server, and runs until a new player has joined.
player *rig_join(rig *net);
void rig_await(rig *net, const player *who);

// Sets the conditions both ways.
void rig_weather(player *who, qn_lossy_desc conditions);

// A tick is a capture, then a write and the reads that are due, each way.
void rig_run(rig *net, int ticks);

typedef struct datagram {
    uint8_t bytes[QN_MAX_DATAGRAM];
    size_t length;
} datagram;

#define BYTES_OF(held) ((qn_bytes){(held).bytes, (held).length})

// For tests that deliver by hand. The first begins a tick. Each must give exactly one datagram.
datagram rig_write_down(rig *net, player *who);
datagram rig_write_up(rig *net, player *who);
void rig_read_down(rig *net, player *who, datagram held);
void rig_read_up(rig *net, player *who, datagram held);

// The client's copy of an entity. The first gives null if there is none, and the second fails.
qn_entity rig_find(const player *who, qn_entity entity);
qn_entity rig_copy(const player *who, qn_entity remote);
#define COPY(who, remote, T) qn_get((who)->away.world, rig_copy(who, remote), T)

size_t rig_count(qn_world *world, const char *query);

#endif
