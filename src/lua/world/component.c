#include "lua/world/component.h"
#include "lua/call/arguments.h"
#include "lua/call/permissions.h"
#include "lua/call/results.h"
#include "lua/value/path.h"
#include "lua/value/push.h"
#include "lua/write/values.h"

#include <quoin/scene.h>

#include <string.h>

#define SHARED_KEYS "transient", "was", "not_saved", "not_replicated", "steps"

static const char *const component_keys[] = {"sparse", "hides", "required", SHARED_KEYS, NULL};
static const char *const relation_keys[] = {"fields",    "many",      "owned", "acyclic",
                                            "symmetric", SHARED_KEYS, NULL};

// A type as the text gave it, and a description of it whose fields can take further options.
typedef struct type_draft {
    const qn_type *built;
    qn_type type;
    qn_field *fields;
    qn_component_desc desc;
} type_draft;

static void destroy_draft(qn_world *world, void *memory) {
    const type_draft *made = memory;
    if (made->built != NULL) {
        qn_type_destroy(world, made->built);
    }
}

static qn_field *field_at(lua_State *L, int index, const type_draft *made) {
    const qn_field *field =
        qn_lua_field(L, index, &made->type, &(qn_lua_path){.name = made->type.name});
    return &made->fields[field - made->type.fields];
}

// Pushes the option if it is given, and returns the length of its list.
static size_t push_field_list(qn_lua_call *call, int options, const char *name) {
    if (!qn_lua_option(call->L, options, name)) {
        return 0;
    }
    return qn_lua_list(call, -1, "a list of fields");
}

static qn_field *listed_field(lua_State *L, size_t position, const type_draft *made) {
    lua_rawgeti(L, -1, (lua_Integer)position + 1);
    qn_field *field = field_at(L, -1, made);
    lua_pop(L, 1);
    return field;
}

static void read_field_options(qn_lua_call *call, int options, const type_draft *made) {
    lua_State *L = call->L;
    size_t count = push_field_list(call, options, "not_replicated");
    for (size_t i = 0; i < count; i++) {
        listed_field(L, i, made)->not_replicated = true;
    }
    count = push_field_list(call, options, "not_saved");
    for (size_t i = 0; i < count; i++) {
        listed_field(L, i, made)->not_saved = true;
    }
    if (qn_lua_option(L, options, "steps")) {
        if (!lua_istable(L, -1)) {
            qn_lua_raise_expected(call, -1, "a table of steps by field");
        }
        for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
            field_at(L, -2, made)->step = qn_lua_number(call, -1, "a step");
        }
    }
}

static void read_options(qn_lua_call *call, int options, qn_component_desc *desc) {
    desc->is.sparse = qn_lua_flag_option(call, options, "sparse");
    desc->is.transient = qn_lua_flag_option(call, options, "transient");
    desc->is.hides = qn_lua_flag_option(call, options, "hides");
    desc->is.many = qn_lua_flag_option(call, options, "many");
    desc->is.owned = qn_lua_flag_option(call, options, "owned");
    desc->is.acyclic = qn_lua_flag_option(call, options, "acyclic");
    desc->is.symmetric = qn_lua_flag_option(call, options, "symmetric");
    desc->was = qn_lua_text_option(call, options, "was");
    bool given = qn_lua_option(call->L, options, "required");
    size_t count = given ? qn_lua_list(call, -1, "a list of components") : 0;
    if (count > QN_MAX_REQUIRED) {
        qn_lua_raise(call->L, "a component may require at most %d others", QN_MAX_REQUIRED);
    }
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(call->L, -1, (lua_Integer)i + 1);
        desc->required[i] = qn_lua_component(call, -1)->component;
        lua_pop(call->L, 1);
    }
}

// The name is the first argument. `text` is null for a tag.
static qn_component_desc *describe(qn_lua_call *call, const char *text, int options) {
    qn_lua_forbid_in_finaliser(call);
    const char *name = qn_lua_text(call, 2, "a component's name");
    // A mod has no right to a component that it is only now declaring, and its guard knows better.
    if (call->runtime->mod == NULL) {
        qn_lua_need_writable(call, name);
    }
    type_draft *made = qn_lua_scratch(call, 1, sizeof *made, destroy_draft);
    made->type = (qn_type){.name = name};
    if (text != NULL) {
        made->built = qn_type_from_yaml(call->world, name, text);
        qn_lua_check(call);
        made->type = *made->built;
    }
    if (made->type.count > 0) {
        made->fields = qn_lua_scratch(call, made->type.count, sizeof *made->fields, NULL);
        made->type.fields =
            memcpy(made->fields, made->type.fields, made->type.count * sizeof *made->fields);
    }
    read_field_options(call, options, made);
    read_options(call, options, &made->desc);
    made->desc.type = &made->type;
    return &made->desc;
}

static const char *fields_at(qn_lua_call *call, int index) {
    if (lua_isnil(call->L, index)) {
        return NULL;
    }
    return qn_lua_text(call, index, "fields as text, like \"hp: f32, max: f32\"");
}

static int component(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_lua_options(call, 4, component_keys);
    qn_component_register(call->world, describe(call, fields_at(call, 3), 4));
    return 0;
}

static int relation(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_lua_options(call, 3, relation_keys);
    qn_component_desc *desc = describe(call, qn_lua_text_option(call, 3, "fields"), 3);
    desc->is.relation = true;
    qn_component_register(call->world, desc);
    return 0;
}

static int migrate(lua_State *L, qn_lua_call *call) {
    static const char *const keys[] = {"required",       "was",   "not_saved",
                                       "not_replicated", "steps", NULL};
    qn_lua_options(call, 4, keys);
    const qn_component_info *info = qn_lua_component(call, 2);
    if (info->compiled) {
        qn_lua_raise(L, "cannot migrate %s: the host was compiled with its layout", info->name);
    }
    qn_component_desc *desc = describe(call, fields_at(call, 3), 4);
    desc->is = info->is;
    qn_component_migrate(call->world, desc);
    return 0;
}

static int components(lua_State *L, qn_lua_call *call) {
    lua_newtable(L);
    for (size_t i = 0; qn_component_at(call->world, i) != NULL; i++) {
        lua_pushstring(L, qn_component_at(call->world, i)->name);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

static size_t write_type(qn_lua_call *call, const void *type, char *buffer, size_t capacity) {
    (void)call;
    return qn_type_format(type, buffer, capacity);
}

static void push_field(qn_lua_call *call, const qn_type *type, const qn_field *field) {
    lua_State *L = call->L;
    lua_newtable(L);
    qn_lua_put_text(L, "name", field->name);
    qn_lua_put_text(L, "was", field->was);
    qn_lua_put_flag(L, "not_saved", field->not_saved);
    qn_lua_put_flag(L, "not_replicated", field->not_replicated);
    qn_lua_put_number(L, "step", field->step);
    qn_lua_push_written(call, field->type, write_type);
    lua_setfield(L, -2, "type");
    qn_lua_push_stable_value(L, field->type, (const char *)type->defaults + field->offset, false);
    lua_setfield(L, -2, "default");
}

static int describe_component(lua_State *L, qn_lua_call *call) {
    const char *name = qn_lua_text(call, 2, "a component's name");
    const qn_component_info *info =
        qn_component_get_info(call->world, qn_component_id(name, strlen(name)));
    if (info == NULL) {
        lua_pushnil(L);
        return 1;
    }
    lua_newtable(L);
    qn_lua_put_text(L, "name", info->name);
    qn_lua_put_text(L, "was", info->was);
    qn_lua_put_count(L, "size", info->type->size);
    qn_lua_put_flag(L, "sparse", info->is.sparse);
    qn_lua_put_flag(L, "transient", info->is.transient);
    qn_lua_put_flag(L, "hides", info->is.hides);
    qn_lua_put_flag(L, "relation", info->is.relation);
    qn_lua_put_flag(L, "many", info->is.many);
    qn_lua_put_flag(L, "owned", info->is.owned);
    qn_lua_put_flag(L, "acyclic", info->is.acyclic);
    qn_lua_put_flag(L, "symmetric", info->is.symmetric);
    qn_lua_push_names(call, info->required, info->required_count);
    lua_setfield(L, -2, "required");
    lua_newtable(L);
    for (size_t i = 0; i < info->type->count; i++) {
        push_field(call, info->type, &info->type->fields[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    lua_setfield(L, -2, "fields");
    return 1;
}

static int parse(lua_State *L, qn_lua_call *call) {
    const qn_component_info *info = qn_lua_component(call, 2);
    const char *text = qn_lua_text(call, 3, "a value as text");
    qn_lua_values *value = qn_lua_scratch_values(call, &info->type, 1);
    qn_value_from_yaml(call->world, info->type, value->items, text);
    qn_lua_check(call);
    value->count = 1;
    qn_lua_push_stable_value(L, info->type, value->items, false);
    return 1;
}

const qn_lua_method qn_lua_component_methods[] = {
    {"component", component},
    {"relation", relation},
    {"migrate", migrate},
    {"components", components},
    {"describe", describe_component},
    {"parse", parse},
    {NULL, NULL},
};
