// A scalar field that a script names in text, as in "Transform.position.x".
#ifndef QUOIN_LUA_VIEW_NAMED_H
#define QUOIN_LUA_VIEW_NAMED_H

#include "lua/view/resolve.h"

// It holds until the component is migrated.
typedef struct qn_lua_named_field {
    const qn_component_info *info;
    size_t component_size;
    uint32_t offset; // in the component
    uint32_t size;
    qn_kind kind;
    qn_kind kind_to_store; // for qn_lua_store_plain: the same, unless writing takes a permission
    uint32_t depth;
    uint16_t members[QN_MAX_TYPE_DEPTH + 1]; // the way down to it
} qn_lua_named_field;

// Raises an error unless the text names a scalar within a component's structs.
void qn_lua_name_field(qn_lua_call *call, const char *text, size_t length,
                       qn_lua_named_field *field);

// Finds the field's type and path, and its place in a value of the component.
void qn_lua_resolve_named(const qn_lua_named_field *field, const void *value, qn_lua_viewed *at);

#endif
