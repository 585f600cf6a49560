#include "net/channel/receive.h"

#include <math.h>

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
    if (!goes_on || header->sequence > channel->newest) {
        return true;
    }
    // Behind the window, a late datagram cannot be told from a repeat.
    return channel->newest - header->sequence < NET_SEQUENCES &&
           !channel->received[header->sequence % NET_SEQUENCES];
}

// Where a chunk is to be kept; null if it has arrived before, or too many are waiting.
static net_fragment **place_for(net_channel *channel, const net_chunk *chunk) {
    if (chunk->stream == NET_UNRELIABLE) {
        net_fragments *waiting = &channel->unreliable_in;
        if (waiting->count >= NET_WINDOW) {
            return NULL;
        }
        return &waiting->items[waiting->count++];
    }
    net_stream *stream = &channel->streams[chunk->stream];
    assert(chunk->number < stream->taken + NET_WINDOW);
    // The last fragment of a whole message has left `arrived`, but is not counted as taken yet.
    uint64_t first_wanted = stream->taken + (stream->is_whole ? 1 : 0);
    net_fragment **place = &stream->arrived[chunk->number % NET_WINDOW];
    if (chunk->number < first_wanted || *place != NULL) {
        return NULL;
    }
    return place;
}

// Makes one for each chunk, or none.
static bool make_fragments(const qn_world *world, const net_header *header,
                           net_fragment **fragments) {
    for (uint32_t i = 0; i < header->chunk_count; i++) {
        const net_chunk *chunk = &header->chunks[i];
        fragments[i] = qn_net_fragment_make(world, NULL, chunk->length, chunk->is_last);
        if (fragments[i] == NULL) {
            while (i > 0) {
                qn_memory_free(world, fragments[--i]);
            }
            return false;
        }
    }
    return true;
}

// All memory is taken first, as a datagram is kept whole or not at all.
static bool keep_chunks(net_channel *channel, const net_header *header, net_reader in) {
    const qn_world *world = channel->world;
    net_fragment *fragments[NET_MAX_CHUNKS];
    if (!qn_vector_reserve_more(world, &channel->unreliable_in, header->chunk_count) ||
        !make_fragments(world, header, fragments)) {
        return false;
    }
    for (uint32_t i = 0; i < header->chunk_count; i++) {
        net_fragment **place = place_for(channel, &header->chunks[i]);
        if (place == NULL) {
            qn_memory_free(world, fragments[i]);
            continue;
        }
        in.at = header->chunks[i].at;
        qn_net_get_bytes(&in, fragments[i]->bytes, fragments[i]->length);
        *place = fragments[i];
    }
    return true;
}

// Moving averages of the round trip and of its deviation. The first sample is the first mean.
static void time_trip(net_channel *channel, double seconds) {
    double *mean = &channel->stats.round_trip;
    channel->spread += (fabs(seconds - *mean) - channel->spread) / 4;
    *mean += (seconds - *mean) / (*mean == 0 ? 1 : 8);
}

// What one header acknowledges for the first time.
typedef struct new_acks {
    uint64_t bytes;
    uint32_t oldest;
    uint32_t newest;
} new_acks;

static void take_ack(net_channel *channel, uint32_t sequence, new_acks *acks) {
    net_flight *flight = net_flight_of(channel, sequence);
    // A flight that was given up is still timed, or the estimate could never grow to the truth.
    flight->is_timed = false;
    time_trip(channel, channel->now - flight->departure.sent_at);
    acks->bytes += flight->departure.length;
    acks->oldest = QN_MIN(acks->oldest, sequence);
    acks->newest = QN_MAX(acks->newest, sequence);
    if (flight->is_open) {
        flight->is_open = false;
        if (channel->settle != NULL) {
            channel->settle(channel->context, flight, true);
        }
    }
    // A fragment that has arrived is not sent again, but stays queued until it has been taken.
    for (size_t i = 0; i < NET_STREAMS; i++) {
        const net_fragments *queue = &channel->streams[i].queue;
        for (uint32_t j = 0; j < QN_MIN(queue->count, NET_WINDOW); j++) {
            queue->items[j]->has_arrived |= queue->items[j]->sequence == sequence;
        }
    }
}

static void take_run(net_channel *channel, uint32_t first, uint32_t end, new_acks *acks) {
    assert(first >= 1 && end <= channel->next);
    for (uint32_t sequence = QN_MAX(first, net_first_remembered(channel)); sequence < end;
         sequence++) {
        // Every header repeats what earlier ones said, so most of a run is no news.
        if (net_flight_of(channel, sequence)->is_timed) {
            take_ack(channel, sequence, acks);
        }
    }
}

// All that was sent before the newest to arrive has left the link, whether or not it was lost.
static void take_newest_ack(net_channel *channel, uint32_t ack) {
    uint32_t first = net_first_remembered(channel);
    // A round trip so long that its flight is forgotten cannot be timed, so the wait is doubled.
    if (ack < first) {
        channel->spread = QN_MIN(channel->spread * 2, 1);
    }
    const net_flight *flight = net_flight_of(channel, QN_MAX(ack, first));
    qn_net_congestion_pass(&channel->congestion, channel->now, &flight->departure,
                           ack - channel->acked);
    channel->acked = ack;
}

static void take_acks(net_channel *channel, const net_header *header) {
    uint32_t acked_before = channel->acked;
    if (header->ack > acked_before) {
        take_newest_ack(channel, header->ack);
    }
    new_acks acks = {.oldest = UINT32_MAX};
    // Every other run is of missed datagrams. The next write decides which of those are lost.
    uint32_t end = header->ack + 1;
    for (uint32_t i = 0; i < header->run_count; i++) {
        uint32_t first = end - header->runs[i];
        if (i % 2 == 0) {
            take_run(channel, first, end, &acks);
        }
        end = first;
    }
    if (acks.bytes > 0) {
        channel->reorders |= acks.oldest < acked_before;
        net_delivery delivery = {&net_flight_of(channel, acks.oldest)->departure,
                                 &net_flight_of(channel, acks.newest)->departure, acks.bytes};
        qn_net_congestion_deliver(&channel->congestion, channel->now, delivery);
    }
    for (size_t i = 0; i < NET_STREAMS; i++) {
        qn_net_stream_confirm(channel->world, &channel->streams[i], header->taken[i]);
    }
}

static void note_received(net_channel *channel, uint32_t sequence) {
    // The window slides, and the places of the numbers that were skipped still tell of old ones.
    if (sequence > channel->newest) {
        uint32_t advance = QN_MIN(sequence - channel->newest, NET_SEQUENCES);
        for (uint32_t i = 1; i <= advance; i++) {
            channel->received[(channel->newest + i) % NET_SEQUENCES] = false;
        }
        channel->newest = sequence;
    }
    channel->received[sequence % NET_SEQUENCES] = true;
}

bool qn_net_channel_accept(net_channel *channel, const net_header *header, const net_reader *in,
                           bool has_records) {
    assert(in->fault == NULL);
    if (!keep_chunks(channel, header, *in)) {
        return false;
    }
    note_received(channel, header->sequence);
    channel->heard_at = channel->now;
    // Answering empty datagrams too would keep both ends sending at every write.
    if (has_records || header->chunk_count > 0) {
        channel->news = NET_REPEATS;
    }
    channel->stats.bytes_received += in->bytes.length;
    channel->stats.datagrams_received++;
    take_acks(channel, header);
    return true;
}
