// One write of a peer: which entries go, in what order, in which datagrams.
#include "net/server/encode.h"

#define MOST_BODY_BITS (1024 * 8)                         // of a record in a datagram
#define MOST_RECORD_BITS (QN_MAX_DATAGRAM * 8 - 80)       // leaves room for the end
#define MOST_LARGE_BYTES (NET_WINDOW * NET_FRAGMENT_SIZE) // waiting, beyond which no more are added

typedef struct round {
    qn_peer *peer;
    uint32_t stamp;
    bool has_state;  // entities are being sent
    bool is_settled; // every urgent entry has gone, and no datagram says so yet
    bool may_settle;
    bool is_ranked; // the rest go by their urgency, from the server's `turns`
    bool is_urgent; // `number` is
    bool has_failed;
    uint32_t number; // the entry whose turn it is, or NET_NONE
    uint32_t cursor;
    uint32_t urgent_records;
    uint32_t records;
    size_t record_bits;
} round;

static bool goes_first(net_turn a, net_turn b) {
    return a.urgency != b.urgency ? a.urgency > b.urgency : a.number < b.number;
}

static void sift(net_turn *heap, uint32_t count, uint32_t at) {
    net_turn turn = heap[at];
    for (uint32_t child; (child = at * 2 + 1) < count; at = child) {
        child += child + 1 < count && goes_first(heap[child + 1], heap[child]);
        if (!goes_first(heap[child], turn)) {
            break;
        }
        heap[at] = heap[child];
    }
    heap[at] = turn;
}

// In the order of their numbers records are shortest, so they are ranked only if some may not fit.
static void rank(round *r) {
    const qn_peer *peer = r->peer;
    qn_server *server = peer->server;
    const net_account *account = &peer->account;
    double bits = account->bits_a_record != 0 ? account->bits_a_record * 1.5 : 256;
    if (account->owed.count < 2 ||
        (account->backlog == 0 && account->owed.count * bits < peer->channel.credit * 8)) {
        return;
    }
    server->turns.count = 0;
    r->is_ranked = net_reserve_more(server->world, &server->turns, account->owed.count);
    r->has_failed |= !r->is_ranked;
    for (uint32_t at = 0; r->is_ranked && (at = net_set_next(&account->owed, at)) != NET_NONE;
         at++) {
        const net_entry *entry = &account->entries.items[at];
        double wait = 1.0 + (peer->writes - entry->owed_since);
        float priority = entry->is_present ? qn_net_priority_of(peer, entry->slot) : 1;
        net_append(&server->turns, (net_turn){wait * priority, at});
    }
    for (uint32_t at = server->turns.count / 2; at-- > 0;) {
        sift(server->turns.items, server->turns.count, at);
    }
}

static uint32_t next_urgent(round *r) {
    net_account *account = &r->peer->account;
    while ((r->cursor = net_set_next(&account->urgent, r->cursor)) != NET_NONE) {
        const net_entry *entry = &account->entries.items[r->cursor++];
        if (entry->latest == NULL || entry->latest != entry->base) {
            return r->cursor - 1;
        }
        net_set_remove(&account->urgent, r->cursor - 1);
    }
    return NET_NONE;
}

static uint32_t next_ranked(const round *r) {
    qn_server *server = r->peer->server;
    if (server->turns.count == 0) {
        return NET_NONE;
    }
    uint32_t number = server->turns.items[0].number;
    server->turns.items[0] = server->turns.items[--server->turns.count];
    sift(server->turns.items, server->turns.count, 0);
    return number;
}

QN_INLINE void advance(round *r) {
    if (r->is_urgent) {
        if ((r->number = next_urgent(r)) != NET_NONE) {
            return;
        }
        r->is_urgent = false;
        r->is_settled = r->may_settle;
        r->urgent_records = r->records;
        r->cursor = 0;
        rank(r);
    }
    r->number = r->is_ranked ? next_ranked(r) : net_set_next(&r->peer->account.owed, r->cursor);
    r->cursor = r->number + 1;
}

QN_INLINE net_sent note_sent(round *r, const net_record *record) {
    qn_peer *peer = r->peer;
    net_entry *entry = &peer->account.entries.items[record->number];
    for (uint32_t i = 0; i < record->body.tally_count; i++) {
        net_bit_count tally = peer->server->tallies.items[record->body.first_tally + i];
        peer->bits.items[tally.item] += tally.bits;
    }
    entry->sent_stamp = r->stamp;
    entry->is_known = true;
    entry->is_large = record->body.bits > MOST_BODY_BITS;
    entry->is_in_stream = entry->is_large;
    net_set_remove(&peer->account.owed, record->number);
    r->records++;
    return (net_sent){net_hold(entry->latest), record->number, ++entry->sends};
}

static bool has_room_for_large(const qn_peer *peer) {
    return peer->channel.streams[NET_CONTROL].queued_bytes < MOST_LARGE_BYTES;
}

static void queue_large(round *r, net_record large) {
    net_record *record = &large;
    qn_peer *peer = r->peer;
    qn_server *server = peer->server;
    net_stream *stream = &peer->channel.streams[NET_CONTROL];
    if (!has_room_for_large(peer)) {
        peer->account.entries.items[record->number].is_large = true;
        return;
    }
    if (!net_reserve(server->world, &server->bytes, record->body.bits / 8 + 128) ||
        !net_reserve_more(server->world, &peer->account.large, 1)) {
        r->has_failed = true;
        return;
    }
    net_writer out = {.bytes = server->bytes.items};
    net_put(&out, NET_TELLS_RECORD, 8);
    net_put_number(&out, server->tick);
    net_put_number(&out, r->stamp);
    net_put_record(peer, &out, (net_record_context){0}, record);
    net_put(&out, NET_END, 4);
    if (!qn_net_stream_queue(server->world, stream, (qn_bytes){out.bytes, net_length(&out)})) {
        r->has_failed = true;
        return;
    }
    net_append(&peer->account.large,
               (net_large){note_sent(r, record), r->stamp, stream->first + stream->queue.count});
}

// Returns how many went into the datagram.
static uint32_t put_records(round *r, net_writer *writer) {
    qn_peer *peer = r->peer;
    net_account *account = &peer->account;
    net_record_context context = {0};
    uint32_t before = account->sent.count;
    size_t start = writer->bits;
    for (; r->number != NET_NONE; advance(r)) {
        const net_entry *entry = &account->entries.items[r->number];
        net_record record;
        if (entry->is_in_stream || (entry->is_large && !has_room_for_large(peer))) {
            r->may_settle &= !r->is_urgent;
            continue;
        }
        if (!net_reserve_more(peer->server->world, &account->sent, 1) ||
            !net_make_record(peer, r->number, r->stamp, &record)) {
            r->has_failed = true;
            r->number = NET_NONE;
            break;
        }
        if (record.body.bits > MOST_BODY_BITS) {
            r->may_settle &= !r->is_urgent;
            queue_large(r, record);
            continue;
        }
        net_writer start_of_record = *writer;
        context = net_put_record(peer, writer, context, &record);
        if (writer->bits > MOST_RECORD_BITS) {
            *writer = start_of_record;
            break;
        }
        net_sent sent = note_sent(r, &record);
        net_append(&account->sent, sent);
    }
    r->record_bits += writer->bits - start;
    return account->sent.count - before;
}

static bool send_datagram(round *r, unsigned streams) {
    qn_peer *peer = r->peer;
    net_account *account = &peer->account;
    net_writer out;
    if (!qn_net_channel_open(&peer->channel, &peer->server->outbox, &out)) {
        return false;
    }
    bool yields = account->neglects_records && r->number != NET_NONE;
    bool has_chunks = qn_net_channel_put_chunks(&peer->channel, &out, yields ? 0 : streams);
    uint32_t first = account->sent_before + account->sent.count;
    uint32_t count = 0;
    net_put(&out, r->has_state, 1);
    if (r->has_state) {
        net_put_number(&out, peer->epoch);
        net_put_number(&out, peer->server->tick);
        net_put_count(&out, peer->channel.next - r->stamp);
        count = put_records(r, &out);
        net_put(&out, NET_END, 4);
        net_put(&out, account->awaited == 0, 1);
        net_put(&out, r->is_settled, 1);
        if (r->is_settled) {
            net_put_number(&out, peer->captured_input);
        }
        r->is_settled = false;
    }
    account->neglects_records = count == 0 && r->number != NET_NONE;
    net_flight *flight =
        qn_net_channel_close(&peer->channel, &peer->server->outbox, &out, has_chunks || count > 0);
    flight->stamp = r->stamp;
    flight->first_record = first;
    flight->record_count = count;
    return true;
}

// Drops the records of flights that are over, once they are half of those kept.
static void forget_sent(qn_peer *peer) {
    const net_channel *channel = &peer->channel;
    net_account *account = &peer->account;
    uint32_t over =
        channel->oldest == channel->next
            ? account->sent.count
            : channel->flights[channel->oldest % NET_WINDOW].first_record - account->sent_before;
    if (over >= account->sent.count / 2) {
        net_shift(&account->sent, over);
        account->sent_before += over;
    }
}

bool qn_net_send(qn_peer *peer) {
    qn_server *server = peer->server;
    net_channel *channel = &peer->channel;
    net_account *account = &peer->account;
    if (!qn_net_channel_may_send(channel)) {
        return true;
    }
    bool is_ready = !peer->must_announce && !peer->is_refused && peer->accepted == peer->epoch;
    unsigned streams = qn_net_channel_is_quiet(channel) ? 0 : is_ready ? NET_UNRELIABLE + 1 : 1;
    round r = {.peer = peer, .stamp = channel->next, .number = NET_NONE};
    if (is_ready && streams > 0 && net_can_tell_audiences(server)) {
        r.has_state = net_reserve(server->world, &peer->bits, server->schema.items.count) &&
                      qn_net_audiences_settle(server) && qn_net_account_refresh(peer) &&
                      qn_net_release_delayed(peer);
        r.has_failed = !r.has_state;
    }
    if (r.has_state) {
        forget_sent(peer);
        peer->writes++;
        r.is_urgent = true;
        r.may_settle = !account->neglects_rest || account->urgent.count == 0;
        r.cursor = account->neglects_rest ? account->entries.count : 0;
        advance(&r);
    }
    bool done = true;
    while (done && qn_net_channel_may_send(channel) &&
           (r.number != NET_NONE || qn_net_channel_has_chunks(channel, streams) ||
            qn_net_channel_is_due(channel, &server->outbox))) {
        done = send_datagram(&r, streams);
    }
    if (r.has_state) {
        account->backlog = account->owed.count;
        account->neglects_rest = !account->neglects_rest && r.number != NET_NONE &&
                                 (r.is_urgent || r.records == r.urgent_records);
        if (r.records > 0) {
            account->bits_a_record = (uint32_t)(r.record_bits / r.records);
        }
    }
    return done && !r.has_failed;
}
