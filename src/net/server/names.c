#include "net/server/names.h"

#define SPENT (UINT32_C(1) << 31) // leaves more aliases than one write can use

void qn_net_renew_spent_aliases(qn_peer *peer) {
    if (peer->aliases.last < SPENT || peer->server->naming != QN_NAMING_ALIASES) {
        return;
    }
    qn_net_peer_restart(peer);
    qn_net_forget_former_names(peer->server->world, &peer->aliases);
    peer->aliases.last = 0;
    // No connection's number has this bit.
    peer->aliases.series ^= NET_LAST_SEQUENCE;
}

static const net_name *name_in_slot(const qn_peer *peer, uint32_t slot) {
    const net_aliases *aliases = &peer->aliases;
    if (peer->table.has_begun) {
        return qn_net_look_up_name(&aliases->present, &peer->table.by_slot, slot);
    }
    return qn_net_look_up_name(&aliases->former, &aliases->former_by_slot, slot);
}

// A restore may have given the handle to another entity.
static bool is_current(const qn_peer *peer, const net_name *name) {
    const qn_world *world = peer->server->world;
    return name != NULL && (!qn_alive(world, name->entity) ||
                            qn_incarnation(world, name->entity) == name->incarnation);
}

qn_entity qn_peer_remote(const qn_peer *peer, qn_entity entity) {
    if (peer == NULL || peer->server->naming != QN_NAMING_ALIASES) {
        return peer != NULL ? entity : 0;
    }
    const net_name *name = name_in_slot(peer, qn_entity_slot(entity));
    return is_current(peer, name) && name->entity == entity ? net_told_name(name) : 0;
}

qn_entity qn_peer_entity(const qn_peer *peer, qn_entity remote) {
    if (peer == NULL || qn_entity_generation(remote) != 0) {
        return qn_peer_remote(peer, remote) == remote ? remote : 0;
    }
    const net_directory *directory =
        peer->table.has_begun ? &peer->aliases.present : &peer->aliases.former;
    const net_name *name = qn_net_look_up_name(directory, &directory->by_alias, remote);
    return is_current(peer, name) ? name->entity : 0;
}
