// A channel's life, and what it does with a datagram that arrives.
#include "net/channel/channel.h"

#include <math.h>

bool qn_net_channel_init(net_channel *channel, const qn_world *world, bool is_server, double rate,
                         double timeout) {
    if (!(rate >= 0) || !isfinite(rate) || !(timeout >= 0)) {
        qn_fail(world, QN_ERROR_INVALID, "%s",
                timeout >= 0 ? "bytes_per_second must be finite and not negative"
                             : "the timeout must not be negative");
        return false;
    }
    channel->world = world;
    channel->is_server = is_server;
    channel->rate = rate > 0 ? rate : 250000;
    channel->timeout = timeout > 0 ? timeout : 10;
    channel->credit = QN_MAX_DATAGRAM;
    qn_net_channel_reset(channel, 0, false);
    return true;
}

void qn_net_channel_reset(net_channel *channel, uint32_t connection, bool keeps_unsent) {
    const qn_world *world = channel->world;
    if (!keeps_unsent || channel->connection != 0) {
        qn_net_stream_clear(world, &channel->streams[NET_CONTROL]);
        qn_net_stream_clear(world, &channel->streams[NET_GAME]);
        qn_net_fragments_drop(world, &channel->unreliable_in, channel->unreliable_in.count);
        qn_net_fragments_drop(world, &channel->unreliable_out, channel->unreliable_out.count);
        qn_net_free(world, channel->unreliable_in.items);
        qn_net_free(world, channel->unreliable_out.items);
        channel->unreliable_in = channel->unreliable_out = (net_fragments){0};
    }
    memset(channel->received, 0, sizeof channel->received);
    memset(channel->flights, 0, sizeof channel->flights);
    channel->connection = connection;
    channel->heard_at = channel->now;
    channel->spread = 0.1;
    channel->news = 1;
    channel->next = channel->oldest = 1;
    channel->acked = channel->newest = 0;
    channel->stats.round_trip = 0;
    channel->stats.connections += connection != 0;
}

bool qn_net_channel_set_time(net_channel *channel, double now) {
    if (!isfinite(now)) {
        qn_fail(channel->world, QN_ERROR_INVALID, "the time must be a finite number");
        return false;
    }
    if (!channel->has_clock) {
        channel->now = channel->heard_at = channel->sent_at = channel->credited_at = now;
        channel->has_clock = true;
    }
    channel->now = QN_MAX(now, channel->now);
    return true;
}

bool qn_net_channel_has_expired(const net_channel *channel) {
    return channel->now - channel->heard_at > channel->timeout ||
           channel->next >= NET_LAST_SEQUENCE - NET_WINDOW;
}

static uint32_t get_sequence(net_reader *in) {
    uint64_t number = qn_net_get_number(in);
    return number < NET_LAST_SEQUENCE ? (uint32_t)number
                                      : qn_net_fault(in, "a sequence number is too large");
}

static void get_runs(net_reader *in, net_header *header) {
    uint64_t count = qn_net_get_count(in);
    uint64_t covered = 0;
    for (header->run_count = 0; header->run_count < QN_MIN(count, NET_MAX_RUNS);) {
        uint64_t run = qn_net_get_count(in) + 1;
        covered += run;
        header->runs[header->run_count++] = (uint16_t)run;
    }
    if (count > NET_MAX_RUNS || covered > QN_MIN(header->ack, NET_WINDOW)) {
        qn_net_fault(in, "it acknowledges a datagram that was never sent");
    }
}

static void get_chunks(net_reader *in, bool from_server, net_header *header) {
    header->chunk_count = 0;
    for (uint64_t kind; (kind = qn_net_get(in, 2)) != 0;) {
        net_chunk chunk = {.stream = (uint8_t)(kind - 1), .is_last = true};
        if (header->chunk_count == NET_MAX_CHUNKS ||
            (chunk.stream == NET_CONTROL && !from_server)) {
            qn_net_fault(in, "it has a message that it may not have");
            return;
        }
        if (chunk.stream != NET_UNRELIABLE) {
            chunk.number = qn_net_get_number(in);
            chunk.is_last = qn_net_get(in, 1) != 0;
        }
        chunk.length = (uint16_t)(chunk.is_last ? qn_net_get(in, 9) + 1 : NET_FRAGMENT_SIZE);
        chunk.at = in->at;
        qn_net_skip_bytes(in, chunk.length);
        header->chunks[header->chunk_count++] = chunk;
    }
}

bool qn_net_get_header(net_reader *in, bool from_server, net_header *header) {
    if (in->bytes.length > QN_MAX_DATAGRAM || (in->bytes.data == NULL && in->bytes.length > 0)) {
        return qn_net_fault(in, in->bytes.data == NULL ? "it is null" : "it is too long");
    }
    if (qn_net_get(in, 8) != NET_MAGIC) {
        return qn_net_fault(in, "it is not of Quoin's protocol");
    }
    if (qn_net_get(in, 7) != NET_PROTOCOL) {
        return qn_net_fault(in, "it is of another version of the protocol");
    }
    if ((qn_net_get(in, 1) != 0) != from_server) {
        return qn_net_fault(in, "it is meant for the other end");
    }
    header->connection = get_sequence(in);
    header->sequence = get_sequence(in);
    header->ack = get_sequence(in);
    get_runs(in, header);
    for (size_t i = 0; i < NET_STREAMS; i++) {
        header->taken[i] = qn_net_get_number(in);
    }
    get_chunks(in, from_server, header);
    if (header->connection == 0 || header->sequence == 0) {
        qn_net_fault(in, "its connection or its sequence number is zero");
    }
    return in->fault == NULL;
}

bool qn_net_channel_check(const net_channel *channel, const net_header *header, net_reader *in) {
    // Another connection than the channel's is one that has yet to begin.
    bool goes_on = header->connection == channel->connection;
    if (header->ack >= (goes_on ? channel->next : 1)) {
        return qn_net_fault(in, "it acknowledges a datagram that was never sent");
    }
    for (size_t i = 0; i < NET_STREAMS; i++) {
        if (header->taken[i] > (goes_on ? channel->streams[i].sent : 0)) {
            return qn_net_fault(in, "it acknowledges a message that was never sent");
        }
    }
    for (uint32_t i = 0; i < header->chunk_count; i++) {
        const net_chunk *chunk = &header->chunks[i];
        if (chunk->stream != NET_UNRELIABLE &&
            chunk->number >= (goes_on ? channel->streams[chunk->stream].taken : 0) + NET_WINDOW) {
            return qn_net_fault(in, "it has a message that is too far ahead");
        }
    }
    return !goes_on || header->sequence > channel->newest ||
           (channel->newest - header->sequence < NET_WINDOW &&
            !channel->received[header->sequence % NET_WINDOW]);
}

// Where a chunk is to be kept; null if it is had already, or there is no room.
static net_fragment **place_for(net_channel *channel, const net_chunk *chunk) {
    if (chunk->stream == NET_UNRELIABLE) {
        net_fragments *unreliable = &channel->unreliable_in;
        return unreliable->count < NET_WINDOW ? &unreliable->items[unreliable->count++] : NULL;
    }
    net_stream *stream = &channel->streams[chunk->stream];
    net_fragment **place = &stream->arrived[chunk->number % NET_WINDOW];
    return chunk->number >= stream->taken + stream->is_whole && *place == NULL ? place : NULL;
}

static bool keep_chunks(net_channel *channel, const net_header *header, net_reader in) {
    const qn_world *world = channel->world;
    net_fragment *fragments[NET_MAX_CHUNKS];
    uint32_t made = 0;
    bool done = net_reserve_more(world, &channel->unreliable_in, header->chunk_count);
    for (; done && made < header->chunk_count; made++) {
        const net_chunk *chunk = &header->chunks[made];
        fragments[made] = qn_net_fragment_make(world, NULL, chunk->length, chunk->is_last);
        done = fragments[made] != NULL;
    }
    for (uint32_t i = 0; i < made; i++) {
        net_fragment **place = done ? place_for(channel, &header->chunks[i]) : NULL;
        if (place == NULL) {
            qn_net_free(world, fragments[i]);
            continue;
        }
        in.at = header->chunks[i].at;
        qn_net_get_bytes(&in, fragments[i]->bytes, fragments[i]->length);
        *place = fragments[i];
    }
    return done;
}

static void time_trip(net_channel *channel, double seconds) {
    double *mean = &channel->stats.round_trip;
    channel->spread += (fabs(seconds - *mean) - channel->spread) / 4;
    *mean += (seconds - *mean) / (*mean == 0 ? 1 : 8);
}

static void take_ack(net_channel *channel, uint32_t sequence) {
    net_flight *flight = &channel->flights[sequence % NET_WINDOW];
    if (flight->is_timed) {
        flight->is_timed = false;
        time_trip(channel, channel->now - flight->sent_at);
    }
    if (flight->is_open) {
        flight->is_open = false;
        if (channel->settle != NULL) {
            channel->settle(channel->context, flight, true);
        }
    }
    for (size_t i = 0; i < NET_STREAMS; i++) {
        const net_fragments *queue = &channel->streams[i].queue;
        for (uint32_t j = 0; j < QN_MIN(queue->count, NET_WINDOW); j++) {
            queue->items[j]->has_arrived |= queue->items[j]->sequence == sequence;
        }
    }
}

static void take_acks(net_channel *channel, const net_header *header) {
    // A round trip so long that its flight is forgotten cannot be timed, so the wait is doubled.
    if (header->ack > channel->acked && channel->next - header->ack > NET_WINDOW) {
        channel->spread = QN_MIN(channel->spread * 2, 1);
    }
    channel->acked = QN_MAX(channel->acked, header->ack);
    uint32_t end = header->ack + 1;
    for (uint32_t i = 0; i < header->run_count; i++) {
        uint32_t first = end - header->runs[i];
        for (uint32_t at = first; i % 2 == 0 && at < end; at++) {
            const net_flight *flight = &channel->flights[at % NET_WINDOW];
            if ((flight->is_open || flight->is_timed) && channel->next - at <= NET_WINDOW) {
                take_ack(channel, at);
            }
        }
        end = first;
    }
    for (size_t i = 0; i < NET_STREAMS; i++) {
        qn_net_stream_confirm(channel->world, &channel->streams[i], header->taken[i]);
    }
}

bool qn_net_channel_accept(net_channel *channel, const net_header *header, const net_reader *in,
                           bool has_records) {
    if (!keep_chunks(channel, header, *in)) {
        return false;
    }
    for (uint32_t i = 1; i <= NET_WINDOW && channel->newest + i <= header->sequence; i++) {
        channel->received[(channel->newest + i) % NET_WINDOW] = false;
    }
    channel->received[header->sequence % NET_WINDOW] = true;
    channel->newest = QN_MAX(channel->newest, header->sequence);
    channel->heard_at = channel->now;
    channel->news = has_records || header->chunk_count > 0 ? NET_REPEATS : channel->news;
    channel->stats.bytes_received += in->bytes.length;
    channel->stats.datagrams_received++;
    take_acks(channel, header);
    return true;
}
