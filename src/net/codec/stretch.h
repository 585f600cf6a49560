// Cutting a section whose length varies into stretches, each of which is coded against one place in
// the baseline's section. Any cut decodes to the same cells, and a good one makes most differences
// zero.
#ifndef QUOIN_NET_CODEC_STRETCH_H
#define QUOIN_NET_CODEC_STRETCH_H

#include "net/codec/version.h"

typedef struct net_stretch {
    uint32_t from;   // in the baseline's section; cells past its end count as zero
    uint32_t length; // at least one
} net_stretch;

// A walk over a section of links, or an order, beside the baseline's.
typedef struct net_link_pairing {
    const net_item *item;
    net_section base;
    net_section section;
    uint32_t at;       // where the next link of the section starts
    uint32_t expected; // where the baseline's link after the last one found starts
    int64_t allowance; // of cells that searches may still pass
    net_stretch open;
} net_link_pairing;

net_link_pairing qn_net_pair_links(const net_item *item, net_section base, net_section section);

// Gives stretches in which each link lies against the baseline's link to the same entity, and then
// false. All of them together take time in proportion to the two sections.
bool qn_net_next_stretch(net_link_pairing *pairing, net_stretch *stretch);

#endif
