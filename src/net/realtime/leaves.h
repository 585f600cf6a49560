// The numbers in a value that has no strings or lists, each with its place and its cell.
#ifndef QUOIN_NET_REALTIME_LEAVES_H
#define QUOIN_NET_REALTIME_LEAVES_H

#include "net/codec/cells.h"

typedef struct net_leaf {
    const net_node *node;
    size_t offset;
    uint32_t cell;
} net_leaf;

typedef void net_leaf_visitor(const net_leaf *leaf, void *context);

// In the order of their cells.
void qn_net_visit_leaves(const net_node *plan, net_leaf_visitor *visit, void *context);

QN_INLINE bool net_is_float(const net_node *node) {
    return node->kind == QN_KIND_F32 || node->kind == QN_KIND_F64;
}

#endif
