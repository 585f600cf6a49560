#include "world/change/template.h"

#include "base/thread.h"
#include "type/build.h"
#include "world/command/command.h"
#include "world/edit/edit.h"
#include "world/edit/edit_state.h"
#include "world/transaction/transaction.h"

typedef struct held_value {
    qn_info *info;
    const qn_type *type; // of `value`, which it outlives however the component is migrated
    uint64_t revision;   // of the component, when it last had that layout
    void *value;         // null for the defaults
    qn_entity target;
    uint32_t owner;
} held_value;

struct qn_template {
    qn_world *world;
    qn_arena arena;
    uint32_t entity_count;
    uint32_t component_count; // the values before the links
    uint32_t value_count;
    uint32_t users;              // its owner, and the spawns that have yet to run
    bool any_symmetric;          // of its links
    qn_template_chooser chooser; // if it has one, it has no entities of its own
    held_value values[];
};

typedef struct instance_command {
    qn_command command;
    qn_template *group;
} instance_command;

static void free_value(const qn_world *world, const held_value *held) {
    if (held->value != NULL) {
        qn_value_free(world, held->type, held->value);
    }
    qn_type_destroy(world, held->type);
}

static qn_status copy_or_convert(const qn_world *world, const qn_type *to_type, void *to,
                                 const qn_type *from_type, const void *from) {
    if (qn_type_same_layout(from_type, to_type)) {
        return qn_value_copy(world, to_type, to, from);
    }
    return qn_value_convert(world, to_type, to, from_type, from);
}

// Makes the template's own copy of a value, in the component's present layout.
static qn_status hold(qn_template *group, held_value *held, const qn_type *type,
                      const void *value) {
    const qn_world *world = group->world;
    const qn_type *present = qn_type_create(world, held->info->about.type);
    if (present == NULL) {
        return qn_fail_memory(world);
    }
    void *copy = qn_arena_take(qn_heap_of(world), &group->arena, present->size, present->align);
    qn_status status =
        copy != NULL ? copy_or_convert(world, present, copy, type, value) : qn_fail_memory(world);
    if (status != QN_OK) {
        qn_type_destroy(world, present);
        return status;
    }
    free_value(world, held);
    held->type = present;
    held->value = copy;
    held->revision = held->info->revision;
    return QN_OK;
}

// Converts a value whose component has been migrated since.
static qn_status refresh(qn_template *group, held_value *held) {
    if (QN_LIKELY(held->value == NULL || held->revision == held->info->revision)) {
        return QN_OK;
    }
    return hold(group, held, held->type, held->value);
}

qn_template *qn_template_create(qn_world *world, uint32_t entity_count,
                                const qn_template_value *values, size_t value_count) {
    qn_template *group =
        qn_heap_zeroed(qn_heap_of(world), 1, sizeof *group + value_count * sizeof(held_value));
    if (group == NULL) {
        qn_report_memory(world);
        return NULL;
    }
    *group = (qn_template){.world = &world->core_->root, .entity_count = entity_count, .users = 1};
    for (size_t i = 0; i < value_count; i++) {
        qn_value value = values[i].value;
        held_value *held = &group->values[group->value_count++];
        *held = (held_value){
            .info = qn_need_info(world, value.component, value.size, values[i].target != 0),
            .target = values[i].target,
            .owner = values[i].owner};
        assert(held->owner < entity_count);
        assert(held->target != 0 || group->component_count == i);
        group->component_count += values[i].target == 0;
        if (held->info == NULL || (value.data != NULL && hold(group, held, held->info->about.type,
                                                              value.data) != QN_OK)) {
            qn_template_destroy(group);
            return NULL;
        }
        group->any_symmetric |= held->info->about.is.symmetric;
    }
    return group;
}

qn_template *qn_template_create_chosen(qn_world *world, qn_template_chooser chooser) {
    qn_template *group = qn_template_create(world, 0, NULL, 0);
    if (group != NULL) {
        group->chooser = chooser;
    }
    return group;
}

// Users are added by any thread while systems run, but leave only on the stepping thread after.
void qn_template_destroy(qn_template *group) {
    if (group == NULL || --group->users > 0) {
        return;
    }
    const qn_heap *heap = qn_heap_of(group->world);
    for (uint32_t i = 0; i < group->value_count; i++) {
        free_value(group->world, &group->values[i]);
    }
    if (group->chooser.release != NULL) {
        group->chooser.release(group->chooser.context);
    }
    qn_arena_free(heap, &group->arena);
    qn_heap_free(heap, group);
}

const void *qn_template_get(qn_template *group, qn_component component, size_t size) {
    const qn_info *info = qn_need_component(group->world, component, size);
    if (info == NULL) {
        return NULL;
    }
    for (held_value *held = group->values;
         held < group->values + group->component_count && held->owner == 0; held++) {
        if (held->info == info && refresh(group, held) == QN_OK) {
            return held->value != NULL ? held->value : info->about.type->defaults;
        }
    }
    return NULL;
}

// One spawn. Its links were checked when the template was made, so unless one is symmetric it
// needs no edit. It lists its changes in scratch memory.
typedef struct instance {
    qn_core *core;
    const qn_template *group;
    const held_value *mark; // or null
    qn_change *changes;     // by the number of the entity
    qn_item *items;         // the caller's first
    uint32_t item_count;
    qn_link_change *links;
    uint32_t link_count;
} instance;

static qn_entity handle_of(const instance *in, qn_entity reference) {
    if (!qn_is_placeholder(reference)) {
        return reference;
    }
    uint32_t number = qn_entity_generation(reference);
    return number < in->group->entity_count ? in->changes[number].entity : 0;
}

static void translate(qn_entity *reference, void *context) {
    *reference = handle_of(context, *reference);
}

static void translate_item(instance *in, const qn_item *item) {
    const qn_type *type = item->info->about.type;
    if (item->value != NULL && (type->traits & QN_TRAIT_ENTITIES) != 0) {
        qn_value_visit_entities(type, item->value, translate, in);
    }
}

// Null if memory runs out.
QN_INLINE qn_item *add_item(instance *in, const held_value *held) {
    const qn_heap *heap = &in->core->store.heap;
    qn_arena *scratch = &in->core->calls.scratch;
    qn_item *item = &in->items[in->item_count++];
    *item = (qn_item){.info = held->info};
    // Storing a plain value only reads it, so the template's own will do.
    if ((held->info->about.type->traits & (QN_TRAIT_OWNS | QN_TRAIT_ENTITIES)) == 0) {
        item->value = held->value;
        return item;
    }
    bool made = held->value != NULL ? qn_item_fill(heap, scratch, item, held->value)
                                    : qn_item_ready(heap, scratch, item);
    if (!made) {
        return NULL;
    }
    translate_item(in, item);
    return item;
}

static bool is_given(const qn_command *command, const qn_info *info) {
    for (uint32_t i = 0; i < command->item_count; i++) {
        if (command->items[i].info == info) {
            return true;
        }
    }
    return false;
}

// The values come entity by entity, so each change's items lie side by side.
static bool list_components(instance *in, const qn_command *command) {
    in->changes[0].items = in->items;
    in->changes[0].item_count = command->item_count;
    for (uint32_t i = 0; i < command->item_count; i++) {
        translate_item(in, &in->items[i]);
    }
    if (in->mark != NULL) {
        if (add_item(in, in->mark) == NULL) {
            return false;
        }
        in->changes[0].item_count++;
    }
    for (uint32_t i = 0; i < in->group->component_count; i++) {
        const held_value *held = &in->group->values[i];
        if (held->owner == 0 && is_given(command, held->info)) {
            continue;
        }
        qn_item *item = add_item(in, held);
        if (item == NULL) {
            return false;
        }
        qn_change *change = &in->changes[held->owner];
        if (change->item_count++ == 0) {
            change->items = item;
        }
    }
    return true;
}

static bool list_links(instance *in) {
    for (uint32_t i = in->group->component_count; i < in->group->value_count; i++) {
        const held_value *held = &in->group->values[i];
        qn_entity target = handle_of(in, held->target);
        // A link to an entity outside the group that has died is left out.
        bool has_died =
            !qn_is_placeholder(held->target) && qn_store_record(&in->core->store, target) == NULL;
        if (target == 0 || has_died) {
            continue;
        }
        qn_item *item = add_item(in, held);
        if (item == NULL) {
            return false;
        }
        in->links[in->link_count++] = (qn_link_change){
            .data = item, .source = in->changes[held->owner].entity, .target = target};
    }
    return true;
}

// All get their handles before any value is copied, since a value may refer to any of them.
static qn_status list_changes(instance *in, const qn_command *command) {
    uint32_t count = in->group->entity_count;
    for (uint32_t i = 0; i < count; i++) {
        // A queued spawn has already told its caller the root's handle.
        qn_change *change = &in->changes[i];
        *change = (qn_change){.entity = i == 0 ? command->born : 0, .spawns = true};
        if (change->entity == 0 && qn_change_take_slot(in->core, change) != QN_OK) {
            qn_changes_cancel(in->core, in->changes, i);
            return QN_ERROR_LIMIT;
        }
    }
    if (!list_components(in, command) || !list_links(in)) {
        qn_changes_cancel(in->core, in->changes, count);
        return qn_fail_memory(&in->core->root);
    }
    return QN_OK;
}

// With any of these, a spawn is more than a new row.
#define MORE_THAN_A_ROW                                                            \
    (QN_FLAG_REQUIRES | QN_FLAG_RELATION | QN_FLAG_RESOURCE_TAG | QN_FLAG_SPARSE | \
     QN_FLAG_OBSERVED(QN_ON_ADD) | QN_FLAG_OBSERVED(QN_ON_SET))

// The table of exactly the change's components, if it is found at once.
static qn_table *find_plain_table(const qn_store *store, const qn_change *change) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < change->item_count; i++) {
        hash += qn_summand_(change->items[i].info->id);
    }
    const uint32_t number = qn_map_get(&store->tables.by_hash, hash);
    if (number == QN_NO_INDEX) {
        return NULL;
    }
    qn_table *table = store->tables.items[number];
    if (table->column_count != change->item_count || (table->flags & MORE_THAN_A_ROW) != 0) {
        return NULL;
    }
    for (uint32_t i = 0; i < change->item_count; i++) {
        const qn_item *item = &change->items[i];
        const bool is_ready = item->value != NULL || (item->info->flags & QN_FLAG_OWNS) == 0;
        if (!is_ready || qn_column_in(item->info, number) == NULL) {
            return NULL;
        }
    }
    return table;
}

// Whether each entity is only a new row, in a table that has room for it. That holds for nearly all
// spawns of most templates, and leaves nothing to reserve for the rows.
static bool find_spare_rows(const instance *in) {
    qn_store *store = &in->core->store;
    if (store->journal.spawn_loggers > 0) {
        return false;
    }
    qn_store_begin_claims(store);
    for (uint32_t i = 0; i < in->group->entity_count; i++) {
        qn_table *table = find_plain_table(store, &in->changes[i]);
        if (table == NULL ||
            qn_claim_add(store, &table->claim, 1) > table->capacity - table->count) {
            return false;
        }
        in->changes[i].table = table;
    }
    return true;
}

static void fill_row(qn_store *store, const qn_change *change) {
    const uint32_t row = qn_table_append(store, change->table, change->entity);
    store->slots.alive++;
    for (uint32_t i = 0; i < change->item_count; i++) {
        qn_item *item = &change->items[i];
        qn_column *column = qn_column_in(item->info, change->table->number);
        if ((item->info->flags & QN_FLAG_WATCHED) != 0) {
            qn_column_mark_added(column, row, store->tick);
        }
        qn_item_store(item, qn_column_at(column, row));
    }
}

// A shortcut: only the links are left to the transaction. The rows are filled once it is sure, and
// before any observer hears of a link.
static qn_status run_in_spare_rows(const instance *in) {
    qn_core *core = in->core;
    const qn_transaction links = {
        .arena = &core->calls.scratch, .links = in->links, .link_count = in->link_count};
    qn_status status = qn_slots_reserve(&core->store, 0) ? qn_transaction_reserve(core, &links)
                                                         : qn_fail_memory(&core->root);
    if (status != QN_OK) {
        qn_changes_cancel(core, in->changes, in->group->entity_count);
        return status;
    }
    for (uint32_t i = 0; i < in->group->entity_count; i++) {
        fill_row(&core->store, &in->changes[i]);
    }
    qn_transaction_finish(core, &links);
    return QN_OK;
}

static qn_status fill_edit(const instance *in, qn_edit *edit) {
    for (uint32_t i = 0; i < in->group->entity_count; i++) {
        if (!qn_edit_spawn_as(edit, in->changes[i].entity)) {
            return QN_ERROR_MEMORY;
        }
        edit->changes.items[i].items = in->changes[i].items;
        edit->changes.items[i].item_count = in->changes[i].item_count;
    }
    for (uint32_t i = 0; i < in->link_count; i++) {
        const qn_link_change *link = &in->links[i];
        const qn_info *info = link->data->info;
        qn_value data = {info->about.component, info->size, link->data->value};
        qn_status status = qn_edit_link_in_bulk(edit, link->source, data, link->target);
        if (status != QN_OK) {
            return status;
        }
    }
    return qn_edit_reserve(edit);
}

// A symmetric link changes its target's links too, which an edit sees to.
static qn_status run_as_edit(const instance *in) {
    qn_edit edit = qn_edit_open(in->core);
    qn_status status = fill_edit(in, &edit);
    if (status != QN_OK) {
        // The values and the slots are still the instance's.
        for (uint32_t i = 0; i < edit.changes.count; i++) {
            edit.changes.items[i].item_count = 0;
        }
        qn_edit_close(&edit, false);
        qn_changes_cancel(in->core, in->changes, in->group->entity_count);
        return status;
    }
    qn_edit_close(&edit, true);
    // The edit has made its own copies of these.
    for (uint32_t i = 0; i < in->link_count; i++) {
        qn_items_drop(&in->core->store.heap, in->links[i].data, 1, true);
    }
    return QN_OK;
}

static qn_status run_changes(const instance *in) {
    if (QN_UNLIKELY(in->group->any_symmetric)) {
        return run_as_edit(in);
    }
    if (find_spare_rows(in)) {
        return run_in_spare_rows(in);
    }
    const qn_transaction transaction = {.arena = &in->core->calls.scratch,
                                        .changes = in->changes,
                                        .change_count = in->group->entity_count,
                                        .links = in->links,
                                        .link_count = in->link_count};
    return qn_transaction_run(in->core, &transaction);
}

static qn_status instantiate(qn_core *core, qn_command *command, const qn_template *group,
                             const held_value *mark) {
    uint32_t given = command->item_count;
    uint32_t most_links = group->value_count - group->component_count;
    instance in = {
        .core = core,
        .group = group,
        .mark = mark,
        .changes = qn_scratch_array(core, group->entity_count, sizeof(qn_change)),
        .items = qn_scratch_array(core, (size_t)group->value_count + given + 1, sizeof(qn_item)),
        .item_count = given,
        .links = qn_scratch_array(core, most_links, sizeof(qn_link_change))};
    if (in.changes == NULL || in.items == NULL || in.links == NULL) {
        return qn_fail_memory(&core->root);
    }
    for (uint32_t i = 0; i < given; i++) {
        in.items[i] = command->items[i];
    }
    qn_status status = list_changes(&in, command);
    if (status == QN_OK) {
        status = run_changes(&in);
    }
    if (status != QN_OK) {
        // The caller's values go back to the command, which knows whether they were handed over.
        // Reserving may have made defaults for some.
        memcpy(command->items, in.items, given * sizeof *in.items);
        qn_items_drop(&core->store.heap, in.items + given, in.item_count - given, true);
        return status;
    }
    command->item_count = 0;
    command->born = in.changes[0].entity;
    return QN_OK;
}

static qn_status refresh_all(qn_template *group) {
    for (uint32_t i = 0; i < group->value_count; i++) {
        qn_status status = refresh(group, &group->values[i]);
        if (status != QN_OK) {
            return status;
        }
    }
    return QN_OK;
}

static qn_status run_group(qn_core *core, qn_command *command, qn_template *group,
                           const held_value *mark) {
    qn_status status = refresh_all(group);
    return status == QN_OK ? instantiate(core, command, group, mark) : status;
}

static qn_status run_chosen(qn_core *core, qn_command *command, qn_template_chooser chooser) {
    qn_value *given = qn_scratch_array(core, command->item_count, sizeof *given);
    if (given == NULL) {
        return qn_fail_memory(&core->root);
    }
    for (uint32_t i = 0; i < command->item_count; i++) {
        const qn_item *item = &command->items[i];
        given[i] = (qn_value){item->info->about.component, item->info->size, item->value};
    }
    qn_template_choice choice;
    qn_status status = chooser.choose(chooser.context, given, command->item_count, &choice);
    if (status != QN_OK) {
        return status;
    }
    const held_value mark = {
        .info = qn_need_info(&core->root, choice.mark.component, choice.mark.size, false),
        .value = (void *)choice.mark.data};
    if (mark.info == NULL) {
        return qn_failure(&core->root);
    }
    // An observer of the spawn may make the chooser let go of it.
    choice.group->users++;
    status = run_group(core, command, choice.group, &mark);
    qn_template_destroy(choice.group);
    return status;
}

static qn_status run_instance(qn_core *core, qn_command *command) {
    qn_template *group = ((instance_command *)command)->group;
    qn_status status = QN_OK;
    if (!command->dropped && group->chooser.choose != NULL) {
        status = run_chosen(core, command, group->chooser);
    } else if (!command->dropped) {
        status = run_group(core, command, group, NULL);
    }
    // The command was one of its users.
    qn_template_destroy(group);
    return status;
}

qn_entity qn_template_spawn(qn_world *world, qn_template *group, const qn_value *values,
                            size_t value_count) {
    if (world->core_ != group->world->core_) {
        qn_fail(world, QN_ERROR_INVALID, "the prefab belongs to another world");
        return 0;
    }
    instance_command *c = qn_command_begin(world, sizeof *c, run_instance);
    if (c == NULL) {
        return 0;
    }
    c->command.items = qn_items_make(world, qn_command_arena(world), values, value_count);
    if (c->command.items == NULL) {
        return 0;
    }
    c->command.item_count = (uint32_t)value_count;
    c->command.always_run = true;
    c->group = group;
    qn_atomic_increment(&group->users);
    return qn_command_submit_spawn(world, &c->command);
}
