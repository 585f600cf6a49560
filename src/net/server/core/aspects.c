#include "net/server/core/aspects.h"

const qn_type *qn_net_aspect_type(net_aspect aspect) {
    const qn_type *types[] = {QN_TYPE(NetGroup), QN_TYPE(NetOwner), QN_TYPE(NetVisibility),
                              QN_TYPE(NetSight)};
    return types[aspect];
}

qn_component qn_net_aspect_component(net_aspect aspect) {
    const qn_component components[] = {QN_ID(NetGroup), QN_ID(NetOwner), QN_ID(NetVisibility),
                                       QN_ID(NetSight)};
    return components[aspect];
}

bool qn_net_is_audience(qn_component component) {
    for (net_aspect aspect = 0; aspect < NET_ASPECTS; aspect++) {
        if (component.id == qn_net_aspect_component(aspect).id) {
            return true;
        }
    }
    return false;
}

// A scene, a script or a snapshot may have registered the name, with any fields.
bool qn_net_aspect_check(const qn_world *world, net_aspect aspect, const qn_component_info *info) {
    const qn_type *wanted = qn_type_create(world, qn_net_aspect_type(aspect));
    if (wanted == NULL) {
        return false;
    }
    bool suits = qn_type_same_layout(wanted, info->type) && !info->is.relation &&
                 !info->is.transient && !info->is.hides;
    qn_type_destroy(world, wanted);
    if (!suits) {
        qn_fail(world, QN_ERROR_CONFLICT,
                "%s says who may see an entity, but the world has another type of that name",
                info->name);
    }
    return suits;
}
