// Whole values of flat components, which need neither scratch memory nor the library to convert.
#ifndef QUOIN_LUA_VIEW_FLAT_H
#define QUOIN_LUA_VIEW_FLAT_H

#include "lua/view/layout.h"

typedef struct qn_lua_flat_value {
    _Alignas(QN_MAX_TYPE_ALIGN) char bytes[QN_LUA_MAX_FLAT_SIZE];
} qn_lua_flat_value;

// Makes a value from the one at `index`, which is not relative to the top. It returns false for all
// that does not plainly fit, which is left to qn_lua_read_value. It raises no error, and lets no
// finaliser run.
bool qn_lua_read_flat(lua_State *L, int index, const qn_lua_layout *layout,
                      qn_lua_flat_value *value);

// Pushes a table of the value. Finalisers may run, so the layout must be on the stack.
void qn_lua_push_flat(lua_State *L, const qn_lua_layout *layout, const qn_lua_flat_value *value);

#endif
