// Which of the world's entities stands for each replica and each match key, and finding that out
// again once the world has been restored or replaced.
#include "net/client/client.h"

#include <assert.h>

qn_origin qn_net_origin_for(const qn_client *client, const net_replica *replica) {
    return (qn_origin){.entity = replica->local,
                       .receiver = client->receiver,
                       .kind = NET_ORIGIN_REPLICA,
                       .remote = replica->remote,
                       .life = client->server_id ^ (uint64_t)replica->incarnation << 32};
}

bool qn_net_reserve_key(qn_client *client) {
    return qn_id_map_reserve(client->world, &client->by_key, 1) &&
           qn_id_map_reserve(client->world, &client->key_incarnations, 1);
}

qn_entity qn_net_key_holder(const qn_client *client, uint64_t key) {
    qn_entity holder = qn_id_map_get(&client->by_key, key);
    if (holder == 0) {
        return 0;
    }
    uint64_t incarnation = qn_id_map_get(&client->key_incarnations, key) - 1;
    return incarnation == qn_incarnation(client->world, holder) ? holder : 0;
}

void qn_net_give_key(qn_client *client, uint64_t key, qn_entity entity) {
    qn_id_map_set(&client->by_key, key, entity);
    qn_id_map_set(&client->key_incarnations, key,
                  qn_incarnation(client->world, entity) + UINT64_C(1));
}

void qn_net_take_key(qn_client *client, uint64_t key, qn_entity entity) {
    if (qn_id_map_get(&client->by_key, key) == entity) {
        qn_id_map_set(&client->by_key, key, 0);
        qn_id_map_set(&client->key_incarnations, key, 0);
    }
}

void qn_net_hold_entity(qn_client *client, net_replica *replica, qn_entity entity) {
    assert(replica->local == 0 && qn_id_map_get(&client->by_local, entity) == 0);
    replica->local = entity;
    replica->local_incarnation = qn_incarnation(client->world, entity);
    replica->needs_origin = true;
    qn_id_map_set(&client->by_local, entity, net_index_of(client, replica) + UINT64_C(1));
    if (replica->key != 0) {
        qn_net_give_key(client, replica->key, entity);
    }
}

void qn_net_release_entity(qn_client *client, net_replica *replica) {
    if (replica->local != 0) {
        qn_id_map_set(&client->by_local, replica->local, 0);
        qn_net_take_key(client, replica->key, replica->local);
    }
    replica->local = 0;
    replica->is_spawning = false;
}

static bool is_origin_for(const qn_client *client, const qn_origin *origin,
                          const net_replica *replica) {
    qn_origin wanted = qn_net_origin_for(client, replica);
    return origin != NULL && origin->kind == wanted.kind && origin->remote == wanted.remote &&
           origin->life == wanted.life;
}

// A replica keeps an entity that has lived through it all. Either way it is written afresh.
static void check_replicas(qn_client *client) {
    for (uint32_t i = 0; i < client->replicas.count; i++) {
        net_replica *replica = &client->replicas.items[i];
        if (replica->remote == 0) {
            continue;
        }
        if (net_living(client, replica) == 0) {
            qn_net_release_entity(client, replica);
        }
        replica->needs_origin = !is_origin_for(
            client, qn_origin_of(client->world, client->receiver, replica->local), replica);
        replica->is_unknown = true;
        net_enlist(client, NET_DUE, replica);
    }
}

static bool reclaim_replica(qn_client *client, const qn_origin *origin) {
    net_replica *replica = net_replica_of(client, origin->remote);
    if (replica == NULL || replica->local != 0 || !is_origin_for(client, origin, replica) ||
        replica->resource != qn_resource_of(client->world, origin->entity)) {
        return net_push(client->world, &client->ghosts, origin->entity);
    }
    if (!qn_id_map_reserve(client->world, &client->by_local, 1) ||
        (replica->key != 0 && !qn_net_reserve_key(client))) {
        return false;
    }
    qn_net_hold_entity(client, replica, origin->entity);
    replica->needs_origin = false;
    return true;
}

static bool reclaim_offer(qn_client *client, const qn_origin *origin) {
    uint64_t key = origin->remote;
    qn_entity holder = qn_net_key_holder(client, key);
    if (holder == origin->entity) {
        return true;
    }
    if (!qn_net_reserve_key(client) ||
        (origin->kind == NET_ORIGIN_GUESS &&
         !net_push(client->world, &client->guesses, net_guess_of(client, key, origin->entity)))) {
        return false;
    }
    if (!qn_alive(client->world, holder)) {
        qn_net_give_key(client, key, origin->entity);
    }
    return true;
}

// After a failure it is begun again, and finds done what it has done.
bool qn_net_reclaim_entities(qn_client *client) {
    uint64_t replacements = qn_replacement_count(client->world);
    if (replacements == client->replacements) {
        return true;
    }
    check_replicas(client);
    client->ghosts.count = 0;
    const qn_origin *origin = NULL;
    for (uint32_t at = 0;
         (origin = qn_origin_next(client->world, client->receiver, &at)) != NULL;) {
        if (qn_id_map_get(&client->by_local, origin->entity) != 0) {
            continue;
        }
        bool done = origin->kind == NET_ORIGIN_REPLICA ? reclaim_replica(client, origin)
                                                       : reclaim_offer(client, origin);
        if (!done) {
            return false;
        }
    }
    client->replacements = replacements;
    return true;
}
