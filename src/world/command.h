// Commands. Every change to a world is written down as one, and then either carried out at once or
// queued, so both ways share all of their code. Only the commonest changes take a shortcut.
#ifndef QUOIN_WORLD_COMMAND_H
#define QUOIN_WORLD_COMMAND_H

#include "type/life.h"
#include "world/core.h"

// Deferred calls run on the C stack, each within the queue that the one before set off.
enum {
    QN_MOST_NESTED_CALLS = 64
};

// A value on its way into the world.
typedef struct qn_item {
    qn_info *info;
    void *value; // a copy that the item owns; null for the defaults, and once it has been stored
    uint8_t birth;
    bool if_absent; // a value that is there already stays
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

// Copies `data`, unless it is null, or reports why not.
QN_INLINE bool qn_item_give(const qn_world *world, qn_arena *arena, qn_item *item,
                            const void *data) {
    if (QN_LIKELY(data == NULL || qn_item_fill(qn_heap_of(world), arena, item, data))) {
        return true;
    }
    qn_item_report(world, item);
    return false;
}

// Gives an item that stands for the defaults a value, if making that can fail.
QN_INLINE bool qn_item_ready(const qn_heap *heap, qn_arena *arena, qn_item *item) {
    return item->value != NULL || (item->info->flags & QN_FLAG_OWNS) == 0 ||
           qn_item_fill(heap, arena, item, NULL);
}

// Moves a ready item's value into uninitialised memory.
QN_INLINE void qn_item_store(qn_item *item, void *place) {
    const qn_type *type = item->info->about.type;
    qn_life_move(type, place, item->value != NULL ? item->value : (void *)type->defaults);
    item->value = NULL;
}

// Frees what the items still hold. Unless `accepted`, their caller keeps what it was handing over.
void qn_items_drop(const qn_heap *heap, qn_item *items, size_t count, bool accepted);

// Checks and copies components' values. On failure it reports why and leaves nothing to drop.
qn_item *qn_items_make(const qn_world *world, qn_arena *arena, const qn_value *values,
                       size_t count);

// The first member of a struct that holds the rest of a call's arguments.
typedef struct qn_command qn_command;
struct qn_command {
    qn_command *next;
    qn_status (*run)(qn_core *core, qn_command *command);
    qn_entity entity; // what it is aimed at, if anything: it is run only if that is alive
    qn_entity born;   // the handle of what it spawns
    qn_item *items;
    uint32_t item_count;
    uint32_t depth; // how many reactions led to it
    bool was_queued;
    bool always_run; // even when it is dropped, so that it can clean up
    bool dropped;
};

// The queue that a world's changes go to, or null after reporting why there is none.
qn_queue *qn_queue_of(qn_world *world);

// Where a command that has been begun keeps its arguments.
QN_INLINE qn_arena *qn_command_arena(qn_world *world) {
    return world->mode_ == QN_MODE_DIRECT ? &world->core_->scratch : &world->queue_->arena;
}

// Begins a command of `size` zeroed bytes, or gives null after reporting why not. One that is not
// submitted needs no cleaning up, unless it has items.
QN_INLINE void *qn_command_begin(qn_world *world, size_t size,
                                 qn_status (*run)(qn_core *core, qn_command *command)) {
    if (world->mode_ == QN_MODE_DIRECT) {
        qn_arena_reset(&world->core_->scratch);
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

// The same for one that is aimed at an entity, which must be alive unless the command is queued.
QN_INLINE void *qn_command_begin_on(qn_world *world, qn_entity entity, size_t size,
                                    qn_status (*run)(qn_core *core, qn_command *command)) {
    if ((world->mode_ == QN_MODE_DIRECT || entity == 0) && qn_need_alive(world, entity) == NULL) {
        return NULL;
    }
    qn_command *command = qn_command_begin(world, size, run);
    if (command != NULL) {
        command->entity = entity;
    }
    return command;
}

// A command that has one value.
typedef struct qn_item_command {
    qn_command command;
    qn_item item;
} qn_item_command;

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

// Gives the command a handle for what it spawns, if the caller is to know it before it is run.
bool qn_command_take_handle(qn_world *world, qn_command *command);

qn_status qn_command_run_now(qn_core *core, qn_command *command);

// Runs the command, or queues it.
QN_INLINE qn_status qn_command_submit(qn_world *world, qn_command *command) {
    if (world->mode_ == QN_MODE_DIRECT) {
        return qn_command_run_now(world->core_, command);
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
    core->depth++;
    core->root.mode_ = QN_MODE_QUEUED;
}

// Ends an outermost call that has changed and queued nothing.
QN_INLINE void qn_call_cancel(qn_core *core) {
    core->depth--;
    core->root.mode_ = QN_MODE_DIRECT;
}

// Returns `status`, or else the first failure of what was queued.
QN_INLINE qn_status qn_call_end(qn_core *core, qn_status status) {
    if (--core->depth > 0) {
        return status;
    }
    core->root.mode_ = QN_MODE_DIRECT;
    qn_status reactions = QN_UNLIKELY(core->queue.first != NULL) ? qn_reactions_apply(core) : QN_OK;
    qn_stress(&core->store);
    return status != QN_OK ? status : reactions;
}

QN_INLINE qn_status qn_first_failure(qn_status first, qn_status second) {
    return first != QN_OK ? first : second;
}

#endif
