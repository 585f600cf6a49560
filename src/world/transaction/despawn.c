#include "world/transaction/despawn.h"

#include "world/relation/link.h"

static bool is_gathered(const qn_store *store, qn_entity entity) {
    return (qn_store_members(store, qn_entity_slot(entity)) & QN_MEMBER_MARK) != 0;
}

// The next relation in which the entity may have links; null after the last.
QN_INLINE const qn_info *next_relation(const qn_store *store, qn_entity entity,
                                       uint32_t *position) {
    uint32_t members = qn_store_members(store, qn_entity_slot(entity)) & ~QN_MEMBER_MARK;
    while (members != 0 && *position < store->infos.outsiders.count) {
        const qn_info *info = store->infos.outsiders.items[(*position)++];
        if ((members & info->member_bit) != 0 && info->links != NULL) {
            return info;
        }
    }
    return NULL;
}

// Pushes what an entity owns, so that it comes off the stack in order.
static bool push_owned(qn_core *core, qn_entity owner, qn_gather_order order) {
    qn_store *store = &core->store;
    uint32_t first = core->gathering.stack.count;
    uint32_t position = 0;
    for (const qn_info *info; (info = next_relation(store, owner, &position)) != NULL;) {
        if (!info->about.is.owned || (order == QN_OWNERS_FIRST && info->about.is.transient)) {
            continue;
        }
        QN_FOR_LINKS(link, info->links, owner, QN_SOURCES) {
            if (!qn_push(&store->heap, &core->gathering.stack,
                         qn_link_at(info->links, link)->source)) {
                return false;
            }
        }
    }
    qn_entity *items = core->gathering.stack.items;
    for (uint32_t last = core->gathering.stack.count; first + 1 < last; first++) {
        qn_entity swapped = items[--last];
        items[last] = items[first];
        items[first] = swapped;
    }
    return true;
}

// The stack holds entities yet to be entered, and those that were entered, each under a null.
bool qn_gather_owned(qn_core *core, qn_entity root, qn_gather_order order) {
    qn_store *store = &core->store;
    const qn_heap *heap = &store->heap;
    if (!qn_reserve_zeroed(heap, &store->slots.members, (size_t)qn_entity_slot(root) + 1) ||
        !qn_push(heap, &core->gathering.stack, root)) {
        return false;
    }
    while (core->gathering.stack.count > 0) {
        if (!qn_reserve(heap, &core->gathering.entities,
                        (size_t)core->gathering.entities.count + 1) ||
            !qn_reserve(heap, &core->gathering.stack, (size_t)core->gathering.stack.count + 1)) {
            return false;
        }
        qn_entity *stack = core->gathering.stack.items;
        qn_entity entity = stack[--core->gathering.stack.count];
        if (entity == 0) {
            core->gathering.entities.items[core->gathering.entities.count++] =
                stack[--core->gathering.stack.count];
            continue;
        }
        if (is_gathered(store, entity)) {
            continue;
        }
        store->slots.members.items[qn_entity_slot(entity)] |= QN_MEMBER_MARK;
        if (order == QN_OWNERS_FIRST) {
            core->gathering.entities.items[core->gathering.entities.count++] = entity;
        } else {
            stack[core->gathering.stack.count + 1] = 0;
            core->gathering.stack.count += 2;
        }
        if (!push_owned(core, entity, order)) {
            return false;
        }
    }
    return true;
}

bool qn_gather_alone(qn_core *core, qn_entity entity) {
    qn_store *store = &core->store;
    if (!qn_reserve_zeroed(&store->heap, &store->slots.members,
                           (size_t)qn_entity_slot(entity) + 1) ||
        !qn_push(&store->heap, &core->gathering.entities, entity)) {
        return false;
    }
    store->slots.members.items[qn_entity_slot(entity)] |= QN_MEMBER_MARK;
    return true;
}

static void unmark(qn_store *store, const qn_entity *entities, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (entities[i] != 0) {
            store->slots.members.items[qn_entity_slot(entities[i])] &= ~QN_MEMBER_MARK;
        }
    }
}

void qn_gather_end(qn_core *core) {
    unmark(&core->store, core->gathering.entities.items, core->gathering.entities.count);
    unmark(&core->store, core->gathering.stack.items, core->gathering.stack.count);
    core->gathering.entities.count = 0;
    core->gathering.stack.count = 0;
}

size_t qn_despawn_entries(const qn_store *store, qn_entity entity) {
    size_t count = store->journal.despawn_loggers > 0;
    uint32_t position = 0;
    for (const qn_info *info; (info = qn_next_component(store, entity, &position)) != NULL;) {
        count += info->loggers > 0;
    }
    position = 0;
    for (const qn_info *info; (info = next_relation(store, entity, &position)) != NULL;) {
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
    size_t entries = 0;
    for (uint32_t i = 0; core->logs.count > 0 && i < core->gathering.entities.count; i++) {
        entries += qn_despawn_entries(&core->store, core->gathering.entities.items[i]);
    }
    return qn_journal_claim(&core->store, entries);
}

// A link between two that die is reported with its source.
static void farewell(qn_core *core, qn_entity entity, bool all_die) {
    const qn_store *store = &core->store;
    uint32_t position = 0;
    for (const qn_info *info; (info = qn_next_component(store, entity, &position)) != NULL;) {
        qn_notify(core, QN_ON_REMOVE, info, entity);
    }
    position = 0;
    for (const qn_info *info; (info = next_relation(store, entity, &position)) != NULL;) {
        if ((info->flags & QN_FLAG_OBSERVED(QN_ON_UNLINK)) == 0) {
            continue;
        }
        QN_FOR_LINKS(link, info->links, entity, QN_SOURCES) {
            if (!all_die && !is_gathered(store, qn_link_at(info->links, link)->source)) {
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
    for (int kind = 0; (info->flags & QN_FLAG_WATCHED) != 0 && kind < QN_TRACK_KINDS; kind++) {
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
    for (uint32_t i = 0; members != QN_MEMBER_MARK && i < store->infos.outsiders.count; i++) {
        if ((members & store->infos.outsiders.items[i]->member_bit) != 0) {
            leave(store, store->infos.outsiders.items[i], entity);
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

// The tables whose rows cannot just be dropped.
#define NEEDS_CARE (QN_FLAG_OWNS | QN_FLAG_LOGGED | QN_FLAG_RESOURCE_TAG)

QN_INLINE void release(qn_store *store, qn_table *table, qn_entity entity, uint32_t row) {
    qn_table_close(store, table, row);
    qn_slots_release(store, entity);
    store->slots.alive--;
}

static void destroy(qn_store *store, qn_entity entity) {
    if (qn_store_members(store, qn_entity_slot(entity)) != 0) {
        leave_outsiders(store, entity);
    }
    const qn_record_ *record = qn_record_of(store, entity);
    qn_table *table = store->tables.items[record->table];
    for (uint32_t i = 0; (table->flags & NEEDS_CARE) != 0 && i < table->column_count; i++) {
        const qn_column *column = &table->columns[i];
        qn_life_end(&store->heap, column->info->about.type, qn_column_at(column, record->row));
        qn_journal_note(store, QN_LOG_REMOVE, column->info, entity, 0);
    }
    for (uint32_t i = 0; (table->flags & QN_FLAG_RESOURCE_TAG) != 0 && i < store->infos.count;
         i++) {
        if (store->infos.items[i]->resource == entity) {
            store->infos.items[i]->resource = 0;
            qn_places_update(store, store->infos.items[i]);
        }
    }
    qn_journal_note_life(store, QN_LOG_DESPAWN, entity);
    release(store, table, entity, record->row);
}

void qn_despawn_farewell(qn_core *core) {
    for (uint32_t i = 0; core->observers.count > 0 && i < core->gathering.entities.count; i++) {
        farewell(core, core->gathering.entities.items[i], false);
    }
}

void qn_despawn_commit(qn_core *core) {
    for (uint32_t i = 0; i < core->gathering.entities.count; i++) {
        destroy(&core->store, core->gathering.entities.items[i]);
    }
    core->gathering.entities.count = 0;
}

void qn_despawn_gathered(qn_core *core) {
    qn_despawn_farewell(core);
    qn_despawn_commit(core);
}

static qn_status finish_despawn(qn_core *core, bool gathered) {
    if (!gathered || !qn_despawn_reserve(core)) {
        qn_gather_end(core);
        return qn_fail_memory(&core->root);
    }
    qn_despawn_gathered(core);
    return QN_OK;
}

QN_INLINE bool despawn_quickly(qn_store *store, qn_entity entity, const qn_record_ *record) {
    qn_table *table = store->tables.items[record->table];
    if (QN_UNLIKELY((table->flags & (NEEDS_CARE | QN_FLAG_OBSERVED(QN_ON_REMOVE))) != 0 ||
                    qn_store_members(store, qn_entity_slot(entity)) != 0 ||
                    store->journal.despawn_loggers > 0)) {
        return false;
    }
    release(store, table, entity, record->row);
    return true;
}

static qn_status run_despawn(qn_core *core, qn_command *command) {
    qn_entity entity = command->entity;
    return despawn_quickly(&core->store, entity, qn_record_of(&core->store, entity))
               ? QN_OK
               : finish_despawn(core, qn_gather_owned(core, entity, QN_OWNERS_LAST));
}

QN_NOINLINE static qn_status submit_despawn(qn_world *world, qn_entity entity) {
    qn_command *command = qn_command_begin_on(world, entity, sizeof *command, run_despawn);
    if (command == NULL) {
        return qn_failure(world);
    }
    command->effect = QN_EFFECT_DESPAWN;
    return qn_command_submit(world, command);
}

qn_status qn_despawn(qn_world *world, qn_entity entity) {
    qn_store *store = qn_store_of(world);
    const qn_record_ *record = qn_store_record(store, entity);
    if (QN_LIKELY(world->mode_ == QN_MODE_DIRECT && record != NULL &&
                  despawn_quickly(store, entity, record))) {
        qn_stress(store);
        return QN_OK;
    }
    return submit_despawn(world, entity);
}

static qn_status run_despawn_many(qn_core *core, qn_command *command) {
    const qn_list_command *c = (qn_list_command *)command;
    bool gathered = true;
    for (size_t i = 0; gathered && i < c->count; i++) {
        if (qn_store_record(&core->store, c->entities[i]) != NULL) {
            gathered = qn_gather_owned(core, c->entities[i], QN_OWNERS_LAST);
        }
    }
    return finish_despawn(core, gathered);
}

qn_status qn_despawn_many(qn_world *world, const qn_entity *entities, size_t count) {
    qn_list_command *c = qn_command_begin(world, sizeof *c, run_despawn_many);
    if (c == NULL || !qn_command_keep(world, &entities, count)) {
        return qn_failure(world);
    }
    for (size_t i = 0; qn_is_at_rest(world) && i < count; i++) {
        if (!qn_need_usable(world, entities[i])) {
            return QN_ERROR_DEAD;
        }
    }
    c->entities = entities;
    c->count = count;
    c->command.effect = QN_EFFECT_DESPAWN;
    return qn_command_submit(world, &c->command);
}

// Visits the entities of resources last, and otherwise the highest slots first, so that a world
// that is filled again uses its slots in rising order.
static bool each_entity(qn_core *core, bool (*visit)(qn_core *core, qn_entity entity)) {
    const qn_store *store = &core->store;
    for (int resources = 0; resources < 2; resources++) {
        for (uint32_t slot = store->index.record_count; slot-- > 0;) {
            const qn_record_ *record = &store->index.records[slot];
            bool is_resource = qn_column_in(core->built_in.is_resource, record->table) != NULL;
            if (record->table != QN_TABLE_DEAD && is_resource == resources &&
                !visit(core, qn_entity_make(slot, record->generation))) {
                return false;
            }
        }
    }
    return true;
}

static bool gather_one(qn_core *core, qn_entity entity) {
    return qn_gather_owned(core, entity, QN_OWNERS_LAST);
}

bool qn_gather_all(qn_core *core) {
    return each_entity(core, gather_one);
}

static qn_status run_clear(qn_core *core, qn_command *command) {
    (void)command;
    qn_status status = finish_despawn(core, qn_gather_all(core));
    if (status == QN_OK) {
        core->store.origins.replacements++;
        core->store.origins.setbacks++;
    }
    return status;
}

qn_status qn_world_clear(qn_world *world) {
    qn_command *command = qn_command_begin(world, sizeof *command, run_clear);
    if (command == NULL) {
        return qn_failure(world);
    }
    command->effect = QN_EFFECT_DESPAWN_ALL;
    return qn_command_submit(world, command);
}

static bool farewell_one(qn_core *core, qn_entity entity) {
    farewell(core, entity, true);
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
            farewell_one(core, core->gathering.entities.items[i]);
        }
    } else if (core->observers.count > 0) {
        each_entity(core, farewell_one);
    }
    each_entity(core, destroy_one);
}
