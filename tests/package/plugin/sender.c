#include "sender.h"

qn_entity sender_populate(qn_world *world) {
    QN_REGISTER(world, Health, Armor);
    qn_register(world, Guards, .is.relation = true);
    qn_entity knight = qn_spawn(world, QN(Health, {30}), QN(Armor, {5}));
    qn_link(world, knight, Guards, knight, {9});
    return knight;
}

int32_t sender_points(const qn_world *world, qn_entity entity) {
    return qn_get(world, entity, Health)->points;
}
