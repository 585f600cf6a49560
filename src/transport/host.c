#include "transport/host.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define MOST_WAITING (256 * QN_MAX_DATAGRAM) // bytes that ENet keeps for one link
#define LONGEST_WAIT 1000                    // milliseconds between two tries to connect

bool qn_host_is_loopback(ENetAddress address) {
    return ENET_NET_TO_HOST_32(address.host) >> 24 == 127;
}

bool qn_host_parse_address(const qn_world *world, const char *text, ENetAddress *address) {
    text = text != NULL ? text : "";
    const char *colon = strchr(text, ':');
    const char *port = colon != NULL ? colon + 1 : text;
    size_t digits = strspn(port, "0123456789");
    unsigned long number = strtoul(port, NULL, 10);
    char name[256] = "127.0.0.1";
    size_t length = colon != NULL ? (size_t)(colon - text) : 0;
    if (digits == 0 || port[digits] != '\0' || number > UINT16_MAX || colon == text ||
        length >= sizeof name) {
        qn_fail(world, QN_ERROR_INVALID,
                "'%.300s' is no address: expected PORT or HOST:PORT, with a port up to 65535 and a "
                "host's name or IPv4 address",
                text);
        return false;
    }
    if (colon != NULL) {
        memcpy(name, text, length);
        name[length] = '\0';
    }
    address->port = (uint16_t)number;
    if (enet_address_set_host_ip(address, name) != 0 && enet_address_set_host(address, name) != 0) {
        qn_fail(world, QN_ERROR_IO, "cannot find an IPv4 address for '%s'", name);
        return false;
    }
    return true;
}

static size_t size_of_command(unsigned command) {
    switch (command) {
    case ENET_PROTOCOL_COMMAND_ACKNOWLEDGE:
        return sizeof(ENetProtocolAcknowledge);
    case ENET_PROTOCOL_COMMAND_CONNECT:
        return sizeof(ENetProtocolConnect);
    case ENET_PROTOCOL_COMMAND_VERIFY_CONNECT:
        return sizeof(ENetProtocolVerifyConnect);
    case ENET_PROTOCOL_COMMAND_DISCONNECT:
        return sizeof(ENetProtocolDisconnect);
    case ENET_PROTOCOL_COMMAND_PING:
        return sizeof(ENetProtocolPing);
    case ENET_PROTOCOL_COMMAND_SEND_UNSEQUENCED:
        return sizeof(ENetProtocolSendUnsequenced);
    case ENET_PROTOCOL_COMMAND_BANDWIDTH_LIMIT:
        return sizeof(ENetProtocolBandwidthLimit);
    case ENET_PROTOCOL_COMMAND_THROTTLE_CONFIGURE:
        return sizeof(ENetProtocolThrottleConfigure);
    default:
        return 0;
    }
}

// ENet keeps ordered and fragmented packets until their turn comes, and its limits do not count all
// that those take: one tiny fragment can cost 128 KiB. No link here sends any, so they are dropped
// unread.
static int ENET_CALLBACK is_unwanted(ENetHost *host, ENetEvent *event) {
    (void)event;
    const uint8_t *bytes = host->receivedData;
    size_t length = host->receivedDataLength;
    bool has_time = (bytes[0] << 8 & ENET_PROTOCOL_HEADER_FLAG_SENT_TIME) != 0;
    size_t at = has_time ? sizeof(ENetProtocolHeader) : offsetof(ENetProtocolHeader, sentTime);
    while (at < length) {
        unsigned command = bytes[at] & ENET_PROTOCOL_COMMAND_MASK;
        size_t size = size_of_command(command);
        if (size == 0 || size > length - at) {
            return true;
        }
        if (command == ENET_PROTOCOL_COMMAND_SEND_UNSEQUENCED) {
            const uint8_t *count = bytes + at + offsetof(ENetProtocolSendUnsequenced, dataLength);
            size += (size_t)count[0] << 8 | count[1];
        }
        at += size;
    }
    return at != length;
}

ENetHost *qn_host_open(const qn_world *world, const ENetAddress *address, size_t links) {
    if (enet_initialize() != 0) {
        qn_fail(world, QN_ERROR_IO, "cannot start ENet");
        return NULL;
    }
    ENetHost *host = enet_host_create(address, links, 1, 0, 0);
    if (host == NULL) {
        const char *why = strerror(errno);
        char name[64] = "";
        enet_address_get_host_ip(address, name, sizeof name);
        qn_fail(world, QN_ERROR_IO, "cannot open %s:%u: %s", name, address->port, why);
        enet_deinitialize();
        return NULL;
    }
    host->maximumPacketSize = QN_MAX_DATAGRAM;
    host->maximumWaitingData = MOST_WAITING;
    host->intercept = is_unwanted;
    return host;
}

void qn_host_close(ENetHost *host) {
    if (host == NULL) {
        return;
    }
    for (size_t i = 0; i < host->peerCount; i++) {
        enet_peer_disconnect_now(&host->peers[i], 0);
    }
    enet_host_destroy(host);
    enet_deinitialize();
}

// ENet doubles the wait each time, up to 16 seconds, and has no setting for that. A new call in
// place of the old would take one more slot at a listener that is merely slow.
void qn_host_keep_calling(ENetPeer *link) {
    if (link->state == ENET_PEER_STATE_CONNECTING &&
        !enet_list_empty(&link->sentReliableCommands)) {
        ENetOutgoingCommand *call = enet_list_front(&link->sentReliableCommands);
        if (call->roundTripTimeout > LONGEST_WAIT) {
            call->roundTripTimeout = LONGEST_WAIT;
            link->nextTimeout = call->sentTime + LONGEST_WAIT;
        }
    }
}

// ENet drops unreliable packets at the sender when round trips grow, unless its deceleration is
// zero; and it sends reliably what does not fit the size that the other end asked for.
bool qn_host_prepare_link(ENetPeer *link, double timeout) {
    enet_uint32 milliseconds = timeout < 3600 ? (enet_uint32)(timeout * 1000) + 1 : 3600 * 1000;
    enet_peer_timeout(link, 0, milliseconds, milliseconds);
    enet_peer_throttle_configure(link, ENET_PEER_PACKET_THROTTLE_INTERVAL,
                                 ENET_PEER_PACKET_THROTTLE_SCALE, 0);
    return link->mtu >=
           QN_MAX_DATAGRAM + sizeof(ENetProtocolHeader) + sizeof(ENetProtocolSendFragment);
}

static void ENET_CALLBACK count_off(ENetPacket *packet) {
    --*(size_t *)packet->userData;
}

bool qn_host_send(const qn_world *world, ENetPeer *link, qn_bytes datagram, size_t *unsent) {
    ENetPacket *packet =
        enet_packet_create(datagram.data, datagram.length, ENET_PACKET_FLAG_UNSEQUENCED);
    if (packet == NULL) {
        qn_fail(world, QN_ERROR_MEMORY, "ENet is out of memory");
        return false;
    }
    packet->userData = unsent;
    packet->freeCallback = count_off;
    ++*unsent;
    // One that ENet does not take stays with the caller, and is as good as lost on the way.
    if (enet_peer_send(link, 0, packet) != 0) {
        enet_packet_destroy(packet);
    }
    return true;
}

// A flush stops at the first link whose socket call fails, and would leave the others waiting.
void qn_host_flush(ENetHost *host, const size_t *unsent) {
    size_t before = 0;
    do {
        before = *unsent;
        enet_host_flush(host);
    } while (*unsent > 0 && *unsent < before);
}
