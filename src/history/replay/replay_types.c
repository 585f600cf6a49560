#include "history/replay/replay_types.h"

#include "history/fields.h"

static bool prepare_waivers(qn_replay *replay) {
    const qn_heap *heap = &replay->core->store.heap;
    if (!qn_fact_index_fill(heap, &replay->index, replay->facts, replay->fact_count) ||
        !qn_map_reserve(heap, &replay->waived, replay->fact_count)) {
        return qn_replay_out_of_memory(replay);
    }
    return true;
}

// Whether the replay removes the value, or replaces one that is still as the edit left it.
static bool is_taken_back(const qn_replay *replay, const qn_fact *fact,
                          const qn_unfit_value *unfit) {
    const qn_fact_state *from = qn_replay_from(replay, fact);
    if (!qn_replay_to(replay, fact)->present) {
        return true;
    }
    return from->value != NULL && qn_layout_suits(from->layout, unfit->type) &&
           !qn_fields_differ(unfit->type, from->value, unfit->value);
}

static bool waive(const qn_unfit_value *unfit, void *context) {
    qn_replay *replay = context;
    const qn_fact subject = {.kind = unfit->target != 0 ? QN_FACT_LINK : QN_FACT_VALUE,
                             .component = unfit->component.id,
                             .entity = unfit->entity,
                             .target = unfit->target};
    const uint32_t position = qn_fact_find(&replay->index, replay->facts, &subject);
    if (position != QN_NO_INDEX && is_taken_back(replay, &replay->facts[position], unfit)) {
        qn_map_put(&replay->waived, position, 0);
        return true;
    }
    replay->left_out++;
    return replay->partly;
}

static bool has_scene_moved_on(const qn_replay *replay, const qn_fact *fact) {
    const qn_fact_state *from = qn_replay_from(replay, fact);
    if (fact->kind != QN_FACT_VALUE || from->value == NULL ||
        !qn_replay_to(replay, fact)->present || !qn_is_scene_state(from->layout->type)) {
        return false;
    }
    const qn_store *store = &replay->core->store;
    const void *live = qn_fact_read(store, fact).value;
    return live != NULL && (!qn_layout_suits(from->layout, qn_fact_info(store, fact)->about.type) ||
                            qn_fields_differ(from->layout->type, from->value, live));
}

bool qn_replay_types(qn_replay *replay) {
    // After a later save or reload, the old record would not know the entities of that, and the
    // next reload would spawn them again. So the newer record stays, and with it its types.
    for (uint32_t i = 0; i < replay->fact_count; i++) {
        if (has_scene_moved_on(replay, &replay->facts[i])) {
            replay->scenes_moved_on = true;
            return true;
        }
    }
    for (uint32_t i = 0; i < replay->fact_count; i++) {
        const qn_fact *fact = &replay->facts[i];
        const qn_info *info =
            fact->kind == QN_FACT_TYPE ? qn_fact_info(&replay->core->store, fact) : NULL;
        // A type that the program has registered, or that was changed again, is not this edit's.
        if (info == NULL || !info->provisional) {
            continue;
        }
        const qn_kept_layout *from = qn_replay_from(replay, fact)->layout;
        if (from != NULL && !qn_layout_suits(from, info->about.type)) {
            continue;
        }
        if (replay->index.positions.count == 0 && !prepare_waivers(replay)) {
            return false;
        }
        const qn_waiver waiver = {waive, replay};
        bool changed = false;
        if (qn_edit_migrate(&replay->edit, qn_replay_to(replay, fact)->layout->type, waiver,
                            &changed) != QN_OK) {
            return false;
        }
    }
    return true;
}
