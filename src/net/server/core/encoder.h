// The bodies of records. Peers that have the same baseline share a body until the next capture.
#ifndef QUOIN_NET_SERVER_CORE_ENCODER_H
#define QUOIN_NET_SERVER_CORE_ENCODER_H

#include "net/codec/delta.h"

typedef struct net_encoding {
    uint32_t at; // in the encoder's bytes
    uint32_t bits;
    uint32_t first_size;
    uint32_t size_count;
} net_encoding;

typedef struct net_shared_body {
    uint64_t version; // these two are ids
    uint64_t base;
    uint64_t generation;
    net_encoding encoding;
} net_shared_body;

// A body that is not shared lies past the counts of `bytes` and `sizes`, until the next is made.
typedef struct net_encoder {
    const qn_world *world;
    const net_schema *schema;
    QN_VECTOR(net_shared_body) shared; // by a hash of the two versions
    uint64_t generation;               // a shared body of another is out of date
    net_bytes bytes;
    QN_VECTOR(net_bit_count) sizes;
    uint64_t encodings; // made, for the tests
} net_encoder;

// `base` may be null.
bool qn_net_encode_body(net_encoder *encoder, const net_version *base, const net_version *version,
                        bool shares, net_encoding *encoding);

// Forgets the shared bodies.
void qn_net_encoder_reset(net_encoder *encoder);
void qn_net_encoder_clear(net_encoder *encoder);

#endif
