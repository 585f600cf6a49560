#include "history/replay/replay_state.h"

#include "history/fields.h"
#include "type/convert.h"

bool qn_replay_out_of_memory(const qn_replay *replay) {
    qn_report_memory(&replay->core->root);
    return false;
}

bool qn_replay_leave_out(qn_replay *replay) {
    replay->left_out++;
    return replay->partly && qn_error_of(&replay->core->root)->status != QN_ERROR_MEMORY;
}

bool qn_replay_lacks_entity(qn_replay *replay, qn_entity entity, const qn_info *info) {
    qn_fail(&replay->core->root, QN_ERROR_DEAD,
            "it needs the entity %s for %s, and that has been despawned since",
            qn_entity_label(entity).text, info->name);
    return qn_replay_leave_out(replay);
}

qn_entity qn_replay_handle(const qn_replay *replay, qn_entity entity) {
    if (qn_store_record(&replay->core->store, entity) == NULL) {
        return qn_handle_map_get(&replay->revived, entity);
    }
    return qn_edit_despawns(&replay->edit, entity) ? 0 : entity;
}

// Uninitialised memory, with room to list it in `made`.
static void *space_for(qn_replay *replay, const qn_type *type) {
    const qn_heap *heap = &replay->core->store.heap;
    if (!qn_reserve(heap, &replay->made, (size_t)replay->made.count + 1)) {
        return NULL;
    }
    return qn_arena_take(heap, &replay->arena, type->size, type->align);
}

static void *list_made(qn_replay *replay, const qn_type *type, void *value) {
    replay->made.items[replay->made.count++] = (qn_replay_value){type, value};
    return value;
}

void *qn_replay_copy(qn_replay *replay, const qn_type *type, const void *value) {
    void *copy = space_for(replay, type);
    if (copy == NULL ||
        qn_life_copy(&replay->core->store.heap, type, copy, value, QN_BIRTH_KEEP) != QN_OK) {
        qn_replay_out_of_memory(replay);
        return NULL;
    }
    return list_made(replay, type, copy);
}

void qn_replay_drop_values(qn_replay *replay) {
    for (uint32_t i = 0; i < replay->made.count; i++) {
        const qn_replay_value *made = &replay->made.items[i];
        qn_life_end(&replay->core->store.heap, made->type, made->value);
    }
    replay->made.count = 0;
    qn_arena_reset(&replay->arena);
}

// A present state's value in the type that its component has now, or null after saying why not.
static const void *in_present_type(qn_replay *replay, const qn_fact_state *state,
                                   const qn_info *info) {
    const qn_world *world = &replay->core->root;
    const qn_type *type = info->about.type;
    bool lost = state->layout != NULL && state->layout->type == NULL;
    if (lost || (type->traits & QN_TRAIT_UNIQUE) != 0) {
        qn_fail(world, QN_ERROR_CONFLICT, "%s has hooks, and its type has changed since",
                info->name);
        return NULL;
    }
    if (state->layout != NULL && qn_layout_suits(state->layout, type)) {
        return state->value;
    }
    void *value = space_for(replay, type);
    if (value == NULL) {
        qn_replay_out_of_memory(replay);
        return NULL;
    }
    qn_error *error = qn_error_of(world);
    // Without a layout it was a tag then.
    qn_status status = state->layout == NULL
                           ? qn_value_init(world, type, value)
                           : qn_convert(qn_heap_of(world), type, value, state->layout->type,
                                        state->value, QN_BIRTH_INIT, error);
    if (status != QN_OK) {
        qn_fail(world, status, "a value of %s does not fit the type that it has now: %s",
                info->name, error->message);
        return NULL;
    }
    return list_made(replay, type, value);
}

static bool make_result(qn_replay *replay, const qn_fact *fact, const void *live,
                        const void **result) {
    const qn_info *info = qn_fact_info(&replay->core->store, fact);
    const qn_type *type = info->about.type;
    qn_field_change change = {live, in_present_type(replay, qn_replay_to(replay, fact), info)};
    if (change.to == NULL) {
        return false;
    }
    const qn_fact_state *from = qn_replay_from(replay, fact);
    if (live != NULL && from->present && replay->scenes_moved_on && qn_is_scene_state(type)) {
        return true;
    }
    const bool is_waived =
        qn_map_get(&replay->waived, (uint64_t)(fact - replay->facts)) != QN_NO_INDEX;
    if (live == NULL || !from->present || is_waived) {
        if (live == NULL || qn_fields_differ(type, live, change.to)) {
            *result = qn_replay_copy(replay, type, change.to);
            return *result != NULL;
        }
        return true;
    }
    change.from = in_present_type(replay, from, info);
    if (change.from == NULL) {
        return false;
    }
    if (!qn_fields_differ(type, change.from, change.to)) {
        return true;
    }
    void *changed = space_for(replay, type);
    if (changed == NULL ||
        !qn_fields_apply(&replay->core->store.heap, type, changed, live, change)) {
        return qn_replay_out_of_memory(replay);
    }
    *result = list_made(replay, type, changed);
    return true;
}

bool qn_replay_make_value(qn_replay *replay, const qn_fact *fact, const void *live,
                          const void **result, bool *left_out) {
    *result = NULL;
    *left_out = qn_fact_info(&replay->core->store, fact)->size > 0 &&
                !make_result(replay, fact, live, result);
    return !*left_out || qn_replay_leave_out(replay);
}
