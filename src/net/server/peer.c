// A peer's connection: how it begins and ends, and the calls that carry its bytes.
#include "net/server/server.h"

// The same both ways: a client may name only what it is shown. Since the capture, the handle may
// have died, or been given by a restore to an entity that the client may not see.
static qn_entity mask(qn_entity entity, void *context) {
    const qn_peer *peer = context;
    const qn_server *server = peer->server;
    bool is_shown = net_can_tell_audiences(server) && qn_alive(server->world, entity) &&
                    net_is_subject(server, entity, qn_incarnation(server->world, entity)) &&
                    qn_net_is_visible(peer, qn_entity_slot(entity));
    return is_shown ? entity : 0;
}

qn_peer *qn_peer_create(qn_server *server, const qn_peer_desc *desc) {
    if (server == NULL) {
        return NULL;
    }
    const qn_world *world = server->world;
    qn_peer_desc given = desc != NULL ? *desc : (qn_peer_desc){0};
    qn_peer *peer =
        net_reserve_more(world, &server->peers, 1) ? qn_net_zeroed(world, sizeof *peer) : NULL;
    if (peer == NULL ||
        !qn_net_channel_init(&peer->channel, world, true, given.bytes_per_second, given.timeout) ||
        !qn_id_map_reserve(world, &server->peers_by_id, 1) ||
        !qn_id_map_reserve(world, &peer->groups, 1)) {
        qn_net_free(world, peer);
        return NULL;
    }
    while (server->peers.items[peer->index] != NULL) {
        peer->index++;
    }
    server->peers.items[peer->index] = peer;
    server->peers.count = QN_MAX(server->peers.count, peer->index + 1);
    peer->server = server;
    do {
        peer->id = server->first_peer_id + server->peers_made++;
    } while (qn_id_map_get(&server->peers_by_id, peer->id) != 0);
    qn_id_map_set(&server->peers_by_id, peer->id, peer->index + UINT64_C(1));
    peer->channel.settle = qn_net_account_settle;
    peer->channel.context = peer;
    peer->mailbox = (net_mailbox){.channel = &peer->channel,
                                  .schema = &server->schema,
                                  .outwards = mask,
                                  .inwards = mask,
                                  .context = peer};
    qn_id_map_set(&peer->groups, 0, 1);
    return peer;
}

void qn_peer_destroy(qn_peer *peer) {
    if (peer == NULL) {
        return;
    }
    qn_net_account_clear(peer);
    qn_net_channel_reset(&peer->channel, 0, false);
    qn_net_drop_delayed(peer);
    qn_net_mailbox_clear(&peer->mailbox);
    qn_id_map_set(&peer->server->peers_by_id, peer->id, 0);
    peer->server->peers.items[peer->index] = NULL;
    qn_id_map_free(peer->server->world, &peer->groups);
    qn_id_map_free(peer->server->world, &peer->priorities_by_slot);
    NET_FREE(peer->server->world, peer->bits.items, peer->priorities.items, peer);
}

uint64_t qn_peer_id(qn_peer *peer) {
    if (peer == NULL) {
        return 0;
    }
    peer->is_id_fixed = true;
    return peer->id;
}

qn_status qn_peer_set_id(qn_peer *peer, uint64_t id) {
    if (peer == NULL) {
        return QN_ERROR_INVALID;
    }
    qn_server *server = peer->server;
    if (id == peer->id) {
        return QN_OK;
    }
    if (id == 0) {
        return qn_fail(server->world, QN_ERROR_INVALID, "a peer's id must not be zero");
    }
    if (qn_id_map_get(&server->peers_by_id, id) != 0) {
        return qn_fail(server->world, QN_ERROR_CONFLICT, "another peer has the id %llu",
                       (unsigned long long)id);
    }
    // The world has been forgetting such an id, and with it what was hidden from that peer.
    if (net_has_left(server, id)) {
        return qn_fail(server->world, QN_ERROR_CONFLICT,
                       "the id %llu was the default of a peer that has left; an id that is to last "
                       "must be chosen",
                       (unsigned long long)id);
    }
    // What was hidden under the old id would come into view.
    if (peer->is_id_fixed) {
        return qn_fail(server->world, QN_ERROR_STATE,
                       "cannot change a peer's id once it has been used");
    }
    if (!qn_id_map_reserve(server->world, &server->peers_by_id, 1)) {
        return qn_net_status(server->world, false);
    }
    qn_id_map_set(&server->peers_by_id, peer->id, 0);
    qn_id_map_set(&server->peers_by_id, id, peer->index + UINT64_C(1));
    peer->id = id;
    peer->is_id_fixed = true;
    peer->account.knows_all = false;
    return QN_OK;
}

void qn_net_peer_restart(qn_peer *peer) {
    qn_net_account_clear(peer);
    for (uint32_t i = 0; i < peer->bits.capacity; i++) {
        peer->bits.items[i] = 0;
    }
    peer->must_announce = true;
}

// Connection zero is none.
static void connect(qn_peer *peer, uint32_t connection) {
    // Messages end with their connection, but those from before the first one wait for it.
    if (connection == 0 || peer->channel.connection != 0) {
        qn_net_drop_delayed(peer);
    }
    qn_net_account_clear(peer);
    qn_net_channel_reset(&peer->channel, connection, connection != 0);
    peer->is_connected = connection != 0;
    peer->has_timed_out = connection == 0;
    peer->must_announce = true;
    peer->is_refused = false;
    peer->epoch = 0;
    peer->accepted = 0;
}

// One schema at a time is on its way, however often it changes.
static bool announce(qn_peer *peer) {
    qn_server *server = peer->server;
    net_stream *stream = &peer->channel.streams[NET_CONTROL];
    if (!peer->must_announce || stream->queue.count > 0) {
        return true;
    }
    uint8_t head[9] = {NET_TELLS_SCHEMA};
    net_store(head + 1, server->id);
    server->bytes.count = 0;
    if (!qn_net_append_bytes(server->world, &server->bytes, head, sizeof head) ||
        !qn_net_append_bytes(server->world, &server->bytes, server->description.items,
                             server->description.count) ||
        !qn_net_stream_queue(server->world, stream,
                             (qn_bytes){server->bytes.items, server->bytes.count})) {
        return false;
    }
    peer->must_announce = false;
    peer->epoch++;
    return true;
}

qn_status qn_peer_write(qn_peer *peer, double now, qn_datagrams *datagrams) {
    *datagrams = (qn_datagrams){0};
    if (peer == NULL || !qn_net_channel_set_time(&peer->channel, now)) {
        return QN_ERROR_INVALID;
    }
    if (!peer->has_timed_out && qn_net_channel_has_expired(&peer->channel)) {
        connect(peer, 0);
    }
    if (!peer->is_connected) {
        return QN_OK;
    }
    qn_net_channel_begin(&peer->channel, &peer->server->outbox);
    bool done = announce(peer) && qn_net_send(peer);
    *datagrams = qn_net_outbox_finish(&peer->server->outbox);
    return qn_net_status(peer->server->world, done);
}

qn_status qn_peer_read(qn_peer *peer, double now, qn_bytes datagram) {
    if (peer == NULL || !qn_net_channel_set_time(&peer->channel, now)) {
        return QN_ERROR_INVALID;
    }
    net_channel *channel = &peer->channel;
    net_reader in = {.bytes = datagram};
    net_header header;
    qn_net_get_header(&in, false, &header);
    uint64_t accepted = qn_net_get_number(&in);
    bool is_refused = qn_net_get(&in, 1) != 0;
    if (!qn_net_get_end(&in)) {
        return qn_net_refuse(channel->world, &in, "a datagram");
    }
    // A client that still counts on a connection that has timed out is left to time out too.
    if (header.connection < channel->connection || (peer->has_timed_out && header.ack != 0)) {
        return QN_OK;
    }
    bool goes_on = header.connection == channel->connection;
    bool is_new = qn_net_channel_check(channel, &header, &in);
    if (accepted > (goes_on ? peer->epoch : 0)) {
        qn_net_fault(&in, "it acknowledges a schema that was never sent");
    }
    if (in.fault != NULL || !is_new) {
        return in.fault != NULL ? qn_net_refuse(channel->world, &in, "a datagram") : QN_OK;
    }
    if (!goes_on) {
        connect(peer, header.connection);
    }
    bool is_newest = header.sequence > channel->newest;
    if (!qn_net_channel_accept(channel, &header, &in, false)) {
        return qn_net_status(channel->world, false);
    }
    if (is_newest) {
        channel->news = accepted != peer->accepted ? NET_REPEATS : channel->news;
        peer->accepted = accepted;
        peer->is_refused = is_refused;
    }
    qn_net_account_confirm_large(peer);
    return QN_OK;
}

void qn_peer_set_input(qn_peer *peer, uint64_t input) {
    if (peer != NULL) {
        peer->input = input;
    }
}

// Before a message is translated.
static bool catch_up(qn_server *server) {
    return qn_net_server_follow(server) == QN_OK &&
           (!net_can_tell_audiences(server) || qn_net_audiences_settle(server));
}

qn_status qn_peer_send(qn_peer *peer, qn_delivery delivery, qn_value message) {
    if (peer == NULL) {
        return QN_ERROR_INVALID;
    }
    if (peer->has_timed_out) {
        return qn_fail(peer->server->world, QN_ERROR_STATE,
                       "cannot send a message: the peer has timed out");
    }
    if (!catch_up(peer->server)) {
        return qn_net_status(peer->server->world, false);
    }
    return delivery == QN_SEND_RELIABLE ? qn_net_send_in_turn(peer, message)
                                        : qn_net_mailbox_send(&peer->mailbox, delivery, message);
}

bool qn_peer_receive(qn_peer *peer, qn_value *message) {
    if (peer == NULL || !catch_up(peer->server)) {
        return false;
    }
    // As after a reload that changed a type: the next capture will tell what the client may name.
    peer->mailbox.holds_references =
        peer->server->tick > 0 && !net_can_tell_audiences(peer->server);
    return qn_net_mailbox_receive(&peer->mailbox, message);
}

qn_net_stats qn_peer_get_stats(const qn_peer *peer) {
    if (peer == NULL) {
        return (qn_net_stats){0};
    }
    const net_account *account = &peer->account;
    bool has_answered = peer->is_connected && !peer->must_announce && peer->accepted == peer->epoch;
    qn_net_stats stats = peer->channel.stats;
    stats.state = peer->has_timed_out                           ? QN_NET_TIMED_OUT
                  : !has_answered                               ? QN_NET_CONNECTING
                  : peer->is_refused                            ? QN_NET_REFUSED
                  : account->has_begun && account->awaited == 0 ? QN_NET_JOINED
                                                                : QN_NET_JOINING;
    stats.tick = peer->server->tick;
    stats.entities = account->present;
    stats.backlog = account->backlog;
    return stats;
}

uint64_t qn_peer_component_bytes(const qn_peer *peer, qn_component component) {
    return peer != NULL ? qn_net_bytes_of(&peer->server->schema, &peer->bits, component) : 0;
}

size_t qn_server_peers(const qn_server *server, qn_peer **peers, size_t capacity) {
    size_t count = 0;
    if (server != NULL) {
        NET_FOR_PEERS(peer, server) {
            if (count++ < capacity) {
                peers[count - 1] = peer;
            }
        }
    }
    return count;
}
