// Spawning a prepared group of entities. Its links need no checks, so it needs no edit.
#include "base/thread.h"
#include "type/build.h"
#include "world/edit/edit.h"
#include "world/relation/link.h"
#include "world/transaction/change.h"

typedef struct part {
    qn_info *info;
    const qn_type *type; // of `value`, which it outlives however the component is migrated
    uint64_t revision;   // of the component, when it last had that layout
    void *value;         // null for the defaults
    qn_entity target;
    uint32_t owner;
} part;

struct qn_template {
    qn_world *world;
    qn_arena arena;
    uint32_t entity_count;
    uint32_t component_count; // the parts before the links
    uint32_t part_count;
    uint32_t users; // its owner, and the spawns that have yet to run
    part parts[];
};

typedef struct spawn_command {
    qn_command command;
    qn_template *mould;
} spawn_command;

// One spawn.
typedef struct casting {
    qn_core *core;
    const qn_template *mould;
    qn_change *changes;
    uint32_t handle_count;
    qn_item *items;
    uint32_t item_count;
    uint32_t *links;
} casting;

static void free_value(const qn_world *world, const part *held) {
    if (held->value != NULL) {
        qn_value_free(world, held->type, held->value);
    }
    qn_type_destroy(world, held->type);
}

// Gives a part its own copy of a value, in the component's present layout.
static qn_status hold(qn_template *mould, part *held, const qn_type *type, const void *value) {
    const qn_world *world = mould->world;
    const qn_type *present = qn_type_create(world, held->info->about.type);
    void *copy = present == NULL ? NULL
                                 : qn_arena_take(qn_heap_of(world), &mould->arena, present->size,
                                                 present->align);
    qn_status status = copy == NULL ? qn_fail_memory(world)
                       : qn_type_same_layout(type, present)
                           ? qn_value_copy(world, present, copy, value)
                           : qn_value_convert(world, present, copy, type, value);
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

static qn_status refresh(qn_template *mould, part *held) {
    return QN_LIKELY(held->value == NULL || held->revision == held->info->revision)
               ? QN_OK
               : hold(mould, held, held->type, held->value);
}

qn_template *qn_template_create(qn_world *world, uint32_t entity_count,
                                const qn_template_value *parts, size_t part_count) {
    qn_template *mould =
        qn_heap_zeroed(qn_heap_of(world), 1, sizeof *mould + part_count * sizeof(part));
    if (mould == NULL) {
        qn_report_memory(world);
        return NULL;
    }
    *mould = (qn_template){.world = &world->core_->root, .entity_count = entity_count, .users = 1};
    for (size_t i = 0; i < part_count; i++) {
        qn_value value = parts[i].value;
        part *held = &mould->parts[mould->part_count++];
        *held =
            (part){.info = qn_need_info(world, value.component, value.size, parts[i].target != 0),
                   .target = parts[i].target,
                   .owner = parts[i].owner};
        mould->component_count += parts[i].target == 0;
        if (held->info == NULL || (value.data != NULL && hold(mould, held, held->info->about.type,
                                                              value.data) != QN_OK)) {
            qn_template_destroy(mould);
            return NULL;
        }
    }
    return mould;
}

// Users are added by any thread while systems run, but leave only on the stepping thread after.
void qn_template_destroy(qn_template *mould) {
    if (mould == NULL || --mould->users > 0) {
        return;
    }
    const qn_heap *heap = qn_heap_of(mould->world);
    for (uint32_t i = 0; i < mould->part_count; i++) {
        free_value(mould->world, &mould->parts[i]);
    }
    qn_arena_free(heap, &mould->arena);
    qn_heap_free(heap, mould);
}

const void *qn_template_get(qn_template *mould, qn_component component, size_t size) {
    const qn_info *info = qn_need_component(mould->world, component, size);
    if (info == NULL) {
        return NULL;
    }
    for (part *held = mould->parts;
         held < mould->parts + mould->component_count && held->owner == 0; held++) {
        if (held->info == info && refresh(mould, held) == QN_OK) {
            return held->value != NULL ? held->value : info->about.type->defaults;
        }
    }
    return NULL;
}

static qn_entity handle_of(const casting *c, qn_entity reference) {
    if (!qn_is_placeholder(reference)) {
        return reference;
    }
    uint32_t number = qn_entity_generation(reference);
    return number < c->mould->entity_count ? c->changes[number].entity : 0;
}

static void translate(qn_entity *reference, void *context) {
    *reference = handle_of(context, *reference);
}

static void translate_item(casting *c, const qn_item *item) {
    const qn_type *type = item->info->about.type;
    if (item->value != NULL && (type->traits & QN_TRAIT_ENTITIES) != 0) {
        qn_value_visit_entities(type, item->value, translate, c);
    }
}

static bool add_item(casting *c, const part *held) {
    qn_item *item = &c->items[c->item_count++];
    *item = (qn_item){.info = held->info};
    const qn_heap *heap = &c->core->store.heap;
    if (!(held->value != NULL ? qn_item_fill(heap, &c->core->calls.scratch, item, held->value)
                              : qn_item_ready(heap, &c->core->calls.scratch, item))) {
        return false;
    }
    translate_item(c, item);
    return true;
}

static bool is_given(const qn_command *command, const qn_info *info) {
    for (uint32_t i = 0; i < command->item_count; i++) {
        if (command->items[i].info == info) {
            return true;
        }
    }
    return false;
}

// The items begin with the given ones, which stay the command's until the spawn cannot fail.
static bool fill_changes(casting *c, const qn_command *command) {
    c->changes[0].items = c->items;
    for (; c->item_count < command->item_count; c->item_count++) {
        c->items[c->item_count] = command->items[c->item_count];
        c->changes[0].item_count++;
        translate_item(c, &c->items[c->item_count]);
    }
    for (uint32_t i = 0; i < c->mould->component_count; i++) {
        const part *held = &c->mould->parts[i];
        qn_change *change = &c->changes[held->owner];
        if (held->owner == 0 && is_given(command, held->info)) {
            continue;
        }
        if (change->item_count++ == 0) {
            change->items = &c->items[c->item_count];
        }
        if (!add_item(c, held)) {
            return false;
        }
    }
    return true;
}

// A link to an outsider that has died is left out.
static qn_entity target_of(const casting *c, const part *held) {
    bool lasts =
        qn_is_placeholder(held->target) || qn_store_record(&c->core->store, held->target) != NULL;
    return lasts ? handle_of(c, held->target) : 0;
}

static bool reserve(casting *c, const qn_command *command) {
    qn_store *store = &c->core->store;
    const qn_template *mould = c->mould;
    bool reserved = fill_changes(c, command);
    for (uint32_t i = 0; reserved && i < mould->entity_count; i++) {
        reserved = qn_change_reserve(c->core, &c->core->calls.scratch, &c->changes[i]);
    }
    for (uint32_t i = mould->component_count; reserved && i < mould->part_count; i++) {
        const part *held = &mould->parts[i];
        reserved = add_item(c, held) &&
                   qn_links_cover(store, held->info, c->changes[held->owner].entity) &&
                   qn_links_cover(store, held->info, target_of(c, held)) &&
                   qn_links_claim(store, held->info, 1) &&
                   qn_journal_claim_for(store, held->info, 1);
    }
    return reserved;
}

static void commit(casting *c) {
    const qn_template *mould = c->mould;
    const uint32_t link_count = mould->part_count - mould->component_count;
    const part *parts = mould->parts + mould->component_count;
    qn_item *items = c->items + c->item_count - link_count;
    for (uint32_t i = 0; i < mould->entity_count; i++) {
        qn_change_commit(c->core, &c->changes[i]);
    }
    for (uint32_t i = 0; i < link_count; i++) {
        qn_entity target = target_of(c, &parts[i]);
        c->links[i] = target == 0 ? 0
                                  : qn_link_commit(&c->core->store, &items[i],
                                                   c->changes[parts[i].owner].entity, target);
    }
    for (uint32_t i = 0; i < mould->entity_count; i++) {
        qn_change_announce(c->core, &c->changes[i]);
    }
    for (uint32_t i = 0; i < link_count; i++) {
        if (c->links[i] != 0) {
            qn_notify_link(c->core, QN_ON_LINK, parts[i].info, c->links[i]);
        }
    }
}

static bool take_handles(casting *c, qn_entity root) {
    for (; c->handle_count < c->mould->entity_count; c->handle_count++) {
        qn_entity entity =
            c->handle_count == 0 && root != 0 ? root : qn_slots_take(&c->core->store);
        if (entity == 0) {
            return false;
        }
        c->changes[c->handle_count] = (qn_change){.entity = entity, .spawns = true};
    }
    return true;
}

static qn_status cast(qn_core *core, qn_command *command, const qn_template *mould) {
    const qn_heap *heap = &core->store.heap;
    size_t most_items = (size_t)mould->part_count + command->item_count;
    casting c = {
        .core = core,
        .mould = mould,
        .changes =
            qn_arena_take(heap, &core->calls.scratch, mould->entity_count * sizeof(qn_change), 8),
        .items = qn_arena_take(heap, &core->calls.scratch, most_items * sizeof(qn_item), 8),
        .links =
            qn_arena_take(heap, &core->calls.scratch, mould->part_count * sizeof(uint32_t), 4)};
    if (c.changes == NULL || c.items == NULL || c.links == NULL) {
        return qn_fail_memory(&core->root);
    }
    qn_status status =
        !take_handles(&c, command->born)
            ? qn_fail(&core->root, QN_ERROR_LIMIT, "the world has no entity slots left")
        : !reserve(&c, command) ? qn_fail_memory(&core->root)
                                : QN_OK;
    uint32_t given = QN_MIN(command->item_count, c.item_count);
    for (uint32_t i = 0; i < given; i++) {
        command->items[i] = c.items[i];
    }
    if (status == QN_OK) {
        command->item_count = 0;
        command->born = c.changes[0].entity;
        commit(&c);
    }
    qn_items_drop(heap, c.items + given, c.item_count - given, true);
    for (uint32_t i = c.handle_count; status != QN_OK && i-- > 0;) {
        qn_change_drop_required(core, &c.changes[i]);
        if (c.changes[i].entity != command->born) {
            qn_slots_untake(&core->store, c.changes[i].entity);
        }
    }
    return status;
}

static qn_status run_spawn(qn_core *core, qn_command *command) {
    qn_template *mould = ((spawn_command *)command)->mould;
    qn_status status = QN_OK;
    for (uint32_t i = 0; !command->dropped && status == QN_OK && i < mould->part_count; i++) {
        status = refresh(mould, &mould->parts[i]);
    }
    if (!command->dropped && status == QN_OK) {
        status = cast(core, command, mould);
    }
    qn_template_destroy(mould);
    return status;
}

qn_entity qn_template_spawn(qn_world *world, qn_template *mould, const qn_value *values,
                            size_t value_count) {
    if (world->core_ != mould->world->core_) {
        qn_fail(world, QN_ERROR_INVALID, "the prefab belongs to another world");
        return 0;
    }
    spawn_command *c = qn_command_begin(world, sizeof *c, run_spawn);
    if (c == NULL) {
        return 0;
    }
    c->command.items = qn_items_make(world, qn_command_arena(world), values, value_count);
    if (c->command.items == NULL) {
        return 0;
    }
    c->command.item_count = (uint32_t)value_count;
    c->command.always_run = true;
    c->mould = mould;
    qn_atomic_increment(&mould->users);
    return qn_command_submit_spawn(world, &c->command);
}
