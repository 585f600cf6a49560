#include "net/server/send/refresh.h"

#include "net/server/audience/visibility.h"
#include "net/server/send/view.h"

// Their views mention the slot's entity only while the peer is sent it.
static void refresh_referrers(qn_peer *peer, uint32_t slot) {
    qn_referrer from;
    for (uint32_t at = 0; qn_referrers_next(peer->server->referrers, slot, &at, &from);) {
        uint32_t referrer = net_number_of(peer, (uint32_t)from.entity);
        if (referrer != NET_NO_ENTRY) {
            net_set_add(&peer->table.stale, referrer);
        }
    }
}

// Whatever was sent under this number so far is about someone else.
static void set_presence(qn_peer *peer, uint32_t number, bool is_present) {
    qn_server *server = peer->server;
    net_entry_table *table = &peer->table;
    net_entry *entry = &table->entries.items[number];
    net_replace(&server->pool, &entry->latest, NULL);
    net_replace(&server->pool, &entry->base, NULL);
    entry->base_stamp = peer->channel.next - 1;
    entry->life = net_subject_at(server, entry->slot)->life;
    entry->is_large = false;
    table->present += (uint32_t)is_present - entry->is_present;
    entry->is_present = is_present;
    net_set_add(&table->stale, number);
    net_owe(peer, number);
    if (entry->is_owned) {
        net_set_add(&table->urgent, number);
    }
    refresh_referrers(peer, entry->slot);
}

static void set_ownership(qn_peer *peer, uint32_t number, bool is_owned) {
    net_entry_table *table = &peer->table;
    net_entry *entry = net_entry_at(peer, number);
    entry->is_owned = is_owned;
    net_set_add(&table->stale, number);
    if (is_owned) {
        net_set_add(&table->urgent, number);
    } else {
        net_set_remove(&table->urgent, number);
    }
    // The order of an owner-only relation's sources lists those that the peer owns.
    refresh_referrers(peer, entry->slot);
}

static void withdraw(qn_peer *peer, uint32_t number) {
    const net_entry *entry = net_entry_at(peer, number);
    if (entry->is_present) {
        set_presence(peer, number, false);
    }
    // Otherwise the entry stays until the client has acknowledged that it is gone.
    if (!entry->is_known) {
        qn_net_close_entry(peer, number);
    }
}

static bool review(qn_peer *peer, uint32_t slot) {
    net_entry_table *table = &peer->table;
    uint32_t number = net_number_of(peer, slot);
    if (!qn_net_is_visible(peer, slot)) {
        if (number != NET_NO_ENTRY) {
            withdraw(peer, number);
        }
        return true;
    }
    if (number == NET_NO_ENTRY) {
        number = qn_net_open_entry(peer, slot);
        if (number == NET_NO_ENTRY) {
            return false;
        }
    }
    net_entry *entry = net_entry_at(peer, number);
    // A new entity in the slot takes over the number, and its first record ends the old one.
    if (!entry->is_present || entry->life != net_subject_at(peer->server, slot)->life) {
        // Where entities follow each other faster than a round trip, none is ever acknowledged.
        qn_net_stop_awaiting(peer, entry);
        set_presence(peer, number, true);
    }
    // Joining waits only for what was visible at first, or a busy world would never let it end.
    if (!table->has_begun && !entry->is_awaited) {
        entry->is_awaited = true;
        table->awaited++;
    }
    bool is_owned = qn_net_is_owner(peer, slot);
    if (entry->is_owned != is_owned) {
        set_ownership(peer, number, is_owned);
    }
    return true;
}

static bool review_slots(qn_peer *peer) {
    net_entry_table *table = &peer->table;
    // Numbers are given out in the order of slots, as the order in which slots were listed could
    // betray what the peer cannot see.
    if (!qn_net_sort_numbers(peer->server->world, &table->to_review)) {
        return false;
    }
    uint32_t count =
        table->has_reviewed_all ? table->to_review.count : peer->server->subjects.capacity;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t slot = table->has_reviewed_all ? table->to_review.items[i] : i;
        if (!review(peer, slot)) {
            return false;
        }
    }
    table->to_review.count = 0;
    table->has_reviewed_all = true;
    table->has_begun = true;
    return true;
}

QN_INLINE bool update(qn_peer *peer, uint32_t number) {
    qn_server *server = peer->server;
    net_entry *entry = net_entry_at(peer, number);
    if (!entry->is_present) {
        return true;
    }
    const net_subject *subject = net_subject_at(server, entry->slot);
    net_version *version = subject->version;
    assert(version != NULL && entry->life == subject->life);
    // Peers share a subject's version, unless each needs a view of its own.
    if (!subject->is_personal) {
        if (net_version_is(entry->latest, version->cells, version->count)) {
            return true;
        }
        version->holders++;
    } else {
        if (!qn_net_make_view(peer, entry)) {
            return false;
        }
        if (net_version_is(entry->latest, server->scratch.cells.items,
                           server->scratch.cells.count)) {
            return true;
        }
        version = net_version_make(&server->pool, server->scratch.cells.items,
                                   server->scratch.cells.count);
        if (version == NULL) {
            return false;
        }
    }
    net_replace(&server->pool, &entry->latest, version);
    net_owe(peer, number);
    if (entry->is_owned) {
        net_set_add(&peer->table.urgent, number);
    }
    return true;
}

// Lists the stale entries from a word of the set on, and gives the word after them.
static uint32_t gather_stale(const qn_peer *peer, uint32_t word, uint32_t *numbers,
                             uint32_t *count) {
    const net_cells *words = &peer->table.stale.words;
    const net_entry *entries = peer->table.entries.items;
    const net_subject *subjects = peer->server->subjects.items;
    uint32_t found = 0;
    for (; found < NET_BATCH && word < words->capacity; word++) {
        for (uint64_t bits = words->items[word]; bits != 0; bits &= bits - 1) {
            numbers[found] = word * 64 + qn_lowest_bit(bits);
            QN_PREFETCH(&entries[numbers[found++]]);
        }
    }
    for (uint32_t i = 0; i < found; i++) {
        const net_entry *entry = &entries[numbers[i]];
        QN_PREFETCH(&subjects[entry->slot].version);
        net_prefetch_version(entry->latest);
        net_prefetch_version(entry->base);
    }
    for (uint32_t i = 0; i < found; i++) {
        net_prefetch_version(subjects[entries[numbers[i]].slot].version);
    }
    *count = found;
    return word;
}

bool qn_net_refresh_entries(qn_peer *peer) {
    net_entry_set *stale = &peer->table.stale;
    assert(net_can_tell_audiences(peer->server));
    // All entries come and go first, since a view depends on which there are.
    if (!review_slots(peer)) {
        return false;
    }
    for (uint32_t word = 0; stale->count > 0;) {
        uint32_t numbers[NET_BATCH + 64];
        uint32_t count = 0;
        uint32_t end = gather_stale(peer, word, numbers, &count);
        for (uint32_t i = 0; i < count; i++) {
            if (!update(peer, numbers[i])) {
                return false;
            }
        }
        memset(stale->words.items + word, 0, (end - word) * sizeof(uint64_t));
        assert(count > 0 && count <= stale->count);
        stale->count -= count;
        word = end;
    }
    return true;
}
