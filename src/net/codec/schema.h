// What is replicated. The server writes it down as schemas, one for its entities and then one for
// each type of message, and both ends bind those bytes to their world.
#ifndef QUOIN_NET_CODEC_SCHEMA_H
#define QUOIN_NET_CODEC_SCHEMA_H

#include "net/codec/cells.h"

#define NET_MAX_SCHEMA (1 << 20) // bytes

typedef enum net_item_kind {
    NET_VALUE,
    NET_RESOURCE,
    NET_LINKS, // for each, its target and then its data
    NET_ORDER, // a relation's sources, if there are several
    // That a component is off, while the world has no tag for that; `info` is the component's. With
    // the tag, the item is a NET_VALUE like any other.
    NET_MISSING_TAG,
} net_item_kind;

// What a section of an entity can be, or a message.
typedef struct net_item {
    net_item_kind kind;
    uint32_t cells; // or NET_VARIES
    bool refers;
    bool is_owner_only;   // known at the server alone
    uint32_t fingerprint; // of a message's schema
    uint32_t root;        // the index of its plan
    const net_node *plan;
    const qn_component_info *info;
} net_item;

typedef QN_VECTOR(net_item) net_items;

typedef struct net_schema {
    net_items items; // the first schema's, the orders of its relations, its components' off tags
    uint32_t listed; // how many are the first schema's
    uint32_t orders_end;
    net_items messages;
    QN_VECTOR(net_node) nodes;
    qn_id_map by_component; // to the item for its value or its links, plus one
    uint64_t revision;      // of the components that it is bound to
} net_schema;

// Fills an empty schema, which stays so on failure.
qn_status qn_net_bind(qn_world *world, qn_bytes bytes, bool learn, net_schema *schema);
void qn_net_schema_clear(const qn_world *world, net_schema *schema);

#define NET_NO_ITEM UINT32_MAX

QN_INLINE uint32_t net_item_of(const net_schema *schema, qn_component component) {
    return (uint32_t)qn_id_map_get(&schema->by_component, component.id) - 1;
}

#endif
