#include "net/server/send/review.h"

#include "net/server/audience/visibility.h"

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

// For the entry of a subject that the peer may see.
static void admit(qn_peer *peer, uint32_t number) {
    net_entry_table *table = &peer->table;
    net_entry *entry = net_entry_at(peer, number);
    if (!entry->is_present || entry->life != net_subject_at(peer->server, entry->slot)->life) {
        // Where entities follow each other faster than a round trip, none is ever acknowledged.
        qn_net_stop_awaiting(peer, entry);
        set_presence(peer, number, true);
    }
    // Joining waits only for what was visible at first, or a busy world would never let it end.
    if (!table->has_begun && !entry->is_awaited) {
        entry->is_awaited = true;
        table->awaited++;
    }
    bool is_owned = qn_net_is_owner(peer, entry->slot);
    if (entry->is_owned != is_owned) {
        set_ownership(peer, number, is_owned);
    }
}

// Whether the entry can stand for its slot's subject. With handles, a new entity takes over the
// number, and its first record ends the old one. With aliases, nothing may tell that the two have
// shared a slot.
static bool keep_or_detach(qn_peer *peer, uint32_t number) {
    const net_name *name = net_name_of(peer, number);
    if (net_is_subject(peer->server, name->entity, name->incarnation)) {
        return true;
    }
    if (peer->server->naming != QN_NAMING_ALIASES) {
        qn_net_give_name(peer->server, &peer->aliases, number, net_entry_at(peer, number)->slot);
        return true;
    }
    withdraw(peer, number);
    qn_net_detach_entry(peer, number);
    return false;
}

// A subject that needs a new entry is only listed.
static bool review(qn_peer *peer, uint32_t slot) {
    qn_server *server = peer->server;
    uint32_t number = net_number_of(peer, slot);
    if (!qn_net_is_visible(peer, slot)) {
        if (number != NET_NO_ENTRY) {
            withdraw(peer, number);
        }
        return true;
    }
    if (number != NET_NO_ENTRY && keep_or_detach(peer, number)) {
        admit(peer, number);
        return true;
    }
    return qn_vector_push(server->world, &server->scratch.newcomers, (net_newcomer){0, slot});
}

static qn_entity forget_reference(qn_entity entity, void *context) {
    (void)entity;
    (void)context;
    return 0;
}

// A hash of those values that any peer which sees the subject may know.
static bool hash_values(qn_server *server, uint32_t slot, uint64_t *hash) {
    const net_version *version = net_subject_at(server, slot)->version;
    net_cells *cells = &server->scratch.cells;
    if (!qn_vector_reserve(server->world, cells, version->count)) {
        return false;
    }
    *hash = 0;
    NET_FOR_SECTIONS(section, version) {
        const net_item *item = &server->types.schema.items.items[section.item];
        if (item->is_owner_only || item->kind == NET_LINKS || item->kind == NET_ORDER) {
            continue;
        }
        cells->items[0] = section.item;
        net_copy_cells(cells->items + 1, section.cells, section.length);
        if (item->refers) {
            qn_net_translate(item->plan, cells->items + 1, forget_reference, NULL);
        }
        for (uint32_t i = 0; i <= section.length; i++) {
            *hash = (*hash ^ *hash >> 32 ^ cells->items[i]) * UINT64_C(0x9E3779B97F4A7C15) + 1;
        }
    }
    return true;
}

static int compare_newcomers(const void *a, const void *b, void *context) {
    (void)context;
    uint64_t left = ((const net_newcomer *)a)->order;
    uint64_t right = ((const net_newcomer *)b)->order;
    return (left > right) - (left < right);
}

// By birth. Those that have none go first, by their values.
static bool sort_newcomers(qn_server *server) {
    uint32_t count = server->scratch.newcomers.count;
    // The sort's scratch space lies after them.
    if (!qn_vector_reserve_more(server->world, &server->scratch.newcomers, count)) {
        return false;
    }
    net_newcomer *newcomers = server->scratch.newcomers.items;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t birth = net_birth_of(&server->births, newcomers[i].slot);
        uint64_t hash = 0;
        if (birth == 0 && !hash_values(server, newcomers[i].slot, &hash)) {
            return false;
        }
        newcomers[i].order = birth != 0 ? UINT64_C(1) << 63 | birth : hash >> 1;
    }
    qn_sorter sorter = {
        .size = sizeof *newcomers, .compare = compare_newcomers, .scratch = newcomers + count};
    qn_sort(&sorter, newcomers, count);
    return true;
}

static bool open_newcomers(qn_peer *peer) {
    qn_server *server = peer->server;
    if (server->naming == QN_NAMING_ALIASES && server->scratch.newcomers.count > 1 &&
        !sort_newcomers(server)) {
        return false;
    }
    for (uint32_t i = 0; i < server->scratch.newcomers.count; i++) {
        uint32_t number = qn_net_open_entry(peer, server->scratch.newcomers.items[i].slot);
        if (number == NET_NO_ENTRY) {
            return false;
        }
        admit(peer, number);
    }
    return true;
}

// The numbers that have just become spare did so in the order of their slots.
static bool sort_new_spares(qn_peer *peer, uint32_t first) {
    net_numbers *spare = &peer->table.spare;
    net_numbers *sorted = &peer->server->scratch.numbers;
    sorted->count = 0;
    for (uint32_t i = first; i < spare->count; i++) {
        if (!qn_vector_push(peer->server->world, sorted, spare->items[i])) {
            return false;
        }
    }
    if (!qn_net_sort_numbers(peer->server->world, sorted)) {
        return false;
    }
    for (uint32_t i = first; i < spare->count; i++) {
        spare->items[i] = sorted->items[i - first];
    }
    return true;
}

bool qn_net_review_entries(qn_peer *peer) {
    qn_server *server = peer->server;
    net_entry_table *table = &peer->table;
    if (table->has_reviewed_all && table->to_review.count == 0) {
        return true;
    }
    qn_net_choose_naming(server);
    // The order in which slots were listed could betray what the peer cannot see.
    if (!qn_net_sort_numbers(server->world, &table->to_review)) {
        return false;
    }
    server->scratch.newcomers.count = 0;
    uint32_t spare_before = table->spare.count;
    uint32_t count = table->has_reviewed_all ? table->to_review.count : server->subjects.capacity;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t slot = table->has_reviewed_all ? table->to_review.items[i] : i;
        if (!review(peer, slot)) {
            return false;
        }
    }
    if (!sort_new_spares(peer, spare_before) || !open_newcomers(peer)) {
        return false;
    }
    qn_net_forget_former_names(server->world, &peer->aliases);
    table->to_review.count = 0;
    table->has_reviewed_all = true;
    if (!table->has_begun) {
        table->first_count = table->entries.count;
    }
    table->has_begun = true;
    return true;
}
