#include "net/client/locals.h"

#include <assert.h>

qn_entity qn_net_to_local(qn_entity remote, void *client) {
    return qn_client_entity(client, remote);
}

qn_entity qn_client_entity(const qn_client *client, qn_entity remote) {
    const net_replica *replica = client != NULL ? net_replica_of(client, remote) : NULL;
    return replica != NULL ? net_living(client, replica) : 0;
}

qn_entity qn_client_remote(const qn_client *client, qn_entity local) {
    const net_replica *replica = client != NULL ? net_replica_behind(client, local) : NULL;
    return replica != NULL && net_living(client, replica) != 0 ? replica->copy.remote : 0;
}

bool qn_net_reserve_entity(qn_client *client, const net_replica *replica) {
    if (replica->key != 0 && !qn_net_reserve_key(client->world, &client->keys)) {
        return false;
    }
    return qn_id_map_reserve(client->world, &client->replicas.by_local, 1);
}

void qn_net_hold_entity(qn_client *client, net_replica *replica, qn_entity entity) {
    assert(replica->copy.local == 0 && net_replica_behind(client, entity) == NULL);
    replica->copy.local = entity;
    replica->local_incarnation = qn_incarnation(client->world, entity);
    replica->needs_origin = true;
    qn_id_map_set(&client->replicas.by_local, entity, net_index_of(client, replica));
    if (replica->key != 0) {
        qn_net_give_key(client->world, &client->keys, replica->key, entity);
    }
}

void qn_net_release_entity(qn_client *client, net_replica *replica) {
    if (replica->copy.local != 0) {
        qn_id_map_set(&client->replicas.by_local, replica->copy.local, 0);
        qn_net_take_key(&client->keys, replica->key, replica->copy.local);
    }
    replica->copy.local = 0;
    replica->is_spawning = false;
}

// A replica keeps an entity that has lived through it all. Either way it is written afresh.
static void check_replicas(qn_client *client) {
    for (uint32_t i = 0; i < client->replicas.copies.count; i++) {
        net_replica *replica = net_replica_at(client, i);
        if (replica->copy.remote == 0) {
            continue;
        }
        if (net_living(client, replica) == 0) {
            qn_net_release_entity(client, replica);
        }
        replica->needs_origin =
            !qn_copy_is_intact(client->world, &client->replicas.copies, &replica->copy);
        replica->is_unknown = true;
        net_enlist(client, NET_DUE, replica);
    }
}

static bool reclaim_replica(qn_client *client, const qn_origin *origin) {
    net_replica *replica = (net_replica *)qn_copies_find_origin(&client->replicas.copies, origin);
    if (replica == NULL || replica->copy.local != 0 ||
        replica->resource != qn_resource_of(client->world, origin->entity)) {
        return qn_vector_push(client->world, &client->replicas.ghosts, origin->entity);
    }
    if (!qn_net_reserve_entity(client, replica)) {
        return false;
    }
    qn_net_hold_entity(client, replica, origin->entity);
    replica->needs_origin = false;
    return true;
}

static bool reclaim_offer(qn_client *client, const qn_origin *origin) {
    uint64_t key = origin->remote;
    qn_entity holder = qn_net_key_holder(client->world, &client->keys, key);
    if (holder == origin->entity) {
        return true;
    }
    if (!qn_net_reserve_key(client->world, &client->keys) ||
        (origin->kind == NET_ORIGIN_GUESS &&
         !qn_vector_push(client->world, &client->keys.guesses,
                         net_guess_of(client->world, key, origin->entity)))) {
        return false;
    }
    if (!qn_alive(client->world, holder)) {
        qn_net_give_key(client->world, &client->keys, key, origin->entity);
    }
    return true;
}

// After a failure it is begun again, and finds done what it has done.
bool qn_net_reclaim_entities(qn_client *client) {
    uint64_t replacements = qn_replacement_count(client->world);
    if (replacements == client->replicas.replacements) {
        return true;
    }
    check_replicas(client);
    client->replicas.ghosts.count = 0;
    const qn_origin *origin = NULL;
    for (uint32_t at = 0;
         (origin = qn_origin_next(client->world, client->replicas.copies.receiver, &at)) != NULL;) {
        if (net_replica_behind(client, origin->entity) != NULL) {
            continue;
        }
        bool done = origin->kind == QN_ORIGIN_COPY ? reclaim_replica(client, origin)
                                                   : reclaim_offer(client, origin);
        if (!done) {
            return false;
        }
    }
    client->replicas.replacements = replacements;
    return true;
}
