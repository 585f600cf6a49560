// Stands between clients and a listener as a router does, and may listen, cut and meddle.
#ifndef QUOIN_TESTS_TRANSPORT_RELAY_H
#define QUOIN_TESTS_TRANSPORT_RELAY_H

#include "support/random.h"
#include "transport/link/socket.h"

typedef struct relay_lane {
    udp_route client;
    udp_socket back;
    bool is_lost; // the router has forgotten it
} relay_lane;

typedef struct relay_record {
    udp_datagram datagram;
    int lane;
    bool is_up;
} relay_record;

typedef struct relay {
    udp_socket front;
    udp_address server;
    relay_lane lanes[64];
    int lane_count;
    bool cuts_up;
    bool cuts_down;
    bool meddles;      // surrounds each datagram with altered copies and replays
    int spoils_one_in; // of the datagrams, which then arrive only altered
    size_t forgeries;
    random_source random;
    relay_record records[4096]; // the first so many that it carried
    int record_count;
} relay;

udp_address loopback(uint8_t last_byte, uint16_t port);

relay *relay_create(uint16_t server_port);

// These two take null.
void relay_destroy(relay *r);
void relay_carry(relay *r);

// As when a client's address changes: only its new sockets get through.
void relay_forget_lanes(relay *r);

#endif
