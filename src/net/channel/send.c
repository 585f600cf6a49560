#include "net/channel/send.h"

#define FIRST_FLIGHTS 64
#define LEAST_SPAN 256 // datagrams that a header acknowledges
#define HEARTBEAT 0.1  // seconds
#define QUIET_AFTER 1.0
#define LEAST_PATIENCE 0.04 // beyond the round trip, before a datagram is taken for lost
#define OVERTAKERS 3 // sequence numbers, which tell the same on a link that keeps their order
#define MOST_CHUNK_BITS ((QN_MAX_DATAGRAM - 40) * 8) // leaves space for what must follow
#define MOST_CHUNK_HEAD_BITS 86 // its kind, the widest number, a flag and a length

static void earn_credit(net_channel *channel) {
    double earned = (channel->now - channel->credited_at) * channel->rate;
    // An idle connection saves up a quarter of a second at most, which bounds a burst.
    channel->credit = QN_MIN(channel->credit + earned, QN_MAX_DATAGRAM + channel->rate / 4);
    channel->credited_at = channel->now;
}

static void give_up_overdue(net_channel *channel) {
    double patience = channel->stats.round_trip + QN_MAX(4 * channel->spread, LEAST_PATIENCE);
    for (; channel->oldest < channel->next; channel->oldest++) {
        net_flight *flight = net_flight_of(channel, channel->oldest);
        if (!flight->is_open) {
            continue;
        }
        bool is_overtaken = !channel->reorders && channel->oldest + OVERTAKERS <= channel->acked;
        // Those that follow were sent no earlier.
        if (!is_overtaken && channel->now - flight->departure.sent_at <= patience) {
            break;
        }
        flight->is_open = false;
        channel->stats.datagrams_lost++;
        if (channel->settle != NULL) {
            channel->settle(channel->context, flight, false);
        }
    }
}

void qn_net_channel_begin(net_channel *channel, net_outbox *outbox) {
    assert(channel->next - channel->oldest <= channel->flight_count);
    outbox->bytes.count = 0;
    outbox->datagrams.count = 0;
    earn_credit(channel);
    qn_net_congestion_begin(&channel->congestion, channel->now);
    give_up_overdue(channel);
}

// Waiting for a whole datagram's credit keeps small ones from starving large ones.
bool qn_net_channel_may_answer(const net_channel *channel) {
    return channel->credit >= QN_MAX_DATAGRAM && channel->next - channel->oldest < NET_SEQUENCES;
}

bool qn_net_channel_may_send(const net_channel *channel) {
    return qn_net_channel_may_answer(channel) && qn_net_congestion_room(&channel->congestion) > 0;
}

double qn_net_channel_room(const net_channel *channel) {
    return QN_MIN(channel->credit, qn_net_congestion_room(&channel->congestion) + QN_MAX_DATAGRAM);
}

bool qn_net_channel_is_quiet(const net_channel *channel) {
    return channel->now - channel->heard_at > QUIET_AFTER;
}

bool qn_net_channel_is_due(const net_channel *channel, const net_outbox *outbox) {
    return outbox->datagrams.count == 0 &&
           (channel->news > 0 || channel->now - channel->sent_at >= HEARTBEAT);
}

// It has never gone, or the datagram that it last went in was given up.
static bool is_owed(const net_channel *channel, const net_fragment *fragment) {
    return !fragment->has_arrived && fragment->sequence < channel->oldest;
}

bool qn_net_channel_has_chunks(const net_channel *channel, unsigned streams) {
    for (unsigned i = 0; i < QN_MIN(streams, NET_STREAMS); i++) {
        const net_fragments *queue = &channel->streams[i].queue;
        for (uint32_t j = 0; j < QN_MIN(queue->count, NET_WINDOW); j++) {
            if (is_owed(channel, queue->items[j])) {
                return true;
            }
        }
    }
    return streams > NET_UNRELIABLE && channel->unreliable_out.count > 0;
}

static void put_runs(const net_channel *channel, net_writer *out) {
    uint32_t runs[NET_MAX_RUNS];
    uint32_t count = 0;
    // However fast datagrams come, each is acknowledged in several writes.
    uint32_t span = QN_MAX(channel->newest - channel->told[NET_REPEATS], LEAST_SPAN);
    span = QN_MIN(span, QN_MIN(channel->newest, NET_SEQUENCES));
    uint32_t back = 0;
    while (back < span && count < NET_MAX_RUNS) {
        bool is_of_received = count % 2 == 0;
        uint32_t start = back;
        while (back < span &&
               channel->received[(channel->newest - back) % NET_SEQUENCES] == is_of_received) {
            back++;
        }
        // The first run begins with the newest, and each other one where the last ended.
        assert(back > start);
        runs[count++] = back - start;
    }
    net_put_count(out, count);
    for (uint32_t i = 0; i < count; i++) {
        net_put_count(out, runs[i] - 1);
    }
}

// A flight is kept until it is over and a later one has been acknowledged, as far as there is room.
static bool reserve_flight(net_channel *channel) {
    uint32_t count = channel->flight_count;
    uint32_t first = channel->oldest;
    // Heartbeats into silence are not worth remembering.
    if (!qn_net_channel_is_quiet(channel)) {
        first = QN_MAX(QN_MIN(first, channel->acked + 1), net_first_remembered(channel));
    }
    if (channel->next - first < count || count == NET_SEQUENCES) {
        return true;
    }
    uint32_t grown = QN_MAX(2 * count, FIRST_FLIGHTS);
    net_flight *flights = qn_memory_zeroed(channel->world, grown * sizeof *flights);
    if (flights == NULL) {
        return false;
    }
    for (uint32_t sequence = first; sequence < channel->next; sequence++) {
        flights[sequence & (grown - 1)] = *net_flight_of(channel, sequence);
    }
    qn_memory_free(channel->world, channel->flights);
    channel->flights = flights;
    channel->flight_count = grown;
    return true;
}

// A datagram is written past its limit and then cut back, so it is given space for two.
bool qn_net_channel_open(net_channel *channel, net_outbox *outbox, net_writer *out) {
    if (!qn_vector_reserve_more(channel->world, &outbox->bytes, 2 * QN_MAX_DATAGRAM + NET_SLACK) ||
        !qn_vector_reserve_more(channel->world, &outbox->datagrams, 1) ||
        !reserve_flight(channel)) {
        return false;
    }
    *out = (net_writer){.bytes = outbox->bytes.items + outbox->bytes.count};
    net_put(out, NET_MAGIC | NET_PROTOCOL << 8 | (channel->is_server ? 1U << 15 : 0), 16);
    net_put_number(out, channel->connection);
    net_put_number(out, channel->next);
    net_put_number(out, channel->newest);
    put_runs(channel, out);
    for (size_t i = 0; i < NET_STREAMS; i++) {
        net_put_number(out, channel->streams[i].taken);
    }
    return true;
}

// False if it does not fit.
static bool put_chunk(net_writer *out, unsigned stream, uint64_t number,
                      const net_fragment *fragment, unsigned *count) {
    if (*count == NET_MAX_CHUNKS ||
        out->bits + MOST_CHUNK_HEAD_BITS + (size_t)fragment->length * 8 > MOST_CHUNK_BITS) {
        return false;
    }
    net_put(out, stream + 1, 2);
    if (stream != NET_UNRELIABLE) {
        net_put_number(out, number);
        net_put(out, fragment->is_last, 1);
    }
    if (fragment->is_last) {
        net_put(out, fragment->length - 1U, 9);
    }
    net_put_bytes(out, fragment->bytes, fragment->length);
    ++*count;
    return true;
}

static void put_fragments(net_channel *channel, net_writer *out, unsigned index, unsigned *count) {
    net_stream *stream = &channel->streams[index];
    for (uint32_t i = 0; i < QN_MIN(stream->queue.count, NET_WINDOW); i++) {
        net_fragment *fragment = stream->queue.items[i];
        if (!is_owed(channel, fragment)) {
            continue;
        }
        if (!put_chunk(out, index, stream->first + i, fragment, count)) {
            return;
        }
        fragment->sequence = channel->next;
        stream->sent = QN_MAX(stream->sent, stream->first + i + 1);
    }
}

static void put_unreliable(net_channel *channel, net_writer *out, unsigned *count) {
    uint32_t sent = 0;
    while (sent < channel->unreliable_out.count &&
           put_chunk(out, NET_UNRELIABLE, 0, channel->unreliable_out.items[sent], count)) {
        sent++;
    }
    qn_net_fragments_drop(channel->world, &channel->unreliable_out, sent);
}

bool qn_net_channel_put_chunks(net_channel *channel, net_writer *out, unsigned streams) {
    unsigned count = 0;
    for (unsigned i = 0; i < streams; i++) {
        unsigned stream = (channel->turn + i) % streams;
        if (stream == NET_UNRELIABLE) {
            put_unreliable(channel, out, &count);
        } else {
            put_fragments(channel, out, stream, &count);
        }
    }
    // Each kind goes first in turn, so that a full stream cannot starve the others.
    if (count > 0) {
        channel->turn++;
    }
    net_put(out, 0, 2);
    return count > 0;
}

// An empty datagram is not answered at once, so it is neither timed nor ever taken for lost.
net_flight *qn_net_channel_close(net_channel *channel, net_outbox *outbox, const net_writer *out,
                                 bool has_content) {
    size_t length = net_length(out);
    assert(length <= QN_MAX_DATAGRAM);
    assert(channel->next - channel->oldest < channel->flight_count);
    if (channel->news > 0 && outbox->datagrams.count == 0) {
        channel->news--;
    }
    // The bytes may still move, so the address is filled in when the write finishes.
    qn_vector_append(&outbox->datagrams, (qn_bytes){NULL, length});
    outbox->bytes.count += (uint32_t)length;
    channel->credit -= (double)length;
    channel->sent_at = channel->now;
    channel->stats.bytes_sent += length;
    channel->stats.datagrams_sent++;
    channel->next++;
    net_flight *flight = net_flight_of(channel, channel->next - 1);
    net_departure departure =
        qn_net_congestion_send(&channel->congestion, channel->now, has_content ? length : 0);
    *flight = (net_flight){.departure = departure, .is_open = has_content, .is_timed = has_content};
    return flight;
}

qn_datagrams qn_net_channel_finish(net_channel *channel, net_outbox *outbox) {
    qn_net_congestion_end(&channel->congestion);
    channel->stats.link_rate = qn_net_congestion_rate(&channel->congestion);
    if (outbox->datagrams.count > 0) {
        memmove(channel->told + 1, channel->told, NET_REPEATS * sizeof *channel->told);
        channel->told[0] = channel->newest;
    }
    const uint8_t *data = outbox->bytes.items;
    for (uint32_t i = 0; i < outbox->datagrams.count; i++) {
        outbox->datagrams.items[i].data = data;
        data += outbox->datagrams.items[i].length;
    }
    return (qn_datagrams){outbox->datagrams.items, outbox->datagrams.count};
}

void qn_net_outbox_clear(const qn_world *world, net_outbox *outbox) {
    qn_memory_free(world, outbox->bytes.items);
    qn_memory_free(world, outbox->datagrams.items);
}
