// Links between ENet's peers and replication's.
#include "transport/host.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define MOST_READS 256 // of one link in one receive
#define SPARE_ROUNDS 8 // of reading the socket, each of up to 256 packets, beyond one a link

// One connection. A listener has one for each peer that it may have, and a client has one.
typedef struct connection_slot {
    ENetPeer *link; // while it is connected
    qn_peer *peer;  // of a listener
    qn_lossy *lossy;
    uint32_t reads;
    bool has_joined; // these two are yet to be told
    bool has_left;
    bool is_over; // it goes at the next receive
    char reason[128];
} connection_slot;

struct qn_transport {
    qn_world *world;
    qn_server *server; // one of these two, which it retains
    qn_client *client;
    ENetHost *host;
    ENetAddress address;
    qn_peer_desc peer;
    qn_lossy_desc lossy;
    bool is_lossy;
    bool is_busy;     // a client's observers may be running
    qn_status status; // the first failure of the call at hand
    size_t unsent;
    uint32_t told; // no slot before this one has an event
    uint32_t slot_count;
    connection_slot slots[];
};

static void note(qn_transport *transport, qn_status status) {
    if (transport->status == QN_OK) {
        transport->status = status;
    }
}

static void note_failure(qn_transport *transport) {
    note(transport, qn_last_error(transport->world)->status);
}

static bool enter(qn_transport *transport) {
    if (transport == NULL) {
        return false;
    }
    if (transport->is_busy) {
        qn_fail(transport->world, QN_ERROR_STATE,
                "a transport cannot be used by an observer that it set off");
        return false;
    }
    transport->is_busy = true;
    transport->status = QN_OK;
    return true;
}

static qn_status leave(qn_transport *transport) {
    assert(transport->is_busy);
    transport->is_busy = false;
    return transport->status;
}

static void clear_slot(connection_slot *slot) {
    qn_peer_destroy(slot->peer);
    qn_lossy_destroy(slot->lossy);
    *slot = (connection_slot){0};
}

static void disconnect(connection_slot *slot, const char *reason) {
    if (slot->link != NULL) {
        slot->link->data = NULL;
        enet_peer_disconnect_now(slot->link, 0);
        slot->link = NULL;
        (void)snprintf(slot->reason, sizeof slot->reason, "%.127s", reason);
    }
}

// Null if all are in use.
static connection_slot *free_slot(qn_transport *transport) {
    for (uint32_t i = 0; i < transport->slot_count; i++) {
        if (transport->slots[i].peer == NULL) {
            return &transport->slots[i];
        }
    }
    return NULL;
}

static bool fill_slot(qn_transport *transport, connection_slot *slot) {
    // Each connection loses datagrams of its own.
    transport->lossy.seed++;
    if (transport->is_lossy) {
        slot->lossy = qn_lossy_create(transport->world, &transport->lossy);
        if (slot->lossy == NULL) {
            return false;
        }
    }
    if (transport->server == NULL) {
        return true;
    }
    slot->peer = qn_peer_create(transport->server, &transport->peer);
    return slot->peer != NULL;
}

// ENet may reuse a link at once, while its last peer is still to be reported, so the transport has
// slots of its own.
static void accept_link(qn_transport *transport, ENetPeer *link) {
    connection_slot *slot = free_slot(transport);
    if (slot == NULL || !qn_host_prepare_link(link, transport->peer.timeout)) {
        enet_peer_disconnect_now(link, 0);
        return;
    }
    clear_slot(slot);
    if (!fill_slot(transport, slot)) {
        note_failure(transport);
        enet_peer_disconnect_now(link, 0);
        return;
    }
    slot->link = link;
    slot->has_joined = slot->peer != NULL;
    link->data = slot;
}

// What is wrong with a stranger's bytes is the reason for its leaving, and no error of the game's.
static void read_for_peer(qn_transport *transport, connection_slot *slot, double now,
                          qn_bytes datagram) {
    qn_world *world = transport->world;
    qn_error_handler handler = qn_world_set_error_handler(world, (qn_error_handler){0});
    qn_status status = qn_peer_read(slot->peer, now, datagram);
    qn_world_set_error_handler(world, handler);
    if (status == QN_ERROR_MEMORY) {
        note(transport, qn_fail(world, status, "%s", qn_last_error(world)->message));
    } else if (status != QN_OK) {
        disconnect(slot, qn_last_error(world)->message);
    }
}

static void read_datagram(qn_transport *transport, connection_slot *slot, double now,
                          qn_bytes datagram) {
    if (slot->peer != NULL) {
        read_for_peer(transport, slot, now, datagram);
    } else {
        assert(transport->client != NULL);
        note(transport, qn_client_read(transport->client, now, datagram));
    }
}

static void take_event(qn_transport *transport, const ENetEvent *event, double now) {
    connection_slot *slot = event->peer->data;
    if (event->type == ENET_EVENT_TYPE_CONNECT) {
        accept_link(transport, event->peer);
    } else if (event->type == ENET_EVENT_TYPE_DISCONNECT && slot != NULL) {
        disconnect(slot, "it disconnected");
    } else if (event->type == ENET_EVENT_TYPE_RECEIVE) {
        qn_bytes datagram = {event->packet->data, event->packet->dataLength};
        // What a link sends beyond its share is dropped, so that one cannot hold up a step.
        if (slot != NULL && ++slot->reads <= MOST_READS) {
            read_datagram(transport, slot, now, datagram);
        }
        enet_packet_destroy(event->packet);
    }
}

// ENet also gives a failure for one packet that is too long, so that does not end the reading.
static void read_socket(qn_transport *transport, double now) {
    ENetHost *host = transport->host;
    for (size_t round = 0; round < host->connectedPeers + SPARE_ROUNDS; round++) {
        enet_uint32 before = host->totalReceivedPackets;
        ENetEvent event;
        int found = enet_host_service(host, &event, 0);
        if (found == 0 && host->totalReceivedPackets == before) {
            return;
        }
        for (; found > 0; found = enet_host_check_events(host, &event)) {
            take_event(transport, &event, now);
        }
    }
}

// The client starts over with the link, as the server will give it a new peer.
static void keep_connecting(qn_transport *transport) {
    if (transport->host->peers->state != ENET_PEER_STATE_DISCONNECTED) {
        qn_host_keep_calling(transport->host->peers);
        return;
    }
    if (qn_client_get_stats(transport->client).datagrams_sent > 0) {
        note(transport, qn_client_reconnect(transport->client));
    }
    if (enet_host_connect(transport->host, &transport->address, 1, 0) == NULL) {
        note(transport, qn_fail(transport->world, QN_ERROR_MEMORY, "ENet is out of memory"));
    }
}

static bool enter_at(qn_transport *transport, double now) {
    if (transport != NULL && !isfinite(now)) {
        qn_fail(transport->world, QN_ERROR_INVALID, "the time must be a finite number");
        return false;
    }
    return enter(transport);
}

static qn_status refusal(const qn_transport *transport) {
    return transport != NULL ? qn_last_error(transport->world)->status : QN_ERROR_INVALID;
}

qn_status qn_transport_receive(qn_transport *transport, double now) {
    if (!enter_at(transport, now)) {
        return refusal(transport);
    }
    for (uint32_t i = 0; i < transport->slot_count; i++) {
        connection_slot *slot = &transport->slots[i];
        if (slot->is_over) {
            clear_slot(slot);
        }
        slot->reads = 0;
        slot->has_joined = false;
    }
    read_socket(transport, now);
    for (uint32_t i = 0; i < transport->slot_count; i++) {
        connection_slot *slot = &transport->slots[i];
        if (slot->peer != NULL && qn_peer_get_stats(slot->peer).state == QN_NET_TIMED_OUT) {
            disconnect(slot, "it timed out");
        }
        slot->is_over = slot->has_left = slot->peer != NULL && slot->link == NULL;
    }
    transport->told = 0;
    if (transport->client != NULL) {
        keep_connecting(transport);
    }
    return leave(transport);
}

bool qn_transport_next(qn_transport *transport, qn_transport_event *event) {
    if (transport == NULL) {
        return false;
    }
    for (; transport->told < transport->slot_count; transport->told++) {
        connection_slot *slot = &transport->slots[transport->told];
        if (slot->has_joined || slot->has_left) {
            *event = (qn_transport_event){slot->peer,
                                          transport->told,
                                          slot->has_joined,
                                          slot->has_joined ? "" : slot->reason,
                                          "",
                                          ""};
            // A peer that came and went in one receive has both events, in that order.
            if (slot->has_joined) {
                slot->has_joined = false;
            } else {
                slot->has_left = false;
            }
            return true;
        }
    }
    return false;
}

static void put(qn_transport *transport, const connection_slot *slot, qn_bytes datagram) {
    if (!qn_host_send(transport->world, slot->link, datagram, &transport->unsent)) {
        note_failure(transport);
    }
}

static void write_slot(qn_transport *transport, const connection_slot *slot, double now) {
    qn_datagrams datagrams;
    note(transport, slot->peer != NULL ? qn_peer_write(slot->peer, now, &datagrams)
                                       : qn_client_write(transport->client, now, &datagrams));
    for (size_t i = 0; i < datagrams.count; i++) {
        if (slot->lossy != NULL) {
            note(transport, qn_lossy_send(slot->lossy, now, datagrams.items[i]));
        } else {
            put(transport, slot, datagrams.items[i]);
        }
    }
    for (qn_bytes datagram; qn_lossy_receive(slot->lossy, now, &datagram);) {
        put(transport, slot, datagram);
    }
}

qn_status qn_transport_send(qn_transport *transport, double now) {
    if (!enter_at(transport, now)) {
        return refusal(transport);
    }
    for (uint32_t i = 0; i < transport->slot_count; i++) {
        if (transport->slots[i].link != NULL) {
            write_slot(transport, &transport->slots[i], now);
        }
    }
    qn_host_flush(transport->host, &transport->unsent);
    return leave(transport);
}

qn_status qn_transport_drop(qn_transport *transport, qn_peer *peer) {
    if (transport == NULL) {
        return QN_ERROR_INVALID;
    }
    for (uint32_t i = 0; peer != NULL && i < transport->slot_count; i++) {
        if (transport->slots[i].peer == peer) {
            disconnect(&transport->slots[i], "it was dropped");
            return QN_OK;
        }
    }
    return qn_fail(transport->world, QN_ERROR_NOT_FOUND, "the peer is not one of this transport's");
}

uint16_t qn_transport_port(const qn_transport *transport) {
    return transport != NULL ? transport->host->address.port : 0;
}

void qn_transport_destroy(qn_transport *transport) {
    if (!enter(transport)) {
        return;
    }
    qn_host_close(transport->host);
    for (uint32_t i = 0; i < transport->slot_count; i++) {
        clear_slot(&transport->slots[i]);
    }
    qn_server_destroy(transport->server);
    qn_client_destroy(transport->client);
    const qn_world *world = transport->world;
    qn_memory_resize(world, transport, 0);
    qn_world_release(world);
}

// Making one of each finds what is wrong with their descriptions now, and not at the first client.
static bool check_descriptions(qn_world *world, qn_server *server, const qn_transport_desc *desc) {
    qn_lossy *lossy = qn_lossy_create(world, desc->lossy);
    qn_peer *peer = lossy != NULL ? qn_peer_create(server, &desc->peer) : NULL;
    bool valid = lossy != NULL && (peer != NULL || server == NULL);
    qn_peer_destroy(peer);
    qn_lossy_destroy(lossy);
    return valid;
}

static qn_transport *open_transport(qn_world *world, const qn_transport_desc *desc,
                                    const ENetAddress *own, uint32_t slots) {
    size_t size = sizeof(qn_transport) + slots * sizeof(connection_slot);
    qn_transport *transport = qn_memory_resize(world, NULL, size);
    if (transport == NULL) {
        return NULL;
    }
    memset(transport, 0, size);
    qn_world_retain(world);
    transport->world = world;
    transport->peer = desc->peer;
    transport->peer.timeout = desc->peer.timeout > 0 ? desc->peer.timeout : 10;
    transport->is_lossy = desc->lossy != NULL;
    transport->lossy = desc->lossy != NULL ? *desc->lossy : (qn_lossy_desc){0};
    transport->slot_count = slots;
    transport->host = qn_host_open(world, own, slots);
    if (transport->host == NULL) {
        qn_transport_destroy(transport);
        return NULL;
    }
    return transport;
}

qn_transport *qn_transport_listen(qn_world *world, qn_server *server,
                                  const qn_transport_desc *desc) {
    ENetAddress address;
    if (server == NULL ||
        !qn_host_parse_address(world, desc != NULL ? desc->address : NULL, &address) ||
        desc == NULL || !check_descriptions(world, server, desc)) {
        return NULL;
    }
    if (!desc->insecure && !qn_host_is_loopback(address)) {
        qn_fail(world, QN_ERROR_INVALID,
                "%s is not on loopback, and nothing here encrypts or authenticates; to listen "
                "there anyway, say insecure",
                desc->address);
        return NULL;
    }
    if (desc->max_peers > ENET_PROTOCOL_MAXIMUM_PEER_ID) {
        qn_fail(world, QN_ERROR_LIMIT, "a transport has at most %d peers",
                ENET_PROTOCOL_MAXIMUM_PEER_ID);
        return NULL;
    }
    qn_transport *transport =
        open_transport(world, desc, &address, desc->max_peers != 0 ? desc->max_peers : 64);
    if (transport != NULL) {
        qn_server_retain(server);
        transport->server = server;
    }
    return transport;
}

qn_transport *qn_transport_connect(qn_world *world, qn_client *client,
                                   const qn_transport_desc *desc) {
    ENetAddress address;
    if (client == NULL ||
        !qn_host_parse_address(world, desc != NULL ? desc->address : NULL, &address) ||
        desc == NULL || !check_descriptions(world, NULL, desc)) {
        return NULL;
    }
    if (address.port == 0) {
        qn_fail(world, QN_ERROR_INVALID, "cannot connect to port 0");
        return NULL;
    }
    ENetAddress own = {qn_host_is_loopback(address) ? address.host : ENET_HOST_ANY, ENET_PORT_ANY};
    qn_transport *transport = open_transport(world, desc, &own, 1);
    if (transport == NULL) {
        return NULL;
    }
    qn_client_retain(client);
    transport->client = client;
    transport->address = address;
    keep_connecting(transport);
    if (transport->status != QN_OK) {
        qn_transport_destroy(transport);
        return NULL;
    }
    return transport;
}
