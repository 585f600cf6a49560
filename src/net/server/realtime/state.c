#include "net/server/realtime/state.h"

// It follows the rules of audience.h in the world itself, as the server's copy is only as new as
// the last capture.
uint64_t qn_net_owner_in_world(const qn_server *server, qn_entity entity, bool *is_stated) {
    const qn_world *world = server->world;
    *is_stated = false;
    if (qn_component_get_info(world, QN_ID(NetOwner)) == NULL) {
        return 0;
    }
    bool has_groups = qn_component_get_info(world, QN_ID(NetGroup)) != NULL;
    for (; qn_alive(world, entity); entity = qn_target(world, entity, ChildOf)) {
        if (qn_has(world, entity, NetOwner)) {
            const NetOwner *owner = qn_get(world, entity, NetOwner);
            *is_stated = owner != NULL;
            return owner != NULL ? owner->peer : 0;
        }
        if (has_groups && qn_has(world, entity, NetGroup)) {
            break;
        }
    }
    return 0;
}

qn_peer *qn_server_owner(const qn_server *server, qn_entity entity) {
    bool is_stated;
    if (server == NULL) {
        return NULL;
    }
    return net_peer_with_id(server, qn_net_owner_in_world(server, entity, &is_stated));
}
