#include "world/transaction/disabled_cause.h"

#include "storage/tracking/watch.h"

void qn_disabled_keep_tag(qn_core *core, qn_entity entity) {
    const QuoinDisabled *cause = qn_disabled_cause_of(core, entity);
    if (cause != NULL && !cause->tagged) {
        qn_cell cell =
            qn_cell_of(qn_disabled_cause_info(core), entity, qn_record_of(&core->store, entity));
        ((QuoinDisabled *)qn_column_at(cell.column, cell.row))->tagged = true;
        qn_column_mark(cell.column, cell.row, core->store.tick);
    }
}
