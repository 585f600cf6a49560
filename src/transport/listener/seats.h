// A listener's seats. Each holds a peer, which outlasts the links that its client comes by.
#ifndef QUOIN_TRANSPORT_LISTENER_SEATS_H
#define QUOIN_TRANSPORT_LISTENER_SEATS_H

#include "transport/link/link.h"

typedef struct seat {
    qn_peer *peer;     // null if the seat is free
    secure_link *link; // null if it has been left, or another client has come from its address
    bool is_held;      // its client has not left, and may resume
    client_id client;
    token_claims claims;
    uint64_t tag;     // by which the client tells this peer from another
    uint32_t attempt; // in which the link was made
    double heard_at;
    uint32_t reads;  // in the receive at hand
    bool has_joined; // these two are yet to be told
    bool has_left;
    bool is_over; // it is freed at the next receive
    udp_address_text address;
    link_reason reason;
} seat;

typedef struct seats {
    seat *items;
    uint32_t count;
    // Those that have links, sorted by address. Strangers choose what is looked up, and a search
    // has no bad case for them to aim at.
    seat **linked;
    uint32_t linked_count;
} seats;

// It reports why it fails, and must be closed even then.
bool qn_seats_open(const qn_world *world, seats *all, uint32_t count);
void qn_seats_close(const qn_world *world, seats *all);

// Each of these four may find none.
seat *qn_seats_at(const seats *all, const udp_address *address);
seat *qn_seats_of_peer(const seats *all, const qn_peer *peer);
seat *qn_seats_of_client(const seats *all, const client_id *client, uint64_t token_serial);
seat *qn_seats_free_one(const seats *all);

// The seat takes the link, in place of the one that it has.
void qn_seats_link(seats *all, seat *taker, secure_link *link);

// Ends the seat's link without a word, and closes its peer. The next receive tells the game.
void qn_seats_vacate(seats *all, seat *left, const link_reason *reason);

// Destroys the peer of one that was vacated.
void qn_seats_free(seat *left);

#endif
