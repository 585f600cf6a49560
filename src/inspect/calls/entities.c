// The calls that make and end entities and resources.
#include "inspect/calls/calls.h"

void qn_call_spawn(qn_call *call) {
    const json_t *given = qn_call_argument(call, "parent");
    const qn_entity parent = given != NULL ? qn_call_entity(call, given, "parent") : 0;
    if (qn_call_failed(call)) {
        return;
    }
    const qn_entity entity = qn_spawn_values(call->world, NULL, 0);
    if (entity != 0 && parent != 0) {
        qn_link_id(call->world, entity, QN_ID(ChildOf), parent, 0, NULL);
        // The link stands if it is only an observer that has failed.
        if (qn_alive(call->world, entity) && qn_target(call->world, entity, ChildOf) == 0) {
            qn_despawn(call->world, entity);
        }
    }
    qn_reply_only_entity(call->reply, entity);
}

void qn_call_clone(qn_call *call) {
    qn_entity entity = qn_call_entity(call, qn_call_argument(call, "entity"), "entity");
    if (entity != 0) {
        qn_reply_only_entity(call->reply, qn_clone(call->world, entity));
    }
}

void qn_call_despawn(qn_call *call) {
    qn_entity entity = qn_call_entity(call, qn_call_argument(call, "entity"), "entity");
    if (entity != 0) {
        qn_despawn(call->world, entity);
    }
}

void qn_call_add_resource(qn_call *call) {
    qn_world *world = call->world;
    const qn_component_info *info =
        qn_call_component(call, qn_call_argument(call, "component"), "component");
    if (info == NULL) {
        return;
    }
    const qn_component component = info->component;
    if (qn_resource_entity_id(world, component) != 0) {
        qn_fail(world, QN_ERROR_CONFLICT, "the world already has the resource %s", info->name);
    } else if (!qn_call_failed(call) &&
               qn_set_resource_id(world, component, info->type->size, NULL) == QN_OK) {
        qn_reply_only_entity(call->reply, qn_resource_entity_id(world, component));
    }
}
