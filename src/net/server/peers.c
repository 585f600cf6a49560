// Making, naming and listing a server's peers.
#include "net/server/audience/sight.h"
#include "net/server/messages.h"
#include "net/server/send/acknowledge.h"
#include "net/server/send/waiting.h"

qn_peer *qn_peer_create(qn_server *server, const qn_peer_desc *desc) {
    if (server == NULL) {
        return NULL;
    }
    const qn_world *world = server->world;
    qn_peer_desc given = desc != NULL ? *desc : (qn_peer_desc){0};
    if (!qn_vector_reserve_more(world, &server->peers.list, 1)) {
        return NULL;
    }
    qn_peer *peer = qn_memory_zeroed(world, sizeof *peer);
    if (peer == NULL ||
        !qn_net_channel_init(&peer->channel, world, true, given.bytes_per_second, given.timeout) ||
        !qn_id_map_reserve(world, &server->peers.by_id, 1) ||
        !qn_id_map_reserve(world, &peer->interest.groups, 1)) {
        qn_memory_free(world, peer);
        return NULL;
    }
    // The place after the last was reserved, and is null.
    while (server->peers.list.items[peer->index] != NULL) {
        peer->index++;
    }
    server->peers.list.items[peer->index] = peer;
    server->peers.list.count = QN_MAX(server->peers.list.count, peer->index + 1);
    peer->server = server;
    do {
        peer->id = server->peers.first_id + server->peers.made++;
    } while (qn_id_map_get(&server->peers.by_id, peer->id) != 0);
    qn_id_map_set(&server->peers.by_id, peer->id, peer->index + UINT64_C(1));
    peer->channel.settle = qn_net_settle_flight;
    peer->channel.context = peer;
    qn_net_open_mailbox(peer);
    qn_id_map_set(&peer->interest.groups, 0, 1);
    return peer;
}

void qn_peer_destroy(qn_peer *peer) {
    if (peer == NULL) {
        return;
    }
    qn_net_clear_entries(peer);
    qn_net_forget_former_names(peer->server->world, &peer->aliases);
    qn_net_free_eyes(peer);
    qn_net_channel_reset(&peer->channel, 0, false);
    qn_net_drop_waiting(peer);
    qn_net_mailbox_clear(&peer->mailbox);
    qn_id_map_set(&peer->server->peers.by_id, peer->id, 0);
    peer->server->peers.list.items[peer->index] = NULL;
    qn_id_map_free(peer->server->world, &peer->interest.groups);
    qn_id_map_free(peer->server->world, &peer->interest.priorities_by_slot);
    qn_memory_free(peer->server->world, peer->bits.items);
    qn_memory_free(peer->server->world, peer->player.inputs.cells.items);
    qn_memory_free(peer->server->world, peer->interest.priorities.items);
    qn_memory_free(peer->server->world, peer);
}

uint64_t qn_peer_id(qn_peer *peer) {
    if (peer == NULL) {
        return 0;
    }
    peer->is_id_fixed = true;
    return peer->id;
}

qn_status qn_peer_set_id(qn_peer *peer, uint64_t id) {
    if (peer == NULL) {
        return QN_ERROR_INVALID;
    }
    qn_server *server = peer->server;
    if (id == peer->id) {
        return QN_OK;
    }
    if (id == 0) {
        return qn_fail(server->world, QN_ERROR_INVALID, "a peer's id must not be zero");
    }
    if (qn_id_map_get(&server->peers.by_id, id) != 0) {
        return qn_fail(server->world, QN_ERROR_CONFLICT, "another peer has the id %llu",
                       (unsigned long long)id);
    }
    // The world has been forgetting such an id, and with it what was hidden from that peer.
    if (net_has_left(server, id)) {
        return qn_fail(server->world, QN_ERROR_CONFLICT,
                       "the id %llu was the default of a peer that has left; an id that is to last "
                       "must be chosen",
                       (unsigned long long)id);
    }
    // What was hidden under the old id would come into view.
    if (peer->is_id_fixed) {
        return qn_fail(server->world, QN_ERROR_STATE,
                       "cannot change a peer's id once it has been used");
    }
    if (!qn_id_map_reserve(server->world, &server->peers.by_id, 1)) {
        return qn_last_failure(server->world);
    }
    qn_id_map_set(&server->peers.by_id, peer->id, 0);
    qn_id_map_set(&server->peers.by_id, id, peer->index + UINT64_C(1));
    peer->id = id;
    peer->is_id_fixed = true;
    peer->table.has_reviewed_all = false;
    return QN_OK;
}

size_t qn_server_peers(const qn_server *server, qn_peer **peers, size_t capacity) {
    size_t count = 0;
    if (server != NULL) {
        NET_FOR_PEERS(peer, server) {
            if (count++ < capacity) {
                peers[count - 1] = peer;
            }
        }
    }
    return count;
}
