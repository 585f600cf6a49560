#include "net/server/send/record.h"

#include "net/server/audience/interest.h"

void qn_net_put_full_head(const qn_peer *peer, net_writer *out, net_record_context context,
                          net_record record) {
    net_put(out, (uint64_t)record.kind << 2, 4);
    net_put_count(out, net_zigzag(record.number, context.next));
    if (record.kind == NET_DELTA) {
        assert(record.age > 0);
        net_put_count(out, record.age - 1);
    } else if (record.kind == NET_ABSOLUTE) {
        uint32_t slot = net_entry_at(peer, record.number)->slot;
        const net_name *name = net_name_of(peer, record.number);
        net_put_number(out, qn_entity_slot(net_told_name(name)));
        net_put_count(out, qn_entity_generation(net_told_name(name)));
        net_put_count(out, name->alias != 0 ? peer->aliases.series : name->incarnation);
        net_put_number(out, qn_net_key_for(peer, slot));
    }
}
