#include "net/server/core/births.h"

#include "sdk/origin.h"

bool qn_net_births_open(qn_world *world, net_births *births) {
    births->log = qn_log_create(world, &(qn_log_desc){.spawns = true});
    births->replacements = qn_replacement_count(world);
    return births->log != NULL;
}

// A spawn that is missed, for want of memory or in a log that fell behind, only changes an order.
bool qn_net_births_read(const qn_world *world, net_births *births) {
    if (births->log == NULL) {
        return true;
    }
    // A restore or a load brings entities back in the order of the storage, hidden ones and all.
    bool has_order = births->replacements == qn_replacement_count(world);
    for (qn_log_entry entry; qn_log_next(births->log, &entry);) {
        if (entry.kind != QN_LOG_SPAWN) {
            continue;
        }
        uint32_t slot = qn_entity_slot(entry.entity);
        if (!qn_vector_reserve(world, &births->by_slot, (size_t)slot + 1)) {
            return false;
        }
        births->by_slot.items[slot] = has_order ? ++births->count : 0;
    }
    births->replacements = qn_replacement_count(world);
    return true;
}

void qn_net_births_close(const qn_world *world, net_births *births) {
    qn_log_destroy(births->log);
    qn_memory_free(world, births->by_slot.items);
}
