// A write that goes through overwrites its value now, and leaves a command in the queue. In its
// turn that calls the observers or, if an earlier command has undone the write, makes it again.
//
// To make it again it needs the value with all that was written in place afterwards, and the
// earlier command destroys that. So a survey at the very front of the queue copies it first.
#include "base/map.h"
#include "world/binding.h"
#include "world/command/command.h"
#include "world/command/loop_queue.h"
#include "world/core/history_hooks.h"
#include "world/observer/early_sets.h"
#include "world/shard/rules.h"

#include <quoin/value.h>

typedef struct destination {
    qn_entity entity; // null for a resource
    qn_entity target; // null but for a link
    qn_component component;
    size_t size;
} destination;

typedef struct write_command {
    qn_item_command with_item;
    destination to;
    void *spare;      // uninitialised space for one more value
    bool overwritten; // by a command before it
} write_command;

typedef struct survey_command {
    qn_command command;
    const write_command *last; // the commands after it may be those of an outer queue
} survey_command;

static qn_status set_plainly(qn_world *world, destination to, const void *data) {
    if (to.target != 0) {
        return qn_link_id(world, to.entity, to.component, to.target, to.size, data);
    }
    if (to.entity == 0) {
        return qn_set_resource_id(world, to.component, to.size, data);
    }
    return qn_set_id(world, to.entity, to.component, to.size, data);
}

static qn_entity holder_of(const qn_info *info, qn_entity entity) {
    return entity != 0 ? entity : info->resource;
}

static qn_set_place place_of(const qn_info *info, destination to) {
    return (qn_set_place){info, holder_of(info, to.entity), to.target};
}

// Null if there is none, which is no failure.
static void *find_value(const qn_store *store, const qn_info *info, destination to) {
    return qn_set_place_find(store, place_of(info, to));
}

// Those who want the old value hear of the write from a command of their own.
static void call_set_observers(qn_core *core, const qn_info *info, destination to,
                               const void *value) {
    if ((info->flags & QN_FLAG_OBSERVED(QN_ON_SET)) != 0) {
        qn_notify_overwrite(core, place_of(info, to), (qn_set_values){.current = value});
    }
}

static qn_status run_write(qn_core *core, qn_command *command) {
    const write_command *write = (write_command *)command;
    const qn_info *info = command->items->info;
    const void *value = find_value(&core->store, info, write->to);
    if (value == NULL || write->overwritten) {
        // The root queues this as a reaction, so it runs next.
        return set_plainly(&core->root, write->to, command->items->value);
    }
    call_set_observers(core, info, write->to, value);
    return QN_OK;
}

// Stands for an entity's value. Without `info` it says that a command with no values, such as a
// removal or a splice, is aimed at the entity.
static uint64_t key_of(qn_entity entity, const qn_info *info) {
    return qn_pair(qn_entity_slot(entity), info != NULL ? info->position : UINT32_MAX);
}

static bool is_noted(const qn_map *replaced, qn_entity entity, const qn_info *info) {
    return qn_map_get(replaced, key_of(entity, info)) != QN_NO_INDEX;
}

static bool note_key(const qn_store *store, qn_map *replaced, uint64_t key) {
    if (!qn_map_reserve(&store->heap, replaced, (size_t)replaced->count + 1)) {
        return false;
    }
    qn_map_put(replaced, key, 0);
    return true;
}

// Only a value that is there now can have been written through, so most commands note nothing.
static bool note_value(const qn_store *store, qn_map *replaced, qn_entity entity,
                       const qn_info *info) {
    const qn_record_ *record = qn_store_record(store, entity);
    if (record == NULL || !qn_entity_has(info, entity, record)) {
        return true;
    }
    return note_key(store, replaced, key_of(entity, info));
}

// Notes the values that a command may replace, or add anew after a removal. What is only removed
// needs no note, as the write will find its value gone.
static bool note_command(const qn_store *store, qn_map *replaced, const qn_command *command) {
    if (command->born != 0 || command->effect == QN_EFFECT_NONE) {
        return true;
    }
    if (command->item_count == 0) {
        return note_key(store, replaced, key_of(command->entity, NULL));
    }
    for (uint32_t i = 0; i < command->item_count; i++) {
        const qn_item *item = &command->items[i];
        qn_entity holder = holder_of(item->info, command->entity);
        if (!note_value(store, replaced, holder, item->info)) {
            return false;
        }
        // What it requires comes back too, if that was removed.
        const qn_component_info *about = &item->info->about;
        for (size_t j = 0; j < about->required_count; j++) {
            const qn_info *required = qn_store_info(store, about->required[j]);
            if (is_noted(replaced, holder, NULL) &&
                !note_value(store, replaced, holder, required)) {
                return false;
            }
        }
    }
    return true;
}

// Gives the write a copy of its value as that is now.
static qn_status survey_write(qn_core *core, const qn_map *replaced, write_command *write) {
    const qn_store *store = &core->store;
    qn_item *item = &write->with_item.item;
    const qn_type *type = item->info->about.type;
    write->overwritten = is_noted(replaced, holder_of(item->info, write->to.entity), item->info);
    if (write->to.target != 0) {
        // A splice of the target's sources makes links anew.
        write->overwritten |= is_noted(replaced, write->to.target, NULL);
    }
    const void *value = find_value(store, item->info, write->to);
    if (value == NULL || (type->traits & QN_TRAIT_UNIQUE) != 0) {
        return QN_OK;
    }
    if (qn_life_make(&store->heap, type, write->spare, value) != QN_OK) {
        qn_item_report(&core->root, item);
        return QN_ERROR_MEMORY;
    }
    qn_items_drop(&store->heap, item, 1, true);
    item->value = write->spare;
    return QN_OK;
}

static qn_status run_survey(qn_core *core, qn_command *command) {
    const survey_command *survey = (survey_command *)command;
    qn_map replaced = {0};
    qn_status status = QN_OK;
    // It has no write if the one that it was made for has failed.
    while (survey->last != NULL && command != &survey->last->with_item.command) {
        command = command->next;
        if (command->run == run_write) {
            status =
                qn_first_failure(status, survey_write(core, &replaced, (write_command *)command));
        } else if (!note_command(&core->store, &replaced, command)) {
            status = qn_first_failure(status, qn_fail_memory(&core->root));
        }
    }
    qn_map_free(&core->store.heap, &replaced);
    return status;
}

// The survey at the front of the root's queue, which is put there if need be. Null on failure.
static survey_command *need_survey(qn_world *world) {
    qn_queue *queue = world->queue_;
    if (queue->first != NULL && queue->first->run == run_survey) {
        return (survey_command *)queue->first;
    }
    survey_command *survey = qn_command_begin(world, sizeof *survey, run_survey);
    if (survey != NULL) {
        survey->command.was_queued = true;
        survey->command.depth = queue->depth;
        survey->command.next = queue->first;
        queue->first = &survey->command;
        queue->last = queue->last != NULL ? queue->last : &survey->command;
    }
    return survey;
}

// Queues the event for the observers that want the old value, if there are any.
static bool keep_old(qn_world *world, const qn_info *info, destination to, const void *written) {
    if (!qn_keeps_old(info)) {
        return true;
    }
    qn_early_sets *sets =
        qn_early_set_make(world->core_, qn_command_arena(world), place_of(info, to),
                          find_value(qn_store_of(world), info, to), written);
    if (sets == NULL) {
        qn_report_memory(world);
        return false;
    }
    qn_command_submit(world, &sets->command);
    return true;
}

static qn_status write_through(qn_world *world, qn_info *info, destination to, const void *data) {
    const qn_heap *heap = qn_heap_of(world);
    if (!qn_ready_to_write(world, holder_of(info, to.entity), info)) {
        return QN_ERROR_MEMORY;
    }
    // Done now, it leaves nothing to fail when the pointer is asked for below.
    if (!qn_history_keep_value(world->core_, info, holder_of(info, to.entity))) {
        return qn_failure(world);
    }
    write_command *write = qn_command_begin(world, sizeof *write, run_write);
    if (write == NULL || !qn_command_give_item(world, &write->with_item, info, data)) {
        return qn_failure(world);
    }
    // `data` may lie in the old value, so the new one is made aside.
    qn_item fresh = {.info = info};
    survey_command *survey = NULL;
    if (qn_item_fill(heap, qn_command_arena(world), &fresh, data)) {
        survey = need_survey(world);
    } else {
        qn_item_report(world, &fresh);
    }
    if (survey == NULL || !keep_old(world, info, to, fresh.value)) {
        qn_items_drop(heap, &fresh, 1, false);
        qn_items_drop(heap, &write->with_item.item, 1, false);
        return QN_ERROR_MEMORY;
    }
    survey->last = write;
    write->with_item.command.entity = to.entity;
    write->to = to;
    write->spare = fresh.value;

    qn_entity holder = holder_of(info, to.entity);
    void *value = to.target != 0
                      ? qn_get_link_mut_id(world, holder, to.component, to.target, to.size)
                      : qn_get_mut_id(world, holder, to.component, to.size);
    assert(value != NULL);
    qn_life_end(heap, info->about.type, value);
    qn_item_store(&fresh, value);
    return qn_command_submit(world, &write->with_item.command);
}

// In a loop, only the value of its own entity is overwritten at once.
static bool is_written_at_once(const qn_world *world, destination to) {
    if (qn_shard_is_local(world)) {
        return to.entity != 0 && to.entity == qn_acting_scope(world)->actor;
    }
    return to.entity == 0 || qn_ghost_of(world->core_, to.entity) == NULL;
}

// A shard has no observers to tell.
static qn_status set_in_shard(qn_world *world, qn_info *info, destination to, const void *data) {
    if (to.entity != 0 && !qn_shard_note_write(world, info)) {
        return qn_failure(world);
    }
    if (to.target != 0 || !is_written_at_once(world, to)) {
        return set_plainly(world, to, data);
    }
    qn_item fresh = {.info = info};
    if (!qn_item_fill(qn_heap_of(world), qn_command_arena(world), &fresh, data)) {
        qn_item_report(world, &fresh);
        return qn_failure(world);
    }
    void *value = qn_get_mut_id(world, holder_of(info, to.entity), to.component, to.size);
    assert(value != NULL);
    qn_life_end(qn_heap_of(world), info->about.type, value);
    qn_item_store(&fresh, value);
    return QN_OK;
}

// Whatever is wrong with the arguments is left for the plain call to report.
static qn_status set(qn_world *world, destination to, const void *data) {
    const qn_store *store = qn_store_of(world);
    qn_info *info = world->mode_ == QN_MODE_QUEUED ? qn_store_info(store, to.component) : NULL;
    bool is_link = to.target != 0;
    if (info == NULL || info->size == 0 || info->size != to.size ||
        is_link != (info->links != NULL) || find_value(store, info, to) == NULL) {
        return set_plainly(world, to, data);
    }
    bool hands_over = data != NULL && (info->about.type->traits & QN_TRAIT_UNIQUE) != 0;
    if (hands_over || info->about.is.symmetric) {
        return set_plainly(world, to, data);
    }
    if (QN_UNLIKELY(world->core_->shard != NULL)) {
        return set_in_shard(world, info, to, data);
    }
    return write_through(world, info, to, data);
}

qn_status qn_set_through_id(qn_world *world, qn_entity entity, qn_component component, size_t size,
                            const void *data) {
    if (entity == 0) {
        return qn_set_id(world, entity, component, size, data);
    }
    return set(world, (destination){entity, 0, component, size}, data);
}

qn_status qn_set_resource_through_id(qn_world *world, qn_component component, size_t size,
                                     const void *data) {
    return set(world, (destination){0, 0, component, size}, data);
}

qn_status qn_link_through_id(qn_world *world, qn_entity source, qn_component relation,
                             qn_entity target, size_t size, const void *data) {
    // Without data, a link that is there keeps its own.
    if (source == 0 || target == 0 || data == NULL) {
        return qn_link_id(world, source, relation, target, size, data);
    }
    return set(world, (destination){source, target, relation, size}, data);
}

typedef struct fields_command {
    qn_item_command with_item;
    destination to;
    const uint8_t *given;
} fields_command;

// Structs and arrays are given in parts, and all else whole.
static size_t count_parts(const qn_type *type) {
    return type->kind == QN_KIND_STRUCT || type->kind == QN_KIND_ARRAY ? type->count : 0;
}

static qn_field part_at(const qn_type *type, size_t index) {
    if (type->kind == QN_KIND_STRUCT) {
        return type->fields[index];
    }
    return (qn_field){.type = type->element, .offset = index * type->element->size};
}

static bool is_given_whole(const qn_type *type, const uint8_t *given) {
    if (count_parts(type) == 0) {
        return type->size == 0 || *given != 0;
    }
    for (size_t i = 0; i < count_parts(type); i++) {
        qn_field part = part_at(type, i);
        if (!is_given_whole(part.type, given + part.offset)) {
            return false;
        }
    }
    return true;
}

static qn_status keep_other_fields(qn_world *world, const qn_type *type, char *value,
                                   const char *present, const uint8_t *given) {
    if (count_parts(type) == 0 && !is_given_whole(type, given)) {
        return qn_value_overwrite(world, type, value, type, present);
    }
    for (size_t i = 0; i < count_parts(type); i++) {
        qn_field part = part_at(type, i);
        qn_status status = keep_other_fields(world, part.type, value + part.offset,
                                             present + part.offset, given + part.offset);
        if (status != QN_OK) {
            return status;
        }
    }
    return QN_OK;
}

static qn_status run_fields(qn_core *core, qn_command *command) {
    const fields_command *fields = (fields_command *)command;
    const qn_item *item = command->items;
    const void *present = find_value(&core->store, item->info, fields->to);
    if (present != NULL) {
        qn_status status = keep_other_fields(&core->root, item->info->about.type, item->value,
                                             present, fields->given);
        if (status != QN_OK) {
            return status;
        }
    }
    return set_plainly(&core->root, fields->to, item->value);
}

static qn_status set_given_fields(qn_world *world, destination to, const void *data,
                                  const uint8_t *given) {
    const qn_store *store = qn_store_of(world);
    qn_info *info = world->mode_ == QN_MODE_QUEUED ? qn_store_info(store, to.component) : NULL;
    if (info == NULL || data == NULL || given == NULL || info->size != to.size ||
        (to.target != 0) != (info->links != NULL)) {
        return set(world, to, data);
    }
    // Only whole values travel between shards.
    if (world->core_->shard != NULL) {
        return set(world, to, data);
    }
    const qn_type *type = info->about.type;
    bool goes_through = !info->about.is.symmetric && find_value(store, info, to) != NULL;
    if (goes_through || (type->traits & QN_TRAIT_UNIQUE) != 0 || is_given_whole(type, given)) {
        return set(world, to, data);
    }

    uint8_t *kept = qn_arena_take(qn_heap_of(world), qn_command_arena(world), to.size, 1);
    if (kept == NULL) {
        return qn_fail_memory(world);
    }
    fields_command *fields = qn_command_begin(world, sizeof *fields, run_fields);
    if (fields == NULL || !qn_command_give_item(world, &fields->with_item, info, data)) {
        return qn_failure(world);
    }
    fields->with_item.command.entity = to.entity;
    fields->to = to;
    fields->given = memcpy(kept, given, to.size);
    return qn_command_submit(world, &fields->with_item.command);
}

qn_status qn_set_fields_id(qn_world *world, qn_entity entity, qn_component component, size_t size,
                           const void *data, const uint8_t *given) {
    if (entity == 0) {
        return qn_set_id(world, entity, component, size, data);
    }
    return set_given_fields(world, (destination){entity, 0, component, size}, data, given);
}

qn_status qn_set_resource_fields_id(qn_world *world, qn_component component, size_t size,
                                    const void *data, const uint8_t *given) {
    return set_given_fields(world, (destination){0, 0, component, size}, data, given);
}

qn_status qn_link_fields_id(qn_world *world, qn_entity source, qn_component relation,
                            qn_entity target, size_t size, const void *data, const uint8_t *given) {
    if (source == 0 || target == 0 || data == NULL) {
        return qn_link_id(world, source, relation, target, size, data);
    }
    return set_given_fields(world, (destination){source, target, relation, size}, data, given);
}

typedef struct announce_command {
    qn_command command;
    destination to;
} announce_command;

static qn_status run_announce(qn_core *core, qn_command *command) {
    destination to = ((const announce_command *)command)->to;
    const qn_info *info = qn_store_info(&core->store, to.component);
    const void *value = find_value(&core->store, info, to);
    if (value != NULL) {
        call_set_observers(core, info, to, value);
    }
    return QN_OK;
}

qn_status qn_announce_set_id(qn_world *world, qn_entity entity, qn_component component,
                             qn_entity target) {
    const qn_info *info = qn_need_info(world, component, QN_ANY_SIZE, target != 0);
    if (info == NULL) {
        return qn_failure(world);
    }
    announce_command *command = qn_command_begin_on(world, entity, sizeof *command, run_announce);
    if (command == NULL) {
        return qn_failure(world);
    }
    command->to = (destination){entity, target, info->about.component, info->size};
    return qn_command_submit(world, &command->command);
}
