// Turning a peer's entry into a record.
#ifndef QUOIN_NET_ENCODE_H
#define QUOIN_NET_ENCODE_H

#include "server.h"

typedef struct net_record {
    net_record_kind kind;
    uint32_t number;
    uint32_t age;
    net_encoding body; // lasts until the next is made
} net_record;

bool qn_net_encode_body(qn_server *server, const net_version *base, const net_version *version,
                        bool shares, net_encoding *encoding);

QN_INLINE bool net_make_record(const qn_peer *peer, uint32_t number, uint32_t stamp,
                               net_record *record) {
    const net_entry *entry = &peer->account.entries.items[number];
    bool has_base = entry->base != NULL && entry->sends - entry->base_sends < NET_MAX_BASELINES;
    *record = (net_record){.kind = entry->latest == NULL ? NET_GONE
                                   : has_base            ? NET_DELTA
                                                         : NET_ABSOLUTE,
                           .number = number,
                           .age = stamp - entry->base_stamp};
    const net_subject *subject = &peer->server->subjects.items[entry->slot];
    return entry->latest == NULL ||
           qn_net_encode_body(peer->server, has_base ? entry->base : NULL, entry->latest,
                              subject->viewer_count > 1 && !subject->is_personal, &record->body);
}

void qn_net_put_full_head(const qn_peer *peer, net_writer *out, net_context context,
                          const net_record *record);

// Returns what the next record is to be written against.
QN_INLINE net_context net_put_record(const qn_peer *peer, net_writer *out, net_context context,
                                     const net_record *record) {
    if (record->kind != NET_DELTA || record->age != context.age || record->number < context.next) {
        qn_net_put_full_head(peer, out, context, record);
    } else if (record->number == context.next) {
        net_put(out, 1, 1);
    } else {
        net_put(out, 2, 2);
        net_put_count(out, record->number - context.next - 1);
    }
    if (record->kind != NET_GONE) {
        net_put_stream(out, peer->server->encoded.items + record->body.at, record->body.bits);
    }
    return (net_context){record->number + 1, record->kind == NET_DELTA ? record->age : context.age};
}

#endif
