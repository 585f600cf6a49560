#include "lua/query/summary.h"
#include "lua/call/arguments.h"
#include "lua/value/push.h"

static void destroy_summary(qn_world *world, void *memory) {
    (void)world;
    qn_summary_destroy(*(qn_summary **)memory);
}

static void push_cell(lua_State *L, const qn_summary_column *column, qn_scalar cell) {
    // A field of the type u64 wraps around into Lua's integers, but a sum must not turn negative.
    if (cell.kind == QN_SCALAR_UINT && column->kind != QN_KIND_U64) {
        lua_pushnumber(L, (lua_Number)cell.as.natural);
    } else {
        qn_lua_push_scalar(L, cell, false);
    }
}

// Each cell is there by its position, and by its label.
static void push_row(lua_State *L, const qn_summary *summary, size_t row) {
    size_t count = 0;
    const qn_summary_column *columns = qn_summary_columns(summary, &count);
    lua_createtable(L, (int)count, (int)count);
    for (size_t i = 0; i < count; i++) {
        push_cell(L, &columns[i], qn_summary_get(summary, row, i));
        lua_pushvalue(L, -1);
        lua_rawseti(L, -3, (lua_Integer)i + 1);
        lua_setfield(L, -2, columns[i].label);
    }
}

int qn_lua_summary(lua_State *L, qn_lua_call *call) {
    static const char *const keys[] = {"by", "sort_by", "descending", NULL};
    lua_settop(L, 3);
    qn_summary_desc desc = {.text = qn_lua_text(call, 2, "a summary's text")};
    qn_lua_options(call, 3, keys);
    desc.by = qn_lua_text_option(call, 3, "by");
    desc.sort_by = qn_lua_text_option(call, 3, "sort_by");
    desc.descending = qn_lua_flag_option(call, 3, "descending");

    qn_summary **summary = qn_lua_scratch(call, 1, sizeof *summary, destroy_summary);
    *summary = qn_summary_create(call->handle, &desc);
    qn_lua_check(call);
    size_t rows = 0;
    qn_summary_run(*summary, &rows);
    qn_lua_check(call);

    qn_lua_defer_changes(call);
    lua_createtable(L, rows <= INT32_MAX ? (int)rows : 0, 0);
    for (size_t row = 0; row < rows; row++) {
        push_row(L, *summary, row);
        lua_rawseti(L, -2, (lua_Integer)row + 1);
    }
    return 1;
}
