// Turning a peer's entry into a record.
#ifndef QUOIN_NET_SERVER_ENCODE_H
#define QUOIN_NET_SERVER_ENCODE_H

#include "net/server/server.h"

// Versions with no more cells than this between them have a delta that fits any datagram.
#define NET_SMALL_CELLS 96

// A small record that no other peer will want is encoded straight into its datagram, and has no
// `body` before then.
typedef struct net_record {
    net_record_kind kind;
    uint32_t number;
    uint32_t age;
    const net_version *base;
    const net_version *version;
    net_encoding body; // lasts until the next is made
} net_record;

bool qn_net_encode_body(qn_server *server, const net_version *base, const net_version *version,
                        bool shares, net_encoding *encoding);

QN_INLINE bool net_make_record(const qn_peer *peer, uint32_t number, uint32_t stamp,
                               net_record *record) {
    qn_server *server = peer->server;
    const net_entry *entry = &peer->account.entries.items[number];
    bool has_base = entry->base != NULL && entry->sends - entry->base_sends < NET_MAX_BASELINES;
    *record = (net_record){.kind = entry->latest == NULL ? NET_GONE
                                   : has_base            ? NET_DELTA
                                                         : NET_ABSOLUTE,
                           .number = number,
                           .age = stamp - entry->base_stamp,
                           .base = has_base ? entry->base : NULL,
                           .version = entry->latest};
    if (entry->latest == NULL) {
        return true;
    }
    const net_subject *subject = &server->subjects.items[entry->slot];
    bool shares = subject->viewer_count > 1 && !subject->is_personal;
    if (!shares && entry->latest->count + (has_base ? entry->base->count : 0) <= NET_SMALL_CELLS) {
        return net_reserve_more(server->world, &server->tallies, NET_SMALL_CELLS);
    }
    net_encoding body;
    bool done = qn_net_encode_body(server, record->base, entry->latest, shares, &body);
    record->body = done ? body : record->body;
    return done;
}

void qn_net_put_full_head(const qn_peer *peer, net_writer *out, net_record_context context,
                          net_record record);

// Returns what the next record is to be written against.
QN_INLINE net_record_context net_put_record(const qn_peer *peer, net_writer *out,
                                            net_record_context context, net_record *record) {
    qn_server *server = peer->server;
    if (record->kind != NET_DELTA || record->age != context.age || record->number < context.next) {
        qn_net_put_full_head(peer, out, context, *record);
    } else if (record->number == context.next) {
        net_put(out, 1, 1);
    } else {
        net_put(out, 2, 2);
        net_put_count(out, record->number - context.next - 1);
    }
    if (record->body.bits > 0) {
        net_put_bits(out, server->encoded.items + record->body.at, record->body.bits);
    } else if (record->kind != NET_GONE) {
        record->body.first_tally = server->tallies.count;
        record->body.tally_count =
            qn_net_put_delta(out, &server->schema, record->base, record->version,
                             server->tallies.items + server->tallies.count);
        server->encodings++;
    }
    return (net_record_context){record->number + 1,
                                record->kind == NET_DELTA ? record->age : context.age};
}

#endif
