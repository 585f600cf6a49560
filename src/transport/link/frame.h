// What the two ends tell each other inside the encryption: one frame a record.
#ifndef QUOIN_TRANSPORT_LINK_FRAME_H
#define QUOIN_TRANSPORT_LINK_FRAME_H

#include "transport/link/socket.h"

#include <quoin/transport.h>

#define FRAME_VERSION 1

typedef enum frame_kind {
    FRAME_DATAGRAM, // of replication's
    FRAME_PING,     // there was nothing else to send for a while
    FRAME_GREETING, // a client asks for its peer, or a new one
    FRAME_WELCOME,
    FRAME_FAREWELL,
} frame_kind;

// A client picks this at random, once. Nobody else sees it, so it tells a client that comes back
// from another with the same token.
typedef struct client_id {
    uint8_t bytes[16];
} client_id;

typedef struct link_reason {
    char text[QN_MAX_REASON + 1]; // printable
} link_reason;

typedef struct link_frame {
    frame_kind kind;
    qn_bytes datagram;

    // A greeting. Of another version, nothing else is read.
    uint8_t version;
    client_id client;
    uint32_t attempt; // counts the client's handshakes

    uint64_t peer; // of a welcome: random, and the same for as long as the peer is

    // A farewell.
    bool is_final; // the client is not to try again
    qn_bytes reason;
} link_frame;

void qn_frame_write(const link_frame *frame, udp_datagram *plain);

// False if it is malformed. The frame points into the bytes.
bool qn_frame_read(qn_bytes plain, link_frame *frame);

link_frame qn_frame_farewell(const char *reason, bool is_final);

// Each cuts the text, and makes it printable. If it is null or empty, `otherwise` is taken.
link_reason qn_reason_from_bytes(qn_bytes text, const char *otherwise);
link_reason qn_reason_from_text(const char *text, const char *otherwise);

#endif
