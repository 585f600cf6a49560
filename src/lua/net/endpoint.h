// The handle of a server, a peer, a client or a transport. They form trees, as a peer ends with its
// server, and a script may still hold the object of one that has ended.
#ifndef QUOIN_LUA_NET_ENDPOINT_H
#define QUOIN_LUA_NET_ENDPOINT_H

#include "lua/object/class.h"

typedef struct qn_lua_endpoint {
    void *native; // the library's qn_server or the like; null once it has ended
    void (*destroy)(struct qn_lua_endpoint *endpoint);
    qn_lua_runtime *runtime;
    struct qn_lua_endpoint *parent;
    struct qn_lua_endpoint *first_child;
    struct qn_lua_endpoint *next;
    bool has_left; // of a transport's peer
} qn_lua_endpoint;

// Pushes an object, whose `native` the caller then makes. A `child` belongs to the object of the
// call, and keeps that alive.
qn_lua_endpoint *qn_lua_new_endpoint(qn_lua_call *call, const qn_lua_class *kind,
                                     void (*destroy)(qn_lua_endpoint *endpoint), bool child);

// Ends its children, and then itself.
void qn_lua_close_endpoint(qn_lua_endpoint *endpoint);

// The `destroy` of these classes.
void qn_lua_free_endpoint(void *endpoint);

// The `native` of the object whose method this is. Raises an error if it has ended.
void *qn_lua_native(qn_lua_call *call);

#endif
