#include "lua/write/view.h"
#include "lua/call/permissions.h"
#include "lua/value/push.h"
#include "lua/view/nested.h"
#include "lua/view/read.h"
#include "lua/write/convert.h"
#include "lua/write/values.h"

enum {
    NEW_VALUE = 3 // its index on the stack
};

// Makes the whole new value in scratch memory, so that a mistake in it changes nothing.
static char *make_new_value(qn_lua_call *call, const qn_lua_viewed *at) {
    const bool is_foreign = at->type->foreign != NULL;
    if ((at->type->traits & QN_TRAIT_MOVES) != 0 && !is_foreign) {
        qn_lua_raise_at(call->L, at->path, "it has a `move` hook, so write its fields one by one");
    }
    // The value is freed when the call ends, by which time `at` is gone.
    const qn_type **type = qn_lua_scratch(call, 1, sizeof *type, NULL);
    *type = at->type;
    qn_lua_values *fresh = qn_lua_scratch_values(call, type, 1);
    const unsigned needs_init = is_foreign ? QN_TRAIT_UNIQUE : QN_TRAIT_HOOKS;
    if (at->defaults != NULL && (at->type->traits & needs_init) == 0) {
        qn_value_copy(call->world, at->type, fresh->items, at->defaults);
    } else {
        qn_value_init(call->world, at->type, fresh->items);
    }
    qn_lua_check(call);
    fresh->count = 1;
    qn_lua_read_value(call, NEW_VALUE, at->type, fresh->items, at->path);
    return fresh->items;
}

static void swap_values(const qn_type *type, char *a, char *b, char *spare) {
    qn_value_move(type, spare, a);
    qn_value_move(type, a, b);
    qn_value_move(type, b, spare);
}

// Whether the new value is a nested view that can move with its value to a member of this type.
static bool is_movable_view(lua_State *L, const qn_type *type) {
    const qn_lua_view *given = qn_lua_to_view(L, NEW_VALUE);
    if (given == NULL || !given->is_nested || !given->writable) {
        return false;
    }
    const qn_lua_nested_view *nested = (const qn_lua_nested_view *)given;
    if (nested->at.outer == NULL) {
        // It is detached, and the type that it remembers lasts only as long as its loop.
        return qn_lua_is_live(given) && qn_type_same_layout(nested->type, type);
    }
    if (qn_lua_root_of(given) == NULL) {
        // It lies within a detached view, and stays there.
        return false;
    }
    qn_lua_viewed from;
    qn_lua_resolve_view(L, given, &from);
    return qn_type_same_layout(from.type, type);
}

static void replace_member(lua_State *L, qn_lua_call *call, qn_lua_viewed *at, size_t member) {
    bool appends = member == qn_lua_member_count(at);
    qn_lua_descend(at, member);
    const qn_type *type = at->type;
    bool has_views = qn_lua_is_composite(type);
    if (!appends && !has_views) {
        // A scalar is written whole or not at all, so it can be written in place.
        qn_lua_read_value(call, NEW_VALUE, type, at->value, at->path);
        return;
    }
    char *fresh = make_new_value(call, at);
    char *spare = qn_lua_scratch(call, 1, type->size, NULL);
    int incoming = has_views && is_movable_view(L, type) ? NEW_VALUE : 0;
    // Each step that makes a Lua value may run a finaliser, and that may end the loop.
    qn_lua_resolve_view(L, call->handle, at);
    if (has_views) {
        qn_lua_descend(at, member);
        qn_lua_prepare_replacement(L, member, type, at->value);
        qn_lua_resolve_view(L, call->handle, at);
    }
    if (appends) {
        qn_list_resize(call->world, at->type, at->value, member + 1);
        qn_lua_check(call);
    }
    qn_lua_descend_to_existing(L, at, member);
    // Nothing fails from here on. The swap leaves the old value to be freed when the call ends.
    swap_values(type, at->value, fresh, spare);
    if (has_views) {
        qn_lua_finish_replacement(L, member, type, incoming);
    }
}

static void remove_last(lua_State *L, qn_lua_call *call, qn_lua_viewed *at) {
    size_t member = qn_lua_member_count(at) - 1;
    const qn_type *type = at->type->element;
    bool has_views = qn_lua_is_composite(type);
    if (has_views) {
        qn_lua_descend(at, member);
        qn_lua_prepare_replacement(L, member, type, at->value);
        qn_lua_resolve_view(L, call->handle, at);
    }
    qn_list_resize(call->world, at->type, at->value, member);
    if (has_views) {
        qn_lua_finish_replacement(L, member, type, 0);
    }
}

int qn_lua_write_member(lua_State *L, qn_lua_call *call) {
    qn_lua_view *view = call->handle;
    qn_lua_viewed at;
    qn_lua_resolve_view(L, view, &at);
    const qn_lua_view *root = qn_lua_root_of(view);
    if (!root->writable) {
        qn_lua_raise(L, "%s is read-only here: the query does not fetch it with `mut`",
                     root->layout->info->name);
    }
    qn_lua_need_writable(call, root->layout->info->name);
    if (qn_lua_key_is_target(L, view, &at)) {
        qn_lua_raise_at(L, at.path, "a link's target changes only through 'link'");
    }
    if (root->layout->has_composites) {
        // The call that a finaliser interrupts may be in the midst of a list.
        qn_lua_forbid_in_finaliser(call);
        qn_lua_defer_changes(call);
    }
    size_t member = qn_lua_member_of_key(L, &at);
    size_t count = qn_lua_member_count(&at);
    bool is_list = at.type->kind == QN_KIND_LIST;
    bool removes = is_list && lua_isnil(L, 3);
    if (removes && member >= count) {
        // As table.remove does to an empty list.
        return 0;
    }
    // A list grows by a write just past its end.
    if (member >= count + is_list) {
        qn_lua_raise_at(L, at.path, "cannot write item %s of %zu", luaL_tolstring(L, 2, NULL),
                        count);
    }
    if (removes && member == count - 1) {
        remove_last(L, call, &at);
    } else {
        replace_member(L, call, &at, member);
    }
    qn_lua_forget_copies(view);
    qn_lua_mark_changed(root);
    return 0;
}
