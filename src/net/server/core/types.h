// The types that a server replicates: from the names that it was given to its schema.
#ifndef QUOIN_NET_SERVER_CORE_TYPES_H
#define QUOIN_NET_SERVER_CORE_TYPES_H

#include "net/codec/schema.h"

// The names in a server's description, each ending in a zero byte.
typedef struct net_type_names {
    bool everything; // the default stands in for `components`
    net_bytes components;
    net_bytes include;
    net_bytes exclude;
    net_bytes chosen; // what those came to the last time
    net_bytes owner_only;
    net_bytes messages;
    const char *input; // of a declaration, which owns the text; or null
} net_type_names;

typedef struct net_types {
    net_type_names names;
    net_bytes description; // the schemas, as a client is sent them
    net_schema schema;
} net_types;

typedef QN_VECTOR(const char *) net_names;

bool qn_net_type_names_copy(const qn_world *world, const qn_server_desc *desc,
                            net_type_names *wanted);
void qn_net_types_clear(const qn_world *world, net_types *types);

// Describes what the names now come to, and binds that. `names` are those of the first schema, end
// with null, and last until the next call.
bool qn_net_describe(qn_world *world, net_type_names *wanted, net_names *names, net_bytes *bytes,
                     net_schema *schema);

#endif
