// A server and a client on real sockets.
#ifndef ARENA_ONLINE_H
#define ARENA_ONLINE_H

#include "client.h"
#include "options.h"

#include <quoin/transport.h>

typedef struct host {
    server server;
    qn_transport *transport;
    qn_secret key; // of a private game; or else empty
} host;

typedef struct guest {
    client client;
    qn_transport *transport;
} guest;

// Close them even if opening fails. Closing one that is all zeros does nothing. A host without an
// address to listen on is private: it makes a key that only its own guests get tokens of.
bool host_open(host *h, const options *o);
void host_step(host *h, double now);
void host_close(host *h);

// Joins a host in this program, or with null the server that the options name.
bool guest_open(guest *g, const options *o, const host *h, const char *user);
void guest_step(guest *g, double now, Command command);
void guest_close(guest *g);

#endif
