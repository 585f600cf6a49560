// An ENet host that carries plain datagrams, and nothing else.
#ifndef QUOIN_TRANSPORT_HOST_H
#define QUOIN_TRANSPORT_HOST_H

#include <quoin/quoin.h>
#include <quoin/transport.h>

#include <enet/enet.h>

// Each of these three reports why it fails.
bool qn_host_parse_address(const qn_world *world, const char *text, ENetAddress *address);
ENetHost *qn_host_open(const qn_world *world, const ENetAddress *address, size_t links);

// `unsent` counts the datagrams that ENet holds, and must outlast the host.
bool qn_host_send(const qn_world *world, ENetPeer *link, qn_bytes datagram, size_t *unsent);
void qn_host_flush(ENetHost *host, const size_t *unsent);

// Disconnects every link. Null is ignored.
void qn_host_close(ENetHost *host);

bool qn_host_is_loopback(ENetAddress address);

// Keeps a link that is still connecting from waiting over a second between tries.
void qn_host_keep_calling(ENetPeer *link);

// Sets up a link that has connected. False if it cannot carry a whole datagram.
bool qn_host_prepare_link(ENetPeer *link, double timeout);

#endif
