// Raising a program's own events, each in its turn among the changes.
#include "world/command/command.h"
#include "world/observer/observer.h"

static qn_status run_emit(qn_core *core, qn_command *command) {
    qn_item *item = command->items;
    if (item->value == NULL && !qn_item_fill(&core->store.heap, &core->calls.scratch, item, NULL)) {
        return qn_fail_memory(&core->root);
    }
    qn_item_accept(item);
    qn_notify_observers(core, QN_ON_EMIT, item->info, command->entity, 0, item->value);
    qn_items_drop(&core->store.heap, item, 1, true);
    return QN_OK;
}

qn_status qn_emit_id(qn_world *world, qn_entity entity, qn_component event, size_t size,
                     const void *payload) {
    qn_info *info = qn_need_component(world, event, size);
    if (info == NULL) {
        return qn_failure(world);
    }
    qn_item_command *c = entity == 0 ? qn_command_begin(world, sizeof *c, run_emit)
                                     : qn_command_begin_on(world, entity, sizeof *c, run_emit);
    if (c == NULL || !qn_command_give_item(world, c, info, payload)) {
        return qn_failure(world);
    }
    c->command.effect = QN_EFFECT_NONE;
    return qn_command_submit(world, &c->command);
}
