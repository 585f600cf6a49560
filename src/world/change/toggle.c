// Switching a component off is adding its tag, so all that follows from it lies in the transaction.
#include "storage/off_tag.h"
#include "world/command/command.h"
#include "world/edit/edit.h"
#include "world/edit/edit_state.h"
#include "world/transaction/transaction.h"

// Null after reporting why.
static qn_info *need_toggleable(const qn_world *world, qn_component component) {
    qn_info *info = qn_need_registered(world, component);
    if (info == NULL || info->off_tag != NULL) {
        return info;
    }
    const char *obstacle = qn_toggle_obstacle(info);
    if (obstacle != NULL) {
        qn_fail(world, QN_ERROR_INVALID, "cannot toggle %s: it %s", info->name, obstacle);
        return NULL;
    }
    return info;
}

// A tag must be saved and sent exactly when its component is.
static qn_component_desc describe_tag(const qn_info *info, const qn_type *type) {
    return (qn_component_desc){.type = type,
                               .is = {.sparse = true, .transient = info->about.is.transient}};
}

qn_component qn_toggle_register(qn_world *world, qn_component component) {
    const qn_info *info = need_toggleable(world, component);
    if (info == NULL) {
        return (qn_component){0};
    }
    if (info->off_tag == NULL) {
        qn_off_tag_name name = qn_off_tag_name_of(info);
        qn_type type = {.kind = QN_KIND_STRUCT, .name = name.text};
        qn_component_desc desc = describe_tag(info, &type);
        qn_component_register(world, &desc);
    }
    return info->off_tag != NULL ? info->off_tag->about.component : (qn_component){0};
}

// An edit forgets the tag again if the rest fails.
static qn_status switch_first_off(qn_core *core, qn_entity entity, const qn_info *info) {
    qn_off_tag_name name = qn_off_tag_name_of(info);
    qn_type type = {.kind = QN_KIND_STRUCT, .name = name.text};
    qn_component_desc desc = describe_tag(info, &type);
    qn_edit edit = qn_edit_open(core);
    const qn_component_info *tag = qn_edit_register(&edit, &desc);
    qn_status status = QN_OK;
    if (tag == NULL) {
        status = qn_failure(&core->root);
    } else {
        status = qn_edit_entity(&edit, entity, &(qn_value){tag->component, 0, NULL}, 1, NULL, 0);
    }
    return qn_first_failure(status, qn_edit_close(&edit, status == QN_OK));
}

static qn_status run_switch_off(qn_core *core, qn_command *command) {
    const qn_info *info = command->items->info;
    qn_entity entity = command->entity;
    if (qn_value_if_on(&core->store, info, info->off_tag, entity) == NULL) {
        return QN_OK;
    }
    if (qn_value_of(&core->store, core->built_in.is_resource, entity) != NULL) {
        return qn_fail(&core->root, QN_ERROR_INVALID, "cannot toggle %s on a resource's entity",
                       info->name);
    }
    if (info->off_tag == NULL) {
        return switch_first_off(core, entity, info);
    }
    qn_item item = {.info = info->off_tag};
    return qn_transaction_run_change(
        core, &(qn_change){.entity = entity, .items = &item, .item_count = 1});
}

static qn_status run_switch_on(qn_core *core, qn_command *command) {
    qn_info *tag = command->items->info->off_tag;
    if (!qn_is_off(tag, command->entity)) {
        return QN_OK;
    }
    return qn_transaction_run_change(
        core, &(qn_change){.entity = command->entity, .removed = &tag, .removed_count = 1});
}

qn_status qn_toggle_id(qn_world *world, qn_entity entity, qn_component component, bool on) {
    qn_info *info = need_toggleable(world, component);
    if (info == NULL) {
        return qn_failure(world);
    }
    qn_item_command *c =
        qn_command_begin_on(world, entity, sizeof *c, on ? run_switch_on : run_switch_off);
    if (c == NULL) {
        return qn_failure(world);
    }
    qn_command_give_item(world, c, info, NULL);
    return qn_command_submit(world, &c->command);
}

bool qn_is_on_id(const qn_world *world, qn_entity entity, qn_component component) {
    return qn_has_id(world, entity, component) &&
           !qn_is_off(qn_store_info(qn_store_of(world), component)->off_tag, entity);
}

const qn_component_info *qn_toggle_tag(const qn_world *world, qn_component component) {
    const qn_info *info = qn_store_info(qn_store_of(world), component);
    return info != NULL && info->off_tag != NULL ? &info->off_tag->about : NULL;
}

const qn_component_info *qn_toggle_subject(const qn_world *world, qn_component tag) {
    const qn_info *info = qn_store_info(qn_store_of(world), tag);
    return info != NULL && info->off_tag_of != NULL ? &info->off_tag_of->about : NULL;
}
