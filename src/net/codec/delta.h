// The difference between two versions, as bits. It can be read past without its baseline.
#ifndef QUOIN_NET_CODEC_DELTA_H
#define QUOIN_NET_CODEC_DELTA_H

#include "net/codec/bits.h"
#include "net/codec/version.h"

// How many bits a section took.
typedef struct net_bit_count {
    uint32_t item;
    uint32_t bits;
} net_bit_count;

// Bytes enough for a section of so many cells, or for versions that have so many between them.
QN_INLINE size_t net_delta_bound(size_t cells) {
    return cells * 10 + 16 + NET_SLACK;
}

// For a value or a message. `fixed` is the item's number of cells, or NET_VARIES.
void qn_net_put_section(net_writer *out, uint32_t fixed, net_section base, net_section section);

// Appends at most `most` cells, unless `cells` is null. False after a fault or a failure.
bool qn_net_get_section(const qn_world *world, net_reader *in, uint32_t fixed, net_section base,
                        size_t most, net_cells *cells);

// `base` may be null. Returns the number of sizes, for which there must be space for every item.
uint32_t qn_net_put_delta(net_writer *out, const net_schema *schema, const net_version *base,
                          const net_version *version, net_bit_count *sizes);

// Leaves the checked cells of the new version in `cells`, unless that is null. Adds each section's
// length to `bits`, by item.
bool qn_net_get_delta(const qn_world *world, net_reader *in, const net_schema *schema,
                      const net_version *base, net_cells *cells, uint64_t *bits);

// Sums a component's share of a count of bits by item.
uint64_t qn_net_bytes_of(const net_schema *schema, const net_cells *bits, qn_component component);

#endif
