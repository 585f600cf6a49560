#include "cli/live/serve.h"
#include "cli/live/pace.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

// Each run is another server to a client that reconnects, as its handles may mean other entities.
static uint64_t id_of_this_run(void) {
    struct timespec now = {0};
    (void)timespec_get(&now, TIME_UTC);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

bool world_server_open(world_server *serve, qn_world *world, const qn_transport_desc *desc) {
    serve->server = qn_server_create(world, &(qn_server_desc){.id = id_of_this_run()});
    serve->transport = qn_transport_listen(world, serve->server, desc);
    if (serve->transport != NULL) {
        (void)fprintf(stderr, "quoin: serving on port %u\n", qn_transport_port(serve->transport));
    }
    return serve->transport != NULL;
}

void world_server_close(world_server *serve) {
    qn_transport_destroy(serve->transport);
    qn_server_destroy(serve->server);
}

// At most a line a second, so that strangers cannot fill the log.
static void report_refusal(world_server *serve, double now) {
    const char *reason = qn_transport_get_stats(serve->transport).reason;
    bool is_due = serve->reported[0] == '\0' || now - serve->reported_at >= 1;
    if (is_due && strcmp(reason, serve->reported) != 0) {
        (void)fprintf(stderr, "quoin: %s\n", reason);
        (void)snprintf(serve->reported, sizeof serve->reported, "%s", reason);
        serve->reported_at = now;
    }
}

static void report_event(const qn_transport_event *event) {
    unsigned number = (unsigned)event->seat + 1;
    if (!event->joined) {
        (void)fprintf(stderr, "quoin: client %u left: %s\n", number, event->reason);
    } else if (event->user[0] == '\0') {
        (void)fprintf(stderr, "quoin: client %u joined\n", number);
    } else {
        (void)fprintf(stderr, "quoin: client %u joined as %s from %s\n", number, event->user,
                      event->address);
    }
}

void world_server_exchange(world_server *serve) {
    if (serve->transport == NULL) {
        return;
    }
    double now = pace_now();
    qn_transport_receive(serve->transport, now);
    for (qn_transport_event event; qn_transport_next(serve->transport, &event);) {
        report_event(&event);
    }
    report_refusal(serve, now);
    qn_transport_send(serve->transport, now);
}

void world_server_publish(world_server *serve) {
    if (serve->transport != NULL) {
        qn_server_capture(serve->server);
        world_server_exchange(serve);
    }
}
