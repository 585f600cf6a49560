#include "query/match/heirs.h"

#include "query/match/filter.h"
#include "world/access/log.h"

static bool note_loss(const qn_store *store, qn_losses *losses, qn_entity entity) {
    uint32_t word = qn_entity_slot(entity) / 64;
    if (!qn_reserve_zeroed(&store->heap, &losses->slots, (size_t)word + 1)) {
        return false;
    }
    losses->slots.items[word] |= UINT64_C(1) << qn_entity_slot(entity) % 64;
    losses->slots.count = QN_MAX(losses->slots.count, word + 1);
    return true;
}

bool qn_heirs_refresh(qn_core *core, const qn_node *node) {
    qn_losses *losses = &node->reach->losses;
    if (losses->log == NULL) {
        losses->are_unknown = true;
        // An observer cannot start a log.
        if (core->observers.deliveries > 0) {
            return true;
        }
        const qn_component *component = &node->reach->overridden_by->about.component;
        losses->log = qn_log_open(core, &(qn_log_desc){.components = component, .count = 1});
        return losses->log != NULL;
    }
    for (qn_log_entry entry; qn_log_next(losses->log, &entry);) {
        // A slot that is used again holds a new entity, whose link or value is new anyway.
        if (entry.kind == QN_LOG_LOST || !note_loss(&core->store, losses, entry.entity)) {
            losses->are_unknown = true;
        }
    }
    return true;
}

void qn_heirs_consume(const qn_program *program) {
    for (const qn_node *node = program->dynamic; node != NULL; node = node->next_dynamic) {
        if (node->kind != QN_NODE_HEIRS) {
            continue;
        }
        qn_losses *losses = &node->reach->losses;
        for (uint32_t word = 0; word < losses->slots.count; word++) {
            losses->slots.items[word] = 0;
        }
        losses->slots.count = 0;
        losses->are_unknown = false;
    }
}

static bool add_heir(const qn_store *store, qn_reach *reach, qn_entity entity) {
    uint32_t *round = &reach->rounds.items[qn_entity_slot(entity)];
    if (*round == reach->round) {
        return true;
    }
    *round = reach->round;
    return qn_push(&store->heap, &reach->entities, entity);
}

// Adds the slot's entity if it has a value, and that is not its own.
static bool add_if_inheriting(const qn_store *store, const qn_node *node, uint32_t slot) {
    if (slot >= store->index.record_count || store->index.records[slot].table == QN_TABLE_DEAD) {
        return true;
    }
    qn_entity entity = qn_entity_make(slot, store->index.records[slot].generation);
    return !qn_reach_has(node->first->reach, entity) ||
           qn_reach_stops_at(store, node->reach, entity) || add_heir(store, node->reach, entity);
}

static bool add_changed(const qn_store *store, const qn_node *node, const qn_column *column,
                        const qn_entity *entities, uint32_t count, uint32_t since) {
    QN_FOR_NEWER_ROWS(row, column->tracks[QN_TRACK_CHANGED], count, since) {
        // A value that is switched off may have uncovered an ancestor's.
        bool added = qn_is_off(node->reach->overrider_off, entities[row])
                         ? add_if_inheriting(store, node, qn_entity_slot(entities[row]))
                         : add_heir(store, node->reach, entities[row]);
        if (!added) {
            return false;
        }
    }
    return true;
}

static bool add_all_changed(const qn_store *store, const qn_node *node, uint32_t since) {
    const qn_info *info = node->reach->overridden_by;
    if (info->sparse != NULL) {
        const qn_sparse *sparse = info->sparse;
        return add_changed(store, node, &sparse->column, sparse->set.entities, sparse->set.count,
                           since);
    }
    for (uint32_t i = 0; i < store->tables.listed.count; i++) {
        const qn_table *table = store->tables.listed.items[i];
        const qn_column *column = qn_column_in(info, table->number);
        if (column != NULL &&
            !add_changed(store, node, column, table->entities, table->count, since)) {
            return false;
        }
    }
    return true;
}

static bool add_relinked(const qn_store *store, const qn_node *node, uint32_t since) {
    const qn_links *links = node->info->links;
    QN_FOR_NEWER_ROWS(slot, links->tracks[QN_TRACK_CHANGED], links->ends.capacity, since) {
        if (!add_if_inheriting(store, node, slot)) {
            return false;
        }
    }
    return true;
}

static bool add_bereft(const qn_store *store, const qn_node *node) {
    const qn_losses *losses = &node->reach->losses;
    uint32_t words = losses->are_unknown ? store->index.record_count / 64 + 1 : losses->slots.count;
    for (uint32_t word = 0; word < words; word++) {
        QN_FOR_BITS(bit, losses->are_unknown ? UINT64_MAX : losses->slots.items[word]) {
            if (!add_if_inheriting(store, node, word * 64 + (uint32_t)bit)) {
                return false;
            }
        }
    }
    return true;
}

bool qn_heirs_find(const qn_store *store, const qn_node *node, uint32_t since) {
    qn_reach *reach = node->reach;
    const qn_links *links = node->info->links;
    if (!qn_reach_begin_round(&store->heap, reach, store->index.record_count) ||
        !add_all_changed(store, node, since) || !add_relinked(store, node, since) ||
        !add_bereft(store, node)) {
        return false;
    }
    // Breadth first, with the list of entities as the queue.
    for (uint32_t i = 0; i < reach->entities.count; i++) {
        QN_FOR_LINKS(link, links, reach->entities.items[i], QN_SOURCES) {
            qn_entity source = qn_link_at(links, link)->source;
            if (!qn_reach_stops_at(store, reach, source) && !add_heir(store, reach, source)) {
                return false;
            }
        }
    }
    return true;
}
