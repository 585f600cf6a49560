#include "cli/live/serve.h"
#include "cli/live/pace.h"

#include <stdio.h>
#include <time.h>

// Each run is another server to a client that reconnects, as its handles may mean other entities.
static uint64_t id_of_this_run(void) {
    struct timespec now = {0};
    (void)timespec_get(&now, TIME_UTC);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

bool world_server_open(world_server *serve, qn_world *world, const char *address, bool insecure) {
    serve->server = qn_server_create(world, &(qn_server_desc){.id = id_of_this_run()});
    serve->transport = qn_transport_listen(
        world, serve->server, &(qn_transport_desc){.address = address, .insecure = insecure});
    if (serve->transport != NULL) {
        (void)fprintf(stderr, "quoin: serving on port %u\n", qn_transport_port(serve->transport));
    }
    return serve->transport != NULL;
}

void world_server_close(world_server *serve) {
    qn_transport_destroy(serve->transport);
    qn_server_destroy(serve->server);
}

void world_server_exchange(const world_server *serve) {
    if (serve->transport == NULL) {
        return;
    }
    double now = pace_now();
    qn_transport_receive(serve->transport, now);
    for (qn_transport_event event; qn_transport_next(serve->transport, &event);) {
        (void)fprintf(stderr, "quoin: client %u %s%s\n", (unsigned)event.seat + 1,
                      event.joined ? "joined" : "left: ", event.reason);
    }
    qn_transport_send(serve->transport, now);
}

void world_server_publish(const world_server *serve) {
    if (serve->transport != NULL) {
        qn_server_capture(serve->server);
        world_server_exchange(serve);
    }
}
