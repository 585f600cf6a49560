#include "scene/live/past.h"

static bool member_at(const qn_world *world, qn_entity root, uint32_t index, qn_entity *member) {
    const qn_instance_state *state = qn_instance_state_of(world, root);
    if (state == NULL || !qn_live_components_fit(world) || index >= state->members.count) {
        return false;
    }
    *member = state->members.items[index].entity;
    return true;
}

static void release_past(const qn_world *world, qn_history_follower *follower) {
    qn_live_past *past = (qn_live_past *)follower;
    const qn_heap *heap = qn_world_heap(world);
    for (uint32_t i = 0; i < past->versions.count; i++) {
        qn_prefab_copy_clear(world, &past->versions.items[i]);
    }
    qn_type_destroy(world, past->types.record);
    qn_type_destroy(world, past->types.state);
    qn_heap_free(heap, past->versions.items);
    qn_heap_free(heap, past->lost.items);
    qn_heap_free(heap, past->saved.items);
    qn_heap_free(heap, past);
}

qn_live_past *qn_live_past_of(const qn_world *world) {
    return (qn_live_past *)qn_history_get_follower(world);
}

qn_live_past *qn_live_past_open(qn_load *load, qn_status (*settle)(qn_world *world,
                                                                   qn_history_follower *follower)) {
    qn_world *world = load->world;
    const qn_history_info history = qn_history_get_info(world);
    qn_live_past *past = qn_live_past_of(world);
    if (history.count == 0 && !history.recording && !history.replaying) {
        if (past != NULL) {
            qn_history_set_follower(world, NULL);
        }
        return NULL;
    }
    if (past != NULL) {
        return past;
    }
    past = qn_load_resize(load, NULL, sizeof *past);
    if (past == NULL) {
        return NULL;
    }
    *past = (qn_live_past){.follower = {member_at, settle, release_past}};
    past->types.record = qn_type_create(world, qn_record_type());
    if (past->types.record != NULL) {
        past->types.state = qn_type_create(world, qn_prefab_state_type());
    }
    if (past->types.state == NULL) {
        qn_load_fail_from_core(load, QN_NOWHERE, NULL);
        release_past(world, &past->follower);
        return NULL;
    }
    qn_history_set_follower(world, &past->follower);
    return past;
}

uint32_t qn_live_past_find(const qn_live_past *past, uint64_t source, uint64_t edition) {
    for (uint32_t i = past->versions.count; i-- > 0;) {
        const qn_prefab_state *state = &past->versions.items[i].state;
        if (state->source == source && state->edition == edition) {
            return i;
        }
    }
    return QN_NO_INDEX;
}

bool qn_live_past_keep(qn_load *load, qn_live_past *past, const qn_record *record,
                       const qn_prefab_state *state) {
    qn_prefab_copy copy = {.types = past->types};
    if (!qn_load_reserve(load, &past->versions, (size_t)past->versions.count + 1)) {
        return false;
    }
    if (!qn_prefab_copy_fill(load->world, &copy, record, state)) {
        return qn_load_fail_from_core(load, QN_NOWHERE, NULL);
    }
    uint32_t replaced = qn_live_past_find(past, state->source, state->edition);
    if (replaced == QN_NO_INDEX && past->versions.count == QN_KEPT_PREFAB_VERSIONS) {
        replaced = 0;
    }
    if (replaced != QN_NO_INDEX) {
        qn_prefab_copy_clear(load->world, &past->versions.items[replaced]);
        qn_erase(&past->versions, replaced);
    }
    past->versions.items[past->versions.count++] = copy;
    return true;
}
