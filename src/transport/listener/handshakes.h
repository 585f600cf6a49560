// A listener's links that have no seat yet. An address gets one only once it has echoed a cookie,
// and their number and the work of one receive are bounded.
#ifndef QUOIN_TRANSPORT_LISTENER_HANDSHAKES_H
#define QUOIN_TRANSPORT_LISTENER_HANDSHAKES_H

#include "transport/link/link.h"

#define HANDSHAKES_MOST 128
#define HANDSHAKES_MOST_HELLOS 256 // from strangers in one receive; each costs a hash or three

// One that has failed stays, with its session closed, to repeat its last word. So failing gains a
// flood no room.
typedef struct handshake {
    secure_link *link;
    double begun_at;
    uint32_t reads;
    uint32_t steps;    // the reads that were given to OpenSSL
    uint32_t siblings; // handshakes from the same subscriber, with this one
} handshake;

// What one subscriber has had of the receive at hand.
typedef struct host_share {
    udp_host host;
    uint32_t hellos;
    uint32_t starts;
} host_share;

// Fill in the first two, and zero the rest.
typedef struct handshakes {
    link_end *end;
    udp_socket socket;
    secure_link *greeter;             // answers strangers, and is given to the next that is proven
    handshake items[HANDSHAKES_MOST]; // oldest first
    uint32_t count;
    uint32_t hellos; // the rest is of the receive at hand
    uint32_t starts;
    host_share shares[HANDSHAKES_MOST_HELLOS];
    uint32_t share_count;
} handshakes;

// Begins a receive, and ends the handshakes that have taken too long.
void qn_handshakes_begin(handshakes *all);

// Takes a datagram of the kind DTLS_HANDSHAKE.
void qn_handshakes_read(handshakes *all, const udp_route *route, qn_bytes datagram);

// Takes one of the kind DTLS_DATA. If it is a greeting, this gives the link, which the caller then
// takes, refuses or leaves for the next greeting.
secure_link *qn_handshakes_greet(handshakes *all, const udp_address *from, qn_bytes datagram,
                                 link_frame *greeting);
void qn_handshakes_take(handshakes *all, const secure_link *link);

void qn_handshakes_flush(handshakes *all);
void qn_handshakes_clear(handshakes *all);

#endif
