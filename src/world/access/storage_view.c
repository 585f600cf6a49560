#include "world/access/storage_view.h"

#include "world/core/core.h"
#include "world/shard/shard.h"

qn_status qn_view_slots(const qn_world *world, const char *what, qn_slot_view *slots) {
    if (qn_need_stepping_thread(world, what) != QN_OK || qn_need_whole(world, what) != QN_OK) {
        return QN_ERROR_STATE;
    }
    qn_store *store = qn_store_of(world);
    qn_tables_settle(store);
    *slots = (qn_slot_view){store->index.records, store->index.record_count, store->slots.next,
                            store->slots.first_free};
    return QN_OK;
}

bool qn_view_table(const qn_world *world, uint32_t index, const qn_entity **entities,
                   uint32_t *count) {
    const qn_store *store = qn_store_of(world);
    if (index < store->tables.listed.count) {
        *entities = store->tables.listed.items[index]->entities;
        *count = store->tables.listed.items[index]->count;
    }
    return index < store->tables.listed.count;
}

uint32_t qn_view_members(const qn_world *world, qn_component component,
                         const qn_entity **entities) {
    const qn_info *info = qn_store_info(qn_store_of(world), component);
    if (info->sparse != NULL) {
        *entities = info->sparse->set.entities;
        return info->sparse->set.count;
    }
    *entities = NULL;
    return info->links != NULL ? info->links->count : 0;
}

void qn_view_links(const qn_world *world, qn_component relation, bool by_source,
                   qn_link_view *views) {
    const qn_links *links = qn_store_info(qn_store_of(world), relation)->links;
    const qn_side side = by_source ? QN_TARGETS : QN_SOURCES;
    const qn_link_view *end = views + links->count;
    for (uint32_t slot = 0; views < end; slot++) {
        QN_FOR_LINKS(link, links, slot, side) {
            *views++ = (qn_link_view){qn_entity_slot(qn_link_at(links, link)->source),
                                      qn_entity_slot(qn_link_at(links, link)->target),
                                      qn_column_at(&links->data, link)};
        }
    }
}
