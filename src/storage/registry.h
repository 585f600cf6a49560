// Adding components to a store, finding them by id, and keeping their flags up to date.
#ifndef QUOIN_STORAGE_REGISTRY_H
#define QUOIN_STORAGE_REGISTRY_H

#include "storage/layout/store.h"
#include "storage/table/column.h"

void qn_infos_init(qn_infos *infos);
void qn_infos_free(qn_store *store);

// The place in `by_id` that holds the id, or the free one where it would go.
QN_INLINE qn_info **qn_store_place_of(const qn_store *store, uint64_t id) {
    uint32_t place = (uint32_t)(id ^ id >> 32) & store->infos.by_id_mask;
    while (QN_UNLIKELY(store->infos.by_id[place]->id != id) && store->infos.by_id[place]->id != 0) {
        place = (place + 1) & store->infos.by_id_mask;
    }
    return &store->infos.by_id[place];
}

// For a component that is not registered, one whose id is zero and which has every flag.
QN_INLINE qn_info *qn_store_info_or_none(const qn_store *store, qn_component component) {
    qn_info *info =
        store->infos.by_id[(uint32_t)(component.id ^ component.id >> 32) & store->infos.by_id_mask];
    return QN_LIKELY(info->id == component.id) ? info : *qn_store_place_of(store, component.id);
}

// Null if the component is not registered.
QN_INLINE qn_info *qn_store_info(const qn_store *store, qn_component component) {
    qn_info *info = qn_store_info_or_none(store, component);
    return info->id == 0 ? NULL : info;
}

// Adds a component, which takes over its built type on success.
qn_info *qn_store_add_info(qn_store *store, const qn_type *type, qn_component_options is);

// Takes back the newest component, which no entity may ever have had.
void qn_store_forget_info(qn_store *store);

// Frees the components that were taken back, once their tables are gone.
void qn_store_free_forgotten(qn_store *store);

// Brings the flags of a component, and of its tables, in line with its type and its counts.
void qn_store_refresh_info(qn_store *store, qn_info *info);

// Calls `visit` for each column of a component, until it returns false.
bool qn_store_each_column(const qn_info *info, const qn_store *store,
                          bool (*visit)(qn_column *column, const qn_rows_in_use *used,
                                        void *context),
                          void *context);

#endif
