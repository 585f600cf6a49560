// The calls that give the values of one entity, and the resources.
#include "inspect/calls/calls.h"

enum {
    MAX_ANCESTORS = 1000
};

void qn_call_get(qn_call *call) {
    qn_reply *reply = call->reply;
    qn_entity entity = qn_call_entity(call, qn_call_argument(call, "entity"), "entity");
    size_t count = 0;
    qn_component *components = qn_call_take_components(call, &count);
    if (entity == 0 || components == NULL) {
        return;
    }
    qn_reply_add(reply, "entity", qn_reply_reference(reply, entity));
    json_t *ancestors = json_array();
    for (qn_walk above = qn_ancestors(call->world, entity, ChildOf);
         qn_walk_next(&above) && above.depth <= MAX_ANCESTORS;) {
        qn_reply_append(reply, ancestors, qn_reply_handle(above.entity));
    }
    qn_reply_add(reply, "ancestors", ancestors);
    json_t *values = json_object();
    count = qn_components_of(call->world, entity, components, count);
    for (size_t i = 0; i < count; i++) {
        const qn_component_info *info = qn_component_get_info(call->world, components[i]);
        qn_reply_set(reply, values, info->name, qn_reply_component(reply, entity, info));
    }
    qn_reply_add(reply, "components", values);
}

void qn_call_resources(qn_call *call) {
    qn_reply *reply = call->reply;
    qn_window window = qn_call_window(call);
    size_t count = 0;
    qn_component *components = qn_call_take_components(call, &count);
    if (components == NULL) {
        return;
    }
    count = qn_resources(call->world, components, count);
    qn_reply_add(reply, "total", qn_reply_count(count));
    json_t *rows = json_array();
    for (size_t i = window.first; i < QN_MIN(window.end, count); i++) {
        const qn_component_info *info = qn_component_get_info(call->world, components[i]);
        qn_entity entity = qn_resource_entity_id(call->world, components[i]);
        json_t *row = json_pack("{s:s}", "name", info->name);
        qn_reply_set(reply, row, "entity", qn_reply_handle(entity));
        qn_reply_set(reply, row, "value", qn_reply_component(reply, entity, info));
        qn_reply_append(reply, rows, row);
    }
    qn_reply_add(reply, "rows", rows);
}
