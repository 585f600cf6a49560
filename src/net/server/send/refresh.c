#include "net/server/send/refresh.h"

#include "net/server/send/review.h"
#include "net/server/send/view.h"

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
    if (!qn_net_review_entries(peer)) {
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
