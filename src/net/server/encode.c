// One entry's record. Peers that have the same baseline share its body.
#include "net/server/encode.h"

#define SHARED_PLACES 16384
#define MOST_SHARED_BYTES (4 << 20)

static net_shared *place_for(const qn_server *server, uint64_t version, uint64_t base) {
    return &server->shared.items[(version + base * 7919) % SHARED_PLACES];
}

bool qn_net_encode_body(qn_server *server, const net_version *base, const net_version *version,
                        bool shares, net_encoding *encoding) {
    const qn_world *world = server->world;
    uint64_t base_id = base != NULL ? base->id : 0;
    net_shared *shared = NULL;
    if (shares) {
        if (!net_reserve(world, &server->shared, SHARED_PLACES)) {
            return false;
        }
        shared = place_for(server, version->id, base_id);
        if (shared->version == version->id && shared->base == base_id &&
            shared->tick == server->tick) {
            *encoding = shared->encoding;
            return true;
        }
    }
    size_t cells = (size_t)version->count + (base != NULL ? base->count : 0);
    if (!net_reserve_more(world, &server->encoded, net_delta_bound(cells)) ||
        !net_reserve_more(world, &server->tallies, cells + 1)) {
        return false;
    }
    net_writer out = {.bytes = server->encoded.items + server->encoded.count};
    uint32_t tally_count = qn_net_put_delta(&out, &server->schema, base, version,
                                            server->tallies.items + server->tallies.count);
    *encoding = (net_encoding){server->encoded.count, (uint32_t)out.bits, server->tallies.count,
                               tally_count};
    server->encodings++;
    if (shared != NULL && server->encoded.count < MOST_SHARED_BYTES) {
        *shared = (net_shared){version->id, base_id, server->tick, *encoding};
        server->encoded.count += (uint32_t)net_length(&out);
        server->tallies.count += tally_count;
    }
    return true;
}

void qn_net_put_full_head(const qn_peer *peer, net_writer *out, net_record_context context,
                          net_record record) {
    net_put(out, (uint64_t)record.kind << 2, 4);
    net_put_count(out, net_zigzag(record.number, context.next));
    if (record.kind == NET_DELTA) {
        net_put_count(out, record.age - 1);
    } else if (record.kind == NET_ABSOLUTE) {
        uint32_t slot = peer->account.entries.items[record.number].slot;
        const net_subject *subject = &peer->server->subjects.items[slot];
        net_put_number(out, slot);
        net_put_count(out, qn_entity_generation(subject->entity));
        net_put_count(out, subject->incarnation);
        net_put_number(out, qn_net_key_for(peer, slot));
    }
}
