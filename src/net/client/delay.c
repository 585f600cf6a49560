#include "net/client/delay.h"

#include <quoin/realtime.h>

#include <math.h>

static void decide(const qn_client *client, net_replica *replica, const net_version *version) {
    const net_delay *delay = &client->delay;
    NET_FOR_SECTIONS(section, version) {
        const net_item *item = &client->schema.items.items[section.item];
        if (item->kind != NET_VALUE) {
            continue;
        }
        if (client->declared != NULL && item->info->component.id == QN_ID(NetPredicted).id) {
            replica->is_delayed = false;
            return;
        }
        for (uint32_t i = 0; i < delay->component_count; i++) {
            replica->is_delayed |= item->info->component.id == delay->components[i].id;
        }
    }
}

float qn_net_delay_arrival(qn_client *client, net_replica *replica, const net_version *version,
                           uint64_t tick, uint32_t moving) {
    const net_kept *last = net_newest(replica);
    decide(client, replica, version);
    if (last == NULL) {
        return 1;
    }
    // A capture that came whole, and without the entity, shows that it was still at rest. What has
    // been on show cannot be taken back either, so the move begins no earlier than that.
    double start = fmax((double)QN_MAX(last->tick, client->delay.whole_tick), client->delay.shown);
    // Where such captures were lost or never sent, the server says when the rest ended.
    if (moving != 0) {
        start = fmax(start, (double)tick - moving);
    }
    return (float)fmax((double)tick - start, 1);
}

uint32_t qn_net_due_version(const qn_client *client, const net_replica *replica) {
    assert(replica->history.count > 0);
    const net_kept *history = replica->history.items;
    uint32_t at = replica->history.count - 1;
    while (replica->is_delayed && at > 0 && history[at].version != replica->applied &&
           (double)history[at].tick > client->delay.shown) {
        at--;
    }
    return at;
}

bool qn_net_is_awaited(qn_entity remote, void *client) {
    const net_replica *replica = net_replica_of(client, remote);
    return replica != NULL && net_is_early(client, replica);
}
