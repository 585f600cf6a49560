#include "lua/call/arguments.h"
#include "lua/mod/rights.h"

#include <quoin/audience.h>

#include <string.h>

void qn_lua_raise_expected(qn_lua_call *call, int index, const char *what) {
    lua_State *L = call->L;
    const char *found = luaL_typename(L, index);
    if (lua_type(L, index) == LUA_TNUMBER) {
        lua_pushvalue(L, index);
        found = lua_tostring(L, -1);
    }
    qn_lua_raise(L, "in '%s': expected %s, not %s", call->name, what, found);
}

const char *qn_lua_text(qn_lua_call *call, int index, const char *what) {
    if (lua_type(call->L, index) != LUA_TSTRING) {
        qn_lua_raise_expected(call, index, what);
    }
    size_t length = 0;
    const char *text = lua_tolstring(call->L, index, &length);
    if (strlen(text) != length) {
        qn_lua_raise(call->L, "in '%s': %s cannot hold a zero byte", call->name, what);
    }
    return text;
}

qn_bytes qn_lua_bytes(qn_lua_call *call, int index) {
    if (lua_type(call->L, index) != LUA_TSTRING) {
        qn_lua_raise_expected(call, index, "a string of bytes");
    }
    qn_bytes bytes;
    bytes.data = (const uint8_t *)lua_tolstring(call->L, index, &bytes.length);
    return bytes;
}

const char *const *qn_lua_names_option(qn_lua_call *call, int index, const char *key) {
    if (!qn_lua_option(call->L, index, key)) {
        return NULL;
    }
    size_t count = qn_lua_list(call, -1, "a list of components");
    const char **names = (const char **)qn_lua_scratch(call, count + 1, sizeof *names, NULL);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(call->L, -1, (lua_Integer)i + 1);
        names[i] = qn_lua_text(call, -1, "a component's name");
        lua_pop(call->L, 1);
    }
    return names;
}

qn_entity qn_lua_entity(qn_lua_call *call, int index) {
    if (!lua_isinteger(call->L, index)) {
        qn_lua_raise_expected(call, index, "an entity");
    }
    return (qn_entity)lua_tointeger(call->L, index);
}

qn_entity qn_lua_entity_or_null(qn_lua_call *call, int index) {
    return lua_toboolean(call->L, index) ? qn_lua_entity(call, index) : 0;
}

size_t qn_lua_count(qn_lua_call *call, int index, const char *what) {
    int whole = 0;
    lua_Integer count = lua_tointegerx(call->L, index, &whole);
    if (lua_type(call->L, index) != LUA_TNUMBER || !whole || count < 0 ||
        (lua_Unsigned)count > SIZE_MAX) {
        qn_lua_raise_expected(call, index, what);
    }
    return (size_t)count;
}

uint32_t qn_lua_u32(qn_lua_call *call, int index, const char *what) {
    size_t count = qn_lua_count(call, index, what);
    if (count > UINT32_MAX) {
        qn_lua_raise_expected(call, index, what);
    }
    return (uint32_t)count;
}

uint64_t qn_lua_u64(qn_lua_call *call, int index, const char *what) {
    if (!lua_isinteger(call->L, index)) {
        qn_lua_raise_expected(call, index, what);
    }
    return (uint64_t)lua_tointeger(call->L, index);
}

double qn_lua_number(qn_lua_call *call, int index, const char *what) {
    if (lua_type(call->L, index) != LUA_TNUMBER) {
        qn_lua_raise_expected(call, index, what);
    }
    return lua_tonumber(call->L, index);
}

bool qn_lua_boolean(qn_lua_call *call, int index) {
    if (!lua_isboolean(call->L, index)) {
        qn_lua_raise_expected(call, index, "true or false");
    }
    return lua_toboolean(call->L, index);
}

void qn_lua_need_function(qn_lua_call *call, int index) {
    if (!lua_isfunction(call->L, index)) {
        qn_lua_raise_expected(call, index, "a function");
    }
}

// A script cannot register a component of <quoin/audience.h> with its C type, so each is
// registered when a script first names it.
static void register_net_type(qn_lua_call *call, const char *name) {
    const qn_type *types[] = {QN_TYPE(NetGroup), QN_TYPE(NetOwner), QN_TYPE(NetVisibility),
                              QN_TYPE(NetSight)};
    qn_component component = qn_component_id(name, strlen(name));
    for (size_t i = 0; i < QN_COUNT_OF(types); i++) {
        if (strcmp(name, types[i]->name) == 0 &&
            qn_component_get_info(call->world, component) == NULL) {
            qn_lua_forbid_in_finaliser(call);
            qn_component_register(call->world,
                                  &(qn_component_desc){.type = types[i], .is.sparse = true});
            qn_lua_check(call);
        }
    }
}

const qn_component_info *qn_lua_component(qn_lua_call *call, int index) {
    const char *name = qn_lua_text(call, index, "a component's name");
    if (call->runtime->mod != NULL) {
        qn_mod_need_read(call, name);
    }
    if (strncmp(name, "Net", 3) == 0) {
        register_net_type(call, name);
    }
    const qn_component_info *info = qn_component_find(call->world, name, strlen(name));
    if (info == NULL) {
        qn_lua_raise(call->L, "%s", call->message);
    }
    return info;
}

qn_scalar qn_lua_scalar(qn_lua_call *call, int index) {
    lua_State *L = call->L;
    switch (lua_type(L, index)) {
    case LUA_TNONE:
    case LUA_TNIL:
        return (qn_scalar){.kind = QN_SCALAR_NULL};
    case LUA_TBOOLEAN:
        return qn_scalar_bool(lua_toboolean(L, index));
    case LUA_TNUMBER:
        return lua_isinteger(L, index) ? qn_scalar_int(lua_tointeger(L, index))
                                       : qn_scalar_real(lua_tonumber(L, index));
    case LUA_TSTRING:
        return qn_scalar_string(qn_lua_text(call, index, "a string"));
    default:
        qn_lua_raise_expected(call, index, "a boolean, a number, a string or nil");
    }
}

size_t qn_lua_key_count(lua_State *L, int table) {
    table = lua_absindex(L, table);
    size_t count = 0;
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
        count++;
    }
    return count;
}

size_t qn_lua_list_length(lua_State *L, int index) {
    if (!lua_istable(L, index)) {
        return SIZE_MAX;
    }
    index = lua_absindex(L, index);
    lua_Unsigned length = lua_rawlen(L, index);
    lua_Unsigned keys = 0;
    for (lua_pushnil(L); lua_next(L, index); keys++) {
        lua_pop(L, 1);
        if (!lua_isinteger(L, -1) || (lua_Unsigned)lua_tointeger(L, -1) - 1 >= length) {
            lua_pop(L, 1);
            return SIZE_MAX;
        }
    }
    return keys == length ? (size_t)length : SIZE_MAX;
}

size_t qn_lua_list(qn_lua_call *call, int index, const char *what) {
    size_t length = qn_lua_list_length(call->L, index);
    if (length == SIZE_MAX && lua_istable(call->L, index)) {
        qn_lua_raise(call->L, "in '%s': expected %s, not a table with gaps or other keys",
                     call->name, what);
    }
    if (length == SIZE_MAX) {
        qn_lua_raise_expected(call, index, what);
    }
    return length;
}

qn_entity *qn_lua_entities(qn_lua_call *call, int index, size_t *count) {
    *count = qn_lua_list(call, index, "a list of entities");
    qn_entity *entities = qn_lua_scratch(call, *count, sizeof *entities, NULL);
    for (size_t i = 0; i < *count; i++) {
        lua_rawgeti(call->L, index, (lua_Integer)i + 1);
        entities[i] = qn_lua_entity(call, -1);
        lua_pop(call->L, 1);
    }
    return entities;
}

static void check_option_name(lua_State *L, const char *name, const char *const *known) {
    qn_suggestion search = {.wanted = name, .length = strlen(name)};
    for (const char *const *option = known; *option != NULL; option++) {
        if (strcmp(*option, name) == 0) {
            return;
        }
        qn_suggestion_offer(&search, *option);
    }
    qn_lua_raise_unknown(L, "option", &search);
}

void qn_lua_options(qn_lua_call *call, int index, const char *const *known) {
    lua_State *L = call->L;
    if (lua_gettop(L) < index) {
        lua_settop(L, index);
    }
    if (lua_isnil(L, index)) {
        return;
    }
    if (!lua_istable(L, index)) {
        qn_lua_raise_expected(call, index, "a table of options");
    }
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        check_option_name(L, qn_lua_text(call, -2, "an option's name"), known);
    }
}

bool qn_lua_option(lua_State *L, int options, const char *name) {
    if (!lua_istable(L, options)) {
        return false;
    }
    options = lua_absindex(L, options);
    lua_pushstring(L, name);
    if (lua_rawget(L, options) == LUA_TNIL) {
        lua_pop(L, 1);
        return false;
    }
    return true;
}

bool qn_lua_flag_option(qn_lua_call *call, int options, const char *name) {
    if (!qn_lua_option(call->L, options, name)) {
        return false;
    }
    if (!lua_isboolean(call->L, -1)) {
        qn_lua_raise(call->L, "in '%s': the option '%s' is true or false", call->name, name);
    }
    bool flag = lua_toboolean(call->L, -1);
    lua_pop(call->L, 1);
    return flag;
}

const char *qn_lua_text_option(qn_lua_call *call, int options, const char *name) {
    if (!qn_lua_option(call->L, options, name)) {
        return NULL;
    }
    if (lua_type(call->L, -1) != LUA_TSTRING) {
        qn_lua_raise(call->L, "in '%s': the option '%s' is a string", call->name, name);
    }
    const char *text = qn_lua_text(call, -1, "an option");
    lua_pop(call->L, 1);
    return text;
}

double qn_lua_number_option(qn_lua_call *call, int options, const char *name) {
    if (!qn_lua_option(call->L, options, name)) {
        return 0;
    }
    double number = qn_lua_number(call, -1, "a number");
    lua_pop(call->L, 1);
    return number;
}

size_t qn_lua_count_option(qn_lua_call *call, int options, const char *name) {
    if (!qn_lua_option(call->L, options, name)) {
        return 0;
    }
    size_t count = qn_lua_count(call, -1, "a count");
    lua_pop(call->L, 1);
    return count;
}

uint32_t qn_lua_u32_option(qn_lua_call *call, int options, const char *name) {
    if (!qn_lua_option(call->L, options, name)) {
        return 0;
    }
    uint32_t count = qn_lua_u32(call, -1, "a count below 2^32");
    lua_pop(call->L, 1);
    return count;
}
