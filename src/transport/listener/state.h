// The inside of a listener. A stranger's datagram goes to `handshakes`; a greeting at the end of
// one is judged by admit.h, with the `ledger`; and the link then belongs to one of the `seats`.
#ifndef QUOIN_TRANSPORT_LISTENER_STATE_H
#define QUOIN_TRANSPORT_LISTENER_STATE_H

#include "transport/listener/handshakes.h"
#include "transport/listener/ledger.h"
#include "transport/listener/outbox.h"

typedef struct udp_listener {
    link_end *end;
    qn_server *server; // which it retains
    udp_socket socket;
    qn_peer_desc peer;
    const char *(*refuse)(const qn_caller *caller, void *context);
    void *context;
    link_reason parting; // what all are told once it has ended
    handshakes handshakes;
    ledger ledger;
    seats seats;
    uint32_t told; // how far qn_udp_listener_next has got
    outbox outbox;
} udp_listener;

#endif
