// What a peer knows of its client's copy: an entry for each entity that the client has or is to
// have, and the records that are on their way.
//
// A stamp names a write: it is the sequence number of the write's first datagram.
#ifndef QUOIN_NET_SERVER_CORE_ENTRY_TABLE_H
#define QUOIN_NET_SERVER_CORE_ENTRY_TABLE_H

#include "net/codec/version.h"
#include "net/server/core/entry_set.h"

// The state of one slot at the client, under a small number that stands for it on the wire. The
// entry holds its two versions.
typedef struct net_entry {
    net_version *latest; // what the client should have; null if the subject is gone
    net_version *base;   // the newest that was acknowledged
    uint32_t base_stamp; // no record up to this one matters any more
    uint32_t base_sends; // `sends` as of the base, which gives its distance in the client's history
    uint32_t sent_stamp; // of the last record
    uint32_t sends;
    uint32_t owed_since; // in writes
    uint32_t slot;       // NET_NO_ENTRY while the number is spare, or the entry detached
    uint32_t life;       // of the subject
    bool is_present : 1;
    bool is_owned : 1;
    bool is_known : 1;     // the client may have heard of it
    bool is_awaited : 1;   // the client has not joined until it has this
    bool is_large : 1;     // its last record was too large for a datagram
    bool is_in_stream : 1; // such a record is on its way, and no other goes meanwhile
} net_entry;

// One that is gone is closed when that is acknowledged.
QN_INLINE bool net_is_unacknowledged(const net_entry *entry) {
    return entry->latest == NULL || entry->latest != entry->base;
}

// A record on its way, which holds its version.
typedef struct net_sent_record {
    net_version *version; // null if it says that the entity is gone
    uint32_t number;
    uint32_t sends;
} net_sent_record;

// One that goes through the control stream.
typedef struct net_large_record {
    net_sent_record sent;
    uint32_t stamp;
    uint64_t end; // the number of the fragment after its last
} net_large_record;

// All that a peer forgets when its client starts over, or the schema changes.
typedef struct net_entry_table {
    QN_VECTOR(net_entry) entries;
    net_numbers spare;
    qn_id_map by_slot; // to a number, plus one
    uint32_t present;
    uint32_t awaited;
    uint32_t first_count; // the numbers below this were given by the first review

    net_numbers to_review; // slots whose entries may have to come or go
    bool has_reviewed_all; // or else every slot is to be reviewed
    bool has_begun;        // the first review has decided what the client must have to join

    net_entry_set stale;  // their subjects, or what those refer to, have changed
    net_entry_set owed;   // a record is to be sent
    net_entry_set urgent; // owned, and perhaps not acknowledged

    QN_VECTOR(net_sent_record) sent; // in the order of their flights
    uint32_t sent_before;            // how many were dropped from the front of `sent`
    QN_VECTOR(net_large_record) large;

    // How the last write went.
    uint32_t backlog;
    uint32_t bits_a_record;
    bool has_starved_rest;    // only urgent entries fitted in it
    bool has_starved_records; // only messages fitted in its last datagram
} net_entry_table;

#endif
