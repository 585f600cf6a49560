#include "net/server/core/peer.h"

uint32_t qn_net_open_entry(qn_peer *peer, uint32_t slot) {
    const qn_world *world = peer->server->world;
    net_entry_table *table = &peer->table;
    net_subject *subject = net_subject_at(peer->server, slot);
    assert(net_number_of(peer, slot) == NET_NO_ENTRY);
    // All that the entry will ever need is reserved now, so marking and closing it cannot fail.
    size_t words = table->entries.count / 64 + 1;
    if (!qn_vector_reserve_more(world, &table->entries, 1) ||
        !qn_vector_reserve(world, &table->spare, table->entries.capacity) ||
        !qn_id_map_reserve(world, &table->by_slot, 1) ||
        !qn_vector_reserve(world, &table->stale.words, words) ||
        !qn_vector_reserve(world, &table->owed.words, words) ||
        !qn_vector_reserve(world, &table->urgent.words, words) ||
        !qn_vector_reserve(world, &subject->other_viewers, subject->viewer_count) ||
        !qn_net_reserve_name(peer->server, &peer->aliases, table->entries.count)) {
        return NET_NO_ENTRY;
    }
    uint32_t number = table->entries.count;
    if (table->spare.count > 0) {
        number = table->spare.items[--table->spare.count];
    } else {
        table->entries.count++;
    }
    table->entries.items[number] = (net_entry){.slot = slot};
    qn_id_map_set(&table->by_slot, slot, number + UINT64_C(1));
    subject->viewer_count++;
    *net_viewer_at(subject, subject->viewer_count - 1) = (net_viewer){peer->index, number};
    qn_net_give_name(peer->server, &peer->aliases, number, slot);
    // A client raises its connection's number for each peer that it goes to.
    if (peer->aliases.series == 0) {
        peer->aliases.series = peer->channel.connection;
    }
    return number;
}

static void stop_viewing(const qn_peer *peer, uint32_t slot) {
    net_subject *subject = net_subject_at(peer->server, slot);
    uint32_t at = 0;
    while (net_viewer_at(subject, at)->peer != peer->index) {
        at++;
    }
    *net_viewer_at(subject, at) = *net_viewer_at(subject, subject->viewer_count - 1);
    subject->viewer_count--;
}

void qn_net_stop_awaiting(qn_peer *peer, net_entry *entry) {
    if (!entry->is_awaited) {
        return;
    }
    assert(peer->table.awaited > 0);
    entry->is_awaited = false;
    peer->table.awaited--;
    // The client must hear that it has joined, even if there is nothing else to send.
    if (peer->table.awaited == 0) {
        peer->channel.news = NET_REPEATS;
    }
}

void qn_net_detach_entry(qn_peer *peer, uint32_t number) {
    net_entry *entry = net_entry_at(peer, number);
    assert(!entry->is_present);
    if (entry->slot != NET_NO_ENTRY) {
        stop_viewing(peer, entry->slot);
        qn_id_map_set(&peer->table.by_slot, entry->slot, 0);
        net_set_remove(&peer->table.stale, number);
        entry->slot = NET_NO_ENTRY;
    }
}

void qn_net_close_entry(qn_peer *peer, uint32_t number) {
    net_entry_table *table = &peer->table;
    net_entry *entry = &table->entries.items[number];
    assert(!entry->is_present && entry->latest == NULL && entry->base == NULL);
    qn_net_stop_awaiting(peer, entry);
    qn_net_detach_entry(peer, number);
    qn_net_take_name(&peer->aliases, number);
    net_set_remove(&table->owed, number);
    net_set_remove(&table->urgent, number);
    // With that stamp, what becomes of its records that are still on their way has no effect.
    *entry = (net_entry){.slot = NET_NO_ENTRY, .base_stamp = UINT32_MAX};
    qn_vector_append(&table->spare, number);
}

void qn_net_clear_entries(qn_peer *peer) {
    net_pool *pool = &peer->server->pool;
    net_entry_table *table = &peer->table;
    for (uint32_t i = 0; i < table->entries.count; i++) {
        const net_entry *entry = &table->entries.items[i];
        net_release(pool, entry->latest);
        net_release(pool, entry->base);
        if (entry->slot != NET_NO_ENTRY) {
            stop_viewing(peer, entry->slot);
        }
    }
    for (uint32_t i = 0; i < table->sent.count; i++) {
        net_release(pool, table->sent.items[i].version);
    }
    for (uint32_t i = 0; i < table->large.count; i++) {
        net_release(pool, table->large.items[i].sent.version);
    }
    // The connection may go on, and its open flights must not lead to records that are gone.
    for (uint32_t i = 0; i < peer->channel.flight_count; i++) {
        peer->channel.flights[i].record_count = 0;
        peer->channel.flights[i].first_record = 0;
    }
    qn_net_set_names_aside(peer->server, &peer->aliases, table);
    qn_id_map_free(pool->world, &table->by_slot);
    qn_memory_free(pool->world, table->entries.items);
    qn_memory_free(pool->world, table->spare.items);
    qn_memory_free(pool->world, table->to_review.items);
    qn_memory_free(pool->world, table->stale.words.items);
    qn_memory_free(pool->world, table->owed.words.items);
    qn_memory_free(pool->world, table->urgent.words.items);
    qn_memory_free(pool->world, table->sent.items);
    qn_memory_free(pool->world, table->large.items);
    *table = (net_entry_table){0};
}

void qn_net_peer_restart(qn_peer *peer) {
    qn_net_clear_entries(peer);
    for (uint32_t i = 0; i < peer->bits.capacity; i++) {
        peer->bits.items[i] = 0;
    }
    peer->session.must_announce = true;
}
