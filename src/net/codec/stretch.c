#include "net/codec/stretch.h"

// Searching is paid for in cells, or a list that has been shuffled, or has many new links, would
// take quadratic time. There is enough for a few searches of the whole baseline, and each link
// brings enough to look past a few that were cut.
enum {
    WHOLE_SEARCHES = 4,
    NEAR_LINKS = 8,
};

net_link_pairing qn_net_pair_links(const net_item *item, net_section base, net_section section) {
    return (net_link_pairing){.item = item,
                              .base = base,
                              .section = section,
                              .allowance = (int64_t)WHOLE_SEARCHES * base.length};
}

static uint32_t end_of_link(const net_item *item, net_section section, uint32_t start) {
    return (uint32_t)(qn_net_pass_link(item, section.cells + start, NULL, NULL) - section.cells);
}

// Where the baseline's link to an entity starts, or QN_NO_INDEX. The search goes round the list.
static uint32_t find_link(net_link_pairing *pairing, qn_entity other) {
    const net_section base = pairing->base;
    if (base.length == 0) {
        return QN_NO_INDEX;
    }
    uint32_t first = pairing->expected < base.length ? pairing->expected : 0;
    uint32_t at = first;
    while (base.cells[at] != other) {
        if (pairing->allowance <= 0) {
            return QN_NO_INDEX;
        }
        uint32_t end = end_of_link(pairing->item, base, at);
        pairing->allowance -= end - at;
        at = end < base.length ? end : 0;
        if (at == first) {
            return QN_NO_INDEX;
        }
    }
    pairing->expected = end_of_link(pairing->item, base, at);
    return at;
}

bool qn_net_next_stretch(net_link_pairing *pairing, net_stretch *stretch) {
    const net_section section = pairing->section;
    while (pairing->at < section.length) {
        uint32_t length = end_of_link(pairing->item, section, pairing->at) - pairing->at;
        pairing->allowance += (int64_t)NEAR_LINKS * length;
        uint32_t from = find_link(pairing, section.cells[pairing->at]);
        pairing->at += length;
        // A new link lies against whatever comes next, which may be the one that it replaces.
        if (from == QN_NO_INDEX || from == pairing->open.from + pairing->open.length) {
            pairing->open.length += length;
            continue;
        }
        *stretch = pairing->open;
        pairing->open = (net_stretch){from, length};
        if (stretch->length > 0) {
            return true;
        }
    }
    *stretch = pairing->open;
    pairing->open.length = 0;
    return stretch->length > 0;
}
