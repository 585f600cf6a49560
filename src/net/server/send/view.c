#include "net/server/send/view.h"

// The peer's entry for an entity that it is sent, or null.
static const net_entry *entry_of(const qn_peer *peer, qn_entity entity) {
    uint32_t slot = qn_entity_slot(entity);
    uint32_t number = net_number_of(peer, slot);
    if (number == NET_NO_ENTRY || net_subject_at(peer->server, slot)->entity != entity) {
        return NULL;
    }
    const net_entry *entry = net_entry_at(peer, number);
    return entry->is_present ? entry : NULL;
}

static qn_entity name_of(const qn_peer *peer, const net_entry *entry) {
    return net_told_name(net_name_of(peer, (uint32_t)(entry - peer->table.entries.items)));
}

static qn_entity mask(qn_entity entity, void *peer) {
    const net_entry *entry = entry_of(peer, entity);
    return entry != NULL ? name_of(peer, entry) : 0;
}

// A link belongs to its source. So an order tells of an owner-only link only to the source's owner,
// whoever owns the target.
static bool may_list(const net_item *item, const net_entry *entry) {
    return entry != NULL && (item->kind != NET_ORDER || !item->is_owner_only || entry->is_owned);
}

// Rewrites a copy of a section, and returns its new length.
static uint32_t mask_section(const qn_peer *peer, const net_item *item, uint64_t *cells,
                             uint32_t length) {
    if (item->kind == NET_VALUE || item->kind == NET_RESOURCE) {
        qn_net_translate(item->plan, cells, mask, (void *)peer);
        return length;
    }
    uint32_t kept = 0;
    for (uint64_t *link = cells; link < cells + length;) {
        uint64_t *end = qn_net_pass_link(item, link, mask, (void *)peer);
        const net_entry *other_end = entry_of(peer, *link);
        if (may_list(item, other_end)) {
            *link = name_of(peer, other_end);
            memmove(cells + kept, link, (size_t)(end - link) * sizeof *cells);
            kept += (uint32_t)(end - link);
        }
        link = end;
    }
    return item->kind == NET_ORDER && kept < 2 ? 0 : kept;
}

bool qn_net_make_view(const qn_peer *peer, const net_entry *entry) {
    qn_server *server = peer->server;
    const net_version *version = net_subject_at(server, entry->slot)->version;
    net_cells *cells = &server->scratch.cells;
    cells->count = 0;
    if (!qn_vector_reserve(server->world, cells, version->count)) {
        return false;
    }
    NET_FOR_SECTIONS(section, version) {
        const net_item *item = &server->types.schema.items.items[section.item];
        if (item->is_owner_only && item->kind != NET_ORDER && !entry->is_owned) {
            continue;
        }
        uint64_t *copy = cells->items + cells->count + 1;
        net_copy_cells(copy, section.cells, section.length);
        uint32_t length =
            item->refers ? mask_section(peer, item, copy, section.length) : section.length;
        // A section that lost all its links is left out, but a tag has no cells to lose.
        if (length > 0 || section.length == 0) {
            copy[-1] = net_section_head(section.item, length);
            cells->count += length + 1;
        }
    }
    return true;
}
