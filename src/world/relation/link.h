// Making and cutting single links, with their data, stamps and journal entries.
#ifndef QUOIN_WORLD_RELATION_LINK_H
#define QUOIN_WORLD_RELATION_LINK_H

#include "world/observer/observer.h"

// Refuses, and reports, a link that would close a cycle. Both ends must have been covered.
qn_status qn_link_check_cycle(qn_core *core, const qn_info *info, qn_entity source,
                              qn_entity target);

qn_status qn_link_report_cycle(qn_core *core, const qn_info *info, qn_entity source,
                               qn_entity target);

// `item` must be ready; see qn_item_ready. Returns the link.
uint32_t qn_link_commit(qn_store *store, qn_item *item, qn_entity source, qn_entity target);

void qn_unlink_commit(qn_store *store, const qn_info *info, uint32_t link);

// Puts these sources of a target, in this order, before the link `before`, or last if that is zero.
// It needs room for one journal entry.
void qn_order_commit(qn_store *store, const qn_info *info, qn_entity target,
                     const qn_entity *sources, size_t count, uint32_t before);

// The same for the targets of a source, which needs no room.
void qn_target_order_commit(qn_store *store, const qn_info *info, qn_entity source,
                            const qn_entity *targets, size_t count, uint32_t before);

// Gives a link the data of a ready item.
void qn_link_data_commit(qn_store *store, qn_item *item, uint32_t link);

#endif
