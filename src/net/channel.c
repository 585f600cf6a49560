// A channel's life, and what it does with a datagram that arrives.
#include "net/channel.h"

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
        qn_net_lane_clear(world, &channel->lanes[NET_CONTROL]);
        qn_net_lane_clear(world, &channel->lanes[NET_GAME]);
        qn_net_pieces_drop(world, &channel->loose_in, channel->loose_in.count);
        qn_net_pieces_drop(world, &channel->loose_out, channel->loose_out.count);
        qn_net_free(world, channel->loose_in.items);
        qn_net_free(world, channel->loose_out.items);
        channel->loose_in = channel->loose_out = (net_pieces){0};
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
    channel->now = NET_MAX(now, channel->now);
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
    for (header->run_count = 0; header->run_count < NET_MIN(count, NET_MAX_RUNS);) {
        uint64_t run = qn_net_get_count(in) + 1;
        covered += run;
        header->runs[header->run_count++] = (uint16_t)run;
    }
    if (count > NET_MAX_RUNS || covered > NET_MIN(header->ack, NET_WINDOW)) {
        qn_net_fault(in, "it acknowledges a datagram that was never sent");
    }
}

static void get_parcels(net_reader *in, bool from_server, net_header *header) {
    header->parcel_count = 0;
    for (uint64_t kind; (kind = qn_net_get(in, 2)) != 0;) {
        net_parcel parcel = {.lane = (uint8_t)(kind - 1), .is_last = true};
        if (header->parcel_count == NET_MAX_PARCELS ||
            (parcel.lane == NET_CONTROL && !from_server)) {
            qn_net_fault(in, "it has a message that it may not have");
            return;
        }
        if (parcel.lane != NET_LOOSE) {
            parcel.number = qn_net_get_number(in);
            parcel.is_last = qn_net_get(in, 1) != 0;
        }
        parcel.length = (uint16_t)(parcel.is_last ? qn_net_get(in, 9) + 1 : NET_PIECE);
        parcel.at = in->at;
        qn_net_skip_bytes(in, parcel.length);
        header->parcels[header->parcel_count++] = parcel;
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
    for (size_t i = 0; i < NET_LANES; i++) {
        header->taken[i] = qn_net_get_number(in);
    }
    get_parcels(in, from_server, header);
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
    for (size_t i = 0; i < NET_LANES; i++) {
        if (header->taken[i] > (goes_on ? channel->lanes[i].sent : 0)) {
            return qn_net_fault(in, "it acknowledges a message that was never sent");
        }
    }
    for (uint32_t i = 0; i < header->parcel_count; i++) {
        const net_parcel *parcel = &header->parcels[i];
        if (parcel->lane != NET_LOOSE &&
            parcel->number >= (goes_on ? channel->lanes[parcel->lane].taken : 0) + NET_WINDOW) {
            return qn_net_fault(in, "it has a message that is too far ahead");
        }
    }
    return !goes_on || header->sequence > channel->newest ||
           (channel->newest - header->sequence < NET_WINDOW &&
            !channel->received[header->sequence % NET_WINDOW]);
}

// Where a parcel is to be kept; null if it is had already, or there is no room.
static net_piece **place_for(net_channel *channel, const net_parcel *parcel) {
    if (parcel->lane == NET_LOOSE) {
        net_pieces *loose = &channel->loose_in;
        return loose->count < NET_WINDOW ? &loose->items[loose->count++] : NULL;
    }
    net_lane *lane = &channel->lanes[parcel->lane];
    net_piece **place = &lane->arrived[parcel->number % NET_WINDOW];
    return parcel->number >= lane->taken + lane->is_whole && *place == NULL ? place : NULL;
}

static bool keep_parcels(net_channel *channel, const net_header *header, net_reader in) {
    const qn_world *world = channel->world;
    net_piece *pieces[NET_MAX_PARCELS];
    uint32_t made = 0;
    bool done = net_room(world, &channel->loose_in, header->parcel_count);
    for (; done && made < header->parcel_count; made++) {
        const net_parcel *parcel = &header->parcels[made];
        pieces[made] = qn_net_piece_make(world, NULL, parcel->length, parcel->is_last);
        done = pieces[made] != NULL;
    }
    for (uint32_t i = 0; i < made; i++) {
        net_piece **place = done ? place_for(channel, &header->parcels[i]) : NULL;
        if (place == NULL) {
            qn_net_free(world, pieces[i]);
            continue;
        }
        in.at = header->parcels[i].at;
        qn_net_get_bytes(&in, pieces[i]->bytes, pieces[i]->length);
        *place = pieces[i];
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
    for (size_t i = 0; i < NET_LANES; i++) {
        const net_pieces *queue = &channel->lanes[i].queue;
        for (uint32_t j = 0; j < NET_MIN(queue->count, NET_WINDOW); j++) {
            queue->items[j]->has_arrived |= queue->items[j]->sequence == sequence;
        }
    }
}

static void take_acks(net_channel *channel, const net_header *header) {
    // A round trip so long that its flight is forgotten cannot be timed, so the wait is doubled.
    if (header->ack > channel->acked && channel->next - header->ack > NET_WINDOW) {
        channel->spread = NET_MIN(channel->spread * 2, 1);
    }
    channel->acked = NET_MAX(channel->acked, header->ack);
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
    for (size_t i = 0; i < NET_LANES; i++) {
        qn_net_lane_confirm(channel->world, &channel->lanes[i], header->taken[i]);
    }
}

bool qn_net_channel_accept(net_channel *channel, const net_header *header, const net_reader *in,
                           bool has_records) {
    if (!keep_parcels(channel, header, *in)) {
        return false;
    }
    for (uint32_t i = 1; i <= NET_WINDOW && channel->newest + i <= header->sequence; i++) {
        channel->received[(channel->newest + i) % NET_WINDOW] = false;
    }
    channel->received[header->sequence % NET_WINDOW] = true;
    channel->newest = NET_MAX(channel->newest, header->sequence);
    channel->heard_at = channel->now;
    channel->news = has_records || header->parcel_count > 0 ? NET_REPEATS : channel->news;
    channel->stats.bytes_received += in->bytes.length;
    channel->stats.datagrams_received++;
    take_acks(channel, header);
    return true;
}
