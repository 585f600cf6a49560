#include "world/module/ownership.h"

qn_module *qn_module_hold(qn_module *module) {
    if (module != NULL) {
        module->holders++;
    }
    return module;
}

void qn_module_let_go(qn_core *core, qn_module *module) {
    while (module != NULL && --module->holders == 0) {
        qn_module *parent = module->ownership.module;
        if (module->desc.release != NULL) {
            module->desc.release(module->desc.context);
        }
        qn_heap_free(&core->store.heap, module);
        module = parent;
    }
}

bool qn_module_is_within(const qn_module *module, const qn_module *outer) {
    while (module != NULL && module != outer) {
        module = module->ownership.module;
    }
    return module != NULL;
}

const qn_module *qn_module_switched_off(const qn_module *module) {
    while (module != NULL && module->enabled) {
        module = module->ownership.module;
    }
    return module;
}

qn_module *qn_module_container(qn_module *module) {
    while (module != NULL && !module->desc.contained) {
        module = module->ownership.module;
    }
    return module;
}

void qn_module_note_failure(qn_module *module, const char *message) {
    if (module->failed) {
        return;
    }
    module->failed = true;
    module->enabled = false;
    qn_writer writer = qn_writer_make(module->failure, sizeof module->failure);
    qn_write_text(&writer, message);
    if (module->desc.on_failure != NULL) {
        module->desc.on_failure(module->failure, module->desc.context);
    }
}

qn_status qn_module_contain(qn_module *module, qn_status status, const qn_error *error) {
    qn_module *container = qn_module_container(module);
    if (status == QN_OK || container == NULL) {
        return status;
    }
    qn_module_note_failure(container, error->message);
    return QN_OK;
}

qn_status qn_ownership_check(const qn_world *world) {
    const qn_module *module = qn_module_in_charge(world->core_);
    if (module == NULL || (!module->retired && module->ownership.aside_in == 0)) {
        return QN_OK;
    }
    return qn_fail(world, QN_ERROR_STATE,
                   "the module '%s' has been removed or replaced, and can add nothing more",
                   module->desc.name);
}

qn_ownership qn_ownership_claim(qn_core *core) {
    return (qn_ownership){.module = qn_module_hold(qn_module_in_charge(core)),
                          .added_in = qn_definition_depth(core)};
}

qn_sweep_action qn_ownership_remove(qn_ownership *ownership, uint32_t depth) {
    if (ownership->aside_in != 0) {
        return QN_LEAVE_ALONE;
    }
    // What this very definition added would not be brought back.
    if (ownership->added_in == depth) {
        return QN_END_FOR_GOOD;
    }
    assert(ownership->added_in < depth);
    ownership->aside_in = depth;
    return QN_SET_ASIDE;
}

static qn_sweep_action commit_marks(qn_ownership *ownership, uint32_t depth) {
    if (ownership->added_in == depth) {
        ownership->added_in--;
    }
    if (ownership->aside_in != depth) {
        return QN_LEAVE_ALONE;
    }
    if (ownership->added_in == depth - 1) {
        return QN_END_FOR_GOOD;
    }
    ownership->aside_in--;
    return QN_LEAVE_ALONE;
}

static qn_sweep_action undo_marks(qn_ownership *ownership, uint32_t depth) {
    if (ownership->added_in == depth) {
        return QN_END_FOR_GOOD;
    }
    if (ownership->aside_in != depth) {
        return QN_LEAVE_ALONE;
    }
    ownership->aside_in = 0;
    return QN_BRING_BACK;
}

qn_sweep_action qn_ownership_sweep(qn_ownership *ownership, const qn_sweep *sweep) {
    if (sweep->kind == QN_SWEEP_COMMIT) {
        return commit_marks(ownership, sweep->depth);
    }
    if (sweep->kind == QN_SWEEP_UNDO) {
        return undo_marks(ownership, sweep->depth);
    }
    if (!qn_module_is_within(ownership->module, sweep->module)) {
        return QN_LEAVE_ALONE;
    }
    return qn_ownership_remove(ownership, sweep->depth);
}
