#include "world/command/loop_queue.h"

#include "storage/tracking/watch.h"
#include "world/core/history_hooks.h"
#include "world/observer/early_sets.h"
#include "world/transaction/link_change.h"

// A queued command's set or removal of one entity's component, or of its links in one relation.
typedef struct queued_write {
    qn_command *command;
    qn_item *item; // null for a removal
    const qn_info *info;
    qn_entity entity;
    uint32_t next; // of the same value
    uint32_t last; // kept in the first that is still to be placed
} queued_write;

// Most loops never write past their queue, so this is built only when one does. Each command is
// entered once and each set placed once, which keeps a loop that does both in every row linear.
typedef struct qn_write_index {
    QN_VECTOR(queued_write) writes; // in the order queued
    qn_map chains;                  // from a value to its first write that is still to be placed
    qn_map clears;                  // from a slot to the number of writes before its first clear
    qn_map placed;                  // from a component to how many writes were gone through for it
    const qn_command *entered;      // the last
    // How many writes come before the first command with each effect; QN_NO_INDEX if there is none.
    uint32_t before_splice;
    uint32_t before_unknown;
    uint32_t before_despawn; // a splice included
    uint32_t before_despawn_all;
    qn_map at_risk;     // the slots of resources that a queued command despawns or links
    bool out_of_memory; // a set was not placed, since its old value could not be kept
} qn_write_index;

static void free_index(qn_core *core) {
    const qn_heap *heap = &core->store.heap;
    qn_write_index *index = core->calls.loops.writes;
    if (index != NULL) {
        qn_heap_free(heap, index->writes.items);
        qn_map_free(heap, &index->chains);
        qn_map_free(heap, &index->clears);
        qn_map_free(heap, &index->placed);
        qn_map_free(heap, &index->at_risk);
        qn_heap_free(heap, index);
        core->calls.loops.writes = NULL;
    }
}

static void set_rest_mode(qn_core *core, qn_mode mode) {
    core->calls.rest_mode = mode;
    if (qn_is_at_rest(&core->root)) {
        core->root.mode_ = mode;
    }
}

void qn_loop_queue_join(qn_world *world) {
    qn_core *core = world->core_;
    if (!qn_is_behind(core)) {
        // Zero is for a world that has joined no round.
        if (++core->calls.loops.round == 0) {
            core->calls.loops.round = 1;
        }
        set_rest_mode(core, QN_MODE_BEHIND);
    }
    world->queue_ = &core->calls.loops.queue;
    world->round_ = core->calls.loops.round;
}

qn_command *qn_loop_queue_take(qn_core *core, qn_command *rest) {
    qn_queue *queue = &core->calls.loops.queue;
    qn_command *commands = rest;
    if (queue->first != NULL) {
        queue->last->next = rest;
        commands = queue->first;
    }
    queue->first = NULL;
    queue->last = NULL;
    free_index(core);
    set_rest_mode(core, core->shard != NULL ? QN_MODE_BEHIND : QN_MODE_DIRECT);
    return commands;
}

static uint64_t key_of(qn_entity entity, const qn_info *info) {
    return qn_pair(qn_entity_slot(entity), info->serial);
}

// A command for a resource names no entity.
static qn_entity holder_of(const qn_command *command, const qn_info *info) {
    return command->entity != 0 ? command->entity : info->resource;
}

static void enter_write(const qn_store *store, qn_write_index *index, qn_command *command,
                        qn_entity entity, qn_item *item, const qn_info *info) {
    // No entity is born or dies while the queue waits, so nobody will write this one's values.
    if (qn_store_record(store, entity) == NULL) {
        return;
    }
    assert(index->writes.count < index->writes.capacity);
    uint32_t number = index->writes.count++;
    queued_write *writes = index->writes.items;
    writes[number] = (queued_write){command, item, info, entity, QN_NO_INDEX, number};
    uint32_t first = qn_map_get(&index->chains, key_of(entity, info));
    if (first == QN_NO_INDEX) {
        qn_map_put(&index->chains, key_of(entity, info), number);
    } else {
        writes[writes[first].last].next = number;
        writes[first].last = number;
    }
}

// A component that comes because another requires it is no value to place, but it does come.
static void enter_required(const qn_store *store, qn_write_index *index, qn_command *command,
                           const qn_info *info) {
    qn_entity entity = holder_of(command, info);
    if (qn_store_record(store, entity) == NULL) {
        return;
    }
    for (size_t i = 0; i < info->about.required_count; i++) {
        const qn_info *required = qn_store_info(store, info->about.required[i]);
        if (qn_value_of(store, required, entity) == NULL) {
            enter_write(store, index, command, entity, NULL, required);
        }
    }
}

static bool note_if_resource(const qn_store *store, qn_write_index *index, qn_entity entity) {
    const qn_record_ *record = qn_store_record(store, entity);
    if (record == NULL || (store->tables.items[record->table]->flags & QN_FLAG_RESOURCE_TAG) == 0) {
        return true;
    }
    if (!qn_map_reserve(&store->heap, &index->at_risk, (size_t)index->at_risk.count + 1)) {
        return false;
    }
    qn_map_put(&index->at_risk, qn_entity_slot(entity), 0);
    return true;
}

// A link puts a resource at risk too, since it may give the entity an owner that is despawned.
static bool note_resources_at_risk(const qn_store *store, qn_write_index *index,
                                   const qn_command *command) {
    bool despawns = command->effect == QN_EFFECT_DESPAWN;
    if (command->effect == QN_EFFECT_LINK || (despawns && command->entity != 0)) {
        return note_if_resource(store, index, command->entity);
    }
    if (!despawns && command->effect != QN_EFFECT_SPLICE) {
        return true;
    }
    const qn_list_command *list = (const qn_list_command *)command;
    for (size_t i = 0; i < list->count; i++) {
        if (!note_if_resource(store, index, list->entities[i])) {
            return false;
        }
    }
    return true;
}

static bool has_any_target(const qn_store *store, qn_entity entity) {
    for (uint32_t i = 0; i < store->infos.outsiders.count; i++) {
        const qn_links *links = store->infos.outsiders.items[i]->links;
        if (links != NULL && qn_links_first(links, entity, QN_TARGETS) != 0) {
            return true;
        }
    }
    return false;
}

// How many writes come before the first command that may despawn a resource's entity. Any other
// entity's later writes would be dropped, but setting a resource makes it anew.
static uint32_t before_end_of(const qn_store *store, const qn_write_index *index,
                              qn_entity entity) {
    if (qn_map_get(&index->at_risk, qn_entity_slot(entity)) != QN_NO_INDEX ||
        has_any_target(store, entity)) {
        return QN_MIN(index->before_despawn_all, index->before_despawn);
    }
    return index->before_despawn_all;
}

// Only a modify command lists removals beside its sets.
static uint32_t count_removals(const qn_command *command) {
    if (command->effect != QN_EFFECT_MODIFY) {
        return 0;
    }
    return ((const qn_modify_command *)command)->removed_count;
}

// If memory runs out it enters none of the command's writes, so that it can be tried again.
static bool enter_command(const qn_store *store, qn_write_index *index, qn_command *command) {
    uint32_t removals = count_removals(command);
    size_t most = (size_t)command->item_count + removals;
    for (uint32_t i = 0; i < command->item_count; i++) {
        most += command->items[i].info->about.required_count;
    }
    if (!qn_reserve(&store->heap, &index->writes, index->writes.count + most) ||
        !qn_map_reserve(&store->heap, &index->chains, index->chains.count + most) ||
        !qn_map_reserve(&store->heap, &index->clears, (size_t)index->clears.count + 1) ||
        !note_resources_at_risk(store, index, command)) {
        return false;
    }
    uint32_t before = index->writes.count;
    uint32_t slot = qn_entity_slot(command->entity);
    switch ((qn_effect)command->effect) {
    case QN_EFFECT_PUT:
    case QN_EFFECT_MODIFY:
    case QN_EFFECT_LINK:
        // What one command both sets and removes is set, so its sets come first.
        for (uint32_t i = 0; i < command->item_count; i++) {
            qn_item *item = &command->items[i];
            enter_write(store, index, command, holder_of(command, item->info), item, item->info);
            enter_required(store, index, command, item->info);
        }
        for (uint32_t i = 0; i < removals; i++) {
            const qn_modify_command *modify = (const qn_modify_command *)command;
            enter_write(store, index, command, command->entity, NULL, modify->removed[i]);
        }
        break;
    case QN_EFFECT_REMOVE:
        enter_write(store, index, command, holder_of(command, command->items->info), NULL,
                    command->items->info);
        break;
    case QN_EFFECT_CLEAR:
        qn_map_put(&index->clears, slot, QN_MIN(qn_map_get(&index->clears, slot), before));
        break;
    case QN_EFFECT_SPLICE:
        index->before_splice = QN_MIN(index->before_splice, before);
        index->before_despawn = QN_MIN(index->before_despawn, before);
        break;
    case QN_EFFECT_DESPAWN:
        index->before_despawn = QN_MIN(index->before_despawn, before);
        break;
    case QN_EFFECT_DESPAWN_ALL:
        index->before_despawn_all = QN_MIN(index->before_despawn_all, before);
        break;
    case QN_EFFECT_UNKNOWN:
        index->before_unknown = QN_MIN(index->before_unknown, before);
        break;
    case QN_EFFECT_STRUCTURE:
    case QN_EFFECT_NONE:
        break;
    }
    return true;
}

static qn_write_index *create_index(const qn_heap *heap) {
    qn_write_index *index = qn_heap_zeroed(heap, 1, sizeof *index);
    if (index != NULL) {
        index->before_splice = QN_NO_INDEX;
        index->before_unknown = QN_NO_INDEX;
        index->before_despawn = QN_NO_INDEX;
        index->before_despawn_all = QN_NO_INDEX;
    }
    return index;
}

// Enters the commands that have been queued since the last time. Null if memory runs out.
static qn_write_index *update_index(qn_core *core) {
    if (core->calls.loops.writes == NULL) {
        core->calls.loops.writes = create_index(&core->store.heap);
    }
    qn_write_index *index = core->calls.loops.writes;
    if (index == NULL) {
        return NULL;
    }
    index->out_of_memory = false;
    qn_command *command =
        index->entered != NULL ? index->entered->next : core->calls.loops.queue.first;
    for (; command != NULL; command = command->next) {
        if (!enter_command(&core->store, index, command)) {
            return NULL;
        }
        index->entered = command;
    }
    return index;
}

// The link that a command would give data to, or zero if it would make one.
static uint32_t existing_link(const qn_store *store, const qn_command *command) {
    qn_entity target = ((const qn_link_command *)command)->target;
    if (qn_store_record(store, target) == NULL) {
        return 0;
    }
    return qn_links_find(command->items->info, command->entity, target);
}

// Due before a set is placed. Those who want its old value hear of it from a command of their own,
// right after the set's.
static bool keep_old(qn_core *core, const queued_write *write, qn_entity target, const void *old) {
    if (!qn_keeps_old(write->info)) {
        return true;
    }
    const void *written = write->item->value;
    if (written == NULL) {
        written = write->info->about.type->defaults;
    }
    qn_queue *queue = &core->calls.loops.queue;
    qn_set_place place = {write->info, write->entity, target};
    qn_early_sets *sets = qn_early_set_make(core, &queue->arena, place, old, written);
    if (sets == NULL) {
        core->calls.loops.writes->out_of_memory = true;
        return false;
    }
    sets->command.was_queued = true;
    sets->command.depth = write->command->depth;
    sets->command.next = write->command->next;
    write->command->next = &sets->command;
    if (queue->last == write->command) {
        queue->last = &sets->command;
    }
    return true;
}

// Writes a queued value now. False if the value that it replaces may be gone by its turn, or if
// memory runs out.
static bool place_write(qn_store *store, const queued_write *write) {
    qn_item *item = write->item;
    const qn_info *info = write->info;
    // Nothing writes the data of a symmetric link in place, so that can wait for its turn.
    if (item == NULL || info->about.is.symmetric) {
        return false;
    }
    if (qn_store_record(store, write->entity) != NULL &&
        !qn_history_keep_value(qn_core_of(store), info, write->entity)) {
        return false;
    }
    if (info->links != NULL) {
        uint32_t link = existing_link(store, write->command);
        if (link != 0 && item->value != NULL && info->size > 0) {
            if (!keep_old(qn_core_of(store), write, qn_link_at(info->links, link)->target,
                          qn_column_at(&info->links->data, link))) {
                return false;
            }
            qn_link_data_commit(store, item, link, NULL);
            item->placed = true;
        }
        // With one target, a new link ends the old one.
        return link != 0 || info->about.is.many;
    }
    qn_cell cell = qn_cell_of(info, write->entity, qn_record_of(store, write->entity));
    if (cell.column == NULL || item->if_absent || info->size == 0) {
        return true;
    }
    // Defaults that own memory are made only in their turn.
    if (item->value == NULL && (info->flags & QN_FLAG_OWNS) != 0) {
        return false;
    }
    if (!keep_old(qn_core_of(store), write, 0, qn_cell_value(cell))) {
        return false;
    }
    qn_life_end(&store->heap, info->about.type, qn_cell_value(cell));
    qn_item_store(item, qn_cell_value(cell));
    qn_column_mark(cell.column, cell.row, store->tick);
    item->placed = true;
    item->if_absent = true;
    return true;
}

// Places a value's sets up to the first command that may remove it. Returns whether nothing is left
// in the queue that could change it.
static bool place_value(qn_store *store, qn_write_index *index, qn_entity entity,
                        const qn_info *info) {
    uint32_t before_clear = QN_NO_INDEX;
    uint32_t end = index->before_unknown;
    if (info->links != NULL) {
        end = QN_MIN(end, index->before_splice);
    } else {
        before_clear = qn_map_get(&index->clears, qn_entity_slot(entity));
        if (entity == info->resource) {
            before_clear = QN_MIN(before_clear, before_end_of(store, index, entity));
        }
        end = QN_MIN(end, before_clear);
    }
    queued_write *writes = index->writes.items;
    uint32_t first = qn_map_get(&index->chains, key_of(entity, info));
    uint32_t next = first;
    // A chain ends with QN_NO_INDEX, which is below no `end`.
    while (next < end) {
        if (!place_write(store, &writes[next])) {
            break;
        }
        next = writes[next].next;
    }
    // What has been placed leaves the chain, so that it is never placed again.
    if (next != QN_NO_INDEX) {
        writes[next].last = writes[first].last;
        qn_map_put(&index->chains, key_of(entity, info), next);
    } else if (first != QN_NO_INDEX) {
        qn_map_remove(&index->chains, key_of(entity, info));
    }
    return next == QN_NO_INDEX && before_clear == QN_NO_INDEX;
}

static bool overwrites(const qn_store *store, const qn_write_index *index,
                       const qn_command *command, const qn_info *info) {
    qn_entity entity = holder_of(command, info);
    if (qn_store_record(store, entity) == NULL) {
        return false;
    }
    if (command->effect == QN_EFFECT_LINK) {
        return existing_link(store, command) != 0 && index->before_splice == QN_NO_INDEX;
    }
    return qn_value_of(store, info, entity) != NULL;
}

// Removing what is not there, and what no queued command adds, changes nothing.
static bool removes_nothing(const qn_store *store, const qn_write_index *index,
                            const qn_command *command, const qn_info *info) {
    qn_entity entity = holder_of(command, info);
    const qn_record_ *record = qn_store_record(store, entity);
    return record != NULL && !qn_entity_has(info, entity, record) &&
           qn_map_get(&index->chains, key_of(entity, info)) == QN_NO_INDEX &&
           index->before_unknown == QN_NO_INDEX && index->before_splice == QN_NO_INDEX;
}

bool qn_loop_queue_let_pass(qn_core *core, const qn_command *command) {
    qn_store *store = &core->store;
    qn_effect effect = (qn_effect)command->effect;
    if (effect == QN_EFFECT_NONE) {
        return command->entity == 0 || qn_store_record(store, command->entity) != NULL;
    }
    // Any queued link or qn_enable may add or remove this tag.
    for (uint32_t i = 0; i < command->item_count; i++) {
        if (command->items[i].info == core->built_in.disabled) {
            return false;
        }
    }
    bool sets = effect == QN_EFFECT_PUT || effect == QN_EFFECT_MODIFY || effect == QN_EFFECT_LINK;
    if (!sets && effect != QN_EFFECT_REMOVE) {
        return false;
    }
    // Without the memory for the index, applying the queue keeps the order too.
    qn_write_index *index = update_index(core);
    if (index == NULL) {
        return false;
    }
    if (effect == QN_EFFECT_REMOVE) {
        return removes_nothing(store, index, command, command->items->info);
    }
    if (count_removals(command) > 0) {
        return false;
    }
    for (uint32_t i = 0; i < command->item_count; i++) {
        const qn_info *info = command->items[i].info;
        if (!overwrites(store, index, command, info) ||
            !place_value(store, index, holder_of(command, info), info)) {
            return false;
        }
    }
    return true;
}

bool qn_loop_queue_place(const qn_world *world, qn_entity entity, const qn_info *info) {
    assert(world->core_->root.mode_ != QN_MODE_LOCKED);
    qn_write_index *index = update_index(world->core_);
    if (index != NULL) {
        place_value(qn_store_of(world), index, entity, info);
    }
    if (index == NULL || index->out_of_memory) {
        qn_report_memory(world);
        return false;
    }
    return true;
}

bool qn_loop_queue_place_all(const qn_world *world, const qn_info *info) {
    qn_store *store = qn_store_of(world);
    qn_write_index *index = update_index(world->core_);
    if (index == NULL ||
        !qn_map_reserve(&store->heap, &index->placed, (size_t)index->placed.count + 1)) {
        qn_report_memory(world);
        return false;
    }
    uint64_t key = info != NULL ? info->id : 0;
    uint32_t done = qn_map_get(&index->placed, key);
    for (uint32_t i = done == QN_NO_INDEX ? 0 : done; i < index->writes.count; i++) {
        const queued_write *write = &index->writes.items[i];
        if (info == NULL || write->info == info) {
            place_value(store, index, write->entity, write->info);
        }
    }
    if (index->out_of_memory) {
        qn_report_memory(world);
        return false;
    }
    qn_map_put(&index->placed, key, index->writes.count);
    return true;
}
