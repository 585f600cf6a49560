// Match keys, under which the game offers its own entities to stand for those that the server will
// send.
#ifndef QUOIN_NET_CLIENT_KEYS_H
#define QUOIN_NET_CLIENT_KEYS_H

#include "net/codec/vectors.h"
#include "state/replica/copies.h"

// The kinds of origin that offered entities have. Their `remote` is the match key.
enum {
    NET_ORIGIN_OFFER = QN_ORIGIN_COPY + 1,
    NET_ORIGIN_GUESS,
};

// A predicted entity, offered under a match key.
typedef struct net_guess {
    uint64_t key;
    qn_entity entity;
    uint32_t incarnation;
} net_guess;

typedef struct net_keys {
    qn_id_map holders;      // from a key to an entity
    qn_id_map incarnations; // to that entity's, plus one
    QN_VECTOR(net_guess) guesses;
} net_keys;

QN_INLINE net_guess net_guess_of(const qn_world *world, uint64_t key, qn_entity entity) {
    return (net_guess){key, entity, qn_incarnation(world, entity)};
}

// The entity that has a key, alive or not, or null.
qn_entity qn_net_key_holder(const qn_world *world, const net_keys *keys, uint64_t key);

// Giving a new key needs a reservation. Taking a key does nothing unless that entity has it.
bool qn_net_reserve_key(const qn_world *world, net_keys *keys);
void qn_net_give_key(const qn_world *world, net_keys *keys, uint64_t key, qn_entity entity);
void qn_net_take_key(net_keys *keys, uint64_t key, qn_entity entity);

void qn_net_keys_free(const qn_world *world, net_keys *keys);

#endif
