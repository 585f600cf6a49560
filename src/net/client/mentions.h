// Where the long sections of a version name each entity.
//
// The entities that a list names may arrive over thousands of datagrams. Going through the whole
// list for each would be quadratic, so a client looks up just the places that concern the newcomer.
#ifndef QUOIN_NET_CLIENT_MENTIONS_H
#define QUOIN_NET_CLIENT_MENTIONS_H

#include "net/codec/version.h"

// A section of no more cells than this is simply written again whole.
#define NET_SHORT_SECTION 32

QN_INLINE bool net_is_long(net_section section) {
    return section.length > NET_SHORT_SECTION;
}

// A link, or a source in an order. Those of one section follow each other, in its order.
typedef struct net_member {
    qn_entity remote;
    uint32_t item;
    uint32_t cell;    // where it starts in the section
    uint64_t written; // the last edit that wrote the link
    bool is_unplaced; // its link is new in this edit, and still stands at the end of the list
} net_member;

// A reference or a list within a value.
typedef struct net_site {
    uint32_t list;  // the site of the list that it is in, plus one; zero outside any
    uint32_t index; // of its item in that list
    size_t offset;  // from the start of that list's items, or of the value
} net_site;

// A reference in a value, or in a link's data.
typedef struct net_mention {
    qn_entity remote;
    uint32_t at;   // the site, or the member
    uint32_t next; // with the same item and slot, plus one
} net_mention;

typedef struct net_mentions {
    QN_VECTOR(net_member) members;
    QN_VECTOR(net_site) sites;
    QN_VECTOR(net_mention) mentions;
    qn_id_map to_member; // these two go from an item and a slot to an index, plus one
    qn_id_map to_mention;
} net_mentions;

// They also serve any other version in which the sections that refer to entities are the same.
net_mentions *qn_net_mentions_create(const qn_world *world, const net_schema *schema,
                                     const net_version *version);
void qn_net_mentions_destroy(const qn_world *world, net_mentions *mentions);

// Null if the section does not list the entity.
net_member *qn_net_find_member(const net_mentions *mentions, uint32_t item, qn_entity remote);

// The section's references to the entity's slot, and then null.
const net_mention *qn_net_first_mention(const net_mentions *mentions, uint32_t item,
                                        qn_entity remote);
const net_mention *qn_net_next_mention(const net_mentions *mentions, const net_mention *mention);

// Where a site lies in a value of the world's. Null if the game has shortened a list around it.
void *qn_net_find_site(const net_mentions *mentions, uint32_t site, void *value);

#endif
