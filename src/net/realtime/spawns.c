#include "net/realtime/spawns.h"

// The finaliser of SplitMix64.
static uint64_t scramble(uint64_t bits) {
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

uint64_t qn_net_mix(uint64_t a, uint64_t b) {
    uint64_t mixed = scramble(scramble(a + UINT64_C(0x9e3779b97f4a7c15)) + b);
    return mixed != 0 ? mixed : 1;
}

static bool list(const qn_world *world, net_spawns *spawns, qn_query *predicted, bool with_keys) {
    qn_iter it = qn_query_iter(predicted);
    while (qn_next(&it)) {
        const NetPredicted *values = qn_read(&it, NetPredicted);
        for (size_t i = 0; i < it.count; i++) {
            if ((values[i].key != 0) != with_keys) {
                continue;
            }
            net_spawner found = {.entity = it.entities[i], .predicted = values[i]};
            if (!qn_id_map_reserve(world, &spawns->by_entity, 1) ||
                !qn_vector_push(world, &spawns->known, found)) {
                qn_iter_end(&it);
                return false;
            }
            qn_id_map_set(&spawns->by_entity, found.entity, spawns->known.count);
        }
    }
    return it.status == QN_OK;
}

bool qn_net_spawns_begin(const qn_world *world, net_spawns *spawns, qn_query *predicted) {
    for (uint32_t i = 0; i < spawns->known.count; i++) {
        qn_id_map_set(&spawns->by_entity, spawns->known.items[i].entity, 0);
        qn_id_map_set(&spawns->siblings, spawns->known.items[i].family, 0);
    }
    spawns->known.count = 0;
    return list(world, spawns, predicted, true);
}

bool qn_net_spawns_find_new(const qn_world *world, net_spawns *spawns, qn_query *predicted) {
    spawns->first_new = spawns->known.count;
    return list(world, spawns, predicted, false);
}

const net_spawner *qn_net_spawner_of(const net_spawns *spawns, const net_spawner *spawn) {
    uint64_t found = qn_id_map_get(&spawns->by_entity, spawn->predicted.by);
    if (found == 0 || spawns->known.items[found - 1].predicted.key == 0) {
        return NULL;
    }
    return &spawns->known.items[found - 1];
}

bool qn_net_spawns_give_key(qn_world *world, net_spawns *spawns, net_spawner *spawn, uint64_t tick,
                            uint64_t source) {
    if (!qn_id_map_reserve(world, &spawns->siblings, 1)) {
        return false;
    }
    NetPredicted *value = qn_get_mut_once_(world, spawn->entity, QN_SIZED_(NetPredicted));
    if (value == NULL) {
        return false;
    }
    spawn->family = qn_net_mix(qn_net_mix(tick, source), spawn->predicted.number);
    uint64_t elders = qn_id_map_get(&spawns->siblings, spawn->family);
    qn_id_map_set(&spawns->siblings, spawn->family, elders + 1);
    spawn->predicted.key = qn_net_mix(spawn->family, elders);
    *value = (NetPredicted){.number = spawn->predicted.number, .key = spawn->predicted.key};
    return true;
}

void qn_net_spawns_free(const qn_world *world, net_spawns *spawns) {
    qn_memory_free(world, spawns->known.items);
    qn_id_map_free(world, &spawns->by_entity);
    qn_id_map_free(world, &spawns->siblings);
}

qn_status qn_random_of_tick(const qn_world *world, qn_entity entity, const char *stream,
                            qn_random *random) {
    if (random == NULL || stream == NULL || stream[0] == '\0') {
        return qn_fail(world, QN_ERROR_INVALID,
                       "a random stream needs a name, and a place for its generator");
    }
    *random = (qn_random){0};
    const NetPredicted *predicted =
        qn_has(world, entity, NetPredicted) ? qn_get(world, entity, NetPredicted) : NULL;
    const NetTick *tick = predicted != NULL ? qn_get_resource(world, NetTick) : NULL;
    if (tick == NULL) {
        return qn_fail(world, QN_ERROR_NOT_FOUND,
                       "cannot draw from '%s': it takes a predicted entity, in a tick", stream);
    }
    random->key_ = qn_net_mix(predicted->key, qn_component_id(stream, strlen(stream)).id);
    random->sequence_ = tick->number;
    return QN_OK;
}
