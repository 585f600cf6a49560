// A server runs on a machine of its own, so each session is played twice: once with its clients,
// whose datagrams are recorded, and once alone against that record. Only the second is measured.
#include "net.h"

#include <quoin/space.h>

#include <math.h>

#define RADIUS 50  // of a peer's sight, where that decides what it sees
#define WARM_UP 90 // ticks, in which every client joins

typedef struct remote {
    qn_peer *peer;
    qn_world *world;
    qn_client *client;
    qn_lossy *down;
    qn_lossy *up; // in the second run, what the client wrote in the first
} remote;

typedef struct session {
    bench_size size; // a batch is what one peer sees
    size_t moving;
    bool is_by_distance;
    size_t peer_count;
    remote *remotes;
    qn_world *links; // only lends them its allocator
    served_world home;
    qn_entity *entities;
    uint64_t bytes;
    double now;
} session;

static double fraction(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (double)(*state >> 11) / 9007199254740992.0;
}

// Any direction in space, at 0 to 5 units a second.
static Velocity wander(uint64_t *state) {
    double speed = 5 * fraction(state);
    double z = 2 * fraction(state) - 1;
    double angle = 2 * acos(-1) * fraction(state);
    double flat = speed * sqrt(1 - z * z);
    return (Velocity){(float)(flat * cos(angle)), (float)(flat * sin(angle)), (float)(speed * z)};
}

static qn_world *make_home(void) {
    qn_world *world = make_world(1);
    qn_register(world, Position,
                .fields = {{.name = "x", .step = NET_GRID},
                           {.name = "y", .step = NET_GRID},
                           {.name = "z", .step = NET_GRID}});
    return world;
}

static served_world populate(qn_world *world, const char *space, size_t count, size_t moving,
                             qn_entity *entities) {
    qn_server *server = qn_server_create(
        world, &(qn_server_desc){.components = (const char *[]){"Position", NULL}, .space = space});
    served_world served = {world, server, make_query(world, "mut Position Velocity")};
    uint32_t *order = shuffled_indices(count);
    uint64_t random = 1;
    for (size_t i = 0; i < count; i++) {
        entities[i] = order[i] < moving ? qn_spawn(world, QN(Position, position_of(i)),
                                                   QN(Velocity, wander(&random)))
                                        : qn_spawn(world, QN(Position, position_of(i)));
    }
    free(order);
    return served;
}

served_world serve_world(bench_size size, size_t moving, qn_entity *entities) {
    served_world served = populate(make_home(), NULL, size.count, moving, entities);
    for (size_t i = 0; i < size.count; i++) {
        qn_server_set_group(served.server, entities[i],
                            (uint32_t)(i % (size.count / size.batch)) + 1);
    }
    return served;
}

// The map is so large that a little more than a radius holds a batch. It wraps, so that no peer
// sees less at an edge.
static served_world serve_map(const session *s) {
    double side = 1.02 * RADIUS * sqrt(acos(-1) * (double)s->peer_count);
    qn_world *world = make_home();
    qn_space_create(
        world,
        &(qn_space_desc){.component = QN_ID(Position), .fields = {"x", "y"}, .wrap = {side, side}});
    served_world served = populate(world, "Position", s->size.count, s->moving, s->entities);
    uint64_t random = 2;
    for (size_t i = 0; i < s->size.count; i++) {
        float x = (float)(side * fraction(&random));
        float y = (float)(side * fraction(&random));
        qn_set(world, s->entities[i], Position, {x, y, 0});
    }
    return served;
}

// Each peer's own entity is one of those that move.
static void give_eyes(const session *s) {
    size_t given = 0;
    for (size_t i = 0; i < s->size.count && given < s->peer_count; i++) {
        if (qn_has(s->home.world, s->entities[i], Velocity)) {
            qn_server_set_owner(s->home.server, s->entities[i], s->remotes[given++].peer);
            qn_server_set_sight(s->home.server, s->entities[i], RADIUS);
        }
    }
}

static void open_server(session *s) {
    s->home = s->is_by_distance ? serve_map(s) : serve_world(s->size, s->moving, s->entities);
    s->now = 0;
    s->bytes = 0;
    for (uint32_t i = 0; i < s->peer_count; i++) {
        s->remotes[i].peer =
            qn_peer_create(s->home.server, &(qn_peer_desc){.bytes_per_second = NET_RATE});
        qn_peer_set_membership(s->remotes[i].peer, i + 1, true);
    }
    if (s->is_by_distance) {
        give_eyes(s);
    }
}

static void close_server(const session *s) {
    qn_server_destroy(s->home.server);
    qn_world_destroy(s->home.world);
}

void move_world(const served_world *served) {
    for (qn_iter it = qn_query_iter(served->movers); qn_next(&it);) {
        Position *position = qn_write(&it, Position);
        const Velocity *velocity = qn_read(&it, Velocity);
        for (size_t i = 0; i < it.count; i++) {
            position[i].x += velocity[i].x * (float)NET_TICK;
            position[i].y += velocity[i].y * (float)NET_TICK;
            position[i].z += velocity[i].z * (float)NET_TICK;
        }
    }
}

static void begin_tick(session *s) {
    s->now += NET_TICK;
    move_world(&s->home);
    for (const remote *r = s->remotes; r < s->remotes + s->peer_count; r++) {
        for (qn_bytes datagram; qn_lossy_receive(r->up, s->now, &datagram);) {
            qn_peer_read(r->peer, s->now, datagram);
        }
    }
}

static qn_datagrams write_peer(session *s, const remote *r) {
    qn_datagrams written;
    qn_peer_write(r->peer, s->now, &written);
    for (size_t i = 0; i < written.count; i++) {
        s->bytes += written.items[i].length;
    }
    return written;
}

static void post(qn_lossy *link, double now, qn_datagrams datagrams) {
    for (size_t i = 0; i < datagrams.count; i++) {
        qn_lossy_send(link, now, datagrams.items[i]);
    }
}

static qn_datagrams answer(const session *s, const remote *r) {
    for (qn_bytes datagram; qn_lossy_receive(r->down, s->now, &datagram);) {
        qn_client_read(r->client, s->now, datagram);
    }
    qn_datagrams answers;
    qn_client_write(r->client, s->now, &answers);
    return answers;
}

static void close_remote(const remote *r) {
    qn_client_destroy(r->client);
    qn_world_destroy(r->world);
    qn_lossy_destroy(r->down);
    qn_lossy_destroy(r->up);
}

double delay_of_peer(size_t peer) {
    double ticks = (double)((peer + 2) % 7 + 1);
    return (ticks - 0.01) * NET_TICK;
}

static qn_lossy *open_link(const session *s, size_t peer) {
    return qn_lossy_create(s->links, &(qn_lossy_desc){.delay = delay_of_peer(peer)});
}

// Returns how many entities the client has.
static size_t check_client(const session *s, const remote *r) {
    size_t count = 0;
    qn_query *copies = make_query(r->world, "Position");
    for (qn_iter it = qn_query_iter(copies); qn_next(&it); count += it.count) {
        const Position *copy = qn_read(&it, Position);
        for (size_t i = 0; i < it.count; i++) {
            qn_entity original =
                qn_peer_entity(r->peer, qn_client_remote(r->client, it.entities[i]));
            const Position *kept = qn_get(s->home.world, original, Position);
            float error = fabsf(kept->x - copy[i].x) + fabsf(kept->y - copy[i].y) +
                          fabsf(kept->z - copy[i].z);
            if (error > 1.1F) {
                die("a client is more than its latency behind");
            }
        }
    }
    return count;
}

// By distance, what a peer sees is a batch only on average.
static void check_clients(const session *s) {
    size_t count = 0;
    for (size_t i = 0; i < s->peer_count; i++) {
        count += check_client(s, &s->remotes[i]);
    }
    size_t leeway = s->is_by_distance ? s->size.count / 8 : 0;
    if (s->peer_count == 0 || count + leeway < s->size.count || count > s->size.count + leeway) {
        die("the clients have %zu entities of %zu", count, s->size.count);
    }
}

// Returns the bytes that the server wrote.
static uint64_t record(session *s) {
    qn_lossy **records = allocate(s->peer_count, sizeof *records);
    open_server(s);
    for (size_t i = 0; i < s->peer_count; i++) {
        remote *r = &s->remotes[i];
        r->world = make_world(1);
        r->client = qn_client_create(r->world, &(qn_client_desc){.history = 1});
        r->down = open_link(s, i);
        r->up = open_link(s, i);
        records[i] = open_link(s, i);
    }
    for (size_t tick = 0; tick < WARM_UP + s->size.passes * s->size.repeats; tick++) {
        begin_tick(s);
        qn_server_capture(s->home.server);
        for (size_t i = 0; i < s->peer_count; i++) {
            const remote *r = &s->remotes[i];
            post(r->down, s->now, write_peer(s, r));
            qn_datagrams answers = answer(s, r);
            post(r->up, s->now, answers);
            post(records[i], s->now, answers);
        }
    }
    check_clients(s);
    for (size_t i = 0; i < s->peer_count; i++) {
        remote *r = &s->remotes[i];
        close_remote(r);
        r->up = records[i];
    }
    free((void *)records);
    close_server(s);
    return s->bytes;
}

static void publish(session *s) {
    qn_server_capture(s->home.server);
    for (size_t i = 0; i < s->peer_count; i++) {
        write_peer(s, &s->remotes[i]);
    }
}

// Returns the bytes a tick, once all have joined.
static double run(bench_sample *sample, size_t moving, bool is_by_distance) {
    session s = {.size = sample->size,
                 .moving = moving,
                 .is_by_distance = is_by_distance,
                 .links = make_world(1)};
    s.peer_count = s.size.count / s.size.batch;
    s.remotes = allocate(s.peer_count, sizeof *s.remotes);
    s.entities = allocate(s.size.count, sizeof *s.entities);
    uint64_t recorded = record(&s);
    open_server(&s);
    for (size_t tick = 0; tick < WARM_UP; tick++) {
        begin_tick(&s);
        publish(&s);
    }
    uint64_t joining = s.bytes;
    while (sample_repeat(sample)) {
        for (size_t pass = 0; pass < s.size.passes; pass++) {
            begin_tick(&s);
            sample_start(sample);
            publish(&s);
            sample_stop(sample, 1);
        }
    }
    if (s.bytes != recorded) {
        die("the server wrote other bytes the second time");
    }
    sample->checksum = s.bytes;
    for (size_t i = 0; i < s.peer_count; i++) {
        qn_lossy_destroy(s.remotes[i].up);
    }
    close_server(&s);
    qn_world_destroy(s.links);
    free(s.remotes);
    free(s.entities);
    return (double)(s.bytes - joining) / (double)(s.size.passes * s.size.repeats);
}

static void net_bytes(bench_sample *sample) {
    sample->value = run(sample, sample->size.count, false) / (double)sample->size.count;
}

static void net_server(bench_sample *sample) {
    run(sample, sample->size.count / 10, false);
}

static void net_distance(bench_sample *sample) {
    run(sample, sample->size.count / 10, true);
}

static void net_idle(bench_sample *sample) {
    run(sample, 0, false);
}

// Runs a session from its first datagram until the client has joined.
static session join(bench_sample *sample, qn_lossy_desc link) {
    remote r = {.world = make_world(1)};
    session s = {.size = sample->size, .peer_count = 1, .remotes = &r};
    s.entities = allocate(s.size.count, sizeof *s.entities);
    open_server(&s);
    r.client = qn_client_create(r.world, &(qn_client_desc){.history = 1});
    r.down = qn_lossy_create(r.world, &link);
    link.seed++;
    r.up = qn_lossy_create(r.world, &link);
    while (qn_client_get_stats(r.client).state != QN_NET_JOINED) {
        begin_tick(&s);
        qn_server_capture(s.home.server);
        post(r.down, s.now, write_peer(&s, &r));
        post(r.up, s.now, answer(&s, &r));
    }
    check_clients(&s);
    sample->checksum = s.bytes;
    sample->total_operations = s.size.count;
    close_remote(&r);
    close_server(&s);
    free(s.entities);
    return (session){.bytes = s.bytes, .now = s.now - NET_TICK};
}

// These two give simulated time. The round trip is 100 ms.
static void net_join(bench_sample *sample) {
    qn_lossy_desc link = {
        .bytes_per_second = NET_RATE, .delay = 3 * NET_TICK - 0.001, .loss = 0.01};
    sample->value = 1e9 * join(sample, link).now;
}

static void net_join_bytes(bench_sample *sample) {
    sample->value = 1e9 * (double)join(sample, (qn_lossy_desc){0}).bytes / NET_RATE;
}

const bench_case quoin_net_cases[] = {
    {"net_bytes", net_bytes, NULL},           {"net_server", net_server, NULL},
    {"net_distance", net_distance, NULL},     {"net_join", net_join, NULL},
    {"net_join_bytes", net_join_bytes, NULL}, {"net_idle", net_idle, NULL},
    {"net_idle_small", net_idle, NULL},       {0},
};
