// The header that begins every datagram, and reading it. It holds the acknowledgements and the
// messages. Nothing here depends on the state of a connection.
#ifndef QUOIN_NET_CHANNEL_HEADER_H
#define QUOIN_NET_CHANNEL_HEADER_H

#include "net/channel/stream.h"
#include "net/codec/bits.h"

#define NET_MAGIC 0x51
#define NET_PROTOCOL 2
#define NET_SEQUENCES 4096 // datagrams that may be on their way
#define NET_MAX_RUNS 64
#define NET_MAX_CHUNKS 64
#define NET_LAST_SEQUENCE (UINT32_C(1) << 31) // a connection ends before it gets this far

// What a chunk belongs to.
enum {
    NET_CONTROL, // from the server: schemas, and records too large for a datagram
    NET_GAME,    // the game's reliable messages
    NET_STREAMS,
    NET_UNRELIABLE = NET_STREAMS,
};

// A fragment of a stream, or an unreliable message, within a datagram.
typedef struct net_chunk {
    uint64_t number; // of the fragment in its stream
    size_t at;       // in bits
    uint16_t length;
    uint8_t stream;
    bool is_last;
} net_chunk;

typedef struct net_header {
    uint32_t connection;
    uint32_t sequence;
    uint32_t ack; // the newest sequence number that the sender has received
    uint32_t run_count;
    uint16_t runs[NET_MAX_RUNS]; // back from `ack`: received, missed, received...
    uint64_t taken[NET_STREAMS];
    uint32_t chunk_count;
    net_chunk chunks[NET_MAX_CHUNKS];
} net_header;

// False after a fault, which it leaves in the reader.
bool qn_net_get_header(net_reader *in, bool from_server, net_header *header);

#endif
