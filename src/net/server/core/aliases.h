// What a peer's client knows the entities by: their handles, or aliases.
//
// An alias is a count of the entities that the peer has named so far. It has the shape of a handle
// of generation zero, which no entity has, and its slot is above any that the client was told of.
// An entity keeps its name for as long as the client may have it, also across a new connection or
// schema, and across the server's change from handles to aliases.
#ifndef QUOIN_NET_SERVER_CORE_ALIASES_H
#define QUOIN_NET_SERVER_CORE_ALIASES_H

#include "net/server/core/entry_table.h"
#include "net/server/core/server.h"

typedef struct net_name {
    qn_entity entity;
    uint32_t incarnation;
    uint32_t alias; // or zero, if the client knows it by its handle
} net_name;

typedef struct net_directory {
    QN_VECTOR(net_name) names; // by an entry's number, to their capacity
    qn_id_map by_alias;        // to a number, plus one
} net_directory;

typedef struct net_aliases {
    uint32_t last;   // the highest slot that the client was told of
    uint32_t series; // tells these aliases from any other peer's that the client has had
    net_directory present;

    // From when the entries were last cleared, until the new ones have taken over their names.
    net_directory former;
    qn_id_map former_by_slot;
} net_aliases;

// Turns an automatic naming into aliases, for good, if the world has come to keep secrets.
void qn_net_choose_naming(qn_server *server);

// The same after a capture, if the filter has left out an entity.
void qn_net_mind_filter(qn_server *server);

// Makes sure that an entry of any number up to this one can be named.
bool qn_net_reserve_name(const qn_server *server, net_aliases *aliases, uint32_t number);

// Names an entry after its slot's subject. It has no alias yet.
void qn_net_give_name(const qn_server *server, net_aliases *aliases, uint32_t number,
                      uint32_t slot);
void qn_net_take_name(net_aliases *aliases, uint32_t number);

// `map` leads to a number, plus one. Null if it has no such key.
const net_name *qn_net_look_up_name(const net_directory *directory, const qn_id_map *map,
                                    uint64_t key);

// Called as the entries are cleared, from which it takes `by_slot`.
void qn_net_set_names_aside(const qn_server *server, net_aliases *aliases, net_entry_table *table);
void qn_net_forget_former_names(const qn_world *world, net_aliases *aliases);

QN_INLINE qn_entity net_told_name(const net_name *name) {
    return name->alias != 0 ? name->alias : name->entity;
}

#endif
