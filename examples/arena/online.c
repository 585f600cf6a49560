#include "online.h"

#include <stdio.h>
#include <time.h>

static const qn_lossy_desc *simulated(const options *o) {
    const bool is_bad = o->link.loss > 0 || o->link.delay > 0 || o->link.bytes_per_second > 0;
    return is_bad ? &o->link : NULL;
}

static const char *text_of(const qn_secret *secret) {
    return secret->text[0] != '\0' ? secret->text : NULL;
}

bool host_open(host *h, const options *o) {
    server_desc desc = o->server;
    desc.seed = (uint64_t)time(NULL);
    *h = (host){0};
    if (!server_open(&h->server, &desc)) {
        return false;
    }
    const bool is_private = o->listen == NULL && o->key_file == NULL;
    if (is_private && qn_key_make(h->server.game.world, &h->key) != QN_OK) {
        return false;
    }
    const qn_transport_desc listener = {.address = o->listen != NULL ? o->listen : "0",
                                        .key = text_of(&h->key),
                                        .key_file = o->key_file,
                                        .insecure = o->insecure,
                                        .max_peers = SEATS,
                                        .lossy = simulated(o)};
    h->transport = qn_transport_listen(h->server.game.world, h->server.net, &listener);
    if (h->transport == NULL) {
        return false;
    }
    if (!is_private) {
        printf("Players can join on port %u.\n", qn_transport_port(h->transport));
    }
    printf("Edit the files in %s, and the game follows.\n", desc.folder);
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
        printf("Player %u (%s) %s%s\n", event.seat + 1, event.user[0] ? event.user : event.address,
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

bool guest_open(guest *g, const options *o, const host *h, const char *user) {
    *g = (guest){0};
    if (!client_open(&g->client, o->server.folder)) {
        return false;
    }
    qn_world *world = g->client.game.world;
    qn_secret token = {0};
    char port[8];
    if (h != NULL) {
        const qn_token_desc pass = {.key = text_of(&h->key), .key_file = o->key_file, .user = user};
        const bool has_key = pass.key != NULL || pass.key_file != NULL;
        if (has_key && qn_token_make(world, &pass, &token) != QN_OK) {
            return false;
        }
        (void)snprintf(port, sizeof port, "%u", qn_transport_port(h->transport));
    }
    const qn_transport_desc link = {.address = h != NULL ? port : o->join,
                                    .token = text_of(&token),
                                    .token_file = o->token_file,
                                    .lossy = simulated(o)};
    g->transport = qn_transport_connect(world, g->client.net, &link);
    return g->transport != NULL;
}

void guest_step(guest *g, double now, Command command) {
    qn_transport_receive(g->transport, now);
    client_advance(&g->client, now, command);
    qn_transport_send(g->transport, now);
}

void guest_close(guest *g) {
    qn_transport_destroy(g->transport);
    client_close(&g->client);
}
