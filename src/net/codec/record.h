// The codes of the records in a server's datagram, and of its control messages.
#ifndef QUOIN_NET_CODEC_RECORD_H
#define QUOIN_NET_CODEC_RECORD_H

#include <stdint.h>

// A baseline is one of the last so many records sent for its entity, all of which a client keeps
// until a later one is used.
#define NET_MAX_BASELINES 64

typedef enum net_record_kind {
    NET_END,
    NET_GONE,
    NET_ABSOLUTE,
    NET_DELTA,
} net_record_kind;

// The first byte of a control message.
enum {
    NET_TELLS_SCHEMA,
    NET_TELLS_RECORD,
    NET_TELLS_SCHEMA_AND_RESUMES, // the game's stream goes on from an earlier connection
};

// What the head of a record is written against: the one before it.
typedef struct net_record_context {
    uint32_t next; // number
    uint32_t age;  // of the last delta's baseline; zero at first
} net_record_context;

#endif
