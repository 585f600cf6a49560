// A peer's entries: how they come and go, and what acknowledgements do to them.
#include "net/server/server.h"

static uint32_t open_entry(qn_peer *peer, uint32_t slot) {
    const qn_world *world = peer->server->world;
    net_account *account = &peer->account;
    net_subject *subject = &peer->server->subjects.items[slot];
    size_t words = account->entries.count / 64 + 1;
    if (!net_reserve_more(world, &account->entries, 1) ||
        !net_reserve(world, &account->spare, account->entries.capacity) ||
        !qn_id_map_reserve(world, &account->by_slot, 1) ||
        !net_reserve(world, &account->stale.words, words) ||
        !net_reserve(world, &account->owed.words, words) ||
        !net_reserve(world, &account->urgent.words, words) ||
        !net_reserve(world, &subject->other_viewers, subject->viewer_count)) {
        return NET_NONE;
    }
    uint32_t number = account->spare.count > 0 ? account->spare.items[--account->spare.count]
                                               : account->entries.count++;
    account->entries.items[number] = (net_entry){.slot = slot};
    qn_id_map_set(&account->by_slot, slot, number + UINT64_C(1));
    *net_viewer_at(subject, subject->viewer_count++) = (net_viewer){peer->index, number};
    return number;
}

static void stop_viewing(const qn_peer *peer, uint32_t slot) {
    net_subject *subject = &peer->server->subjects.items[slot];
    uint32_t at = 0;
    while (net_viewer_at(subject, at)->peer != peer->index) {
        at++;
    }
    *net_viewer_at(subject, at) = *net_viewer_at(subject, --subject->viewer_count);
}

static void stop_awaiting(qn_peer *peer, net_entry *entry) {
    if (entry->is_awaited && --peer->account.awaited == 0) {
        peer->channel.news = NET_REPEATS;
    }
    entry->is_awaited = false;
}

static void close_entry(qn_peer *peer, uint32_t number) {
    net_account *account = &peer->account;
    net_entry *entry = &account->entries.items[number];
    stop_awaiting(peer, entry);
    stop_viewing(peer, entry->slot);
    qn_id_map_set(&account->by_slot, entry->slot, 0);
    net_set_remove(&account->stale, number);
    net_set_remove(&account->owed, number);
    net_set_remove(&account->urgent, number);
    *entry = (net_entry){.slot = NET_NONE, .base_stamp = UINT32_MAX};
    net_append(&account->spare, number);
}

static void refresh_referrers(qn_peer *peer, uint32_t slot) {
    qn_referrer from;
    for (uint32_t at = 0; qn_referrers_next(peer->server->referrers, slot, &at, &from);) {
        uint32_t referrer = net_number_of(peer, (uint32_t)from.entity);
        if (referrer != NET_NONE) {
            net_set_add(&peer->account.stale, referrer);
        }
    }
}

// Whatever was sent under this number so far is about someone else.
static void set_presence(qn_peer *peer, uint32_t number, bool is_present) {
    qn_server *server = peer->server;
    net_account *account = &peer->account;
    net_entry *entry = &account->entries.items[number];
    net_replace(&server->pool, &entry->latest, NULL);
    net_replace(&server->pool, &entry->base, NULL);
    entry->base_stamp = peer->channel.next - 1;
    entry->life = server->subjects.items[entry->slot].life;
    entry->is_large = false;
    account->present += (uint32_t)is_present - entry->is_present;
    entry->is_present = is_present;
    net_set_add(&account->stale, number);
    net_owe(peer, number);
    if (entry->is_owned) {
        net_set_add(&account->urgent, number);
    }
    refresh_referrers(peer, entry->slot);
}

static bool review(qn_peer *peer, uint32_t slot) {
    net_account *account = &peer->account;
    bool is_visible = qn_net_is_visible(peer, slot);
    uint32_t number = net_number_of(peer, slot);
    if (number == NET_NONE && (!is_visible || (number = open_entry(peer, slot)) == NET_NONE)) {
        return !is_visible;
    }
    net_entry *entry = &account->entries.items[number];
    if (entry->is_present != is_visible ||
        (is_visible && entry->life != peer->server->subjects.items[slot].life)) {
        set_presence(peer, number, is_visible);
    }
    if (!is_visible) {
        if (!entry->is_known) {
            close_entry(peer, number);
        }
        return true;
    }
    if (!account->has_begun && !entry->is_awaited) {
        entry->is_awaited = true;
        account->awaited++;
    }
    if (entry->is_owned != qn_net_is_owner(peer, slot)) {
        entry->is_owned = !entry->is_owned;
        net_set_add(&account->stale, number);
        (entry->is_owned ? net_set_add : net_set_remove)(&account->urgent, number);
        // The order of an owner-only relation's sources lists those that the peer owns.
        refresh_referrers(peer, slot);
    }
    return true;
}

static bool review_doubts(qn_peer *peer) {
    net_account *account = &peer->account;
    if (!qn_net_sort_numbers(peer->server->world, &account->doubts)) {
        return false;
    }
    uint32_t count = account->knows_all ? account->doubts.count : peer->server->subjects.capacity;
    for (uint32_t i = 0; i < count; i++) {
        if (!review(peer, account->knows_all ? account->doubts.items[i] : i)) {
            return false;
        }
    }
    account->doubts.count = 0;
    account->knows_all = true;
    account->has_begun = true;
    return true;
}

QN_INLINE bool update(qn_peer *peer, uint32_t number) {
    qn_server *server = peer->server;
    net_entry *entry = &peer->account.entries.items[number];
    if (!entry->is_present) {
        return true;
    }
    const net_subject *subject = &server->subjects.items[entry->slot];
    net_version *version = subject->version;
    if (!subject->is_personal) {
        if (net_version_is(entry->latest, version->cells, version->count)) {
            return true;
        }
        version->holders++;
    } else {
        if (!qn_net_make_view(peer, entry)) {
            return false;
        }
        if (net_version_is(entry->latest, server->cells.items, server->cells.count)) {
            return true;
        }
        version = net_version_make(&server->pool, server->cells.items, server->cells.count);
        if (version == NULL) {
            return false;
        }
    }
    net_replace(&server->pool, &entry->latest, version);
    net_owe(peer, number);
    if (entry->is_owned) {
        net_set_add(&peer->account.urgent, number);
    }
    return true;
}

// Lists the stale entries from a word of the set on, and gives the word after them.
static uint32_t gather_stale(const qn_peer *peer, uint32_t word, uint32_t *numbers,
                             uint32_t *count) {
    const net_cells *words = &peer->account.stale.words;
    const net_entry *entries = peer->account.entries.items;
    const net_subject *subjects = peer->server->subjects.items;
    uint32_t found = 0;
    for (; found < NET_BATCH && word < words->capacity; word++) {
        for (uint64_t bits = words->items[word]; bits != 0; bits &= bits - 1) {
            numbers[found] = word * 64 + net_top_bit(bits & (0 - bits));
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

bool qn_net_account_refresh(qn_peer *peer) {
    net_set *stale = &peer->account.stale;
    if (!review_doubts(peer)) {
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
        stale->count -= count;
        word = end;
    }
    return true;
}

// Takes over the record's hold on its version.
QN_INLINE void acknowledge(qn_peer *peer, net_sent sent, uint32_t stamp) {
    net_pool *pool = &peer->server->pool;
    net_entry *entry = &peer->account.entries.items[sent.number];
    if (stamp <= entry->base_stamp) {
        net_release(pool, sent.version);
        return;
    }
    if (sent.version == NULL) {
        close_entry(peer, sent.number);
        return;
    }
    net_replace(pool, &entry->base, sent.version);
    entry->base_stamp = stamp;
    entry->base_sends = sent.sends;
    if (entry->is_awaited) {
        stop_awaiting(peer, entry);
    }
    if (entry->base == entry->latest) {
        net_set_remove(&peer->account.owed, sent.number);
    }
}

void qn_net_account_settle(void *context, net_flight *flight, bool arrived) {
    qn_peer *peer = context;
    net_account *account = &peer->account;
    for (uint32_t i = 0; i < flight->record_count; i++) {
        net_sent *sent = &account->sent.items[flight->first_record + i - account->sent_before];
        const net_entry *entry = &account->entries.items[sent->number];
        if (arrived) {
            acknowledge(peer, *sent, flight->stamp);
        } else {
            net_release(&peer->server->pool, sent->version);
            if (entry->sent_stamp == flight->stamp && flight->stamp > entry->base_stamp &&
                (entry->latest == NULL || entry->latest != entry->base)) {
                net_owe(peer, sent->number);
            }
        }
        sent->version = NULL;
    }
}

void qn_net_account_confirm_large(qn_peer *peer) {
    net_account *account = &peer->account;
    uint32_t count = 0;
    for (; count < account->large.count &&
           account->large.items[count].end <= peer->channel.streams[NET_CONTROL].first;
         count++) {
        const net_large *large = &account->large.items[count];
        account->entries.items[large->sent.number].is_in_stream = false;
        acknowledge(peer, large->sent, large->stamp);
    }
    net_shift(&account->large, count);
}

void qn_net_account_clear(qn_peer *peer) {
    net_pool *pool = &peer->server->pool;
    net_account *account = &peer->account;
    for (uint32_t i = 0; i < account->entries.count; i++) {
        const net_entry *entry = &account->entries.items[i];
        net_release(pool, entry->latest);
        net_release(pool, entry->base);
        if (entry->slot != NET_NONE) {
            stop_viewing(peer, entry->slot);
        }
    }
    for (uint32_t i = 0; i < account->sent.count; i++) {
        net_release(pool, account->sent.items[i].version);
    }
    for (uint32_t i = 0; i < account->large.count; i++) {
        net_release(pool, account->large.items[i].sent.version);
    }
    for (size_t i = 0; i < NET_WINDOW; i++) {
        peer->channel.flights[i].record_count = 0;
        peer->channel.flights[i].first_record = 0;
    }
    qn_id_map_free(pool->world, &account->by_slot);
    NET_FREE(pool->world, account->entries.items, account->spare.items, account->doubts.items,
             account->stale.words.items, account->owed.words.items, account->urgent.words.items,
             account->sent.items, account->large.items);
    *account = (net_account){0};
}
