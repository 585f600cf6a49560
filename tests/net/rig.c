#include "rig.h"

#include <stdlib.h>
#include <string.h>

void rig_register(qn_world *world) {
    QN_REGISTER(world, Count, Target, Notes, Input, Networked);
    qn_register(world, Position,
                .fields = {{.name = "x", .step = RIG_STEP},
                           {.name = "y", .step = RIG_STEP},
                           {.name = "local", .not_replicated = true}});
    qn_register(world, Purse, .is.sparse = true);
    qn_register(world, Likes, .is = {.relation = true, .many = true});
}

void rig_open(rig *net) {
    *net = (rig){0};
    fixture_open(&net->home, NULL);
    net->world = net->home.world;
    rig_register(net->world);
}

void rig_close(rig *net) {
    qn_server_destroy(net->server);
    for (player *who = net->players; who < net->players + net->player_count; who++) {
        qn_client_destroy(who->client);
        qn_lossy_destroy(who->up);
        qn_lossy_destroy(who->down);
        fixture_close(&who->away);
    }
    fixture_close(&net->home);
}

int rig_setup(void **state) {
    *state = malloc(sizeof(rig));
    if (*state == NULL) {
        return -1;
    }
    rig_open(*state);
    return 0;
}

int rig_teardown(void **state) {
    rig_close(*state);
    free(*state);
    return 0;
}

void rig_serve(rig *net, const qn_server_desc *desc) {
    net->server = qn_server_create(net->world, desc);
    if (net->server == NULL) {
        fail_test("%s", net->home.error.message);
    }
}

player *rig_add(rig *net, const qn_peer_desc *peer, const qn_client_desc *client) {
    uint64_t seed = 2 * (uint64_t)net->player_count;
    player *who = &net->players[net->player_count++];
    fixture_open(&who->away, NULL);
    if (client == NULL || !client->learn) {
        rig_register(who->away.world);
    }
    who->client = qn_client_create(who->away.world, client);
    who->peer = qn_peer_create(net->server, peer);
    who->up = qn_lossy_create(who->away.world, &(qn_lossy_desc){.seed = seed});
    who->down = qn_lossy_create(who->away.world, &(qn_lossy_desc){.seed = seed + 1});
    assert_true(who->client != NULL && who->peer != NULL && who->up != NULL && who->down != NULL);
    return who;
}

void rig_await(rig *net, const player *who) {
    for (int tick = 0; qn_client_get_stats(who->client).state != QN_NET_JOINED; tick++) {
        assert_in_range(tick, 0, 2000);
        rig_run(net, 1);
    }
}

player *rig_join(rig *net) {
    if (net->server == NULL) {
        rig_serve(net, &(qn_server_desc){.owner_only = NAMES("Purse"),
                                         .messages = NAMES("Input", "Notes")});
    }
    player *who = rig_add(net, NULL, NULL);
    rig_await(net, who);
    return who;
}

void rig_weather(player *who, qn_lossy_desc conditions) {
    assert_ok(qn_lossy_set(who->up, &conditions));
    assert_ok(qn_lossy_set(who->down, &conditions));
}

static void need(const fixture *end, qn_status status) {
    if (status != QN_OK) {
        fail_test("%s: %s", status_name(status), end->error.message);
    }
}

static void post(rig *net, qn_lossy *link, qn_datagrams datagrams, uint64_t *digest) {
    for (size_t i = 0; i < datagrams.count; i++) {
        assert_in_range(datagrams.items[i].length, 1, QN_MAX_DATAGRAM);
        for (size_t j = 0; j < datagrams.items[i].length; j++) {
            *digest = (*digest ^ datagrams.items[i].data[j]) * 1099511628211U + 1;
        }
        assert_ok(qn_lossy_send(link, net->now, datagrams.items[i]));
    }
}

static void exchange(rig *net, player *who) {
    qn_datagrams datagrams;
    qn_bytes arrived;
    need(&net->home, qn_peer_write(who->peer, net->now, &datagrams));
    post(net, who->down, datagrams, &who->digest);
    while (qn_lossy_receive(who->down, net->now, &arrived)) {
        need(&who->away, qn_client_read(who->client, net->now, arrived));
        who->delivered++;
        if (net->after_read != NULL) {
            net->after_read(net, who);
        }
    }
    need(&who->away, qn_client_write(who->client, net->now, &datagrams));
    post(net, who->up, datagrams, &(uint64_t){0});
    while (qn_lossy_receive(who->up, net->now, &arrived)) {
        need(&net->home, qn_peer_read(who->peer, net->now, arrived));
    }
}

void rig_run(rig *net, int ticks) {
    for (; ticks > 0; ticks--) {
        net->now += RIG_TICK;
        need(&net->home, qn_server_capture(net->server));
        for (int i = 0; i < net->player_count; i++) {
            exchange(net, &net->players[i]);
        }
    }
}

static datagram only(qn_datagrams datagrams) {
    assert_int_equal(datagrams.count, 1);
    datagram held = {.length = datagrams.items->length};
    memcpy(held.bytes, datagrams.items->data, held.length);
    return held;
}

datagram rig_write_down(rig *net, player *who) {
    qn_datagrams datagrams;
    net->now += RIG_TICK;
    need(&net->home, qn_server_capture(net->server));
    need(&net->home, qn_peer_write(who->peer, net->now, &datagrams));
    return only(datagrams);
}

datagram rig_write_up(rig *net, player *who) {
    qn_datagrams datagrams;
    need(&who->away, qn_client_write(who->client, net->now, &datagrams));
    return only(datagrams);
}

void rig_read_down(rig *net, player *who, datagram held) {
    need(&who->away, qn_client_read(who->client, net->now, BYTES_OF(held)));
}

void rig_read_up(rig *net, player *who, datagram held) {
    need(&net->home, qn_peer_read(who->peer, net->now, BYTES_OF(held)));
}

qn_entity rig_find(const player *who, qn_entity entity) {
    return qn_client_entity(who->client, qn_peer_remote(who->peer, entity));
}

qn_entity rig_copy(const player *who, qn_entity remote) {
    qn_entity copy = rig_find(who, remote);
    if (copy == 0) {
        fail_test("the client lacks #%u.%u", qn_entity_slot(remote), qn_entity_generation(remote));
    }
    return copy;
}

size_t rig_count(qn_world *world, const char *query) {
    qn_query *made = qn_query_create(world, &(qn_query_desc){.text = query});
    assert_non_null(made);
    size_t count = qn_query_count(made);
    qn_query_destroy(made);
    return count;
}
