// A client's life, and what it answers.
#include "net/client/client.h"

qn_entity qn_net_to_local(qn_entity remote, void *client) {
    return qn_client_entity(client, remote);
}

static qn_entity to_remote(qn_entity local, void *client) {
    return qn_client_remote(client, local);
}

qn_entity qn_client_entity(const qn_client *client, qn_entity remote) {
    const net_replica *replica = client != NULL ? net_replica_of(client, remote) : NULL;
    return replica != NULL ? net_living(client, replica) : 0;
}

qn_entity qn_client_remote(const qn_client *client, qn_entity local) {
    const net_replica *replica =
        client != NULL ? net_replica_in(client, &client->by_local, local) : NULL;
    return replica != NULL && net_living(client, replica) != 0 ? replica->remote : 0;
}

qn_client *qn_client_create(qn_world *world, const qn_client_desc *desc) {
    qn_client_desc given = desc != NULL ? *desc : (qn_client_desc){0};
    if (given.history > NET_MAX_BASELINES) {
        qn_fail(world, QN_ERROR_LIMIT, "a client's history is at most %d", NET_MAX_BASELINES);
        return NULL;
    }
    qn_client *client = qn_net_zeroed(world, sizeof *client);
    if (client == NULL) {
        return NULL;
    }
    client->referrers = qn_referrers_create(world);
    if (client->referrers == NULL ||
        !qn_net_channel_init(&client->channel, world, false, given.bytes_per_second,
                             given.timeout) ||
        (given.predicted != NULL &&
         (client->predicted = qn_query_create(
              world, &(qn_query_desc){.text = given.predicted, .late = given.learn})) == NULL) ||
        (client->receiver = qn_receiver_add(world, QN_RECEIVER_CLIENT)) == 0) {
        qn_query_destroy(client->predicted);
        qn_referrers_destroy(client->referrers);
        qn_net_free(world, client);
        return NULL;
    }
    given.history = given.history != 0 ? given.history : 16;
    given.max_entities = given.max_entities != 0 ? given.max_entities : 1 << 20;
    given.max_bytes = given.max_bytes != 0 ? given.max_bytes : (size_t)256 << 20;
    qn_world_retain(world);
    client->world = world;
    client->desc = given;
    client->replacements = qn_replacement_count(world);
    client->pool.world = world;
    client->mailbox = (net_mailbox){.channel = &client->channel,
                                    .schema = &client->schema,
                                    .outwards = to_remote,
                                    .inwards = qn_net_to_local,
                                    .context = client};
    qn_net_channel_reset(&client->channel, 1, false);
    return client;
}

void qn_client_retain(qn_client *client) {
    if (client != NULL) {
        client->retainers++;
    }
}

void qn_client_destroy(qn_client *client) {
    if (client == NULL) {
        return;
    }
    if (client->retainers > 0) {
        client->retainers--;
        return;
    }
    const qn_world *world = client->world;
    if (client->is_busy) {
        qn_fail(world, QN_ERROR_STATE, "cannot destroy a client while it changes the world");
        return;
    }
    for (uint32_t i = 0; i < client->replicas.count; i++) {
        qn_net_forget_versions(client, &client->replicas.items[i]);
        qn_net_free(world, client->replicas.items[i].history.items);
    }
    for (size_t i = 0; i < NET_LISTS; i++) {
        qn_net_free(world, client->lists[i].items);
    }
    qn_query_destroy(client->predicted);
    qn_net_schema_clear(world, &client->schema);
    qn_net_pool_clear(&client->pool);
    qn_referrers_destroy(client->referrers);
    qn_arena_free(qn_world_heap(world), &client->arena);
    qn_arena_free(qn_world_heap(world), &client->bracket_arena);
    qn_net_outbox_clear(world, &client->outbox);
    qn_net_mailbox_clear(&client->mailbox);
    qn_net_channel_reset(&client->channel, 0, false);
    qn_id_map_free(world, &client->by_slot);
    qn_id_map_free(world, &client->by_local);
    qn_id_map_free(world, &client->by_key);
    qn_id_map_free(world, &client->key_incarnations);
    NET_FREE(world, client->bits.items, client->description.items, client->seats.items,
             client->replicas.items, client->spare.items, client->guesses.items,
             client->ghosts.items, client->arrivals.items, client->cells.items,
             client->entities.items, client->ranked.items, client->values.items,
             client->removed.items, client->fresh.items, client->patches.items,
             client->unplaced.items, client);
    qn_world_release(world);
}

qn_status qn_client_send(qn_client *client, qn_delivery delivery, qn_value message) {
    qn_status status = client != NULL ? qn_net_client_follow(client) : QN_ERROR_INVALID;
    if (status == QN_OK && !client->is_bound) {
        return qn_fail(client->world, QN_ERROR_STATE,
                       "cannot send a message before the server's schema is accepted");
    }
    return status != QN_OK ? status : qn_net_mailbox_send(&client->mailbox, delivery, message);
}

bool qn_client_receive(qn_client *client, qn_value *message) {
    return client != NULL && qn_net_client_follow(client) == QN_OK && client->is_bound &&
           qn_net_mailbox_receive(&client->mailbox, message);
}

qn_net_stats qn_client_get_stats(const qn_client *client) {
    if (client == NULL) {
        return (qn_net_stats){0};
    }
    qn_net_stats stats = client->channel.stats;
    stats.state = client->epoch == 0   ? QN_NET_CONNECTING
                  : !client->is_bound  ? QN_NET_REFUSED
                  : client->has_joined ? QN_NET_JOINED
                                       : QN_NET_JOINING;
    stats.entities = client->by_slot.count;
    return stats;
}

uint64_t qn_client_component_bytes(const qn_client *client, qn_component component) {
    return client != NULL ? qn_net_bytes_of(&client->schema, &client->bits, component) : 0;
}
