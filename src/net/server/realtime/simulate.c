// One tick of the shared set at the server. It runs once whatever the peers have sent, so no client
// can make its entities faster, and an input reaches only what the world says that its peer owns.
#include "net/realtime/timeline.h"
#include "net/server/audience/inherit.h"
#include "net/server/capture/follow.h"
#include "net/server/realtime/state.h"

// Makes the peer's input for this tick its last one, if it has come.
static void take_due_input(net_player *player, uint64_t tick) {
    const uint64_t *cells = qn_net_inputs_find(&player->inputs, tick);
    if (cells != NULL) {
        memcpy(player->last, cells, player->inputs.width * sizeof *cells);
        player->last_tick = tick;
        player->has_been_in_time = true;
    } else if (player->has_been_in_time) {
        player->missed++;
    }
}

static bool make_input(qn_peer *peer, const net_item *item) {
    const qn_server *server = peer->server;
    net_server_realtime *realtime = server->realtime;
    net_player *player = &peer->player;
    player->value = item->info->type->defaults;
    if (player->inputs.fingerprint != item->fingerprint) {
        return true;
    }
    take_due_input(player, realtime->tick);
    if (player->last_tick == 0) {
        return true;
    }
    // While an input is repeated its lag stays, so what the peer saw moves on with the ticks.
    uint64_t shown = realtime->tick * NET_TICK_PARTS - player->last[item->cells];
    if (shown <= server->capture.tick * NET_TICK_PARTS) {
        player->shown = QN_MAX(player->shown, shown);
    }
    if (!net_is_repeated(realtime->tick - player->last_tick, realtime->declared.desc.step)) {
        return true;
    }
    qn_net_input_tame(item, player->last);
    net_inflater with = {server->world, &realtime->values, peer->mailbox.inwards,
                         peer->mailbox.context};
    player->value = qn_net_inflate(&with, item->plan, player->last, NULL);
    return player->value != NULL;
}

// An entity of which the world names no owner is left to the game, which may steer it itself.
static bool write_inputs(qn_server *server, const net_item *item) {
    net_server_realtime *realtime = server->realtime;
    realtime->newcomers.count = 0;
    qn_iter it = qn_query_iter(realtime->declared.driven);
    while (qn_next(&it)) {
        bool is_predicted = qn_read(&it, NetPredicted) != NULL;
        for (size_t i = 0; i < it.count; i++) {
            bool is_stated;
            const qn_peer *owner =
                net_peer_with_id(server, qn_net_owner_in_world(server, it.entities[i], &is_stated));
            if (!is_stated) {
                continue;
            }
            qn_net_input_write(&it, i, item,
                               owner != NULL ? owner->player.value : item->info->type->defaults);
            if (owner != NULL && !is_predicted &&
                !qn_vector_push(server->world, &realtime->newcomers, it.entities[i])) {
                qn_iter_end(&it);
                return false;
            }
        }
    }
    return it.status == QN_OK;
}

static bool hand_out_inputs(qn_server *server) {
    net_server_realtime *realtime = server->realtime;
    // An input's references are checked against what its peer may see.
    if (!qn_net_server_follow(server) ||
        (net_can_tell_audiences(server) && !qn_net_audiences_settle(server))) {
        return false;
    }
    const net_item *item =
        qn_net_input_item(server->world, &server->types.schema, realtime->declared.input);
    if (item == NULL) {
        return false;
    }
    qn_net_arena_reset(server->world, &realtime->values);
    NET_FOR_PEERS(peer, server) {
        if (!make_input(peer, item)) {
            return false;
        }
    }
    if (!write_inputs(server, item)) {
        return false;
    }
    for (uint32_t i = 0; i < realtime->newcomers.count; i++) {
        qn_entity entity = realtime->newcomers.items[i];
        if (qn_alive(server->world, entity) &&
            qn_add(server->world, entity, NetPredicted) != QN_OK) {
            return false;
        }
    }
    return true;
}

static bool claim(qn_server *server, net_spawner *spawn) {
    net_server_realtime *realtime = server->realtime;
    const net_spawner *spawner = qn_net_spawner_of(&realtime->spawns, spawn);
    bool is_stated;
    spawn->owner = qn_net_owner_in_world(server, spawn->entity, &is_stated);
    if (spawner != NULL && !is_stated) {
        spawn->owner = spawner->owner;
    }
    qn_peer *owner = net_peer_with_id(server, spawn->owner);
    // Counting each peer's apart keeps a key from telling what else was spawned.
    uint64_t source = owner != NULL ? owner->index + UINT64_C(1) : 0;
    if (spawner != NULL) {
        source = spawner->predicted.key;
    }
    if (!qn_net_spawns_give_key(server->world, &realtime->spawns, spawn, realtime->tick, source)) {
        return false;
    }
    if (spawner == NULL || owner == NULL) {
        return true;
    }
    return qn_server_set_key(server, spawn->entity, spawn->predicted.key) == QN_OK &&
           (is_stated || qn_server_set_owner(server, spawn->entity, owner) == QN_OK);
}

static bool claim_new(qn_server *server) {
    net_spawns *spawns = &server->realtime->spawns;
    if (!qn_net_spawns_find_new(server->world, spawns, server->realtime->declared.predicted)) {
        return false;
    }
    for (uint32_t i = spawns->first_new; i < spawns->known.count; i++) {
        // An observer of an earlier one's owner may have ended it.
        if (qn_has(server->world, spawns->known.items[i].entity, NetPredicted) &&
            !claim(server, &spawns->known.items[i])) {
            return false;
        }
    }
    return true;
}

static bool note_predicted(qn_server *server) {
    net_spawns *spawns = &server->realtime->spawns;
    if (!qn_net_spawns_begin(server->world, spawns, server->realtime->declared.predicted)) {
        return false;
    }
    for (uint32_t i = 0; i < spawns->known.count; i++) {
        bool is_stated;
        net_spawner *known = &spawns->known.items[i];
        known->owner = qn_net_owner_in_world(server, known->entity, &is_stated);
    }
    return claim_new(server);
}

static qn_status run_tick(qn_server *server) {
    qn_world *world = server->world;
    net_server_realtime *realtime = server->realtime;
    // The tick passes even if it fails, as the clients' clocks count on.
    realtime->tick++;
    if (qn_net_set_tick(world, realtime->tick, false) != QN_OK || !hand_out_inputs(server) ||
        !note_predicted(server)) {
        return qn_last_failure(world);
    }
    const qn_realtime_desc *desc = &realtime->declared.desc;
    qn_status status = qn_system_set_run(world, desc->set, desc->step);
    return net_first_failure(status, qn_net_status(world, claim_new(server)));
}

qn_status qn_server_simulate(qn_server *server) {
    if (server == NULL) {
        return QN_ERROR_INVALID;
    }
    net_server_realtime *realtime = server->realtime;
    if (realtime == NULL || realtime->declared.input.id == 0) {
        return qn_fail(server->world, QN_ERROR_STATE,
                       "cannot simulate: the server has declared no input and set");
    }
    if (realtime->is_simulating || realtime->is_looking_back || qn_is_deferred(server->world)) {
        return qn_fail(server->world, QN_ERROR_STATE,
                       "cannot simulate within a tick, in the past, or while changes are queued");
    }
    // A system may destroy the server, which then lasts until the tick is over.
    qn_server_retain(server);
    realtime->is_simulating = true;
    qn_world_flush(server->world);
    qn_status status = run_tick(server);
    realtime->is_simulating = false;
    qn_server_destroy(server);
    return status;
}
