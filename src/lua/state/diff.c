#include "lua/state/diff.h"
#include "lua/call/arguments.h"
#include "lua/call/permissions.h"
#include "lua/call/results.h"
#include "lua/object/object.h"

#include <quoin/diff.h>

static const qn_lua_class writer_class;
static const qn_lua_class reader_class;

static int create_writer(lua_State *L, qn_lua_call *call) {
    (void)L;
    static const char *const keys[] = {"filter", "components", NULL};
    qn_lua_options(call, 2, keys);
    qn_selection_desc desc = {.filter = qn_lua_text_option(call, 2, "filter")};
    desc.components = qn_lua_names_option(call, 2, "components");
    qn_lua_object *writer = qn_lua_new_object(call, &writer_class, false);
    writer->handle = qn_diff_writer_create(call->world, &desc);
    return 1;
}

static int push_bytes(lua_State *L) {
    const qn_bytes *bytes = lua_touserdata(L, 1);
    lua_pushlstring(L, (const char *)bytes->data, bytes->length);
    return 1;
}

// A diff that Lua has no room for is lost, so the stream must restart.
static int write_diff(lua_State *L, qn_lua_call *call) {
    qn_lua_forbid_in_finaliser(call);
    qn_bytes diff;
    qn_diff_write(call->handle, &diff);
    lua_pushcfunction(L, push_bytes);
    lua_pushlightuserdata(L, &diff);
    if (lua_pcall(L, 1, 1, 0) != LUA_OK) {
        qn_diff_restart(call->handle);
        return lua_error(L);
    }
    return 1;
}

static int restart(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_diff_restart(call->handle);
    return 0;
}

static int create_reader(lua_State *L, qn_lua_call *call) {
    (void)L;
    static const char *const keys[] = {"max_bytes", "max_entities", NULL};
    qn_lua_options(call, 2, keys);
    qn_diff_reader_desc limits = {0};
    limits.max_bytes = qn_lua_count_option(call, 2, "max_bytes");
    limits.max_entities = qn_lua_count_option(call, 2, "max_entities");
    qn_lua_object *reader = qn_lua_new_object(call, &reader_class, false);
    reader->handle = qn_diff_reader_create(call->world, &limits);
    return 1;
}

static int apply(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_lua_guard_scenes(call);
    qn_diff_apply(call->handle, qn_lua_bytes(call, 2));
    return 0;
}

static int entity(lua_State *L, qn_lua_call *call) {
    qn_lua_push_entity(L, qn_diff_entity(call->handle, qn_lua_entity_or_null(call, 2)));
    return 1;
}

int qn_lua_diff_length(lua_State *L, qn_lua_call *call) {
    qn_bytes bytes = qn_lua_bytes(call, 1);
    size_t first = lua_isnoneornil(L, 2) ? 1 : qn_lua_count(call, 2, "a position");
    size_t length = 0;
    if (first >= 1 && first <= bytes.length) {
        size_t skipped = first - 1;
        length = qn_diff_length((qn_bytes){bytes.data + skipped, bytes.length - skipped});
    }
    if (length == 0) {
        lua_pushnil(L);
    } else {
        lua_pushinteger(L, (lua_Integer)length);
    }
    return 1;
}

static void destroy_writer(void *writer) {
    qn_diff_writer_destroy(writer);
}

static void destroy_reader(void *reader) {
    qn_diff_reader_destroy(reader);
}

static const qn_lua_method writer_methods[] = {
    {"write", write_diff}, {"restart", restart}, {NULL, NULL}};
static const qn_lua_method reader_methods[] = {{"apply", apply}, {"entity", entity}, {NULL, NULL}};

static const qn_lua_class writer_class = {
    .name = "quoin.DiffWriter",
    .methods = writer_methods,
    .closed = "the writer is closed",
    .destroy = destroy_writer,
};

static const qn_lua_class reader_class = {
    .name = "quoin.DiffReader",
    .methods = reader_methods,
    .closed = "the reader is closed",
    .destroy = destroy_reader,
};

const qn_lua_method qn_lua_diff_methods[] = {
    {"diff_writer", create_writer}, {"diff_reader", create_reader}, {NULL, NULL}};
