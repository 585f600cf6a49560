// Addresses of both IP versions, in one form that compares as bytes.
#ifndef QUOIN_TRANSPORT_LINK_ADDRESS_H
#define QUOIN_TRANSPORT_LINK_ADDRESS_H

#include <quoin/base.h>

#include <sys/socket.h>

#define UDP_MOST_ADDRESSES 8 // of one name

typedef struct udp_host {
    uint8_t bytes[16]; // IPv6; an IPv4 address is mapped into it, as ::ffff:a.b.c.d
} udp_host;

typedef struct udp_address {
    udp_host host;
    uint32_t scope; // the interface of a link-local address
    uint32_t port;
} udp_address;

typedef struct udp_addresses {
    udp_address items[UDP_MOST_ADDRESSES];
    uint32_t count;
} udp_addresses;

typedef struct udp_address_text {
    char text[72];
} udp_address_text;

// Gives at least one, in the system's order of preference, or reports why not. It may block.
bool qn_udp_resolve(const qn_world *world, const char *text, udp_addresses *found);
udp_address_text qn_udp_describe(const udp_address *address);

int qn_udp_compare(const udp_address *a, const udp_address *b);
bool qn_udp_is_ipv4(const udp_host *host);
bool qn_udp_is_loopback(const udp_host *host);
bool qn_udp_is_wildcard(const udp_host *host);

// Whether one subscriber may well have both: the same IPv4 address, or the same 48 bits of IPv6.
bool qn_udp_are_siblings(const udp_host *a, const udp_host *b);

udp_host qn_udp_map_ipv4(const void *four_bytes);
udp_address qn_udp_from_system(const struct sockaddr_storage *system);

// For a socket of that family. Returns the length.
socklen_t qn_udp_to_system(const udp_address *address, int family, struct sockaddr_storage *system);

#endif
