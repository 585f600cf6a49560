#include "net/server/core/aliases.h"

#include "net/server/core/peer.h"

#define SPENT (UINT32_C(1) << 31) // leaves more aliases than one write can use

void qn_net_choose_naming(qn_server *server) {
    if (server->naming == QN_NAMING_AUTO &&
        (qn_component_get_info(server->world, QN_ID(NetGroup)) != NULL ||
         qn_component_get_info(server->world, QN_ID(NetVisibility)) != NULL)) {
        server->naming = QN_NAMING_ALIASES;
    }
}

bool qn_net_reserve_name(qn_peer *peer) {
    const qn_world *world = peer->server->world;
    net_directory *present = &peer->aliases.present;
    return qn_vector_reserve(world, &present->names, (size_t)peer->table.entries.count + 1) &&
           (peer->server->naming != QN_NAMING_ALIASES ||
            qn_id_map_reserve(world, &present->by_alias, 1));
}

// Null if the map has no such key.
static const net_name *look_up(const net_directory *directory, const qn_id_map *map, uint64_t key) {
    uint64_t found = qn_id_map_get(map, key);
    return found != 0 ? &directory->names.items[found - 1] : NULL;
}

void qn_net_give_name(qn_peer *peer, uint32_t number) {
    net_aliases *aliases = &peer->aliases;
    uint32_t slot = net_entry_at(peer, number)->slot;
    const net_subject *subject = net_subject_at(peer->server, slot);
    net_name *name = &aliases->present.names.items[number];
    assert(name->alias == 0);
    *name = (net_name){subject->entity, subject->incarnation, 0};
    if (peer->server->naming != QN_NAMING_ALIASES) {
        aliases->last = QN_MAX(aliases->last, slot);
        return;
    }
    const net_name *former = look_up(&aliases->former, &aliases->former_by_slot, slot);
    if (former != NULL && net_is_subject(peer->server, former->entity, former->incarnation)) {
        name->alias = former->alias;
    } else {
        name->alias = ++aliases->last;
    }
    // A client raises its connection's number for each peer that it goes to.
    if (aliases->series == 0) {
        aliases->series = peer->channel.connection;
    }
    if (name->alias != 0) {
        qn_id_map_set(&aliases->present.by_alias, name->alias, number + UINT64_C(1));
    }
}

void qn_net_take_name(qn_peer *peer, uint32_t number) {
    net_directory *present = &peer->aliases.present;
    if (present->names.items[number].alias != 0) {
        qn_id_map_set(&present->by_alias, present->names.items[number].alias, 0);
    }
    present->names.items[number] = (net_name){0};
}

static void free_directory(const qn_world *world, net_directory *directory) {
    qn_vector_free(world, &directory->names);
    qn_id_map_free(world, &directory->by_alias);
}

void qn_net_forget_former_names(qn_peer *peer) {
    free_directory(peer->server->world, &peer->aliases.former);
    qn_id_map_free(peer->server->world, &peer->aliases.former_by_slot);
}

void qn_net_set_names_aside(qn_peer *peer) {
    net_aliases *aliases = &peer->aliases;
    // Until the first review is over the client has heard of none, and the former ones still hold.
    if (!peer->table.has_begun || peer->server->naming != QN_NAMING_ALIASES) {
        free_directory(peer->server->world, &aliases->present);
        return;
    }
    assert(aliases->former.names.items == NULL);
    aliases->former = aliases->present;
    aliases->former_by_slot = peer->table.by_slot;
    aliases->present = (net_directory){0};
    peer->table.by_slot = (qn_id_map){0};
}

void qn_net_renew_spent_aliases(qn_peer *peer) {
    if (peer->aliases.last < SPENT || peer->server->naming != QN_NAMING_ALIASES) {
        return;
    }
    qn_net_peer_restart(peer);
    qn_net_forget_former_names(peer);
    peer->aliases.last = 0;
    // No connection's number has this bit.
    peer->aliases.series ^= NET_LAST_SEQUENCE;
}

static const net_name *name_in_slot(const qn_peer *peer, uint32_t slot) {
    const net_aliases *aliases = &peer->aliases;
    if (peer->table.has_begun) {
        return look_up(&aliases->present, &peer->table.by_slot, slot);
    }
    return look_up(&aliases->former, &aliases->former_by_slot, slot);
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
    const net_name *name = look_up(directory, &directory->by_alias, remote);
    return is_current(peer, name) ? name->entity : 0;
}
