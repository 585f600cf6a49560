#include "net/client/realtime/declare.h"

#include "net/client/delay.h"
#include "net/client/realtime/state.h"

void qn_net_client_undeclare(qn_client *client) {
    const qn_world *world = client->world;
    net_client_realtime *realtime = client->realtime;
    if (realtime == NULL) {
        return;
    }
    qn_net_declaration_clear(world, &realtime->declared);
    qn_net_spawns_free(world, &realtime->spawns);
    qn_id_map_free(world, &realtime->tracks_by_name);
    qn_arena_free(qn_world_heap(world), &realtime->values);
    qn_memory_free(world, realtime->inputs.cells.items);
    qn_memory_free(world, realtime->tracks.items);
    qn_memory_free(world, realtime->predicted.items);
    qn_memory_free(world, realtime->cells.items);
    qn_memory_free(world, realtime->request.items);
    qn_memory_free(world, realtime->components.items);
    qn_memory_free(world, realtime);
    client->realtime = NULL;
}

qn_status qn_client_declare(qn_client *client, const qn_realtime_desc *desc) {
    if (client == NULL) {
        return QN_ERROR_INVALID;
    }
    if (client->realtime != NULL || client->is_busy) {
        return qn_fail(client->world, QN_ERROR_STATE,
                       "the client has made its declaration already, or is changing the world");
    }
    net_client_realtime *realtime = qn_memory_zeroed(client->world, sizeof *realtime);
    client->realtime = realtime;
    if (realtime == NULL ||
        !qn_net_declare(client->world, desc, client->desc.learn, &realtime->declared)) {
        qn_net_client_undeclare(client);
        return qn_last_failure(client->world);
    }
    client->declared = realtime->declared.predicted;
    client->delay.components = realtime->declared.interpolated;
    client->delay.component_count = realtime->declared.interpolated_count;
    if (client->delay.component_count > 0) {
        client->mailbox.is_awaited = qn_net_is_awaited;
    }
    return QN_OK;
}

qn_realtime_stats qn_client_get_realtime(const qn_client *client) {
    if (client == NULL || client->realtime == NULL) {
        return (qn_realtime_stats){0};
    }
    const net_client_realtime *realtime = client->realtime;
    double step = net_step_of(realtime);
    double newest = (double)client->channel.stats.tick;
    qn_realtime_stats stats = {.tick = realtime->timing.tick,
                               .shown = newest,
                               .replays = realtime->replays,
                               .replayed = realtime->replayed};
    if (client->delay.component_count > 0) {
        stats.shown = client->delay.shown;
        stats.delay = (newest - stats.shown) * step;
    }
    uint64_t settled = net_settled_tick(client);
    if (settled != 0 && stats.tick > settled) {
        stats.lead = (double)(stats.tick - settled) * step;
    }
    return stats;
}
