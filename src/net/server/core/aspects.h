// The components that say who may see an entity. They are never sent.
#ifndef QUOIN_NET_SERVER_CORE_ASPECTS_H
#define QUOIN_NET_SERVER_CORE_ASPECTS_H

#include "net/codec/vectors.h"

// One for each of them.
typedef enum net_aspect {
    NET_ASPECT_GROUP,
    NET_ASPECT_OWNER,
    NET_ASPECT_VISIBILITY,
    NET_ASPECT_SIGHT,
    NET_ASPECTS,
} net_aspect;

const qn_type *qn_net_aspect_type(net_aspect aspect);
qn_component qn_net_aspect_component(net_aspect aspect);
bool qn_net_is_audience(qn_component component);

// Fails if the world has another component of the same name.
bool qn_net_aspect_check(const qn_world *world, net_aspect aspect, const qn_component_info *info);

#endif
