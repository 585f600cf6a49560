// The call that gives the components and their types.
#include "inspect/calls/calls.h"

static json_t *describe_type(qn_reply *reply, const qn_type *type) {
    static const char *const kinds[] = {
        [QN_KIND_STRUCT] = "struct", [QN_KIND_BOOL] = "bool",     [QN_KIND_I8] = "i8",
        [QN_KIND_I16] = "i16",       [QN_KIND_I32] = "i32",       [QN_KIND_I64] = "i64",
        [QN_KIND_U8] = "u8",         [QN_KIND_U16] = "u16",       [QN_KIND_U32] = "u32",
        [QN_KIND_U64] = "u64",       [QN_KIND_F32] = "f32",       [QN_KIND_F64] = "f64",
        [QN_KIND_ENUM] = "enum",     [QN_KIND_ENTITY] = "entity", [QN_KIND_STRING] = "string",
        [QN_KIND_ARRAY] = "array",   [QN_KIND_LIST] = "list",
    };
    if (reply->failed) {
        return NULL;
    }
    qn_kind kind = type->enumerators != NULL ? QN_KIND_ENUM : type->kind;
    json_t *described = json_pack("{s:s}", "kind", kinds[kind]);
    if (type->kind == QN_KIND_STRUCT) {
        json_t *fields = json_array();
        for (size_t i = 0; i < type->count; i++) {
            json_t *field = json_object();
            qn_reply_set(reply, field, "name", qn_reply_text(reply, type->fields[i].name));
            qn_reply_set(reply, field, "type", describe_type(reply, type->fields[i].type));
            qn_reply_append(reply, fields, field);
        }
        qn_reply_set(reply, described, "size", qn_reply_count(type->size));
        qn_reply_set(reply, described, "fields", fields);
    } else if (type->enumerators != NULL) {
        json_t *names = json_array();
        for (size_t i = 0; i < type->count; i++) {
            qn_reply_append(reply, names, qn_reply_text(reply, type->enumerators[i].name));
        }
        qn_reply_set(reply, described, "names", names);
    } else if (type->element != NULL) {
        qn_reply_set(reply, described, "element", describe_type(reply, type->element));
    }
    if (type->kind == QN_KIND_ARRAY) {
        qn_reply_set(reply, described, "count", qn_reply_count(type->count));
    }
    return described;
}

void qn_call_types(qn_call *call) {
    qn_reply *reply = call->reply;
    json_t *components = json_array();
    const qn_component_info *info = NULL;
    for (size_t i = 0; (info = qn_component_at(call->world, i)) != NULL; i++) {
        json_t *row = json_pack("{s:s}", "name", info->name);
        qn_reply_set(reply, row, "relation", json_boolean(info->is.relation));
        qn_reply_set(reply, row, "many", json_boolean(info->is.many));
        qn_reply_set(reply, row, "symmetric", json_boolean(info->is.symmetric));
        qn_reply_set(reply, row, "sparse", json_boolean(info->is.sparse));
        qn_reply_set(reply, row, "transient", json_boolean(info->is.transient));
        qn_reply_set(reply, row, "type", describe_type(reply, info->type));
        qn_reply_append(reply, components, row);
    }
    qn_reply_add(reply, "components", components);
}
