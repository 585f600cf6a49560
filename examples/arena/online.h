// A server and a client on real sockets.
#ifndef ARENA_ONLINE_H
#define ARENA_ONLINE_H

#include "client.h"
#include "options.h"

#include <quoin/transport.h>

typedef struct host {
    server server;
    qn_transport *transport;
} host;

typedef struct guest {
    client client;
    qn_transport *transport;
} guest;

// Close them even if opening fails. Closing one that is all zeros does nothing.
bool host_open(host *h, const options *o);
void host_step(host *h, double now);
void host_close(host *h);

bool guest_open(guest *g, const options *o, const char *address);
void guest_step(guest *g, double now, Command command);
void guest_close(guest *g);

#endif
