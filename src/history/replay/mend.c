#include "history/replay/mend.h"

#include "storage/registry.h"
#include "world/edit/link_trial.h"

void qn_mend_reference(qn_entity *reference, void *context) {
    qn_entity successor = qn_handle_map_get(context, *reference);
    if (successor != 0) {
        *reference = successor;
    }
}

// It lasts until the edit is made.
typedef struct component_mending {
    qn_replay *replay;
    const qn_type *type;
    bool found;
} component_mending;

// NOLINTNEXTLINE(readability-non-const-parameter)
static void look_for_revived(qn_entity *reference, void *context) {
    component_mending *mending = context;
    mending->found |= qn_handle_map_get(&mending->replay->revived, *reference) != 0;
}

static void mend_in_place(void *value, size_t size, const void *context) {
    (void)size;
    const component_mending *mending = context;
    qn_value_visit_entities(mending->type, value, qn_mend_reference, &mending->replay->revived);
}

static bool is_written_anyway(const qn_edit *edit, const qn_info *info, qn_entity entity) {
    const qn_change *change = qn_edit_find(edit, entity);
    if (change == NULL) {
        return qn_edit_despawns(edit, entity);
    }
    bool written = false;
    for (uint32_t i = 0; i < change->item_count; i++) {
        written |= change->items[i].info == info;
    }
    for (uint32_t i = 0; i < change->removed_count; i++) {
        written |= change->removed[i] == info;
    }
    return written;
}

static bool mend_component(const component_mending *mending, qn_cell cell) {
    qn_edit *edit = &mending->replay->edit;
    const qn_info *info = cell.column->info;
    qn_entity entity = qn_cell_owner(&edit->core->root, cell);
    return is_written_anyway(edit, info, entity) ||
           qn_edit_overwrite(edit, entity, info->about.component, mend_in_place, mending) == QN_OK;
}

static bool mend_link(qn_replay *replay, qn_cell cell) {
    const qn_info *info = cell.column->info;
    const qn_link ends = *qn_link_at(info->links, cell.row);
    bool is_cut = qn_links_find(info, ends.source, ends.target) != cell.row;
    if (is_cut || qn_trial_has_touched(&replay->edit, info, cell.row)) {
        return true;
    }
    if ((info->about.type->traits & QN_TRAIT_UNIQUE) != 0) {
        qn_fail(&replay->core->root, QN_ERROR_INVALID,
                "cannot mend a reference in a %s link: it has a `free` hook but no `copy` hook",
                info->name);
        return qn_replay_leave_out(replay);
    }
    qn_value data = {info->about.component, info->size,
                     qn_replay_copy(replay, info->about.type, qn_cell_value(cell))};
    bool mended =
        data.data != NULL && qn_edit_link(&replay->edit, ends.source, data, ends.target) == QN_OK;
    qn_replay_drop_values(replay);
    return mended;
}

static bool mend_column(qn_column *column, const qn_rows_in_use *used, void *context) {
    component_mending *mending = context;
    for (uint32_t row = 0; row < used->count; row++) {
        if (!qn_row_is_used(*used, row)) {
            continue;
        }
        mending->found = false;
        qn_value_visit_entities(mending->type, qn_column_at(column, row), look_for_revived,
                                mending);
        if (!mending->found) {
            continue;
        }
        qn_cell cell = {column, row};
        bool mended = column->info->links != NULL ? mend_link(mending->replay, cell)
                                                  : mend_component(mending, cell);
        if (!mended) {
            return false;
        }
    }
    return true;
}

bool qn_mend_world(qn_replay *replay) {
    const qn_store *store = &replay->core->store;
    if (replay->revived.pairs.count == 0) {
        return true;
    }
    for (uint32_t i = 0; i < store->infos.count; i++) {
        const qn_info *info = store->infos.items[i];
        if ((info->about.type->traits & QN_TRAIT_ENTITIES) == 0) {
            continue;
        }
        component_mending *mending =
            qn_arena_zeroed(&store->heap, &replay->edit.arena, 1, sizeof *mending);
        if (mending == NULL) {
            return qn_replay_out_of_memory(replay);
        }
        *mending = (component_mending){.replay = replay, .type = info->about.type};
        if (!qn_store_each_column(info, store, mend_column, mending)) {
            return false;
        }
    }
    return true;
}
