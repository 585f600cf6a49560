#include "net/server/send/acknowledge.h"

// Takes over the record's hold on its version.
QN_INLINE void acknowledge(qn_peer *peer, net_sent_record sent, uint32_t stamp) {
    net_pool *pool = &peer->server->pool;
    net_entry *entry = net_entry_at(peer, sent.number);
    // A later record was acknowledged first, or the number has passed to another entity.
    if (stamp <= entry->base_stamp) {
        net_release(pool, sent.version);
        return;
    }
    // The client knows that the entity is gone, so its number is free.
    if (sent.version == NULL) {
        qn_net_close_entry(peer, sent.number);
        return;
    }
    net_replace(pool, &entry->base, sent.version);
    entry->base_stamp = stamp;
    entry->base_sends = sent.sends;
    if (entry->is_awaited) {
        qn_net_stop_awaiting(peer, entry);
    }
    // It may be owed again because a later record of the same version was lost.
    if (entry->base == entry->latest) {
        net_set_remove(&peer->table.owed, sent.number);
    }
}

static void give_up(qn_peer *peer, net_sent_record sent, uint32_t stamp) {
    const net_entry *entry = net_entry_at(peer, sent.number);
    net_release(&peer->server->pool, sent.version);
    // If a later record has gone, it is that one's fate that counts.
    bool was_last = entry->sent_stamp == stamp && stamp > entry->base_stamp;
    if (was_last && net_is_unacknowledged(entry)) {
        net_owe(peer, sent.number);
    }
}

void qn_net_settle_flight(void *context, net_flight *flight, bool arrived) {
    qn_peer *peer = context;
    net_entry_table *table = &peer->table;
    for (uint32_t i = 0; i < flight->record_count; i++) {
        uint32_t index = flight->first_record + i - table->sent_before;
        assert(index < table->sent.count);
        net_sent_record *sent = &table->sent.items[index];
        if (arrived) {
            acknowledge(peer, *sent, flight->stamp);
        } else {
            give_up(peer, *sent, flight->stamp);
        }
        // The record stays in the list for a while, but its hold is spent.
        sent->version = NULL;
    }
}

void qn_net_confirm_large(qn_peer *peer) {
    net_entry_table *table = &peer->table;
    uint64_t taken = peer->channel.streams[NET_CONTROL].first;
    uint32_t count = 0;
    while (count < table->large.count && table->large.items[count].end <= taken) {
        const net_large_record *large = &table->large.items[count++];
        net_entry_at(peer, large->sent.number)->is_in_stream = false;
        acknowledge(peer, large->sent, large->stamp);
    }
    net_shift(&table->large, count);
}

void qn_net_forget_settled(qn_peer *peer) {
    const net_channel *channel = &peer->channel;
    net_entry_table *table = &peer->table;
    uint32_t settled = table->sent.count;
    if (channel->oldest != channel->next) {
        settled = net_flight_of(channel, channel->oldest)->first_record - table->sent_before;
    }
    // Waiting until they are half of those kept spreads the cost of moving the rest.
    if (settled >= table->sent.count / 2) {
        net_shift(&table->sent, settled);
        table->sent_before += settled;
    }
}
