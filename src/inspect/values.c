// The calls that give types, one entity, and the resources.
#include "inspect/call.h"

enum {
    MAX_ANCESTORS = 1000
};

static void write_type(qn_reply *reply, const char *key, const qn_type *type) {
    static const char *const kinds[] = {
        [QN_KIND_STRUCT] = "struct", [QN_KIND_BOOL] = "bool",     [QN_KIND_I8] = "i8",
        [QN_KIND_I16] = "i16",       [QN_KIND_I32] = "i32",       [QN_KIND_I64] = "i64",
        [QN_KIND_U8] = "u8",         [QN_KIND_U16] = "u16",       [QN_KIND_U32] = "u32",
        [QN_KIND_U64] = "u64",       [QN_KIND_F32] = "f32",       [QN_KIND_F64] = "f64",
        [QN_KIND_ENUM] = "enum",     [QN_KIND_ENTITY] = "entity", [QN_KIND_STRING] = "string",
        [QN_KIND_ARRAY] = "array",   [QN_KIND_LIST] = "list",
    };
    qn_reply_open(reply, key, "{");
    qn_reply_text(reply, "kind", kinds[type->kind]);
    if (type->kind == QN_KIND_STRUCT) {
        qn_reply_count(reply, "size", type->size);
        qn_reply_open(reply, "fields", "[");
        for (size_t i = 0; i < type->count; i++) {
            qn_reply_open(reply, NULL, "{");
            qn_reply_text(reply, "name", type->fields[i].name);
            write_type(reply, "type", type->fields[i].type);
            qn_reply_close(reply, "}");
        }
        qn_reply_close(reply, "]");
    } else if (type->kind == QN_KIND_ENUM) {
        qn_reply_open(reply, "names", "[");
        for (size_t i = 0; i < type->count; i++) {
            qn_reply_text(reply, NULL, type->enumerators[i].name);
        }
        qn_reply_close(reply, "]");
    } else if (type->element != NULL) {
        write_type(reply, "element", type->element);
    }
    if (type->kind == QN_KIND_ARRAY) {
        qn_reply_count(reply, "count", type->count);
    }
    qn_reply_close(reply, "}");
}

void qn_call_types(qn_call *call) {
    qn_reply *reply = call->reply;
    const qn_component_info *info = NULL;
    qn_reply_open(reply, "components", "[");
    for (size_t i = 0; (info = qn_component_at(call->world, i)) != NULL; i++) {
        qn_reply_open(reply, NULL, "{");
        qn_reply_text(reply, "name", info->name);
        qn_reply_flag(reply, "relation", info->is.relation);
        qn_reply_flag(reply, "many", info->is.many);
        qn_reply_flag(reply, "sparse", info->is.sparse);
        qn_reply_flag(reply, "transient", info->is.transient);
        write_type(reply, "type", info->type);
        qn_reply_close(reply, "}");
    }
    qn_reply_close(reply, "]");
}

void qn_call_get(qn_call *call) {
    qn_reply *reply = call->reply;
    qn_entity entity = qn_call_entity(call, qn_call_argument(call, "entity"), "entity");
    size_t count = 0;
    qn_component *components = qn_call_borrow_components(call, &count);
    if (entity == 0 || components == NULL) {
        return;
    }
    qn_reply_reference(reply, "entity", entity);
    qn_reply_open(reply, "ancestors", "[");
    for (qn_walk above = qn_ancestors(call->world, entity, ChildOf);
         qn_walk_next(&above) && above.depth <= MAX_ANCESTORS;) {
        qn_reply_handle(reply, NULL, above.entity);
    }
    qn_reply_close(reply, "]");
    qn_reply_open(reply, "components", "{");
    count = qn_components_of(call->world, entity, components, count);
    for (size_t i = 0; i < count; i++) {
        const qn_component_info *info = qn_component_get_info(call->world, components[i]);
        qn_reply_component(reply, info->name, entity, info);
    }
    qn_reply_close(reply, "}");
}

void qn_call_resources(qn_call *call) {
    qn_reply *reply = call->reply;
    qn_window window = qn_call_window(call);
    size_t count = 0;
    qn_component *components = qn_call_borrow_components(call, &count);
    if (components == NULL) {
        return;
    }
    count = qn_resources(call->world, components, count);
    qn_reply_count(reply, "total", count);
    qn_reply_open(reply, "rows", "[");
    for (size_t i = window.first; i < window.end && i < count; i++) {
        const qn_component_info *info = qn_component_get_info(call->world, components[i]);
        qn_entity entity = qn_resource_entity_id(call->world, components[i]);
        qn_reply_open(reply, NULL, "{");
        qn_reply_text(reply, "name", info->name);
        qn_reply_handle(reply, "entity", entity);
        qn_reply_component(reply, "value", entity, info);
        qn_reply_close(reply, "}");
    }
    qn_reply_close(reply, "]");
}
