// The values that an edit changes where they lie.
#include "world/edit/edit_state.h"

qn_status qn_edit_overwrite(qn_edit *edit, qn_entity entity, qn_component component,
                            qn_overwriter *write, const void *context) {
    const qn_world *world = &edit->core->root;
    const qn_info *info = qn_need_component(world, component, QN_ANY_SIZE);
    if (info == NULL) {
        return qn_failure(world);
    }
    qn_overwrite_step step = {info, entity, write, context};
    return qn_push(qn_heap_of(world), &edit->overwrites, step) ? QN_OK : qn_fail_memory(world);
}

void qn_edit_commit_overwrites(qn_edit *edit) {
    qn_store *store = &edit->core->store;
    for (uint32_t i = 0; i < edit->overwrites.count; i++) {
        const qn_overwrite_step *step = &edit->overwrites.items[i];
        qn_cell cell = qn_cell_held(step->info, step->entity, qn_record_of(store, step->entity));
        step->write(qn_column_at(cell.column, cell.row), step->info->size, step->context);
        qn_column_mark(cell.column, cell.row, store->tick);
    }
}

void qn_edit_announce_overwrites(qn_edit *edit) {
    for (uint32_t i = 0; edit->core->observers.count > 0 && i < edit->overwrites.count; i++) {
        const qn_overwrite_step *step = &edit->overwrites.items[i];
        qn_notify(edit->core, QN_ON_SET, step->info, step->entity);
    }
}
