#include "lua/net/endpoint.h"
#include "lua/object/object.h"
#include "lua/runtime/memory.h"

qn_lua_endpoint *qn_lua_new_endpoint(qn_lua_call *call, const qn_lua_class *kind,
                                     void (*destroy)(qn_lua_endpoint *endpoint), bool child) {
    qn_lua_object *object = qn_lua_new_object(call, kind, false);
    qn_lua_endpoint *endpoint = qn_lua_resize(NULL, sizeof *endpoint, call->runtime);
    if (endpoint == NULL) {
        qn_lua_raise(call->L, "out of memory");
    }
    *endpoint = (qn_lua_endpoint){.destroy = destroy, .runtime = call->runtime};
    object->handle = endpoint;
    if (child) {
        endpoint->parent = call->handle;
        endpoint->next = endpoint->parent->first_child;
        endpoint->parent->first_child = endpoint;
        lua_pushvalue(call->L, 1);
        lua_setiuservalue(call->L, -2, 2);
    }
    return endpoint;
}

void qn_lua_close_endpoint(qn_lua_endpoint *endpoint) {
    while (endpoint->first_child != NULL) {
        qn_lua_close_endpoint(endpoint->first_child);
    }
    if (endpoint->native != NULL) {
        endpoint->destroy(endpoint);
        endpoint->native = NULL;
    }
    if (endpoint->parent != NULL) {
        qn_lua_endpoint **link = &endpoint->parent->first_child;
        while (*link != endpoint) {
            link = &(*link)->next;
        }
        *link = endpoint->next;
        endpoint->parent = NULL;
    }
}

void qn_lua_free_endpoint(void *endpoint) {
    qn_lua_close_endpoint(endpoint);
    qn_lua_resize(endpoint, 0, ((qn_lua_endpoint *)endpoint)->runtime);
}

// A finaliser's call could pull the datagrams or the message from under the one that it interrupts.
void *qn_lua_native(qn_lua_call *call) {
    const qn_lua_endpoint *endpoint = call->handle;
    qn_lua_forbid_in_finaliser(call);
    if (endpoint->native == NULL) {
        qn_lua_raise(call->L, "in '%s': %s", call->name,
                     endpoint->has_left ? "the peer has left" : "what it belongs to is closed");
    }
    return endpoint->native;
}
