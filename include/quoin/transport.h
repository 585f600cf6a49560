// Replication over UDP and IPv4, through ENet. Link with quoin-transport.
//
// It neither encrypts nor authenticates: whoever can reach the port is sent the world, and whoever
// is on the path can read and forge datagrams. So it listens on loopback unless told otherwise.
//
// The rules of net.h hold here too, except that ENet takes its own memory from the C library. No
// call blocks, other than to look up a host's name. A transport keeps its server or client going
// until it is destroyed itself, so those and the world may be destroyed in any order.
#ifndef QUOIN_TRANSPORT_H
#define QUOIN_TRANSPORT_H

#include "net.h"

QN_BEGIN_DECLARATIONS

typedef struct qn_transport qn_transport;

typedef struct qn_transport_desc {
    // "HOST:PORT", or "PORT" for loopback. Listening on port zero takes any that is free.
    const char *address;
    bool insecure;      // allows listening elsewhere than on loopback
    uint32_t max_peers; // of a listener, up to 4,095; default: 64
    qn_peer_desc peer; // for a listener's peers; its timeout also ends a silent link, at either end
    const qn_lossy_desc *lossy; // simulates such a link under all that this end sends
} qn_transport_desc;

// Makes a peer of the server for each client that connects.
QN_API qn_transport *qn_transport_listen(qn_world *world, qn_server *server,
                                         const qn_transport_desc *desc);

// Keeps trying, and connects again whenever the link is lost; the client's statistics say how far
// it has got.
QN_API qn_transport *qn_transport_connect(qn_world *world, qn_client *client,
                                          const qn_transport_desc *desc);

// Tells the other ends, and destroys the peers that it made.
QN_API void qn_transport_destroy(qn_transport *transport);

// The port of this end.
QN_API uint16_t qn_transport_port(const qn_transport *transport);

// Reads what has arrived, up to 256 datagrams a link. A listener drops a client whose datagram is
// refused, which is no failure.
QN_API qn_status qn_transport_receive(qn_transport *transport, double now);

// Writes every peer, or the client, and sends that. It goes on after a failure, and returns the
// first.
QN_API qn_status qn_transport_send(qn_transport *transport, double now);

typedef struct qn_transport_event {
    qn_peer *peer;      // the transport's, so do not destroy it
    uint32_t seat;      // below `max_peers`, and no other peer's meanwhile
    bool joined;        // or else it has left, and lasts until the next receive
    const char *reason; // why it left; lasts as the peer does
} qn_transport_event;

// Gives a listener's next event of the last receive, or false. Set a new peer's groups before the
// next send.
QN_API bool qn_transport_next(qn_transport *transport, qn_transport_event *event);

// Disconnects one of a listener's peers. The next receive reports that it has left.
QN_API qn_status qn_transport_drop(qn_transport *transport, qn_peer *peer);

QN_END_DECLARATIONS

#endif
