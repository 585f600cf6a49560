#include "net/client/keys.h"

bool qn_net_reserve_key(const qn_world *world, net_keys *keys) {
    return qn_id_map_reserve(world, &keys->holders, 1) &&
           qn_id_map_reserve(world, &keys->incarnations, 1);
}

qn_entity qn_net_key_holder(const qn_world *world, const net_keys *keys, uint64_t key) {
    qn_entity holder = qn_id_map_get(&keys->holders, key);
    if (holder == 0) {
        return 0;
    }
    // A restore may have given the handle to another entity.
    uint64_t incarnation = qn_id_map_get(&keys->incarnations, key) - 1;
    return incarnation == qn_incarnation(world, holder) ? holder : 0;
}

void qn_net_give_key(const qn_world *world, net_keys *keys, uint64_t key, qn_entity entity) {
    qn_id_map_set(&keys->holders, key, entity);
    qn_id_map_set(&keys->incarnations, key, qn_incarnation(world, entity) + UINT64_C(1));
}

void qn_net_take_key(net_keys *keys, uint64_t key, qn_entity entity) {
    if (qn_id_map_get(&keys->holders, key) == entity) {
        qn_id_map_set(&keys->holders, key, 0);
        qn_id_map_set(&keys->incarnations, key, 0);
    }
}

void qn_net_keys_free(const qn_world *world, net_keys *keys) {
    qn_id_map_free(world, &keys->holders);
    qn_id_map_free(world, &keys->incarnations);
    qn_memory_free(world, keys->guesses.items);
}
