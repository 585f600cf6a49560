#include "net/server/realtime/declare.h"

#include "net/server/capture/follow.h"
#include "net/server/realtime/past.h"

#include <stdio.h>

void qn_net_server_undeclare(qn_server *server) {
    const qn_world *world = server->world;
    net_server_realtime *realtime = server->realtime;
    if (realtime == NULL) {
        return;
    }
    qn_net_past_clear(server);
    for (size_t i = 0; i < QN_MAX_INTERPOLATED; i++) {
        qn_query_destroy(realtime->holders[i]);
        qn_query_destroy(realtime->changed[i]);
    }
    qn_query_destroy(realtime->selected);
    qn_net_declaration_clear(world, &realtime->declared);
    qn_net_spawns_free(world, &realtime->spawns);
    qn_arena_free(qn_world_heap(world), &realtime->values);
    qn_memory_free(world, realtime->newcomers.items);
    qn_memory_free(world, realtime->pasts.items);
    qn_memory_free(world, realtime->recent.items);
    qn_memory_free(world, realtime->moved.items);
    qn_memory_free(world, realtime->moved_floats.items);
    qn_memory_free(world, realtime);
    server->realtime = NULL;
    server->types.names.input = NULL;
}

static bool make_queries(qn_server *server) {
    net_server_realtime *realtime = server->realtime;
    if (!net_keeps_past(realtime)) {
        return true;
    }
    for (uint32_t i = 0; i < realtime->declared.interpolated_count; i++) {
        const char *name = realtime->declared.desc.interpolated[i].component;
        realtime->holders[i] = qn_query_of(server->world, name);
        if (realtime->holders[i] == NULL) {
            return false;
        }
        char text[QN_MAX_NAME + 8];
        (void)snprintf(text, sizeof text, ">%s", name);
        realtime->changed[i] = qn_query_of(server->world, text);
        if (realtime->changed[i] == NULL) {
            return false;
        }
    }
    if (server->capture.filter.count == 0 || realtime->declared.interpolated_count == 0) {
        return true;
    }
    realtime->selected = qn_query_of(server->world, (const char *)server->capture.filter.items);
    return realtime->selected != NULL;
}

// The input changes the schema, so it comes last, when nothing else can fail.
static bool set_up(qn_server *server, const qn_realtime_desc *desc) {
    net_server_realtime *realtime = server->realtime;
    if (!qn_net_declare(server->world, desc, false, &realtime->declared)) {
        return false;
    }
    if (realtime->declared.desc.step == 0) {
        qn_fail(server->world, QN_ERROR_INVALID, "cannot declare: a server needs a step");
        return false;
    }
    if (!qn_net_server_follow(server) || !qn_net_server_blends(server) || !make_queries(server)) {
        return false;
    }
    server->types.names.input = realtime->declared.desc.input;
    return qn_net_server_describe(server);
}

qn_status qn_server_declare(qn_server *server, const qn_realtime_desc *desc) {
    if (server == NULL) {
        return QN_ERROR_INVALID;
    }
    if (server->realtime != NULL) {
        return qn_fail(server->world, QN_ERROR_STATE,
                       "the server has made its declaration already");
    }
    server->realtime = qn_memory_zeroed(server->world, sizeof *server->realtime);
    if (server->realtime == NULL) {
        return qn_last_failure(server->world);
    }
    server->realtime->tick = 1;
    if (!set_up(server, desc)) {
        qn_net_server_undeclare(server);
        return qn_last_failure(server->world);
    }
    return QN_OK;
}

bool qn_net_realtime_may_capture(const qn_server *server) {
    const net_server_realtime *realtime = server->realtime;
    if (realtime != NULL && (realtime->is_simulating || realtime->is_looking_back)) {
        qn_fail(server->world, QN_ERROR_STATE, "cannot capture within a tick, or in the past");
        return false;
    }
    return true;
}

bool qn_net_realtime_captured(qn_server *server) {
    const net_server_realtime *realtime = server->realtime;
    NET_FOR_PEERS(peer, server) {
        if (realtime != NULL && realtime->declared.input.id != 0) {
            peer->input = realtime->tick;
        }
        // A client's clocks go by the captures, and it must hear even that nothing has moved.
        if (peer->player.is_declared) {
            peer->channel.news = NET_REPEATS;
        }
    }
    return realtime == NULL || qn_net_past_record(server);
}

qn_realtime_stats qn_peer_get_realtime(const qn_peer *peer) {
    if (peer == NULL || peer->server->realtime == NULL) {
        return (qn_realtime_stats){0};
    }
    const net_server_realtime *realtime = peer->server->realtime;
    const net_player *player = &peer->player;
    qn_realtime_stats stats = {
        .tick = realtime->tick, .shown = qn_net_time_seen(peer), .missed = player->missed};
    stats.delay = ((double)peer->server->capture.tick - stats.shown) * realtime->declared.desc.step;
    for (uint64_t tick = realtime->tick + 1; tick <= player->newest; tick++) {
        stats.buffered += qn_net_inputs_find(&player->inputs, tick) != NULL;
    }
    return stats;
}
