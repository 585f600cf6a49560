#include "net/client/session.h"

#include "net/client/apply/apply.h"
#include "net/client/locals.h"
#include "net/client/realtime/exchange.h"
#include "net/client/receive.h"
#include "net/client/schema.h"

#define MOST_CONTROL_BYTES ((size_t)NET_MAX_CELLS * 10 + 256)

// The replicas keep their entities, and wait to be claimed again.
static void start_over(qn_client *client) {
    for (uint32_t i = 0; i < client->replicas.copies.count; i++) {
        qn_net_forget_versions(client, net_replica_at(client, i));
    }
    for (uint32_t i = 0; i < client->inbox.numbers.capacity; i++) {
        client->inbox.numbers.items[i].stamp = 0;
    }
    for (uint32_t i = 0; i < client->inbox.bits.capacity; i++) {
        client->inbox.bits.items[i] = 0;
    }
    qn_net_schema_clear(client->world, &client->schema);
    client->connection.is_bound = client->connection.has_joined = false;
    client->connection.settled = client->connection.settling = (net_settlement){0};
    client->connection.skipped = 0;
    client->connection.first_count = client->connection.heard_count = 0;
    client->inbox.lacks_tags = false;
    client->connection.has_changed_series = false;
}

static void reconnect(qn_client *client) {
    start_over(client);
    client->connection.epoch = 0;
    client->channel.stats.tick = 0;
    qn_net_forget_timing(client);
    qn_net_channel_reset(&client->channel, client->channel.connection + 1, false);
}

static qn_status take_off_tags(qn_client *client) {
    if (!client->inbox.lacks_tags || qn_net_register_off_tags(client)) {
        return QN_OK;
    }
    qn_status status = qn_last_failure(client->world);
    if (status != QN_ERROR_MEMORY) {
        reconnect(client);
    }
    return status;
}

qn_status qn_net_client_follow(qn_client *client) {
    if (!client->is_busy && !qn_net_reclaim_entities(client)) {
        return qn_last_failure(client->world);
    }
    uint64_t revision = qn_component_revision(client->world);
    if (client->connection.epoch == 0 ||
        revision ==
            (client->connection.is_bound ? client->schema.revision : client->connection.tried_at)) {
        return QN_OK;
    }
    if (client->is_busy) {
        return qn_fail(client->world, QN_ERROR_STATE,
                       "components were registered while the client changed the world");
    }
    if (!client->connection.is_bound) {
        reconnect(client);
        return QN_OK;
    }
    qn_status status = qn_net_status(client->world, qn_net_rebind(client));
    if (status != QN_OK && status != QN_ERROR_MEMORY) {
        reconnect(client);
    }
    return status;
}

qn_status qn_net_client_enter(qn_client *client, const char *action) {
    if (client == NULL) {
        return QN_ERROR_INVALID;
    }
    if (client->is_busy || qn_is_deferred(client->world)) {
        return qn_fail(client->world, QN_ERROR_STATE,
                       "a client cannot %s in a system or an observer, while changes are queued, "
                       "or once its world has been destroyed",
                       action);
    }
    qn_world_flush(client->world);
    qn_status status = qn_net_client_follow(client);
    if (status == QN_OK) {
        status = take_off_tags(client);
    }
    client->is_busy = status == QN_OK;
    return status;
}

qn_status qn_client_reconnect(qn_client *client) {
    if (client == NULL) {
        return QN_ERROR_INVALID;
    }
    if (client->is_busy) {
        return qn_fail(client->world, QN_ERROR_STATE,
                       "a client cannot reconnect while it changes the world");
    }
    client->mailbox.is_closed = false;
    reconnect(client);
    return QN_OK;
}

void qn_client_close(qn_client *client) {
    if (client != NULL && !client->mailbox.is_closed) {
        client->mailbox.is_closed = true;
        qn_net_mailbox_give_up(&client->mailbox);
    }
}

// Between connections there is no schema, so the last one is bound again for reading messages.
static bool recall_schema(qn_client *client) {
    if (client->connection.epoch != 0) {
        return client->connection.is_bound;
    }
    if (client->schema.messages.count > 0 &&
        client->schema.revision == qn_component_revision(client->world)) {
        return true;
    }
    qn_net_schema_clear(client->world, &client->schema);
    qn_status status =
        qn_net_bind(client->world, net_description_of(client), false, &client->schema);
    if (status != QN_OK && status != QN_ERROR_MEMORY) {
        qn_net_copies_clear(client->world, &client->mailbox.undelivered);
    }
    return status == QN_OK;
}

bool qn_client_undelivered(qn_client *client, qn_value *message) {
    if (client == NULL || qn_net_client_follow(client) != QN_OK) {
        return false;
    }
    net_mailbox *mailbox = &client->mailbox;
    // What was sent after the closing comes last.
    if (mailbox->is_closed && mailbox->undelivered.count == 0) {
        qn_net_mailbox_give_up(mailbox);
    }
    if (mailbox->undelivered.count > 0 && !recall_schema(client)) {
        return false;
    }
    return qn_net_mailbox_undelivered(mailbox, message);
}

// The peer is not the one that the game's stream was shared with.
static void begin_messages(qn_client *client) {
    qn_net_mailbox_give_up(&client->mailbox);
    qn_net_stream_clear_incoming(client->world, &client->channel.streams[NET_GAME]);
    client->mailbox.origin = client->channel.connection;
}

static qn_status take_schema(qn_client *client, net_reader *in, bool resumes) {
    qn_world *world = client->world;
    uint64_t id = qn_net_get(in, 64);
    if (in->fault != NULL) {
        return qn_net_refuse(world, in, "a schema");
    }
    qn_bytes bytes = {in->bytes.data + in->at / 8, in->bytes.length - in->at / 8};
    start_over(client);
    if (client->connection.epoch == 0 && !resumes) {
        begin_messages(client);
        qn_net_drop_aliased(client);
    }
    client->connection.description.count = 0;
    qn_status status =
        qn_net_append_bytes(world, &client->connection.description, bytes.data, bytes.length)
            ? qn_net_bind(world, bytes, client->desc.learn, &client->schema)
            : QN_ERROR_MEMORY;
    client->connection.tried_at = qn_component_revision(world);
    client->connection.epoch += status != QN_ERROR_MEMORY;
    client->connection.is_bound = status == QN_OK;
    if (client->connection.is_bound && id != client->connection.server_id) {
        qn_net_drop_unclaimed(client);
        client->connection.server_id = id;
    }
    return status;
}

static qn_status take_large_record(qn_client *client, net_reader *in) {
    uint64_t tick = qn_net_get_number(in);
    uint64_t stamp = qn_net_get_number(in);
    bool is_valid = (client->connection.is_bound && stamp - 1 < NET_LAST_SEQUENCE) ||
                    qn_net_fault(in, "it is out of place");
    if (is_valid && qn_net_get_records(client, in, (uint32_t)stamp) && qn_net_get_end(in)) {
        qn_net_take_records(client, (uint32_t)stamp, tick);
        return QN_OK;
    }
    qn_net_drop_records(client);
    return in->fault != NULL ? qn_net_refuse(client->world, in, "a record")
                             : qn_last_failure(client->world);
}

// The server counts on every control message, so after a bad one the connection cannot go on.
static qn_status take_control(qn_client *client) {
    net_stream *stream = &client->channel.streams[NET_CONTROL];
    while (qn_net_stream_gather(client->world, stream, MOST_CONTROL_BYTES)) {
        if (!stream->is_whole) {
            return QN_OK;
        }
        net_reader in = {.bytes = {stream->message.items, stream->message.count},
                         .fault = stream->is_too_long ? "it is too long" : NULL};
        uint64_t kind = qn_net_get(&in, 8);
        if (kind > NET_TELLS_SCHEMA_AND_RESUMES) {
            qn_net_fault(&in, "it is of no known kind");
        }
        bool resumes = kind == NET_TELLS_SCHEMA_AND_RESUMES;
        bool is_schema = kind == NET_TELLS_SCHEMA || resumes;
        qn_status status =
            is_schema ? take_schema(client, &in, resumes) : take_large_record(client, &in);
        if (status == QN_OK || (status != QN_ERROR_MEMORY && is_schema && in.fault == NULL)) {
            qn_net_stream_take(stream);
            client->channel.news = NET_REPEATS;
        } else if (status != QN_ERROR_MEMORY) {
            reconnect(client);
        }
        if (status != QN_OK) {
            return status;
        }
    }
    return qn_last_failure(client->world);
}

static void join(qn_client *client) {
    client->connection.has_joined = true;
    qn_net_drop_unclaimed(client);
}

// The server's word that the client has joined comes a round trip after it can tell by itself.
static bool has_heard_of_all(qn_client *client) {
    net_connection *connection = &client->connection;
    while (connection->heard_count < client->inbox.numbers.capacity &&
           client->inbox.numbers.items[connection->heard_count].stamp != 0) {
        connection->heard_count++;
    }
    return connection->first_count > 0 && connection->heard_count >= connection->first_count;
}

// Ends a call that qn_net_client_enter began.
static qn_status catch_up(qn_client *client) {
    qn_status status = take_control(client);
    if (status == QN_OK) {
        status = take_off_tags(client);
    }
    if (status == QN_OK) {
        status = qn_net_status(client->world, qn_net_apply(client));
    }
    // Only now, since what is applied after joining may be delayed.
    if (status == QN_OK && !client->connection.has_joined && has_heard_of_all(client)) {
        join(client);
        status = qn_net_status(client->world, qn_net_apply(client));
    }
    client->is_busy = false;
    return status;
}

// What follows the messages in a server's datagram.
typedef struct news {
    bool has_state;
    bool has_joined;
    bool has_records;
    uint64_t first_count;
    net_settlement settlement; // its `last` is zero unless the datagram settles its write
    net_report report;
} news;

// False for a datagram that is refused, or that is of an earlier schema.
static bool get_news(qn_client *client, net_reader *in, const net_header *header, news *got) {
    *got = (news){.has_state = qn_net_get(in, 1) != 0};
    if (!got->has_state) {
        return qn_net_get_end(in);
    }
    uint64_t epoch = qn_net_get_number(in);
    got->settlement.rewind.tick = qn_net_get_number(in);
    uint64_t position = qn_net_get_count(in);
    if (epoch > client->connection.epoch || position >= QN_MIN(header->sequence, NET_SEQUENCES)) {
        return qn_net_fault(in, "it is out of place");
    }
    if (in->fault != NULL || epoch < client->connection.epoch || !client->connection.is_bound) {
        return false;
    }
    got->settlement.stamp = header->sequence - (uint32_t)position;
    size_t start = in->at;
    if (!qn_net_get_records(client, in, got->settlement.stamp)) {
        got->has_records = true;
        return false;
    }
    got->has_records = in->at - start > 4;
    got->has_joined = qn_net_get(in, 1) != 0;
    got->first_count = got->has_joined ? 0 : qn_net_get_number(in);
    if (qn_net_get(in, 1) != 0) {
        got->settlement.last = header->sequence;
        got->settlement.rewind.input = qn_net_get_number(in);
    }
    return qn_net_read_report(client, in, &got->report) && qn_net_get_end(in);
}

static void settle(qn_client *client) {
    const net_channel *channel = &client->channel;
    const net_settlement *settling = &client->connection.settling;
    if (settling->stamp <= QN_MAX(client->connection.settled.stamp, client->connection.skipped) ||
        channel->newest - settling->stamp >= NET_SEQUENCES) {
        return;
    }
    for (uint32_t sequence = settling->stamp; sequence <= settling->last; sequence++) {
        if (!channel->received[sequence % NET_SEQUENCES]) {
            return;
        }
    }
    client->connection.settled = *settling;
}

static void take_news(qn_client *client, const news *got, uint32_t sequence) {
    qn_net_stats *stats = &client->channel.stats;
    qn_net_take_records(client, got->settlement.stamp, got->settlement.rewind.tick);
    uint64_t before = stats->tick;
    stats->tick = QN_MAX(before, got->settlement.rewind.tick);
    qn_net_take_report(client, &got->report, sequence, got->settlement.rewind.tick, before);
    if (got->has_joined && !client->connection.has_joined) {
        join(client);
    }
    client->connection.first_count = QN_MAX(client->connection.first_count, got->first_count);
    if (got->settlement.last != 0 && got->settlement.stamp > client->connection.settling.stamp) {
        client->connection.settling = got->settlement;
    }
    settle(client);
}

static qn_status take_datagram(qn_client *client, qn_bytes datagram) {
    net_channel *channel = &client->channel;
    net_reader in = {.bytes = datagram};
    net_header header;
    news got = {0};
    if (qn_net_get_header(&in, true, &header) && header.connection > channel->connection) {
        qn_net_fault(&in, "it is of a connection that was never begun");
    }
    bool is_taken = in.fault == NULL && !client->mailbox.is_closed &&
                    header.connection == channel->connection &&
                    qn_net_channel_check(channel, &header, &in) &&
                    get_news(client, &in, &header, &got);
    if (is_taken && qn_net_channel_accept(channel, &header, &in, got.has_records)) {
        take_news(client, &got, header.sequence);
        return QN_OK;
    }
    qn_net_drop_records(client);
    return in.fault != NULL ? qn_net_refuse(client->world, &in, "a datagram")
                            : qn_net_status(client->world, !is_taken && !got.has_records);
}

qn_status qn_client_read(qn_client *client, double now, qn_bytes datagram) {
    qn_status status = qn_net_client_enter(client, "read");
    if (status != QN_OK) {
        return status;
    }
    status = qn_net_channel_set_time(&client->channel, now) ? take_datagram(client, datagram)
                                                            : QN_ERROR_INVALID;
    client->is_busy = status == QN_OK;
    return status == QN_OK ? catch_up(client) : status;
}

static bool send(qn_client *client) {
    net_channel *channel = &client->channel;
    // Messages from an earlier connection wait until the schema says that the peer is the same.
    bool is_connecting = client->connection.epoch == 0;
    qn_net_channel_begin(channel, &client->outbox);
    while (qn_net_channel_may_answer(channel)) {
        bool has_room = qn_net_channel_may_send(channel) && !qn_net_channel_is_quiet(channel);
        unsigned streams = has_room && !is_connecting ? NET_UNRELIABLE + 1 : 0;
        if (!qn_net_channel_has_chunks(channel, streams) && !qn_net_has_fresh_input(client) &&
            !qn_net_channel_is_due(channel, &client->outbox)) {
            break;
        }
        net_writer out;
        if (!qn_net_prepare_request(client) ||
            !qn_net_channel_open(channel, &client->outbox, &out)) {
            return false;
        }
        bool has_chunks =
            qn_net_channel_put_chunks(channel, &out, qn_net_is_input_crowded(client) ? 0 : streams);
        net_put_number(&out, client->connection.epoch);
        net_put(&out, client->connection.epoch != 0 && !client->connection.is_bound, 1);
        if (is_connecting && channel->connection > 1) {
            net_put_number(&out, client->mailbox.origin);
        }
        bool has_input = qn_net_write_request(client, &out);
        qn_net_channel_close(channel, &client->outbox, &out, has_chunks || has_input);
    }
    return true;
}

qn_status qn_client_write(qn_client *client, double now, qn_datagrams *datagrams) {
    *datagrams = (qn_datagrams){0};
    if (client == NULL || !qn_net_channel_set_time(&client->channel, now)) {
        return QN_ERROR_INVALID;
    }
    qn_status status = qn_net_client_enter(client, "write");
    if (status != QN_OK) {
        return status;
    }
    if (client->mailbox.is_closed) {
        return catch_up(client);
    }
    if (qn_net_channel_has_expired(&client->channel)) {
        reconnect(client);
    }
    status = catch_up(client);
    if (!send(client)) {
        status = qn_last_failure(client->world);
    }
    *datagrams = qn_net_channel_finish(&client->channel, &client->outbox);
    return status;
}

const char *qn_net_state_name(qn_net_state state) {
    static const char *const names[] = {
        [QN_NET_CONNECTING] = "connecting", [QN_NET_REFUSED] = "refused",
        [QN_NET_JOINING] = "joining",       [QN_NET_JOINED] = "joined",
        [QN_NET_TIMED_OUT] = "timed out",   [QN_NET_CLOSED] = "closed",
    };
    return (size_t)state < sizeof names / sizeof *names ? names[state] : NULL;
}
