#include "lua/net/net.h"
#include "lua/value/value.h"

qn_lua_end *qn_lua_new_end(qn_lua_call *call, const qn_lua_class *kind,
                           void (*destroy)(qn_lua_end *end), bool child) {
    qn_lua_object *object = qn_lua_new_object(call, kind, false);
    qn_lua_end *end = qn_lua_resize(NULL, sizeof *end, call->runtime);
    if (end == NULL) {
        qn_lua_raise(call->L, "out of memory");
    }
    *end = (qn_lua_end){.destroy = destroy, .runtime = call->runtime};
    object->handle = end;
    if (child) {
        end->parent = call->handle;
        end->next = end->parent->first_child;
        end->parent->first_child = end;
        lua_pushvalue(call->L, 1);
        lua_setiuservalue(call->L, -2, 2);
    }
    return end;
}

void qn_lua_finish_end(qn_lua_end *end) {
    while (end->first_child != NULL) {
        qn_lua_finish_end(end->first_child);
    }
    if (end->thing != NULL) {
        end->destroy(end);
        end->thing = NULL;
    }
    if (end->parent != NULL) {
        qn_lua_end **place = &end->parent->first_child;
        while (*place != end) {
            place = &(*place)->next;
        }
        *place = end->next;
        end->parent = NULL;
    }
}

void qn_lua_free_end(void *end) {
    qn_lua_finish_end(end);
    qn_lua_resize(end, 0, ((qn_lua_end *)end)->runtime);
}

// A finaliser's call could pull the datagrams or the message from under the one that it interrupts.
void *qn_lua_thing(qn_lua_call *call) {
    const qn_lua_end *end = call->handle;
    qn_lua_need_turn(call);
    if (end->thing == NULL) {
        qn_lua_raise(call->L, "in '%s': %s", call->name,
                     end->has_left ? "the peer has left" : "what it belongs to is closed");
    }
    return end->thing;
}

double qn_lua_number_option(qn_lua_call *call, int options, const char *name) {
    if (!qn_lua_option(call->L, options, name)) {
        return 0;
    }
    double number = qn_lua_number(call, -1, "a number");
    lua_pop(call->L, 1);
    return number;
}

uint32_t qn_lua_small_count(qn_lua_call *call, int index, const char *what) {
    size_t count = qn_lua_count(call, index, what);
    if (count > UINT32_MAX) {
        qn_lua_refuse(call, index, what);
    }
    return (uint32_t)count;
}

uint32_t qn_lua_small_option(qn_lua_call *call, int options, const char *name) {
    if (!qn_lua_option(call->L, options, name)) {
        return 0;
    }
    uint32_t count = qn_lua_small_count(call, -1, "a count below 2^32");
    lua_pop(call->L, 1);
    return count;
}

uint64_t qn_lua_bits(qn_lua_call *call, int index, const char *what) {
    if (!lua_isinteger(call->L, index)) {
        qn_lua_refuse(call, index, what);
    }
    return (uint64_t)lua_tointeger(call->L, index);
}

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
    qn_lua_push_fixed(call->L, info->type, message->data, false);
    return 2;
}

int qn_lua_push_net_stats(lua_State *L, qn_net_stats stats) {
    lua_createtable(L, 0, 11);
    qn_lua_put_text(L, "state", qn_net_state_name(stats.state));
    qn_lua_put_count(L, "connections", stats.connections);
    qn_lua_put_count(L, "tick", stats.tick);
    lua_pushnumber(L, stats.round_trip);
    lua_setfield(L, -2, "round_trip");
    qn_lua_put_count(L, "bytes_sent", stats.bytes_sent);
    qn_lua_put_count(L, "bytes_received", stats.bytes_received);
    qn_lua_put_count(L, "datagrams_sent", stats.datagrams_sent);
    qn_lua_put_count(L, "datagrams_received", stats.datagrams_received);
    qn_lua_put_count(L, "datagrams_lost", stats.datagrams_lost);
    qn_lua_put_count(L, "entities", stats.entities);
    qn_lua_put_count(L, "backlog", stats.backlog);
    return 1;
}
