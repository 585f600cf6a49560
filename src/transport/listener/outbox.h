// The peers' datagrams on their way to the links. Writing a peer pushes OpenSSL's code and the
// system's out of the processor's caches, so many peers are written before any datagram is sent.
#ifndef QUOIN_TRANSPORT_LISTENER_OUTBOX_H
#define QUOIN_TRANSPORT_LISTENER_OUTBOX_H

#include "transport/listener/seats.h"

#define OUTBOX_MOST 64

typedef struct outgoing {
    const seat *to;
    size_t length;
    uint8_t bytes[QN_MAX_DATAGRAM];
} outgoing;

// Zeroed, it is empty.
typedef struct outbox {
    outgoing items[OUTBOX_MOST];
    uint32_t count;
} outbox;

// Copies the datagram, after a flush if it is full.
void qn_outbox_add(outbox *box, const seat *to, qn_bytes datagram);
void qn_outbox_flush(outbox *box);

#endif
