#include "world/change/enable.h"

#include "world/command/command.h"
#include "world/edit/edit.h"
#include "world/edit/edit_state.h"
#include "world/module/ownership.h"
#include "world/transaction/disabled_cause.h"

static qn_entity parent_of(const qn_core *core, qn_entity entity) {
    return qn_links_target(core->built_in.child_of->links, entity);
}

static bool has_tag(const qn_core *core, qn_entity entity) {
    return qn_value_of(&core->store, core->built_in.disabled, entity) != NULL;
}

// A file can give the cause without the tag, if its save left Disabled out. That entity is on.
static bool is_off(const qn_core *core, qn_entity entity) {
    return qn_disabled_cause_of(core, entity) != NULL && has_tag(core, entity);
}

// An entity's own reasons to be off. Removing Disabled by hand ends both.
static QuoinDisabled own_cause(const qn_core *core, qn_entity entity) {
    const QuoinDisabled *cause = qn_disabled_cause_of(core, entity);
    if (!has_tag(core, entity)) {
        return (QuoinDisabled){0};
    }
    return cause != NULL ? *cause : (QuoinDisabled){.tagged = true};
}

// Gives an entity the two components that follow from its own cause and from its parent's.
static qn_status edit_entity(qn_edit *edit, qn_entity entity, QuoinDisabled cause, bool below_off) {
    const QuoinDisabled *had = qn_disabled_cause_of(edit->core, entity);
    bool off = cause.switched || below_off;
    bool tag = off || cause.tagged;
    qn_value values[2];
    qn_component removed[2];
    size_t value_count = 0;
    size_t removed_count = 0;
    if (tag && !has_tag(edit->core, entity)) {
        values[value_count++] = (qn_value){QN_ID(Disabled), 0, NULL};
    } else if (!tag && has_tag(edit->core, entity)) {
        removed[removed_count++] = QN_ID(Disabled);
    }
    if (off && (had == NULL || had->switched != cause.switched || had->tagged != cause.tagged)) {
        values[value_count++] = (qn_value){QN_ID(QuoinDisabled), sizeof cause, &cause};
    } else if (!off && had != NULL) {
        removed[removed_count++] = QN_ID(QuoinDisabled);
    }
    if (value_count + removed_count == 0) {
        return QN_OK;
    }
    return qn_edit_entity(edit, entity, values, value_count, removed, removed_count);
}

// The entity after this one in a walk of the tree under `root`, parents first; null after the last.
static qn_entity next_in_tree(const qn_core *core, qn_entity root, qn_entity entity, bool descend) {
    const qn_links *links = core->built_in.child_of->links;
    uint32_t link = descend ? qn_links_first(links, entity, QN_SOURCES) : 0;
    for (; link == 0 && entity != root; entity = parent_of(core, entity)) {
        link = qn_link_at(links, qn_links_first(links, entity, QN_TARGETS))->next[QN_SOURCES];
    }
    return link != 0 ? qn_link_at(links, link)->source : 0;
}

// Gives `root` a cause, and carries the result down for as far as it makes a difference. With
// `adopts`, the plain tags below it are taken to be part of its own.
static qn_status edit_tree(qn_edit *edit, qn_entity root, QuoinDisabled cause, bool adopts) {
    const qn_core *core = edit->core;
    bool below_off = is_off(core, parent_of(core, root));
    for (qn_entity entity = root; entity != 0;) {
        bool was_off = qn_disabled_cause_of(core, entity) != NULL;
        if (entity != root) {
            cause = own_cause(core, entity);
            cause.tagged &= was_off || !adopts;
        }
        qn_status status = edit_entity(edit, entity, cause, below_off);
        if (status != QN_OK) {
            return status;
        }
        bool off = cause.switched || below_off;
        // Clearing the root may have taken away all sign that it was off.
        bool descend = entity == root || off != was_off || (adopts && !was_off);
        // The walk enters only entities that end up as the root does.
        below_off = entity == root ? off : below_off;
        entity = next_in_tree(core, root, entity, descend);
    }
    return QN_OK;
}

static qn_status close_edit(qn_edit *edit, qn_status status) {
    qn_core *core = edit->core;
    core->enable.switching = true;
    status = qn_first_failure(status, qn_edit_close(edit, status == QN_OK));
    core->enable.switching = false;
    return status;
}

static qn_status run_follow(qn_core *core, qn_command *command) {
    qn_edit edit = qn_edit_open(core);
    QuoinDisabled cause = own_cause(core, command->entity);
    return close_edit(&edit, edit_tree(&edit, command->entity, cause, false));
}

void qn_enable_follow(qn_world *world, qn_entity entity) {
    qn_command *command = qn_command_begin_on(world, entity, sizeof *command, run_follow);
    if (command != NULL) {
        qn_command_submit(world, command);
    }
}

// The world's own observer, of ChildOf and of Disabled.
static void follow(const qn_event *event, void *context) {
    (void)context;
    const qn_core *core = event->world->core_;
    bool concerned = qn_disabled_cause_of(core, event->entity) != NULL ||
                     qn_disabled_cause_of(core, event->target) != NULL;
    if (!concerned || core->enable.switching || event->kind == QN_ON_ADD) {
        return;
    }
    // A world that is being destroyed would drop the command, so it is not worth a failure.
    if (core->lifetime.closing) {
        return;
    }
    qn_enable_follow(event->world, event->entity);
}

// No module may own it, nor take it away when its definition fails.
static qn_status add_own_observer(qn_world *world, const qn_observer_desc *desc) {
    qn_module_state modules = world->core_->modules;
    world->core_->modules = (qn_module_state){0};
    qn_status status = qn_observer_add(world, desc);
    world->core_->modules = modules;
    return status;
}

qn_status qn_enable_prepare(qn_world *world, const char *name) {
    if (strcmp(name, "QuoinDisabled") != 0) {
        return QN_OK;
    }
    // They have no names, so that no program can replace them, remove them or switch them off.
    // Hearing of adds only keeps them off the shortcuts, which would miss qn_disabled_note_kept.
    const qn_observer_desc observers[] = {
        {.on = QN_ON_LINK, .component = QN_ID(ChildOf)},
        {.on = QN_ON_UNLINK, .component = QN_ID(ChildOf)},
        {.on = QN_ON_ADD, .component = QN_ID(Disabled)},
        {.on = QN_ON_REMOVE, .component = QN_ID(Disabled)},
    };
    // A call that ran out of memory may have added some.
    uint32_t *added = &world->core_->enable.observer_count;
    for (; *added < QN_COUNT_OF(observers); ++*added) {
        qn_observer_desc desc = observers[*added];
        desc.callback = follow;
        if (add_own_observer(world, &desc) != QN_OK) {
            return qn_failure(world);
        }
    }
    return QN_OK;
}

// A world that never switches anything off has no trace of the component in what it saves.
static qn_status register_cause(qn_edit *edit) {
    qn_component_desc desc = {.type = QN_TYPE(QuoinDisabled), .is.sparse = true};
    if (qn_disabled_cause_info(edit->core) == NULL && qn_edit_register(edit, &desc) == NULL) {
        return qn_failure(&edit->core->root);
    }
    return QN_OK;
}

static qn_status switch_tree(qn_core *core, qn_entity root, bool off) {
    // A tree whose top has only the plain tag was switched off as a whole, in a scene or a saved
    // game, so the plain tags below it are no choices of their own.
    bool adopts = has_tag(core, root) && qn_disabled_cause_of(core, root) == NULL;
    qn_edit edit = qn_edit_open(core);
    qn_status status = off ? register_cause(&edit) : QN_OK;
    if (status == QN_OK) {
        status = edit_tree(&edit, root, (QuoinDisabled){.switched = off}, adopts);
    }
    return close_edit(&edit, status);
}

static qn_status run_disable(qn_core *core, qn_command *command) {
    return switch_tree(core, command->entity, true);
}

static qn_status run_enable(qn_core *core, qn_command *command) {
    return switch_tree(core, command->entity, false);
}

qn_status qn_enable(qn_world *world, qn_entity root, bool enabled) {
    qn_command *command =
        qn_command_begin_on(world, root, sizeof *command, enabled ? run_enable : run_disable);
    return command == NULL ? qn_failure(world) : qn_command_submit(world, command);
}
