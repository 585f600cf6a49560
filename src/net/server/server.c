#include "net/server/server.h"

#include <time.h>

static void restart(qn_server *server) {
    NET_FOR_PEERS(peer, server) {
        qn_net_peer_restart(peer);
    }
    for (uint32_t slot = 0; slot < server->subjects.capacity; slot++) {
        qn_net_subject_end(server, slot);
    }
    for (uint32_t i = 0; i < server->resources.capacity; i++) {
        server->resources.items[i] = 0;
    }
    server->is_captured = false;
}

static bool is_same(const net_bytes *a, const net_bytes *b) {
    return a->count == b->count && (a->count == 0 || memcmp(a->items, b->items, a->count) == 0);
}

qn_status qn_net_server_follow(qn_server *server) {
    qn_world *world = server->world;
    if (server->selection != NULL && server->schema.revision == qn_component_revision(world)) {
        return QN_OK;
    }
    net_names names = {0};
    net_bytes description = {0};
    net_schema schema = {0};
    bool done = qn_net_describe(world, &server->choice, &names, &description, &schema) == QN_OK &&
                net_reserve(world, &server->resources, schema.items.count);
    if (done && !is_same(&description, &server->description)) {
        qn_selection_desc desc = {(const char *)server->filter.items, names.items};
        qn_selection *selection = qn_selection_create(world, &desc);
        done = selection != NULL;
        if (done) {
            restart(server);
            qn_selection_destroy(server->selection);
            server->selection = selection;
        }
    }
    qn_net_schema_clear(world, done ? &server->schema : &schema);
    qn_net_free(world, done ? server->description.items : description.items);
    qn_net_free(world, (void *)names.items);
    if (done) {
        server->schema = schema;
        server->description = description;
    }
    return qn_net_status(world, done);
}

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

qn_server *qn_server_create(qn_world *world, const qn_server_desc *desc) {
    qn_server_desc given = desc != NULL ? *desc : (qn_server_desc){0};
    qn_server *server = qn_net_zeroed(world, sizeof *server);
    if (server == NULL) {
        return NULL;
    }
    qn_world_retain(world);
    server->world = world;
    server->id = given.id;
    server->first_peer_id = choose_first_peer_id(server);
    server->pool.world = world;
    if ((server->referrers = qn_referrers_create(world)) == NULL ||
        (given.filter != NULL &&
         !qn_net_append_bytes(world, &server->filter, given.filter, strlen(given.filter) + 1)) ||
        !qn_net_choose(world, &given, &server->choice) || qn_net_server_follow(server) != QN_OK) {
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
        net_release(&server->pool, server->subjects.items[slot].version);
        qn_net_free(world, server->subjects.items[slot].other_viewers.items);
    }
    qn_net_abandon_edits(server);
    qn_net_audiences_clear(server);
    qn_selection_destroy(server->selection);
    qn_net_choice_clear(world, &server->choice);
    qn_net_schema_clear(world, &server->schema);
    qn_net_pool_clear(&server->pool);
    qn_referrers_destroy(server->referrers);
    qn_id_map_free(world, &server->peers_by_id);
    qn_net_outbox_clear(world, &server->outbox);
    NET_FREE(world, server->filter.items, server->description.items, server->subjects.items,
             server->keys.items, server->resources.items, server->pending.items,
             (void *)server->peers.items, server->shared.items, server->encoded.items,
             server->tallies.items, server->cells.items, server->numbers.items, server->bytes.items,
             server->components.items, server->turns.items, server);
    qn_world_release(world);
}
