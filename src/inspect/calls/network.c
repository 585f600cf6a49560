// The call that gives the traffic of each connection and component.
#include "inspect/calls/calls.h"

// `peer` is null for the client.
static json_t *describe_connection(qn_call *call, const qn_peer *peer) {
    qn_reply *reply = call->reply;
    qn_net_stats stats =
        peer != NULL ? qn_peer_get_stats(peer) : qn_client_get_stats(call->inspector->client);
    json_t *row = json_object();
    qn_reply_set(reply, row, "to", qn_reply_text(reply, peer != NULL ? "client" : "server"));
    qn_reply_set(reply, row, "number", qn_reply_count(stats.number));
    qn_reply_set(reply, row, "state", qn_reply_text(reply, qn_net_state_name(stats.state)));
    qn_reply_set(reply, row, "round_trip", qn_reply_real(reply, stats.round_trip));
    qn_reply_set(reply, row, "entities", qn_reply_count(stats.entities));
    qn_reply_set(reply, row, "backlog", qn_reply_count(stats.backlog));
    qn_reply_set(reply, row, "bytes_sent", qn_reply_count(stats.bytes_sent));
    qn_reply_set(reply, row, "bytes_received", qn_reply_count(stats.bytes_received));
    qn_reply_set(reply, row, "datagrams_sent", qn_reply_count(stats.datagrams_sent));
    qn_reply_set(reply, row, "datagrams_lost", qn_reply_count(stats.datagrams_lost));
    return row;
}

void qn_call_network(qn_call *call) {
    const qn_server *server = call->inspector->server;
    const qn_client *client = call->inspector->client;
    qn_reply *reply = call->reply;
    qn_window window = qn_call_window(call);
    size_t peer_count = qn_server_peers(server, NULL, 0);
    // The client comes last, as a null.
    qn_peer **peers = qn_call_take(call, peer_count + 1, sizeof *peers);
    if (peers == NULL) {
        return;
    }
    qn_server_peers(server, peers, peer_count);
    size_t total = peer_count + (client != NULL);
    qn_reply_add(reply, "networked", json_boolean(server != NULL || client != NULL));
    qn_reply_add(reply, "total", qn_reply_count(total));
    json_t *rows = json_array();
    for (size_t i = window.first; i < QN_MIN(window.end, total); i++) {
        qn_reply_append(reply, rows, describe_connection(call, peers[i]));
    }
    qn_reply_add(reply, "rows", rows);
    json_t *components = json_object();
    const qn_component_info *info = NULL;
    for (size_t i = 0; (info = qn_component_at(call->world, i)) != NULL; i++) {
        uint64_t bytes = qn_client_component_bytes(client, info->component);
        for (size_t j = 0; j < peer_count; j++) {
            bytes += qn_peer_component_bytes(peers[j], info->component);
        }
        if (bytes > 0) {
            qn_reply_set(reply, components, info->name, qn_reply_count(bytes));
        }
    }
    qn_reply_add(reply, "components", components);
}
