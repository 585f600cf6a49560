// A peer's connection: how it begins and ends, and the calls that carry its bytes.
#include "net/channel/receive.h"
#include "net/codec/record.h"
#include "net/server/messages.h"
#include "net/server/names.h"
#include "net/server/realtime/exchange.h"
#include "net/server/send/acknowledge.h"
#include "net/server/send/send.h"

// Connection zero is none.
static void connect(qn_peer *peer, uint32_t connection) {
    qn_net_clear_entries(peer);
    net_player_reset(&peer->player);
    qn_net_channel_reset(&peer->channel, connection, connection != 0);
    peer->session = (net_peer_session){
        .is_connected = connection != 0, .has_timed_out = connection == 0, .must_announce = true};
}

// `origin` is that of the client's mailbox.
static void resume_messages(qn_peer *peer, uint64_t origin) {
    net_stream *stream = &peer->channel.streams[NET_GAME];
    peer->session.resumes = origin != 0 && origin == peer->mailbox.origin;
    if (peer->session.resumes) {
        return;
    }
    // While none has gone out, as before the first connection, they suit a new stream as well.
    if (stream->sent > 0) {
        qn_net_give_up_messages(peer);
    }
    qn_net_stream_clear_incoming(peer->channel.world, stream);
    peer->mailbox.origin = 0;
}

// One schema at a time is on its way, however often it changes.
static bool announce(qn_peer *peer) {
    qn_server *server = peer->server;
    net_stream *stream = &peer->channel.streams[NET_CONTROL];
    if (!peer->session.must_announce || stream->queue.count > 0) {
        return true;
    }
    uint8_t head[9] = {peer->session.resumes ? NET_TELLS_SCHEMA_AND_RESUMES : NET_TELLS_SCHEMA};
    qn_store_little(head + 1, server->id, sizeof(uint64_t));
    server->scratch.bytes.count = 0;
    if (!qn_net_append_bytes(server->world, &server->scratch.bytes, head, sizeof head) ||
        !qn_net_append_bytes(server->world, &server->scratch.bytes, server->types.description.items,
                             server->types.description.count) ||
        !qn_net_stream_queue(
            server->world, stream,
            (qn_bytes){server->scratch.bytes.items, server->scratch.bytes.count})) {
        return false;
    }
    peer->session.must_announce = false;
    peer->session.epoch++;
    return true;
}

qn_status qn_peer_write(qn_peer *peer, double now, qn_datagrams *datagrams) {
    *datagrams = (qn_datagrams){0};
    if (peer == NULL || !qn_net_channel_set_time(&peer->channel, now)) {
        return QN_ERROR_INVALID;
    }
    if (peer->mailbox.is_closed) {
        return QN_OK;
    }
    if (!peer->session.has_timed_out && qn_net_channel_has_expired(&peer->channel)) {
        connect(peer, 0);
    }
    if (!peer->session.is_connected) {
        return QN_OK;
    }
    qn_net_channel_begin(&peer->channel, &peer->server->scratch.outbox);
    qn_net_renew_spent_aliases(peer);
    bool done = announce(peer) && qn_net_send(peer);
    *datagrams = qn_net_channel_finish(&peer->channel, &peer->server->scratch.outbox);
    return qn_net_status(peer->server->world, done);
}

qn_status qn_peer_read(qn_peer *peer, double now, qn_bytes datagram) {
    if (peer == NULL || !qn_net_channel_set_time(&peer->channel, now)) {
        return QN_ERROR_INVALID;
    }
    if (peer->number == 0) {
        peer->number = ++peer->server->peers.heard;
    }
    net_channel *channel = &peer->channel;
    net_reader in = {.bytes = datagram};
    net_header header;
    qn_net_get_header(&in, false, &header);
    uint64_t accepted = qn_net_get_number(&in);
    bool is_refused = qn_net_get(&in, 1) != 0;
    bool has_origin = in.fault == NULL && accepted == 0 && header.connection > 1;
    uint64_t origin = has_origin ? qn_net_get_number(&in) : 0;
    net_request request;
    if (!qn_net_read_request(peer, &in, accepted, &request) && in.fault == NULL) {
        return qn_last_failure(channel->world);
    }
    if (!qn_net_get_end(&in)) {
        return qn_net_refuse(channel->world, &in, "a datagram");
    }
    // Until the schema tells it, the client does not know whether its stream is also this peer's.
    if (has_origin) {
        header.taken[NET_GAME] = 0;
    }
    // A client that still counts on a connection that has timed out is left to time out too.
    if (peer->mailbox.is_closed || header.connection < channel->connection ||
        (peer->session.has_timed_out && header.ack != 0)) {
        return QN_OK;
    }
    bool goes_on = header.connection == channel->connection;
    bool is_new = qn_net_channel_check(channel, &header, &in);
    if (accepted > (goes_on ? peer->session.epoch : 0)) {
        qn_net_fault(&in, "it acknowledges a schema that was never sent");
    }
    if (in.fault != NULL) {
        return qn_net_refuse(channel->world, &in, "a datagram");
    }
    if (!is_new) {
        return QN_OK;
    }
    if (!goes_on) {
        connect(peer, header.connection);
        resume_messages(peer, origin);
    }
    bool is_newest = header.sequence > channel->newest;
    if (!qn_net_channel_accept(channel, &header, &in, false)) {
        return qn_last_failure(channel->world);
    }
    if (accepted > 0 && peer->mailbox.origin == 0) {
        peer->mailbox.origin = channel->connection;
    }
    // A datagram that was overtaken tells of an earlier answer.
    if (is_newest) {
        if (accepted != peer->session.accepted) {
            channel->news = NET_REPEATS;
        }
        peer->session.accepted = accepted;
        peer->session.is_refused = is_refused;
    }
    qn_net_take_request(peer, &request);
    qn_net_confirm_large(peer);
    return QN_OK;
}

void qn_peer_set_input(qn_peer *peer, uint64_t input) {
    if (peer != NULL) {
        peer->input = input;
    }
}

static qn_net_state state_of(const qn_peer *peer) {
    if (peer->session.has_timed_out) {
        return QN_NET_TIMED_OUT;
    }
    if (peer->mailbox.is_closed) {
        return QN_NET_CLOSED;
    }
    if (!peer->session.is_connected || !net_has_answered(peer)) {
        return QN_NET_CONNECTING;
    }
    if (peer->session.is_refused) {
        return QN_NET_REFUSED;
    }
    return peer->table.has_begun && peer->table.awaited == 0 ? QN_NET_JOINED : QN_NET_JOINING;
}

qn_net_stats qn_peer_get_stats(const qn_peer *peer) {
    if (peer == NULL) {
        return (qn_net_stats){0};
    }
    qn_net_stats stats = peer->channel.stats;
    stats.state = state_of(peer);
    stats.tick = peer->server->capture.tick;
    stats.entities = peer->table.present;
    stats.backlog = peer->table.backlog;
    stats.number = peer->number;
    return stats;
}

uint64_t qn_peer_component_bytes(const qn_peer *peer, qn_component component) {
    return peer != NULL ? qn_net_bytes_of(&peer->server->types.schema, &peer->bits, component) : 0;
}
