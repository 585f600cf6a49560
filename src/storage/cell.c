#include "storage/cell.h"

qn_info *qn_next_component(const qn_store *store, qn_entity entity, uint32_t *position) {
    const qn_table *table = store->tables.items[qn_record_of(store, entity)->table];
    if (*position < table->column_count) {
        return table->columns[(*position)++].info;
    }
    uint32_t members = qn_store_members(store, qn_entity_slot(entity));
    if (members == 0) {
        return NULL;
    }
    // Positions beyond the table's columns count the components outside the tables.
    while (*position - table->column_count < store->infos.outsiders.count) {
        qn_info *info = store->infos.outsiders.items[*position - table->column_count];
        (*position)++;
        if ((members & info->member_bit) != 0 && info->sparse != NULL &&
            qn_sparse_row(info->sparse, entity) != QN_NO_INDEX) {
            return info;
        }
    }
    return NULL;
}
