// A client's life, and what it answers.
#include "net/client/locals.h"
#include "net/client/realtime/declare.h"
#include "net/client/receive.h"
#include "net/client/session.h"
#include "sdk/shard.h"

static qn_entity to_remote(qn_entity local, void *client) {
    return qn_client_remote(client, local);
}

// What it has made stays in the client if it fails.
static bool set_up(qn_client *client, qn_world *world, const qn_client_desc *desc) {
    if (!qn_waiting_open(world, &client->replicas.waiting) ||
        !qn_net_channel_init(&client->channel, world, false, desc->bytes_per_second,
                             desc->timeout)) {
        return false;
    }
    if (desc->predicted != NULL) {
        client->predicted =
            qn_query_create(world, &(qn_query_desc){.text = desc->predicted, .late = desc->learn});
        if (client->predicted == NULL) {
            return false;
        }
    }
    client->replicas.copies.record_size = sizeof(net_replica);
    client->replicas.copies.receiver = qn_receiver_add(world, QN_RECEIVER_CLIENT);
    return client->replicas.copies.receiver != 0;
}

qn_client *qn_client_create(qn_world *world, const qn_client_desc *desc) {
    if (qn_need_whole(world, "create a client") != QN_OK) {
        return NULL;
    }
    qn_client_desc given = desc != NULL ? *desc : (qn_client_desc){0};
    if (given.history > NET_MAX_BASELINES) {
        qn_fail(world, QN_ERROR_LIMIT, "a client's history is at most %d", NET_MAX_BASELINES);
        return NULL;
    }
    qn_client *client = qn_memory_zeroed(world, sizeof *client);
    if (client == NULL) {
        return NULL;
    }
    if (!set_up(client, world, &given)) {
        qn_query_destroy(client->predicted);
        qn_waiting_free(world, &client->replicas.waiting);
        qn_memory_free(world, client);
        return NULL;
    }
    given.history = given.history != 0 ? given.history : 16;
    given.max_entities = given.max_entities != 0 ? given.max_entities : 1 << 20;
    given.max_bytes = given.max_bytes != 0 ? given.max_bytes : (size_t)256 << 20;
    qn_world_retain(world);
    client->world = world;
    client->writer.edit.world = world;
    client->desc = given;
    client->replicas.replacements = qn_replacement_count(world);
    client->replicas.pool.world = world;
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
    for (uint32_t i = 0; i < client->replicas.copies.count; i++) {
        qn_net_forget_versions(client, net_replica_at(client, i));
        qn_memory_free(world, net_replica_at(client, i)->history.items);
    }
    for (size_t i = 0; i < NET_LISTS; i++) {
        qn_memory_free(world, client->replicas.lists[i].items);
    }
    qn_net_client_undeclare(client);
    qn_query_destroy(client->predicted);
    qn_net_schema_clear(world, &client->schema);
    qn_net_pool_clear(&client->replicas.pool);
    qn_waiting_free(world, &client->replicas.waiting);
    qn_replica_free(&client->writer.edit);
    qn_net_shown_free(world, &client->bracket);
    qn_net_outbox_clear(world, &client->outbox);
    qn_net_mailbox_clear(&client->mailbox);
    qn_net_channel_reset(&client->channel, 0, false);
    qn_copies_free(world, &client->replicas.copies);
    qn_id_map_free(world, &client->replicas.by_local);
    qn_net_keys_free(world, &client->keys);
    qn_memory_free(world, client->inbox.bits.items);
    qn_memory_free(world, client->inbox.numbers.items);
    qn_memory_free(world, client->inbox.arrivals.items);
    qn_memory_free(world, client->inbox.cells.items);
    qn_memory_free(world, client->connection.description.items);
    qn_memory_free(world, client->replicas.ghosts.items);
    qn_memory_free(world, client->rewinding.items);
    qn_memory_free(world, client->writer.unplaced.items);
    qn_memory_free(world, client);
    qn_world_release(world);
}

qn_status qn_client_send(qn_client *client, qn_delivery delivery, qn_value message) {
    qn_status status = client != NULL ? qn_net_client_follow(client) : QN_ERROR_INVALID;
    if (status == QN_OK && !client->connection.is_bound) {
        return qn_fail(client->world, QN_ERROR_STATE,
                       "cannot send a message before the server's schema is accepted");
    }
    return status != QN_OK ? status : qn_net_mailbox_send(&client->mailbox, delivery, message);
}

bool qn_client_receive(qn_client *client, qn_value *message) {
    return client != NULL && qn_net_client_follow(client) == QN_OK && client->connection.is_bound &&
           qn_net_mailbox_receive(&client->mailbox, message);
}

static qn_net_state state_of(const qn_client *client) {
    if (client->mailbox.is_closed) {
        return QN_NET_CLOSED;
    }
    if (client->connection.epoch == 0) {
        return QN_NET_CONNECTING;
    }
    if (!client->connection.is_bound) {
        return QN_NET_REFUSED;
    }
    return client->connection.has_joined ? QN_NET_JOINED : QN_NET_JOINING;
}

qn_net_stats qn_client_get_stats(const qn_client *client) {
    if (client == NULL) {
        return (qn_net_stats){0};
    }
    qn_net_stats stats = client->channel.stats;
    stats.state = state_of(client);
    stats.entities = client->replicas.copies.by_slot.count;
    return stats;
}

uint64_t qn_client_component_bytes(const qn_client *client, qn_component component) {
    return client != NULL ? qn_net_bytes_of(&client->schema, &client->inbox.bits, component) : 0;
}
