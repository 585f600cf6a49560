#include "lua/view/named.h"
#include "lua/call/arguments.h"
#include "lua/call/permissions.h"
#include "lua/value/push.h"

#include <string.h>

static void start_at(const qn_component_info *info, const void *value, qn_lua_viewed *at) {
    at->type = info->type;
    at->value = (char *)value;
    at->paths[0] = (qn_lua_path){.name = info->name};
    at->path = at->paths;
}

// Pushes the text up to the next dot, and returns where that ends.
static const char *push_name(lua_State *L, const char *text, const char *end) {
    const char *dot = memchr(text, '.', (size_t)(end - text));
    const char *name_end = dot != NULL ? dot : end;
    lua_pushlstring(L, text, (size_t)(name_end - text));
    return name_end;
}

void qn_lua_name_field(qn_lua_call *call, const char *text, size_t length,
                       qn_lua_named_field *field) {
    lua_State *L = call->L;
    const char *end = text + length;
    text = push_name(L, text, end);
    const qn_component_info *info = qn_lua_component(call, -1);
    lua_pop(L, 1);
    if (info->is.relation) {
        qn_lua_raise(L, "in '%s': %s is a relation, and not a component", call->name, info->name);
    }
    *field = (qn_lua_named_field){.info = info, .component_size = info->type->size};

    // The defaults stand in for a value, of which only the addresses matter.
    qn_lua_viewed at;
    start_at(info, info->type->defaults, &at);
    while (text != end) {
        if (at.type->kind != QN_KIND_STRUCT) {
            qn_lua_raise_at(L, at.path, "it is not a struct, so it has no fields");
        }
        text = push_name(L, text + 1, end);
        const qn_field *found = qn_lua_field(L, -1, at.type, at.path);
        lua_pop(L, 1);
        size_t member = (size_t)(found - at.type->fields);
        assert(field->depth < QN_COUNT_OF(field->members) && member <= UINT16_MAX);
        field->members[field->depth++] = (uint16_t)member;
        field->offset += (uint32_t)found->offset;
        qn_lua_descend(&at, member);
    }
    if (qn_lua_is_composite(at.type)) {
        qn_lua_raise_at(L, at.path,
                        "'%s' needs a field with a single value, as in \"Health.hp\", and not a "
                        "struct, an array or a list",
                        call->name);
    }
    field->size = (uint32_t)at.type->size;
    field->kind = at.type->enumerators != NULL ? QN_KIND_ENUM : at.type->kind;
    field->kind_to_store = qn_lua_is_freely_writable(call, info) ? field->kind : QN_KIND_STRUCT;
}

void qn_lua_resolve_named(const qn_lua_named_field *field, const void *value, qn_lua_viewed *at) {
    start_at(field->info, value, at);
    for (uint32_t i = 0; i < field->depth; i++) {
        qn_lua_descend(at, field->members[i]);
    }
}
