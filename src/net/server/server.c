// Making and destroying a server.
#include "net/server/core/server.h"
#include "net/server/audience/read.h"
#include "net/server/audience/sight.h"
#include "net/server/audience/write.h"
#include "net/server/capture/follow.h"
#include "net/server/realtime/declare.h"
#include "sdk/shard.h"

#include <time.h>

// Snapshots outlive a run and hold peers' ids, so a mere count would hand one peer's entities to
// another. The ids are never sent, and need only differ. They lie from 2^62 up, clear of the small
// numbers that a game may choose.
static uint64_t choose_first_peer_id(const qn_server *server) {
    struct timespec now = {0};
    (void)timespec_get(&now, TIME_UTC);
    uint64_t unique[] = {(uint64_t)now.tv_sec, (uint64_t)now.tv_nsec, (uintptr_t)server};
    uint64_t hash = qn_component_id((const char *)unique, sizeof unique).id;
    return UINT64_C(1) << 62 | hash >> 3;
}

static bool choose_naming(qn_server *server, const qn_server_desc *desc) {
    if (desc->naming != QN_NAMING_AUTO && desc->naming != QN_NAMING_ALIASES &&
        desc->naming != QN_NAMING_HANDLES) {
        qn_fail(server->world, QN_ERROR_INVALID, "there is no such naming");
        return false;
    }
    server->naming = desc->naming;
    if (desc->naming == QN_NAMING_AUTO && desc->space != NULL) {
        server->naming = QN_NAMING_ALIASES;
    }
    return desc->naming == QN_NAMING_HANDLES || qn_net_births_open(server->world, &server->births);
}

static bool set_up(qn_server *server, const qn_server_desc *desc) {
    const qn_world *world = server->world;
    server->referrers = qn_referrers_create(world);
    if (server->referrers == NULL || !choose_naming(server, desc) ||
        !qn_net_sight_open(server, desc)) {
        return false;
    }
    if (desc->filter != NULL && !qn_net_append_bytes(world, &server->capture.filter, desc->filter,
                                                     strlen(desc->filter) + 1)) {
        return false;
    }
    return qn_net_type_names_copy(world, desc, &server->types.names) &&
           qn_net_server_follow(server);
}

qn_server *qn_server_create(qn_world *world, const qn_server_desc *desc) {
    if (qn_need_whole(world, "create a server") != QN_OK) {
        return NULL;
    }
    qn_server_desc given = desc != NULL ? *desc : (qn_server_desc){0};
    qn_server *server = qn_memory_zeroed(world, sizeof *server);
    if (server == NULL) {
        return NULL;
    }
    qn_world_retain(world);
    server->world = world;
    server->id = given.id;
    server->peers.first_id = choose_first_peer_id(server);
    server->pool.world = world;
    server->encoder.world = world;
    server->encoder.schema = &server->types.schema;
    if (!set_up(server, &given)) {
        qn_server_destroy(server);
        return NULL;
    }
    return server;
}

void qn_server_retain(qn_server *server) {
    if (server != NULL) {
        server->retainers++;
    }
}

static void clear_capture(const qn_world *world, net_capture *capture) {
    qn_selection_destroy(capture->selection);
    qn_memory_free(world, capture->filter.items);
    qn_memory_free(world, capture->resources.items);
    qn_memory_free(world, capture->pending.items);
    qn_memory_free(world, capture->components.items);
    qn_memory_free(world, capture->items.items);
}

static void clear_scratch(const qn_world *world, net_scratch *scratch) {
    qn_net_outbox_clear(world, &scratch->outbox);
    qn_memory_free(world, scratch->cells.items);
    qn_memory_free(world, scratch->bytes.items);
    qn_memory_free(world, scratch->ranking.items);
    qn_memory_free(world, scratch->numbers.items);
    qn_memory_free(world, scratch->newcomers.items);
}

void qn_server_destroy(qn_server *server) {
    if (server == NULL) {
        return;
    }
    if (server->retainers > 0) {
        server->retainers--;
        return;
    }
    const qn_world *world = server->world;
    NET_FOR_PEERS(peer, server) {
        qn_peer_destroy(peer);
    }
    for (uint32_t slot = 0; slot < server->subjects.capacity; slot++) {
        net_release(&server->pool, net_subject_at(server, slot)->version);
        qn_memory_free(world, net_subject_at(server, slot)->other_viewers.items);
    }
    qn_net_server_undeclare(server);
    qn_net_abandon_edits(server);
    qn_net_audiences_clear(server);
    qn_net_sight_close(server);
    qn_net_births_close(world, &server->births);
    // Every version has been let go of by now.
    assert(server->pool.bytes == 0);
    qn_net_pool_clear(&server->pool);
    clear_capture(world, &server->capture);
    clear_scratch(world, &server->scratch);
    qn_net_types_clear(world, &server->types);
    qn_net_encoder_clear(&server->encoder);
    qn_referrers_destroy(server->referrers);
    qn_id_map_free(world, &server->peers.by_id);
    qn_memory_free(world, server->subjects.items);
    qn_memory_free(world, server->keys.items);
    qn_memory_free(world, (void *)server->peers.list.items);
    qn_memory_free(world, server);
    qn_world_release(world);
}
