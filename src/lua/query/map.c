#include "lua/query/map.h"
#include "lua/call/arguments.h"
#include "lua/call/enter.h"
#include "lua/call/invoke.h"
#include "lua/call/permissions.h"
#include "lua/query/item.h"
#include "lua/value/plain.h"
#include "lua/value/push.h"
#include "lua/view/named.h"
#include "lua/write/convert.h"
#include "sdk/shard.h"

#include <string.h>

#define BLANKS " \t\r\n"

enum {
    MOST_FIELDS = 200 // as many as a Lua function can have parameters
};

// The stack of run_rows.
enum {
    FUNCTION = 1,
    FIRST_RESULT,
};

typedef struct column {
    char *values; // of the component, in this batch; null if the batch lacks it
    size_t fetch; // its position among the query's
    bool is_writable;
    bool is_by_row;   // of a variable or through a link: `values` is found again for each row
    bool is_variable; // the entity of one, with no field
    bool shares_mark; // the column before it is of the same component
    qn_lua_named_field field;
} column;

typedef struct map_run {
    qn_lua_loop *loop;
    uint64_t serial;
    column *columns;
    int column_count;
    bool has_by_row;
    int storing;     // the column whose result is being converted
    bool is_refused; // the error is the binding's, and so lacks the script's line
} map_run;

static bool is_open(const map_run *run) {
    return run->loop->serial == run->serial;
}

static _Noreturn void refuse(lua_State *L, map_run *run, const char *message) {
    run->is_refused = true;
    qn_lua_raise(L, "in 'map': %s", message);
}

// A script can close the loop by trying to step, and that makes every pointer stale.
QN_INLINE void need_open(lua_State *L, map_run *run) {
    if (!QN_LIKELY(is_open(run))) {
        refuse(L, run, "the loop was closed while it ran");
    }
}

QN_INLINE char *component_in_row(const column *of, size_t row) {
    return of->values + row * of->field.component_size;
}

// A string or an enum, which may let a finaliser run.
static void push_other(lua_State *L, map_run *run, const column *from, size_t row) {
    qn_lua_viewed at;
    qn_lua_resolve_named(&from->field, component_in_row(from, row), &at);
    qn_lua_push_stable_value(L, at.type, at.value, false);
    need_open(L, run);
}

QN_INLINE void push_arguments(lua_State *L, map_run *run, size_t row) {
    qn_lua_push_row_entity(L, run->loop->it.entities[row]);
    const column *end = run->columns + run->column_count;
    for (const column *from = run->columns; from < end; from++) {
        if (from->values == NULL) {
            lua_pushnil(L);
            continue;
        }
        if (QN_UNLIKELY(from->is_variable)) {
            qn_lua_push_variable(L, from->values);
            continue;
        }
        const char *value = component_in_row(from, row) + from->field.offset;
        if (!qn_lua_push_plain(L, from->field.kind, value)) {
            push_other(L, run, from, row);
        }
    }
}

// Takes the run and a result.
static int convert_result(lua_State *L, qn_lua_call *call) {
    map_run *run = lua_touserdata(L, 1);
    need_open(L, run);
    const column *to = &run->columns[run->storing];
    if (to->is_by_row) {
        qn_lua_raise(L, "the function returned a value for what belongs to another entity, which "
                        "is read-only; name such fields last");
    }
    const char *name = to->field.info->name;
    if (!to->is_writable) {
        qn_lua_raise(L, "%s is read-only here: the query does not fetch it with `mut`", name);
    }
    if (to->values == NULL) {
        qn_lua_raise(L, "the entity has no %s, so the result for it must be nil", name);
    }
    qn_lua_need_writable(call, name);
    qn_lua_viewed at;
    qn_lua_resolve_named(&to->field, component_in_row(to, run->loop->row), &at);
    qn_lua_read_value(call, 2, at.type, at.value, at.path);
    return 0;
}

// The call of `map` keeps the world alive.
static int enter_to_convert(lua_State *L) {
    const map_run *run = lua_touserdata(L, 1);
    return qn_lua_enter(L, run->loop->wrapper, NULL, "map", convert_result);
}

// For a result that does not plainly fit: it is converted, or else refused.
static void store_other(lua_State *L, map_run *run, int result, size_t row) {
    run->storing = result;
    run->loop->row = row;
    run->is_refused = true;
    luaL_checkstack(L, 3, NULL);
    lua_pushcfunction(L, enter_to_convert);
    lua_pushlightuserdata(L, run);
    lua_pushvalue(L, FIRST_RESULT + result);
    lua_call(L, 2, 0);
    run->is_refused = false;
    need_open(L, run);
}

QN_INLINE void store_results(lua_State *L, map_run *run, size_t row) {
    int count = lua_gettop(L) - FUNCTION;
    if (count > run->column_count) {
        refuse(L, run, "the function returned more values than there are fields");
    }
    for (int i = 0; i < count; i++) {
        const column *to = &run->columns[i];
        if (to->values == NULL && lua_isnil(L, FIRST_RESULT + i)) {
            continue;
        }
        bool is_stored = to->values != NULL && to->is_writable &&
                         qn_lua_store_plain(L, FIRST_RESULT + i, to->field.kind_to_store,
                                            component_in_row(to, row) + to->field.offset);
        if (!is_stored) {
            store_other(L, run, i, row);
        }
        if (!to->shares_mark || !is_stored) {
            qn_mark_id(&run->loop->it, to->field.info->component, row);
        }
    }
    lua_settop(L, FUNCTION);
}

static void find_values_of_row(const map_run *run, size_t row) {
    for (column *of = run->columns; of < run->columns + run->column_count; of++) {
        if (of->is_by_row) {
            of->values = (char *)qn_iter_item(&run->loop->it, of->fetch, row);
        }
    }
}

// Takes the script's function and the run.
static int run_rows(lua_State *L) {
    map_run *run = lua_touserdata(L, 2);
    lua_settop(L, FUNCTION);
    luaL_checkstack(L, run->column_count + LUA_MINSTACK, NULL);
    need_open(L, run);
    qn_iter *it = &run->loop->it;
    const qn_world *world = run->loop->wrapper->world;
    const bool is_shard = qn_shard_of(world) != NULL;
    while (qn_next(it)) {
        for (int i = 0; i < run->column_count; i++) {
            run->columns[i].values = (char *)qn_iter_item(it, run->columns[i].fetch, 0);
        }
        for (size_t row = 0; row < it->count; row++) {
            if (QN_UNLIKELY(run->has_by_row)) {
                find_values_of_row(run, row);
            }
            if (QN_UNLIKELY(is_shard) && it->entities[row] != 0) {
                qn_shard_act_for(world, it->entities[row]);
            }
            lua_pushvalue(L, FUNCTION);
            push_arguments(L, run, row);
            lua_call(L, run->column_count + 1, LUA_MULTRET);
            need_open(L, run);
            store_results(L, run, row);
        }
    }
    return 0;
}

// What stands before a component's name to say whose it is, as `@friend:` or `IsA*:` does.
typedef struct holder {
    const char *text;
    size_t length; // without the colon; zero for the match itself
} holder;

static bool is_word(const char *text, size_t length, const char *word) {
    return word != NULL && strlen(word) == length && memcmp(text, word, length) == 0;
}

static bool is_held_by(const qn_fetch *fetch, holder by) {
    if (by.length == 0) {
        return !fetch->resource && fetch->relation_name == NULL && fetch->variable == NULL;
    }
    if (by.text[0] == '@') {
        return is_word(by.text + 1, by.length - 1, fetch->variable);
    }
    if (!fetch->ancestor) {
        return is_word(by.text, by.length, fetch->relation_name);
    }
    return by.text[by.length - 1] == (fetch->inherited ? '*' : '+') &&
           is_word(by.text, by.length - 1, fetch->relation_name);
}

static bool find_fetch(const qn_lua_call *call, holder by, column *of) {
    size_t count = 0;
    const qn_fetch *fetches = qn_query_fetches(call->handle, &count);
    for (size_t i = 0; i < count; i++) {
        const qn_fetch *fetch = &fetches[i];
        bool suits = of->is_variable ? fetch->kind == QN_FETCH_ENTITY
                                     : fetch->kind == QN_FETCH_VALUE &&
                                           fetch->component.id == of->field.info->component.id;
        if (suits && is_held_by(fetch, by)) {
            of->fetch = i;
            of->is_writable = fetch->mut;
            return true;
        }
    }
    return false;
}

static void read_column(qn_lua_call *call, const char *text, size_t length, column *made) {
    const char *colon = memchr(text, ':', length);
    holder by = {text, colon != NULL ? (size_t)(colon - text) : 0};
    made->is_variable = colon == NULL && text[0] == '@';
    if (made->is_variable) {
        by.length = length;
    } else {
        const char *name = by.length > 0 ? colon + 1 : text;
        qn_lua_name_field(call, name, length - (size_t)(name - text), &made->field);
    }
    made->is_by_row = by.length > 0;
    if (made->is_by_row) {
        made->field.component_size = 0;
    }
    if (find_fetch(call, by, made)) {
        return;
    }
    if (!made->is_by_row && !made->is_variable) {
        qn_lua_raise(call->L, "in '%s': the query does not fetch the entity's own %s by name",
                     call->name, made->field.info->name);
    }
    qn_lua_raise(call->L, "in '%s': the query does not fetch what %.*s needs", call->name,
                 (int)length, text);
}

// Skips blanks, and returns the length of the word that follows.
static size_t find_word(const char **text) {
    *text += strspn(*text, BLANKS);
    return strcspn(*text, BLANKS);
}

static size_t count_words(const char *text) {
    size_t count = 0;
    for (size_t length = find_word(&text); length > 0; length = find_word(&text)) {
        text += length;
        count++;
    }
    return count;
}

static const char *field_names(qn_lua_call *call) {
    return qn_lua_text(call, 2, "fields' names, such as \"Health.hp Poison.rate\"");
}

int qn_lua_count_fields(qn_lua_call *call) {
    size_t count = count_words(field_names(call));
    if (count > MOST_FIELDS) {
        qn_lua_raise(call->L, "'%s' takes at most %d fields", call->name, MOST_FIELDS);
    }
    return (int)count;
}

static void read_columns(qn_lua_call *call, const char *text, map_run *run) {
    size_t count = (size_t)qn_lua_count_fields(call);
    run->column_count = (int)count;
    run->columns = qn_lua_scratch(call, count, sizeof *run->columns, NULL);
    for (size_t i = 0; i < count; i++) {
        column *made = &run->columns[i];
        size_t length = find_word(&text);
        *made = (column){0};
        read_column(call, text, length, made);
        text += length;
        run->has_by_row |= made->is_by_row;
        made->shares_mark = i > 0 && made[-1].fetch == made->fetch;
    }
}

int qn_lua_map(lua_State *L, qn_lua_call *call) {
    const char *text = field_names(call);
    qn_lua_need_function(call, 3);
    map_run run = {0};
    qn_shard_prepare_query(call->handle, true);
    qn_lua_check(call);
    read_columns(call, text, &run);
    qn_lua_refresh_layouts(call);
    run.loop = qn_lua_open_loop(call, call->handle);
    run.serial = run.loop->serial;

    // No error is raised from here until the loop is closed again.
    lua_pushcfunction(L, run_rows);
    lua_pushvalue(L, 3);
    lua_pushlightuserdata(L, &run);
    int status = qn_lua_invoke(L, call->runtime, 2, 0);
    if (is_open(&run)) {
        qn_lua_close_loop(run.loop);
    }
    if (status != LUA_OK) {
        // The error that ended the loop comes first.
        call->failures = 0;
        call->has_location = !run.is_refused;
        qn_lua_raise_top(L);
    }
    return 0;
}
