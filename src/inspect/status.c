// The calls about the world as a whole: its state, schedules, memory and traffic.
#include "inspect/call.h"

#include <stdlib.h>
#include <string.h>

void qn_call_state(qn_call *call) {
    const qn_inspector *inspector = call->inspector;
    qn_reply *reply = call->reply;
    qn_world_stats stats = qn_world_get_stats(call->world);
    qn_reply_text(reply, "title", inspector->title);
    qn_reply_flag(reply, "can_pause", inspector->can_pause);
    qn_reply_flag(reply, "paused", inspector->is_paused);
    qn_reply_count(reply, "steps", inspector->steps);
    qn_reply_count(reply, "entities", stats.entities);
    qn_reply_count(reply, "tables", stats.tables);
    qn_reply_count(reply, "links", stats.links);
    qn_reply_count(reply, "revision", qn_component_revision(call->world));
    qn_reply_count(reply, "reloads", inspector->reload.number);
    qn_reply_flag(reply, "reload_failed", inspector->reload.failed);
}

void qn_call_pause(qn_call *call) {
    call->inspector->is_paused = true;
}

void qn_call_resume(qn_call *call) {
    call->inspector->is_paused = false;
    call->inspector->steps_granted = 0;
}

void qn_call_step(qn_call *call) {
    call->inspector->is_paused = true;
    call->inspector->steps_granted++;
}

static void write_words(qn_reply *reply, const char *key, const char *const *words) {
    qn_reply_open(reply, key, "[");
    for (; *words != NULL; words++) {
        qn_reply_text(reply, NULL, *words);
    }
    qn_reply_close(reply, "]");
}

typedef struct graph {
    qn_reply *reply;
    const char *closing; // of the system before, whose waits were still to come
} graph;

static void write_system(const qn_schedule_node *node, void *context) {
    graph *so_far = context;
    qn_reply *reply = so_far->reply;
    qn_reply_close(reply, so_far->closing);
    qn_reply_open(reply, NULL, "{");
    qn_reply_text(reply, "name", node->system.name);
    qn_reply_count(reply, "segment", node->segment);
    qn_reply_count(reply, "wave", node->wave);
    qn_reply_count(reply, "runs", node->system.runs);
    qn_reply_real(reply, "last_seconds", node->system.last_seconds);
    qn_reply_real(reply, "total_seconds", node->system.total_seconds);
    write_words(reply, "traits", node->traits);
    write_words(reply, "queries", node->queries);
    qn_reply_text(reply, "when", node->when);
    qn_reply_open(reply, "waits", "[");
    so_far->closing = "]}";
}

static void write_wait(const char *earlier, const char *reason, void *context) {
    qn_reply *reply = ((graph *)context)->reply;
    qn_reply_open(reply, NULL, "{");
    qn_reply_text(reply, "for", earlier);
    qn_reply_text(reply, "reason", reason);
    qn_reply_close(reply, "}");
}

static bool is_first_of(const qn_world *world, const char *schedule, size_t index) {
    qn_system_info other;
    while (index > 0 && qn_system_at(world, --index, &other)) {
        if (schedule == NULL || other.schedule == NULL ? schedule == other.schedule
                                                       : strcmp(schedule, other.schedule) == 0) {
            return false;
        }
    }
    return true;
}

void qn_call_schedules(qn_call *call) {
    qn_reply *reply = call->reply;
    qn_system_info system;
    qn_reply_open(reply, "schedules", "[");
    for (size_t i = 0; qn_system_at(call->world, i, &system); i++) {
        if (is_first_of(call->world, system.schedule, i)) {
            graph so_far = {reply, ""};
            qn_reply_open(reply, NULL, "{");
            qn_reply_text(reply, "name", system.schedule);
            qn_reply_open(reply, "systems", "[");
            qn_schedule_visit(call->world, system.schedule,
                              &(qn_schedule_visitor){write_system, write_wait, &so_far});
            qn_reply_close(reply, so_far.closing);
            qn_reply_close(reply, "]}");
        }
    }
    qn_reply_close(reply, "]");
}

typedef struct ranked {
    size_t bytes;
    size_t index;
} ranked;

static int largest_first(const void *a, const void *b) {
    const ranked *first = a;
    const ranked *second = b;
    return first->bytes != second->bytes ? (first->bytes < second->bytes ? 1 : -1)
                                         : (first->index > second->index ? 1 : -1);
}

void qn_call_memory(qn_call *call) {
    static const char *const kinds[] = {
        [QN_STORAGE_TABLE] = "table", [QN_STORAGE_SPARSE] = "sparse", [QN_STORAGE_LINKS] = "links"};
    qn_reply *reply = call->reply;
    qn_window window = qn_call_window(call);
    size_t capacity = 0;
    qn_component *components = qn_call_borrow_components(call, &capacity);
    size_t most = qn_world_get_stats(call->world).tables + capacity + 1;
    ranked *order = qn_call_borrow(call, most, sizeof *order);
    if (components == NULL || order == NULL) {
        return;
    }
    qn_storage_info info;
    size_t total = 0;
    size_t bytes = 0;
    for (; total < most && qn_storage_at(call->world, total, &info, NULL, 0); total++) {
        order[total] = (ranked){info.bytes, total};
        bytes += info.bytes;
    }
    qsort(order, total, sizeof *order, largest_first);
    qn_reply_count(reply, "total", total);
    qn_reply_count(reply, "bytes", bytes);
    qn_reply_open(reply, "rows", "[");
    for (size_t i = window.first; i < window.end && i < total; i++) {
        qn_storage_at(call->world, order[i].index, &info, components, capacity);
        qn_reply_open(reply, NULL, "{");
        qn_reply_text(reply, "kind", kinds[info.kind]);
        qn_reply_count(reply, "count", info.count);
        qn_reply_count(reply, "capacity", info.capacity);
        qn_reply_count(reply, "bytes", info.bytes);
        qn_reply_open(reply, "components", "[");
        for (size_t j = 0; j < info.component_count; j++) {
            qn_reply_text(reply, NULL, qn_component_get_info(call->world, components[j])->name);
        }
        qn_reply_close(reply, "]}");
    }
    qn_reply_close(reply, "]");
}

// `peer` is null for the client.
static void write_connection(qn_call *call, const qn_peer *peer) {
    qn_reply *reply = call->reply;
    qn_net_stats stats =
        peer != NULL ? qn_peer_get_stats(peer) : qn_client_get_stats(call->inspector->client);
    qn_reply_open(reply, NULL, "{");
    qn_reply_text(reply, "to", peer != NULL ? "client" : "server");
    qn_reply_text(reply, "state", qn_net_state_name(stats.state));
    qn_reply_real(reply, "round_trip", stats.round_trip);
    qn_reply_count(reply, "entities", stats.entities);
    qn_reply_count(reply, "backlog", stats.backlog);
    qn_reply_count(reply, "bytes_sent", stats.bytes_sent);
    qn_reply_count(reply, "bytes_received", stats.bytes_received);
    qn_reply_count(reply, "datagrams_sent", stats.datagrams_sent);
    qn_reply_count(reply, "datagrams_lost", stats.datagrams_lost);
    qn_reply_close(reply, "}");
}

void qn_call_network(qn_call *call) {
    const qn_server *server = call->inspector->server;
    const qn_client *client = call->inspector->client;
    qn_reply *reply = call->reply;
    qn_window window = qn_call_window(call);
    size_t peer_count = qn_server_peers(server, NULL, 0);
    // The client comes last, as a null.
    qn_peer **peers = qn_call_borrow(call, peer_count + 1, sizeof *peers);
    if (peers == NULL) {
        return;
    }
    qn_server_peers(server, peers, peer_count);
    size_t total = peer_count + (client != NULL);
    qn_reply_flag(reply, "networked", server != NULL || client != NULL);
    qn_reply_count(reply, "total", total);
    qn_reply_open(reply, "rows", "[");
    for (size_t i = window.first; i < window.end && i < total; i++) {
        write_connection(call, peers[i]);
    }
    qn_reply_close(reply, "]");
    qn_reply_open(reply, "components", "{");
    const qn_component_info *info = NULL;
    for (size_t i = 0; (info = qn_component_at(call->world, i)) != NULL; i++) {
        uint64_t bytes = qn_client_component_bytes(client, info->component);
        for (size_t j = 0; j < peer_count; j++) {
            bytes += qn_peer_component_bytes(peers[j], info->component);
        }
        if (bytes > 0) {
            qn_reply_count(reply, info->name, bytes);
        }
    }
    qn_reply_close(reply, "}");
}
