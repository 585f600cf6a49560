// Commands. Every change to a world is written down as one, and then either carried out at once or
// queued, so both ways share all of their code. Only the commonest changes take a shortcut.
#ifndef QUOIN_WORLD_COMMAND_COMMAND_H
#define QUOIN_WORLD_COMMAND_COMMAND_H

#include "type/life.h"
#include "world/core/core.h"

// A value on its way into the world.
typedef struct qn_item {
    qn_info *info;
    void *value;  // a copy that the item owns; null for the defaults, and once it has been stored
    void *lender; // the caller's value, which cannot be copied, for as long as the call may fail
    uint8_t birth;
    bool if_absent; // a value that is there already stays
    bool placed;    // it was written ahead of its turn, and only its set event is left to raise
    bool added;     // these two are worked out when the change is reserved
    bool skipped;
} qn_item;

// Gives an item a copy of `data`, or a default value if that is null.
QN_INLINE bool qn_item_fill(const qn_heap *heap, qn_arena *arena, qn_item *item, const void *data) {
    const qn_type *type = item->info->about.type;
    void *value = qn_arena_take(heap, arena, type->size, type->align);
    if (value == NULL || qn_life_make(heap, type, value, data) != QN_OK) {
        return false;
    }
    item->value = value;
    item->birth = data != NULL ? QN_BIRTH_COPY : QN_BIRTH_INIT;
    return true;
}

QN_COLD void qn_item_report(const qn_world *world, const qn_item *item);

bool qn_item_fill_hooked(const qn_world *world, qn_arena *arena, qn_item *item, const void *data);

// Copies `data`, unless it is null, or reports why not. A value that cannot be copied is left as it
// is until qn_item_accept, so a call that fails takes nothing from its caller.
QN_INLINE bool qn_item_give(const qn_world *world, qn_arena *arena, qn_item *item,
                            const void *data) {
    if (data == NULL) {
        return true;
    }
    bool hooked = (item->info->about.type->traits & QN_TRAIT_HOOKS) != 0;
    if (QN_LIKELY(!hooked ? qn_item_fill(qn_heap_of(world), arena, item, data)
                          : qn_item_fill_hooked(world, arena, item, data))) {
        return true;
    }
    qn_item_report(world, item);
    return false;
}

// Due before the call that gave the item returns with success.
QN_INLINE void qn_item_accept(qn_item *item) {
    if (QN_UNLIKELY(item->lender != NULL)) {
        qn_life_take_over(item->info->about.type, item->value, item->lender);
        item->lender = NULL;
    }
}

// Gives an item that stands for the defaults a value, if making that can fail.
QN_INLINE bool qn_item_ready(const qn_heap *heap, qn_arena *arena, qn_item *item) {
    return item->value != NULL || (item->info->flags & QN_FLAG_OWNS) == 0 ||
           qn_item_fill(heap, arena, item, NULL);
}

// Moves a ready item's value into uninitialised memory.
QN_INLINE void qn_item_store(qn_item *item, void *place) {
    const qn_type *type = item->info->about.type;
    qn_item_accept(item);
    qn_life_move(type, place, item->value != NULL ? item->value : (void *)type->defaults);
    item->value = NULL;
}

// Frees what the items still hold. Unless `accepted`, their caller keeps what it was handing over.
void qn_items_drop(const qn_heap *heap, qn_item *items, size_t count, bool accepted);

// Whether any is of a type whose values are handed over, since they cannot be copied.
bool qn_items_hand_over(const qn_item *items, size_t count);

// Checks and copies components' values. On failure it reports why and leaves nothing to drop.
qn_item *qn_items_make(const qn_world *world, qn_arena *arena, const qn_value *values,
                       size_t count);

// A command that has one value.
typedef struct qn_item_command {
    qn_command command;
    qn_item item;
} qn_item_command;

typedef struct qn_list_command {
    qn_command command;
    const qn_entity *entities;
    size_t count;
} qn_list_command;

typedef struct qn_modify_command {
    qn_command command;
    qn_info **removed;
    uint32_t removed_count;
} qn_modify_command;

typedef struct qn_link_command {
    qn_item_command with_item;
    qn_entity target;
} qn_link_command;

// The queue that a world's changes go to, or null after reporting why there is none.
qn_queue *qn_queue_of(qn_world *world);

// Where a command that has been begun keeps its arguments.
QN_INLINE qn_arena *qn_command_arena(qn_world *world) {
    return qn_is_at_rest(world) ? &world->core_->calls.scratch : &world->queue_->arena;
}

// Begins a command of `size` zeroed bytes, or gives null after reporting why not. One that is not
// submitted needs no cleaning up, unless it has items.
QN_INLINE void *qn_command_begin(qn_world *world, size_t size,
                                 qn_status (*run)(qn_core *core, qn_command *command)) {
    if (qn_is_at_rest(world)) {
        qn_arena_reset(&world->core_->calls.scratch);
    } else if (world->mode_ != QN_MODE_QUEUED && world->mode_ != QN_MODE_SYSTEM &&
               qn_queue_of(world) == NULL) {
        return NULL;
    }
    qn_command *command =
        qn_arena_take(qn_heap_of(world), qn_command_arena(world), size, sizeof(uint64_t));
    if (QN_UNLIKELY(command == NULL)) {
        qn_report_memory(world);
        return NULL;
    }
    memset(command, 0, size);
    command->run = run;
    return command;
}

// Whether a handle has been given to a queued spawn, and may yet come to life.
bool qn_is_unborn(const qn_store *store, qn_entity entity);

// Refuses an entity that a call cannot use. A queued call checks its entities when it is applied.
QN_INLINE bool qn_need_usable(const qn_world *world, qn_entity entity) {
    if (entity != 0 && !qn_is_at_rest(world)) {
        return true;
    }
    if (QN_UNLIKELY(world->mode_ == QN_MODE_BEHIND) && qn_is_unborn(qn_store_of(world), entity)) {
        return true;
    }
    return qn_need_alive(world, entity) != NULL;
}

// As qn_command_begin, for a command that is aimed at an entity.
QN_INLINE void *qn_command_begin_on(qn_world *world, qn_entity entity, size_t size,
                                    qn_status (*run)(qn_core *core, qn_command *command)) {
    if (!qn_need_usable(world, entity)) {
        return NULL;
    }
    qn_command *command = qn_command_begin(world, size, run);
    if (command != NULL) {
        command->entity = entity;
    }
    return command;
}

// As qn_item_give.
QN_INLINE bool qn_command_give_item(qn_world *world, qn_item_command *command, qn_info *info,
                                    const void *data) {
    command->item.info = info;
    command->command.items = &command->item;
    command->command.item_count = 1;
    return qn_item_give(world, qn_command_arena(world), &command->item, data);
}

// Makes an array of entities last as long as the command does, or reports why not.
bool qn_command_keep(qn_world *world, const qn_entity **entities, size_t count);

// The handle for a spawn that is about to be queued, or null after reporting why there is none.
qn_entity qn_take_handle(qn_world *world);

// Ends such a handle, if its spawn has failed or was dropped.
void qn_abandon_handle(qn_core *core, qn_entity entity);

qn_status qn_command_run_now(qn_core *core, qn_command *command);

// Runs the command, or queues it.
QN_INLINE qn_status qn_command_submit(qn_world *world, qn_command *command) {
    if (qn_is_at_rest(world)) {
        return qn_command_run_now(world->core_, command);
    }
    for (uint32_t i = 0; i < command->item_count; i++) {
        qn_item_accept(&command->items[i]);
    }
    qn_queue *queue = world->queue_;
    command->was_queued = true;
    command->depth = queue->depth;
    *(queue->last == NULL ? &queue->first : &queue->last->next) = command;
    queue->last = command;
    return QN_OK;
}

// The same, for one that spawns: returns its handle, which is null after a failure.
qn_entity qn_command_submit_spawn(qn_world *world, qn_command *command);

// Frees what a command holds, without running it.
void qn_command_drop(qn_core *core, qn_command *command);

// Applies a list of commands, and after each one what it set off. Returns the first failure.
qn_status qn_commands_apply(qn_core *core, qn_command *commands);

// Applies the root's queue.
qn_status qn_reactions_apply(qn_core *core);

// Between these two the root queues, so observers cannot disturb the change that raised them.
QN_INLINE void qn_call_begin(qn_core *core) {
    core->calls.depth++;
    core->root.mode_ = QN_MODE_QUEUED;
}

// Ends an outermost call that has changed and queued nothing.
QN_INLINE void qn_call_cancel(qn_core *core) {
    core->calls.depth--;
    core->root.mode_ = core->calls.rest_mode;
}

// Carries out the changes to observers that are waiting, unless an event is being delivered.
void qn_observers_tidy(qn_core *core);

// Returns `status`, or else the first failure of what was queued.
QN_INLINE qn_status qn_call_end(qn_core *core, qn_status status) {
    if (QN_UNLIKELY(core->observers.changed != NULL)) {
        qn_observers_tidy(core);
    }
    if (--core->calls.depth > 0) {
        return status;
    }
    core->root.mode_ = core->calls.rest_mode;
    qn_status reactions =
        QN_UNLIKELY(core->calls.queue.first != NULL) ? qn_reactions_apply(core) : QN_OK;
    qn_stress(&core->store);
    return status != QN_OK ? status : reactions;
}

QN_INLINE qn_status qn_first_failure(qn_status first, qn_status second) {
    return first != QN_OK ? first : second;
}

#endif
