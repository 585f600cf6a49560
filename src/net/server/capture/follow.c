#include "net/server/capture/follow.h"

#include "net/server/capture/subjects.h"
#include "net/server/core/peer.h"

static void restart(qn_server *server) {
    NET_FOR_PEERS(peer, server) {
        qn_net_peer_restart(peer);
    }
    for (uint32_t slot = 0; slot < server->subjects.capacity; slot++) {
        qn_net_subject_end(server, slot);
    }
    for (uint32_t i = 0; i < server->capture.resources.capacity; i++) {
        server->capture.resources.items[i] = 0;
    }
    server->capture.is_complete = false;
    server->capture.restarts++;
}

static bool is_same(const net_bytes *a, const net_bytes *b) {
    return a->count == b->count && (a->count == 0 || memcmp(a->items, b->items, a->count) == 0);
}

static bool select_anew(qn_server *server, const net_names *names) {
    qn_selection_desc desc = {(const char *)server->capture.filter.items, names->items};
    qn_selection *selection = qn_selection_create(server->world, &desc);
    if (selection == NULL) {
        return false;
    }
    restart(server);
    qn_selection_destroy(server->capture.selection);
    server->capture.selection = selection;
    return true;
}

bool qn_net_server_follow(qn_server *server) {
    bool is_current = server->capture.selection != NULL &&
                      server->types.schema.revision == qn_component_revision(server->world);
    return is_current || qn_net_server_describe(server);
}

bool qn_net_server_describe(qn_server *server) {
    qn_world *world = server->world;
    net_types *types = &server->types;
    qn_net_choose_naming(server);
    net_names names = {0};
    net_bytes description = {0};
    net_schema schema = {0};
    bool done = qn_net_describe(world, &types->names, &names, &description, &schema) &&
                qn_vector_reserve(world, &server->capture.resources, schema.items.count);
    // A registration that leaves the description as it was needs new plans, but is no news to
    // peers.
    if (done && !is_same(&description, &types->description)) {
        done = select_anew(server, &names);
    }
    qn_memory_free(world, (void *)names.items);
    if (!done) {
        qn_net_schema_clear(world, &schema);
        qn_memory_free(world, description.items);
        return false;
    }
    qn_net_schema_clear(world, &types->schema);
    qn_memory_free(world, types->description.items);
    types->schema = schema;
    types->description = description;
    return true;
}
