// UDP sockets that never block.
#ifndef QUOIN_TRANSPORT_LINK_SOCKET_H
#define QUOIN_TRANSPORT_LINK_SOCKET_H

#include "transport/link/address.h"

#include <quoin/encode.h>

// With the headers of UDP and IPv6, this is the 1,280 bytes that every IPv6 path carries whole.
#define UDP_MOST_BYTES 1232

typedef struct udp_socket {
    int descriptor;
    int family;
    uint16_t port;
    bool is_connected;
} udp_socket;

// The two ends of a datagram. A machine may have several addresses, and a client takes answers only
// from the one that it called. `local` is known only to a socket that listens on them all.
typedef struct udp_route {
    udp_address remote;
    udp_host local;
    bool has_local;
} udp_route;

typedef struct udp_datagram {
    size_t length;
    uint8_t bytes[UDP_MOST_BYTES + 1]; // a longer one is cut, and still seen to be too long
} udp_datagram;

// These two return zero, or the error's number.
int qn_udp_listen(udp_socket *opened, const udp_address *own);
int qn_udp_connect(udp_socket *opened, const udp_address *remote);
void qn_udp_close(const udp_socket *closed);

// A datagram that the system does not take is as good as lost on the way.
void qn_udp_send(const udp_socket *from, const udp_route *route, qn_bytes datagram);

typedef enum udp_result {
    UDP_RECEIVED,
    UDP_EMPTY,
    UDP_UNREACHABLE, // says the network, about something that was sent; anyone could forge that
} udp_result;

udp_result qn_udp_receive(const udp_socket *at, udp_datagram *datagram, udp_route *route);

#endif
