#include "world/transaction/despawn.h"

#include "world/observer/observer.h"
#include "world/observer/observer_list.h"
#include "world/transaction/link_change.h"

size_t qn_despawn_entries(const qn_store *store, qn_entity entity) {
    size_t count = store->journal.despawn_loggers > 0;
    uint32_t position = 0;
    for (const qn_info *info; (info = qn_next_component(store, entity, &position)) != NULL;) {
        count += info->loggers > 0;
    }
    position = 0;
    for (const qn_info *info; (info = qn_next_relation(store, entity, &position)) != NULL;) {
        if (info->loggers > 0) {
            count += qn_links_source_count(info->links, entity);
            QN_FOR_LINKS(link, info->links, entity, QN_TARGETS) {
                count++;
            }
        }
    }
    return count;
}

bool qn_despawn_reserve(qn_core *core) {
    if (core->logs.count == 0 && core->store.journal.despawn_loggers == 0) {
        return true;
    }
    size_t entries = 0;
    for (uint32_t i = 0; i < core->gathering.entities.count; i++) {
        entries += qn_despawn_entries(&core->store, core->gathering.entities.items[i]);
    }
    return qn_journal_claim(&core->store, entries);
}

// A link between two that die is reported with its source.
static void notify_entity(qn_core *core, qn_entity entity, bool all_die) {
    const qn_store *store = &core->store;
    uint32_t position = 0;
    for (const qn_info *info; (info = qn_next_component(store, entity, &position)) != NULL;) {
        qn_notify(core, QN_ON_REMOVE, info, entity);
    }
    position = 0;
    for (const qn_info *info; (info = qn_next_relation(store, entity, &position)) != NULL;) {
        if ((info->flags & QN_FLAG_OBSERVED(QN_ON_UNLINK)) == 0) {
            continue;
        }
        QN_FOR_LINKS(link, info->links, entity, QN_SOURCES) {
            if (!all_die && !qn_is_gathered(store, qn_link_at(info->links, link)->source)) {
                qn_notify_link(core, QN_ON_UNLINK, info, link);
            }
        }
        QN_FOR_LINKS(link, info->links, entity, QN_TARGETS) {
            qn_notify_link(core, QN_ON_UNLINK, info, link);
        }
    }
}

// The entity's slot must have been covered.
static void clear_stamps(const qn_info *info, qn_entity entity) {
    if ((info->flags & QN_FLAG_WATCHED) == 0) {
        return;
    }
    for (int kind = 0; kind < QN_TRACK_KINDS; kind++) {
        if (info->links->tracks[kind] != NULL) {
            qn_track_put(info->links->tracks[kind], qn_entity_slot(entity), 0);
        }
    }
}

QN_INLINE void leave(qn_store *store, const qn_info *info, qn_entity entity) {
    const qn_links *links = info->links;
    if (links == NULL) {
        uint32_t row = qn_sparse_row(info->sparse, entity);
        if (row != QN_NO_INDEX) {
            qn_life_end(&store->heap, info->about.type, qn_column_at(&info->sparse->column, row));
            qn_journal_note(store, QN_LOG_REMOVE, info, entity, 0);
            qn_sparse_close(info, entity, row);
        }
    } else if (qn_entity_slot(entity) < links->ends.capacity) {
        for (int side = QN_SOURCES; side <= QN_TARGETS; side++) {
            while (qn_ends_of(links, entity)->first[side] != 0) {
                qn_unlink_commit(store, info, qn_ends_of(links, entity)->first[side]);
            }
        }
        clear_stamps(info, entity);
    }
}

static void leave_outsiders(qn_store *store, qn_entity entity) {
    qn_observers_end_with(qn_core_of(store), entity);
    uint32_t members = store->slots.members.items[qn_entity_slot(entity)];
    // The mark alone only says that it was gathered.
    if (members != QN_MEMBER_MARK) {
        for (uint32_t i = 0; i < store->infos.outsiders.count; i++) {
            if ((members & store->infos.outsiders.items[i]->member_bit) != 0) {
                leave(store, store->infos.outsiders.items[i], entity);
            }
        }
    }
    store->slots.members.items[qn_entity_slot(entity)] = 0;
}

void qn_despawn_transients(qn_store *store, qn_entity entity) {
    qn_observers_end_with(qn_core_of(store), entity);
    uint32_t slot = qn_entity_slot(entity);
    for (uint32_t i = 0; i < store->infos.outsiders.count; i++) {
        const qn_info *info = store->infos.outsiders.items[i];
        if (info->about.is.transient) {
            leave(store, info, entity);
        } else if (info->links != NULL && slot < info->links->ends.capacity) {
            clear_stamps(info, entity);
        }
    }
    if (slot < store->slots.members.capacity) {
        store->slots.members.items[slot] = 0;
    }
}

static void end_row(qn_store *store, const qn_table *table, qn_entity entity, uint32_t row) {
    for (uint32_t i = 0; i < table->column_count; i++) {
        const qn_column *column = &table->columns[i];
        qn_life_end(&store->heap, column->info->about.type, qn_column_at(column, row));
        qn_journal_note(store, QN_LOG_REMOVE, column->info, entity, 0);
    }
}

static void forget_resources_on(qn_store *store, qn_entity entity) {
    for (uint32_t i = 0; i < store->infos.count; i++) {
        if (store->infos.items[i]->resource == entity) {
            store->infos.items[i]->resource = 0;
            qn_places_update(store, store->infos.items[i]);
        }
    }
}

static void destroy(qn_store *store, qn_entity entity) {
    if (qn_store_members(store, qn_entity_slot(entity)) != 0) {
        leave_outsiders(store, entity);
    }
    const qn_record_ *record = qn_record_of(store, entity);
    qn_table *table = store->tables.items[record->table];
    if ((table->flags & QN_DESPAWN_NEEDS_CARE) != 0) {
        end_row(store, table, entity, record->row);
    }
    if ((table->flags & QN_FLAG_RESOURCE_TAG) != 0) {
        forget_resources_on(store, entity);
    }
    qn_journal_note_life(store, QN_LOG_DESPAWN, entity);
    qn_despawn_release(store, table, entity, record->row);
}

void qn_despawn_notify(qn_core *core) {
    for (uint32_t i = 0; i < core->gathering.entities.count; i++) {
        notify_entity(core, core->gathering.entities.items[i], false);
    }
}

// An owned relation's sources have been gathered with their targets, or cut from them beforehand.
static void erase_plain_hierarchies(qn_store *store, const qn_entity *entities, uint32_t count) {
    for (uint32_t i = 0; i < store->infos.outsiders.count; i++) {
        const qn_info *info = store->infos.outsiders.items[i];
        if (info->flags == QN_FLAG_RELATION && info->about.is.owned && !info->about.is.many &&
            info->links->count > 0) {
            qn_links_erase_subtrees(store, info, entities, count);
        }
    }
}

// For a gathered entity that is only a row of plain values, when the table's last row is about to
// go too. That row fills the gap as ever, but its values need not come along. False if it is not
// so.
QN_INLINE bool destroy_among_many(qn_store *store, qn_entity entity) {
    uint32_t *members = store->slots.members.items;
    const qn_record_ *record = qn_record_of(store, entity);
    qn_table *table = store->tables.items[record->table];
    if (table->flags != 0 || members[qn_entity_slot(entity)] != QN_MEMBER_MARK ||
        !qn_is_gathered(store, table->entities[table->count - 1])) {
        return false;
    }
    members[qn_entity_slot(entity)] = 0;
    qn_table_drop_row(store, table, record->row);
    qn_slots_release(store, entity);
    store->slots.alive--;
    return true;
}

void qn_despawn_commit(qn_core *core) {
    assert(core->gathering.stack.count == 0);
    if (core->gathering.entities.count > 1) {
        erase_plain_hierarchies(&core->store, core->gathering.entities.items,
                                core->gathering.entities.count);
    }
    bool unheard = core->observers.count == 0 && core->store.journal.despawn_loggers == 0;
    for (uint32_t i = 0; i < core->gathering.entities.count; i++) {
        qn_entity entity = core->gathering.entities.items[i];
        if (!unheard || !destroy_among_many(&core->store, entity)) {
            destroy(&core->store, entity);
        }
    }
    core->gathering.entities.count = 0;
}

static bool notify_for_good(qn_core *core, qn_entity entity) {
    notify_entity(core, entity, true);
    return true;
}

static bool destroy_one(qn_core *core, qn_entity entity) {
    destroy(&core->store, entity);
    return true;
}

void qn_despawn_for_good(qn_core *core) {
    // Without the memory to put children before their parents, any order must do.
    if (core->observers.count > 0 && qn_gather_all(core)) {
        for (uint32_t i = 0; i < core->gathering.entities.count; i++) {
            notify_for_good(core, core->gathering.entities.items[i]);
        }
    } else if (core->observers.count > 0) {
        qn_each_entity(core, notify_for_good);
    }
    qn_each_entity(core, destroy_one);
}
