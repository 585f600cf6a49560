#include "net/server/send/send.h"

#include "net/server/audience/inherit.h"
#include "net/server/audience/interest.h"
#include "net/server/audience/sight.h"
#include "net/server/realtime/exchange.h"
#include "net/server/send/acknowledge.h"
#include "net/server/send/record.h"
#include "net/server/send/refresh.h"
#include "net/server/send/waiting.h"

#define MOST_BODY_BITS (1024 * 8)                         // of a record in a datagram
#define MOST_RECORD_BITS (QN_MAX_DATAGRAM * 8 - 80)       // leaves space for the end
#define MOST_COUNT_BITS 42                                // more of that space, for `first_count`
#define MOST_LARGE_BYTES (NET_WINDOW * NET_FRAGMENT_SIZE) // waiting, beyond which no more are added

typedef struct write_pass {
    qn_peer *peer;
    uint32_t stamp;
    bool has_state;  // entities are being sent
    bool may_settle; // no urgent entry has been passed over
    bool is_settled; // every urgent entry has gone, and no datagram says so yet
    bool is_ranked;  // the rest go by their urgency, from the server's ranking
    bool is_urgent;  // `number` is
    bool has_failed;
    uint32_t number; // the entry whose turn it is, or NET_NO_ENTRY
    uint32_t cursor; // where the search of a set goes on
    uint32_t urgent_records;
    uint32_t records;
    size_t record_bits;
} write_pass;

// A guess from the last write, with half as much again to spare.
static bool will_all_fit(const qn_peer *peer) {
    const net_entry_table *table = &peer->table;
    double bits = table->bits_a_record != 0 ? table->bits_a_record * 1.5 : 256;
    return table->backlog == 0 &&
           table->owed.count * bits < qn_net_channel_room(&peer->channel) * 8;
}

// In the order of their numbers records are shortest, so they are ranked only if some may not fit.
static void rank(write_pass *pass) {
    const qn_peer *peer = pass->peer;
    const net_entry_set *owed = &peer->table.owed;
    net_ranking *ranking = &peer->server->scratch.ranking;
    if (owed->count < 2 || will_all_fit(peer)) {
        return;
    }
    ranking->count = 0;
    if (!qn_vector_reserve(peer->server->world, ranking, owed->count)) {
        pass->has_failed = true;
        return;
    }
    for (uint32_t number = net_set_next(owed, 0); number != NET_NO_ENTRY;
         number = net_set_next(owed, number + 1)) {
        const net_entry *entry = net_entry_at(peer, number);
        // Urgency grows with the wait, so a low priority makes an entity rare but never starves it.
        double wait = 1.0 + (peer->writes - entry->owed_since);
        double priority = 1;
        if (entry->is_present) {
            priority =
                (double)qn_net_priority_of(peer, entry->slot) * qn_net_nearness(peer, entry->slot);
        }
        qn_vector_append(ranking, (net_ranked_entry){wait * priority, number});
    }
    qn_net_ranking_build(ranking);
    pass->is_ranked = true;
}

// An entry leaves the set here, once it is found to be acknowledged.
static uint32_t next_urgent(write_pass *pass) {
    net_entry_set *urgent = &pass->peer->table.urgent;
    for (uint32_t number = net_set_next(urgent, pass->cursor); number != NET_NO_ENTRY;
         number = net_set_next(urgent, number + 1)) {
        if (net_is_unacknowledged(net_entry_at(pass->peer, number))) {
            pass->cursor = number + 1;
            return number;
        }
        net_set_remove(urgent, number);
    }
    return NET_NO_ENTRY;
}

QN_INLINE void advance(write_pass *pass) {
    if (pass->is_urgent) {
        pass->number = next_urgent(pass);
        if (pass->number != NET_NO_ENTRY) {
            return;
        }
        // The urgent entries that went are no longer owed, so they do not come up again.
        pass->is_urgent = false;
        pass->is_settled = pass->may_settle;
        pass->urgent_records = pass->records;
        pass->cursor = 0;
        rank(pass);
    }
    if (pass->is_ranked) {
        pass->number = qn_net_ranking_pop(&pass->peer->server->scratch.ranking);
    } else {
        pass->number = net_set_next(&pass->peer->table.owed, pass->cursor);
        pass->cursor = pass->number + 1;
    }
}

// The present entry is not in this write's datagrams, so they do not settle it.
static void pass_over(write_pass *pass) {
    if (pass->is_urgent) {
        pass->may_settle = false;
    }
}

QN_INLINE net_sent_record note_sent(write_pass *pass, const net_record *record) {
    qn_peer *peer = pass->peer;
    net_entry *entry = net_entry_at(peer, record->number);
    for (uint32_t i = 0; i < record->body.size_count; i++) {
        net_bit_count size = peer->server->encoder.sizes.items[record->body.first_size + i];
        peer->bits.items[size.item] += size.bits;
    }
    entry->sent_stamp = pass->stamp;
    entry->is_known = true;
    entry->is_large = record->body.bits > MOST_BODY_BITS;
    entry->is_in_stream = entry->is_large;
    net_set_remove(&peer->table.owed, record->number);
    pass->records++;
    return (net_sent_record){net_hold(entry->latest), record->number, ++entry->sends};
}

static bool can_queue_large(const qn_peer *peer) {
    return peer->channel.streams[NET_CONTROL].queued_bytes < MOST_LARGE_BYTES;
}

// A record that is too large for a datagram goes through the control stream.
static void queue_large(write_pass *pass, net_record large) {
    net_record *record = &large;
    qn_peer *peer = pass->peer;
    qn_server *server = peer->server;
    net_stream *stream = &peer->channel.streams[NET_CONTROL];
    if (!can_queue_large(peer)) {
        net_entry_at(peer, record->number)->is_large = true;
        return;
    }
    if (!qn_vector_reserve(server->world, &server->scratch.bytes, record->body.bits / 8 + 128) ||
        !qn_vector_reserve_more(server->world, &peer->table.large, 1)) {
        pass->has_failed = true;
        return;
    }
    net_writer out = {.bytes = server->scratch.bytes.items};
    net_put(&out, NET_TELLS_RECORD, 8);
    net_put_number(&out, server->capture.tick);
    net_put_number(&out, pass->stamp);
    net_put_record(peer, &out, (net_record_context){0}, record);
    net_put(&out, NET_END, 4);
    if (!qn_net_stream_queue(server->world, stream, (qn_bytes){out.bytes, net_length(&out)})) {
        pass->has_failed = true;
        return;
    }
    qn_vector_append(&peer->table.large, (net_large_record){note_sent(pass, record), pass->stamp,
                                                            stream->first + stream->queue.count});
}

// Returns how many went into the datagram.
static uint32_t put_records(write_pass *pass, net_writer *writer) {
    qn_peer *peer = pass->peer;
    net_entry_table *table = &peer->table;
    net_record_context context = {0};
    uint32_t without_start = 0;
    uint32_t before = table->sent.count;
    size_t start = writer->bits;
    size_t most_bits = MOST_RECORD_BITS - net_report_room(peer);
    most_bits -= table->awaited > 0 ? MOST_COUNT_BITS : 0;
    for (; pass->number != NET_NO_ENTRY; advance(pass)) {
        const net_entry *entry = &table->entries.items[pass->number];
        net_record record;
        if (entry->is_in_stream || (entry->is_large && !can_queue_large(peer))) {
            pass_over(pass);
            continue;
        }
        if (!qn_vector_reserve_more(peer->server->world, &table->sent, 1) ||
            !net_make_record(peer, pass->number, pass->stamp, &record)) {
            pass->has_failed = true;
            pass->number = NET_NO_ENTRY;
            break;
        }
        if (record.body.bits > MOST_BODY_BITS) {
            pass_over(pass);
            queue_large(pass, record);
            continue;
        }
        net_writer start_of_record = *writer;
        context = net_put_record(peer, writer, context, &record);
        if (peer->player.is_declared) {
            most_bits -= qn_net_start_room(peer, entry, &without_start);
        }
        // Its length is known only once it is written. If it does not fit, it begins the next
        // datagram.
        if (writer->bits > most_bits) {
            *writer = start_of_record;
            break;
        }
        net_sent_record sent = note_sent(pass, &record);
        qn_vector_append(&table->sent, sent);
    }
    pass->record_bits += writer->bits - start;
    return table->sent.count - before;
}

// Returns how many records went in.
static uint32_t put_state(write_pass *pass, net_writer *out) {
    qn_peer *peer = pass->peer;
    net_put_number(out, peer->session.epoch);
    net_put_number(out, peer->server->capture.tick);
    net_put_count(out, peer->channel.next - pass->stamp);
    uint32_t count = put_records(pass, out);
    net_put(out, NET_END, 4);
    net_put(out, peer->table.awaited == 0, 1);
    if (peer->table.awaited > 0) {
        net_put_number(out, peer->table.first_count);
    }
    net_put(out, pass->is_settled, 1);
    if (pass->is_settled) {
        net_put_number(out, peer->captured_input);
    }
    pass->is_settled = false;
    qn_net_write_report(peer, out, count, peer->table.owed.count == 0);
    return count;
}

static bool send_datagram(write_pass *pass, unsigned streams) {
    qn_peer *peer = pass->peer;
    net_entry_table *table = &peer->table;
    net_outbox *outbox = &peer->server->scratch.outbox;
    net_writer out;
    if (!qn_net_channel_open(&peer->channel, outbox, &out)) {
        return false;
    }
    // Messages come first in a datagram. If they crowded the records out of the last, they yield.
    bool yields = table->has_starved_records && pass->number != NET_NO_ENTRY;
    bool has_chunks = qn_net_channel_put_chunks(&peer->channel, &out, yields ? 0 : streams);
    uint32_t first = table->sent_before + table->sent.count;
    net_put(&out, pass->has_state, 1);
    uint32_t count = pass->has_state ? put_state(pass, &out) : 0;
    table->has_starved_records = count == 0 && pass->number != NET_NO_ENTRY;
    net_flight *flight =
        qn_net_channel_close(&peer->channel, outbox, &out, has_chunks || count > 0);
    flight->stamp = pass->stamp;
    flight->first_record = first;
    flight->record_count = count;
    return true;
}

static bool begin_state(write_pass *pass) {
    qn_peer *peer = pass->peer;
    qn_server *server = peer->server;
    const net_entry_table *table = &peer->table;
    if (!qn_vector_reserve(server->world, &peer->bits, server->types.schema.items.count) ||
        !qn_net_audiences_settle(server) || !qn_net_refresh_entries(peer) ||
        !qn_net_release_waiting(peer)) {
        return false;
    }
    qn_net_forget_settled(peer);
    peer->writes++;
    pass->has_state = true;
    pass->is_urgent = true;
    pass->may_settle = true;
    // Urgent entries that take the whole budget skip every other write, so that the rest move too.
    if (table->has_starved_rest) {
        pass->cursor = table->entries.count;
        pass->may_settle = table->urgent.count == 0;
    }
    advance(pass);
    return true;
}

static void end_state(const write_pass *pass) {
    net_entry_table *table = &pass->peer->table;
    bool ran_out = pass->number != NET_NO_ENTRY;
    bool sent_only_urgent = pass->is_urgent || pass->records == pass->urgent_records;
    table->has_starved_rest = !table->has_starved_rest && ran_out && sent_only_urgent;
    table->backlog = table->owed.count;
    if (pass->records > 0) {
        table->bits_a_record = (uint32_t)(pass->record_bits / pass->records);
    }
}

static bool send_datagrams(write_pass *pass, unsigned streams) {
    const net_channel *channel = &pass->peer->channel;
    while (qn_net_channel_may_send(channel)) {
        if (pass->number == NET_NO_ENTRY && !qn_net_channel_has_chunks(channel, streams) &&
            !qn_net_channel_is_due(channel, &pass->peer->server->scratch.outbox)) {
            break;
        }
        if (!send_datagram(pass, streams)) {
            return false;
        }
    }
    return true;
}

bool qn_net_send(qn_peer *peer) {
    const net_channel *channel = &peer->channel;
    write_pass pass = {.peer = peer, .stamp = channel->next, .number = NET_NO_ENTRY};
    if (!qn_net_channel_may_send(channel)) {
        bool answers = qn_net_channel_may_answer(channel) &&
                       qn_net_channel_is_due(channel, &peer->server->scratch.outbox);
        return !answers || send_datagram(&pass, 0);
    }
    if (qn_net_channel_is_quiet(channel)) {
        return send_datagrams(&pass, 0);
    }
    // Until the client has bound the schema, it can read nothing but the schema.
    if (!net_has_answered(peer) || peer->session.is_refused) {
        return send_datagrams(&pass, NET_CONTROL + 1);
    }
    // Acknowledgements and messages go even when entities cannot.
    if (net_can_tell_audiences(peer->server) && !begin_state(&pass)) {
        pass.has_failed = true;
    }
    bool done = send_datagrams(&pass, NET_UNRELIABLE + 1);
    if (pass.has_state) {
        end_state(&pass);
    }
    return done && !pass.has_failed;
}
