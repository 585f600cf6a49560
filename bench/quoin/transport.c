// net_server over sockets on loopback: through the transport, and as bare UDP to compare with. A
// recording cannot answer a handshake, so in both the clients run between the measured parts.
#include "net.h"

#include <quoin/transport.h>

#include <arpa/inet.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define WARM_UP 180 // ticks, in which every client joins
#define BATCH 64

typedef struct remote {
    qn_world *world;
    qn_client *client;
    qn_transport *link; // or else the rest
    qn_peer *peer;
    qn_lossy *up;
    int socket;
    struct sockaddr_in address;
} remote;

typedef struct session {
    served_world home;
    qn_transport *listener; // or else the socket
    int socket;
    remote *remotes;
    size_t peer_count;
    double now;
} session;

static int open_socket(struct sockaddr_in *own) {
    *own = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int opened = socket(AF_INET, SOCK_DGRAM, 0);
    if (opened < 0 || fcntl(opened, F_SETFL, O_NONBLOCK) != 0 ||
        bind(opened, (struct sockaddr *)own, sizeof *own) != 0 ||
        getsockname(opened, (struct sockaddr *)own, &(socklen_t){sizeof *own}) != 0) {
        die("cannot open a socket on loopback");
    }
    return opened;
}

// The whole round trip is on the client's side, where it is not measured.
static qn_lossy_desc latency_of(size_t peer) {
    return (qn_lossy_desc){.delay = 2 * delay_of_peer(peer) - NET_TICK};
}

static void connect_securely(session *s) {
    qn_world *world = s->home.world;
    qn_secret key;
    qn_key_make(world, &key);
    qn_transport_desc desc = {.address = "0",
                              .key = key.text,
                              .max_peers = (uint32_t)s->peer_count,
                              .peer.bytes_per_second = NET_RATE};
    s->listener = qn_transport_listen(world, s->home.server, &desc);
    char port[8];
    (void)snprintf(port, sizeof port, "%u", qn_transport_port(s->listener));
    for (size_t i = 0; i < s->peer_count; i++) {
        remote *r = &s->remotes[i];
        char user[24];
        (void)snprintf(user, sizeof user, "%zu", i);
        qn_secret token;
        qn_token_make(world, &(qn_token_desc){.key = key.text, .user = user, .seconds = 1e5},
                      &token);
        qn_lossy_desc latency = latency_of(i);
        desc = (qn_transport_desc){.address = port, .token = token.text, .lossy = &latency};
        r->link = qn_transport_connect(r->world, r->client, &desc);
    }
}

static void connect_barely(session *s) {
    s->socket = open_socket(&(struct sockaddr_in){0});
    for (uint32_t i = 0; i < s->peer_count; i++) {
        remote *r = &s->remotes[i];
        qn_lossy_desc latency = latency_of(i);
        r->socket = open_socket(&r->address);
        r->up = qn_lossy_create(r->world, &latency);
        r->peer = qn_peer_create(s->home.server, &(qn_peer_desc){.bytes_per_second = NET_RATE});
        qn_peer_set_membership(r->peer, i + 1, true);
    }
}

static void receive(const session *s) {
    if (s->listener == NULL) {
        for (const remote *r = s->remotes; r < s->remotes + s->peer_count; r++) {
            for (qn_bytes datagram; qn_lossy_receive(r->up, s->now, &datagram);) {
                qn_peer_read(r->peer, s->now, datagram);
            }
        }
        return;
    }
    qn_transport_receive(s->listener, s->now);
    for (qn_transport_event event; qn_transport_next(s->listener, &event);) {
        if (!event.joined) {
            die("a client has left: %s", event.reason);
        }
        uint32_t index = (uint32_t)strtoul(event.user, NULL, 10);
        qn_peer_set_membership(event.peer, index + 1, true);
    }
}

typedef struct outgoing {
    const remote *to;
    size_t length;
    uint8_t bytes[QN_MAX_DATAGRAM];
} outgoing;

static void send_batch(const session *s, const outgoing *batch, size_t count) {
    for (const outgoing *next = batch; next < batch + count; next++) {
        (void)sendto(s->socket, next->bytes, next->length, 0,
                     (const struct sockaddr *)&next->to->address, sizeof next->to->address);
    }
}

// Bare datagrams go in batches, as the transport's do, which is quicker than one at a time.
static void publish(const session *s) {
    qn_server_capture(s->home.server);
    if (s->listener != NULL) {
        qn_transport_send(s->listener, s->now);
        return;
    }
    static outgoing batch[BATCH];
    size_t count = 0;
    for (const remote *r = s->remotes; r < s->remotes + s->peer_count; r++) {
        qn_datagrams written;
        qn_peer_write(r->peer, s->now, &written);
        for (size_t i = 0; i < written.count; i++) {
            if (count == BATCH) {
                send_batch(s, batch, count);
                count = 0;
            }
            batch[count].to = r;
            batch[count].length = written.items[i].length;
            memcpy(batch[count++].bytes, written.items[i].data, written.items[i].length);
        }
    }
    send_batch(s, batch, count);
}

static void answer(const remote *r, double now) {
    if (r->link != NULL) {
        qn_transport_receive(r->link, now);
        qn_transport_send(r->link, now);
        return;
    }
    uint8_t bytes[QN_MAX_DATAGRAM];
    for (ssize_t length; (length = recv(r->socket, bytes, sizeof bytes, 0)) > 0;) {
        qn_client_read(r->client, now, (qn_bytes){bytes, (size_t)length});
    }
    qn_datagrams written;
    qn_client_write(r->client, now, &written);
    for (size_t i = 0; i < written.count; i++) {
        qn_lossy_send(r->up, now, written.items[i]);
    }
}

// Without a sample it is not measured.
static void tick(session *s, bench_sample *sample) {
    s->now += NET_TICK;
    move_world(&s->home);
    receive(s);
    if (sample != NULL) {
        sample_start(sample);
    }
    publish(s);
    if (sample != NULL) {
        sample_stop(sample, 1);
    }
    for (const remote *r = s->remotes; r < s->remotes + s->peer_count; r++) {
        answer(r, s->now);
    }
}

static bool have_all_joined(const session *s) {
    for (const remote *r = s->remotes; r < s->remotes + s->peer_count; r++) {
        if (qn_client_get_stats(r->client).state != QN_NET_JOINED) {
            return false;
        }
    }
    return true;
}

static double sum_of_x(qn_world *world) {
    double sum = 0;
    for (qn_iter it = qn_query_iter(make_query(world, "Position")); qn_next(&it);) {
        const Position *positions = qn_read(&it, Position);
        for (size_t i = 0; i < it.count; i++) {
            sum += (double)positions[i].x;
        }
    }
    return sum;
}

static void close_session(const session *s) {
    for (const remote *r = s->remotes; r < s->remotes + s->peer_count; r++) {
        if (r->link == NULL) {
            close(r->socket);
        }
        qn_transport_destroy(r->link);
        qn_lossy_destroy(r->up);
        qn_client_destroy(r->client);
        qn_world_destroy(r->world);
    }
    if (s->listener == NULL) {
        close(s->socket);
    }
    qn_transport_destroy(s->listener);
    qn_server_destroy(s->home.server);
    qn_world_destroy(s->home.world);
    free(s->remotes);
}

static void run(bench_sample *sample, void (*connect_all)(session *s)) {
    bench_size size = sample->size;
    qn_entity *entities = allocate(size.count, sizeof *entities);
    session s = {.home = serve_world(size, size.count / 10, entities),
                 .peer_count = size.count / size.batch};
    if (s.peer_count == 0) {
        die("there is no client");
    }
    s.remotes = allocate(s.peer_count, sizeof *s.remotes);
    for (remote *r = s.remotes; r < s.remotes + s.peer_count; r++) {
        r->world = make_world(1);
        r->client = qn_client_create(r->world, &(qn_client_desc){.history = 1});
    }
    connect_all(&s);
    // A thousand clients take longer to let in.
    for (size_t i = 0; i < WARM_UP + s.peer_count / 2; i++) {
        tick(&s, NULL);
    }
    if (!have_all_joined(&s)) {
        die("a client has not joined");
    }
    while (sample_repeat(sample)) {
        for (size_t pass = 0; pass < size.passes; pass++) {
            tick(&s, sample);
        }
    }
    // Nothing delays what the server sends, so each client has its entities as they are now.
    for (size_t i = 0; i < s.peer_count; i++) {
        double kept = 0;
        for (size_t j = i; j < size.count; j += s.peer_count) {
            kept += (double)qn_get(s.home.world, entities[j], Position)->x;
        }
        double copied = sum_of_x(s.remotes[i].world);
        if (fabs(kept - copied) > NET_GRID * (double)size.batch) {
            die("a client is behind");
        }
        sample->checksum += (uint64_t)llround(copied / NET_GRID);
    }
    close_session(&s);
    free(entities);
}

static void net_secure(bench_sample *sample) {
    run(sample, connect_securely);
}

static void net_bare(bench_sample *sample) {
    run(sample, connect_barely);
}

const bench_case quoin_transport_cases[] = {
    {"net_secure", net_secure, NULL},
    {"net_bare", net_bare, NULL},
    {0},
};
