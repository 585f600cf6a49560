#include "lua/net/connection.h"
#include "lua/call/arguments.h"
#include "lua/call/results.h"
#include "lua/value/push.h"
#include "lua/write/values.h"

qn_peer_desc qn_lua_peer_options(qn_lua_call *call, int options) {
    qn_peer_desc desc = {0};
    desc.bytes_per_second = qn_lua_number_option(call, options, "bytes_per_second");
    desc.timeout = qn_lua_number_option(call, options, "timeout");
    return desc;
}

qn_value qn_lua_message(qn_lua_call *call, qn_delivery *delivery) {
    static const char *const keys[] = {"unreliable", NULL};
    qn_lua_options(call, 4, keys);
    *delivery = qn_lua_flag_option(call, 4, keys[0]) ? QN_SEND_UNRELIABLE : QN_SEND_RELIABLE;
    return qn_lua_value(call, 3, qn_lua_component(call, 2));
}

int qn_lua_push_datagrams(lua_State *L, qn_datagrams datagrams) {
    lua_createtable(L, (int)datagrams.count, 0);
    for (size_t i = 0; i < datagrams.count; i++) {
        lua_pushlstring(L, (const char *)datagrams.items[i].data, datagrams.items[i].length);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

// A malformed message has been dropped. It raises no error, or any client could end a script.
int qn_lua_push_message(qn_lua_call *call, const qn_value *message) {
    if (message != NULL || qn_last_error(call->world)->status == QN_ERROR_INVALID) {
        call->failures = 0;
    }
    if (message == NULL) {
        lua_pushnil(call->L);
        return 1;
    }
    const qn_component_info *info = qn_component_get_info(call->world, message->component);
    lua_pushstring(call->L, info->name);
    qn_lua_push_stable_value(call->L, info->type, message->data, false);
    return 2;
}

int qn_lua_push_net_stats(lua_State *L, qn_net_stats stats) {
    lua_createtable(L, 0, 12);
    qn_lua_put_text(L, "state", qn_net_state_name(stats.state));
    qn_lua_put_count(L, "connections", stats.connections);
    qn_lua_put_count(L, "undelivered", stats.undelivered);
    qn_lua_put_count(L, "tick", stats.tick);
    qn_lua_put_number(L, "round_trip", stats.round_trip);
    qn_lua_put_count(L, "bytes_sent", stats.bytes_sent);
    qn_lua_put_count(L, "bytes_received", stats.bytes_received);
    qn_lua_put_count(L, "datagrams_sent", stats.datagrams_sent);
    qn_lua_put_count(L, "datagrams_received", stats.datagrams_received);
    qn_lua_put_count(L, "datagrams_lost", stats.datagrams_lost);
    qn_lua_put_count(L, "entities", stats.entities);
    qn_lua_put_count(L, "backlog", stats.backlog);
    qn_lua_put_number(L, "link_rate", stats.link_rate);
    return 1;
}

int qn_lua_push_realtime_stats(lua_State *L, qn_realtime_stats stats) {
    lua_createtable(L, 0, 8);
    qn_lua_put_count(L, "tick", stats.tick);
    qn_lua_put_number(L, "shown", stats.shown);
    qn_lua_put_number(L, "delay", stats.delay);
    qn_lua_put_number(L, "lead", stats.lead);
    qn_lua_put_count(L, "replays", stats.replays);
    qn_lua_put_count(L, "replayed", stats.replayed);
    qn_lua_put_count(L, "buffered", stats.buffered);
    qn_lua_put_count(L, "missed", stats.missed);
    return 1;
}
