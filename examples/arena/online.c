#include "online.h"

#include <stdio.h>
#include <time.h>

static const qn_lossy_desc *simulated(const options *o) {
    return o->link.loss > 0 || o->link.delay > 0 ? &o->link : NULL;
}

bool host_open(host *h, const options *o) {
    server_desc desc = o->server;
    desc.seed = (uint64_t)time(NULL);
    *h = (host){0};
    if (!server_open(&h->server, &desc)) {
        return false;
    }
    const qn_transport_desc listener = {.address = o->listen,
                                        .insecure = o->insecure,
                                        .max_peers = SEATS,
                                        .peer.bytes_per_second = PEER_BYTES_PER_SECOND,
                                        .lossy = simulated(o)};
    h->transport = qn_transport_listen(h->server.game.world, h->server.net, &listener);
    if (h->transport == NULL) {
        return false;
    }
    printf("Players can join on port %u. Edit the files in %s, and the game follows.\n",
           qn_transport_port(h->transport), desc.folder);
    if (h->server.inspector != NULL) {
        printf("The inspector is at %s\n", qn_inspector_url(h->server.inspector));
    }
    (void)fflush(stdout);
    return true;
}

void host_step(host *h, double now) {
    qn_transport_receive(h->transport, now);
    for (qn_transport_event event; qn_transport_next(h->transport, &event);) {
        server_seat(&h->server, event.seat, event.joined ? event.peer : NULL);
        printf("Player %u %s%s\n", event.seat + 1,
               event.joined ? "has joined" : "has left: ", event.joined ? "" : event.reason);
        (void)fflush(stdout);
    }
    server_step(&h->server, now);
    qn_transport_send(h->transport, now);
}

void host_close(host *h) {
    qn_transport_destroy(h->transport);
    server_close(&h->server);
}

bool guest_open(guest *g, const options *o, const char *address) {
    *g = (guest){0};
    if (client_open(&g->client, o->server.folder)) {
        const qn_transport_desc link = {.address = address, .lossy = simulated(o)};
        g->transport = qn_transport_connect(g->client.game.world, g->client.net, &link);
    }
    return g->transport != NULL;
}

void guest_step(guest *g, double now, Command command) {
    qn_transport_receive(g->transport, now);
    client_step(&g->client, &command);
    qn_transport_send(g->transport, now);
}

void guest_close(guest *g) {
    qn_transport_destroy(g->transport);
    client_close(&g->client);
}
