#include "world/access/get.h"
#include "world/command/command.h"
#include "world/transaction/transaction.h"

static qn_status run_set(qn_core *core, qn_command *command) {
    qn_item items[2] = {*command->items};
    qn_change change = qn_resource_change(core, items);
    qn_status status = qn_transaction_run_change(core, &change);
    *command->items = items[0];
    return status;
}

qn_status qn_set_resource_id(qn_world *world, qn_component component, size_t size,
                             const void *data) {
    qn_info *info = qn_need_settable(world, component, size);
    qn_item_command *c = info == NULL ? NULL : qn_command_begin(world, sizeof *c, run_set);
    if (c == NULL || !qn_command_give_item(world, c, info, data)) {
        return qn_failure(world);
    }
    c->command.effect = QN_EFFECT_PUT;
    return qn_command_submit(world, &c->command);
}

static qn_status run_remove(qn_core *core, qn_command *command) {
    qn_info *info = command->items->info;
    qn_change change = {.entity = info->resource, .removed = &info, .removed_count = 1};
    return change.entity == 0 ? QN_OK : qn_transaction_run_change(core, &change);
}

qn_status qn_remove_resource_id(qn_world *world, qn_component component) {
    qn_info *info = qn_need_settable(world, component, QN_ANY_SIZE);
    qn_item_command *c = info == NULL ? NULL : qn_command_begin(world, sizeof *c, run_remove);
    if (c == NULL || !qn_command_give_item(world, c, info, NULL)) {
        return qn_failure(world);
    }
    c->command.effect = QN_EFFECT_REMOVE;
    return qn_command_submit(world, &c->command);
}

static qn_entity entity_for(const qn_world *world, qn_component component, size_t size) {
    const qn_info *info = qn_need_component(world, component, size);
    return info == NULL ? 0 : info->resource;
}

qn_entity qn_resource_entity_id(const qn_world *world, qn_component component) {
    return entity_for(world, component, QN_ANY_SIZE);
}

const void *qn_get_resource_id(const qn_world *world, qn_component component, size_t size) {
    qn_entity entity = entity_for(world, component, size);
    return entity == 0 ? NULL : qn_get_id(world, entity, component, size);
}

void *qn_get_resource_mut_id(qn_world *world, qn_component component, size_t size) {
    qn_entity entity = entity_for(world, component, size);
    return entity == 0 ? NULL : qn_get_mut_id(world, entity, component, size);
}

size_t qn_resources(const qn_world *world, qn_component *components, size_t capacity) {
    const qn_store *store = qn_store_of(world);
    size_t count = 0;
    for (uint32_t i = 0; i < store->infos.count; i++) {
        const qn_info *info = store->infos.items[i];
        if (qn_resource_cell(store, info).column != NULL) {
            qn_list_component(components, capacity, &count, info);
        }
    }
    return count;
}
