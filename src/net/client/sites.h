// Filling the index of state/replica/sites.h from the long sections of a version.
#ifndef QUOIN_NET_CLIENT_SITES_H
#define QUOIN_NET_CLIENT_SITES_H

#include "net/codec/version.h"
#include "state/replica/sites.h"

// A section of no more cells than this is simply written again whole.
#define NET_SHORT_SECTION 32

QN_INLINE bool net_is_long(net_section section) {
    return section.length > NET_SHORT_SECTION;
}

// They also serve any other version in which the sections that refer to entities are the same.
qn_sites *qn_net_sites_create(const qn_world *world, const net_schema *schema,
                              const net_version *version);
void qn_net_sites_destroy(const qn_world *world, qn_sites *sites);

#endif
