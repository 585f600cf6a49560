// Turning a peer's entry into a record.
#ifndef QUOIN_NET_SERVER_SEND_RECORD_H
#define QUOIN_NET_SERVER_SEND_RECORD_H

#include "net/codec/record.h"
#include "net/server/core/peer.h"

// Versions with no more cells than this between them have a delta that fits any datagram.
#define NET_SMALL_CELLS 96

// Looking for a shared body misses the cache. That costs more than a few small encodings.
#define NET_FEW_VIEWERS 3
#define NET_FEW_CELLS 16

// A small record that hardly any other peer will want is encoded straight into its datagram, and
// has no `body` before then.
typedef struct net_record {
    net_record_kind kind;
    uint32_t number;
    uint32_t age;
    const net_version *base;
    const net_version *version;
    net_encoding body; // lasts until the next is made
} net_record;

QN_INLINE bool net_make_record(const qn_peer *peer, uint32_t number, uint32_t stamp,
                               net_record *record) {
    qn_server *server = peer->server;
    const net_entry *entry = net_entry_at(peer, number);
    *record = (net_record){.kind = NET_GONE,
                           .number = number,
                           .age = stamp - entry->base_stamp,
                           .version = entry->latest};
    if (entry->latest == NULL) {
        return true;
    }
    size_t cells = entry->latest->count;
    record->kind = NET_ABSOLUTE;
    // A client keeps only so many versions, so a baseline from further back is no use.
    if (entry->base != NULL && entry->sends - entry->base_sends < NET_MAX_BASELINES) {
        record->kind = NET_DELTA;
        record->base = entry->base;
        cells += entry->base->count;
    }
    const net_subject *subject = net_subject_at(server, entry->slot);
    bool shares = subject->viewer_count > 1 && !subject->is_personal &&
                  (subject->viewer_count > NET_FEW_VIEWERS || cells > NET_FEW_CELLS);
    if (!shares && cells <= NET_SMALL_CELLS) {
        return qn_vector_reserve_more(server->world, &server->encoder.sizes, NET_SMALL_CELLS);
    }
    // The record's address is given to no call, so that it can stay in registers.
    net_encoding body;
    if (!qn_net_encode_body(&server->encoder, record->base, entry->latest, shares, &body)) {
        return false;
    }
    record->body = body;
    return true;
}

void qn_net_put_full_head(const qn_peer *peer, net_writer *out, net_record_context context,
                          net_record record);

// Returns what the next record is to be written against.
QN_INLINE net_record_context net_put_record(const qn_peer *peer, net_writer *out,
                                            net_record_context context, net_record *record) {
    qn_server *server = peer->server;
    // A delta of the same age as the last has a short head, of one bit if its number is the next.
    if (record->kind != NET_DELTA || record->age != context.age || record->number < context.next) {
        qn_net_put_full_head(peer, out, context, *record);
    } else if (record->number == context.next) {
        net_put(out, 1, 1);
    } else {
        net_put(out, 2, 2);
        net_put_count(out, record->number - context.next - 1);
    }
    if (record->body.bits > 0) {
        net_put_bits(out, server->encoder.bytes.items + record->body.at, record->body.bits);
    } else if (record->kind != NET_GONE) {
        record->body.first_size = server->encoder.sizes.count;
        record->body.size_count =
            qn_net_put_delta(out, &server->types.schema, record->base, record->version,
                             server->encoder.sizes.items + server->encoder.sizes.count);
        server->encoder.encodings++;
    }
    return (net_record_context){record->number + 1,
                                record->kind == NET_DELTA ? record->age : context.age};
}

#endif
