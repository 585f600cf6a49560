#include "schedule/module/guests.h"

#include "schedule/scheduler.h"

void qn_module_make_guest(qn_world *world, void (*hear)(void *context)) {
    qn_module *module = world->core_->modules.definition->module;
    assert(module->desc.contained);
    module->contain_reactions = NULL;
    module->hear = hear;
}

bool qn_states_are_restless(const qn_world *world) {
    const qn_scheduler *scheduler = world->core_->schedule.scheduler;
    return scheduler != NULL &&
           scheduler->states.changes > scheduler->states.count + QN_MAX_TRANSITIONS / 2;
}

static qn_module *guest_of(qn_module *module) {
    qn_module *container = qn_module_container(module);
    return container != NULL && container->hear != NULL ? container : NULL;
}

qn_error_handler qn_guest_begin_check(const qn_world *world, qn_module *module) {
    qn_error_handler handler = world->core_->errors.handler;
    if (guest_of(module) != NULL) {
        world->core_->errors.handler = (qn_error_handler){0};
    }
    return handler;
}

qn_status qn_guest_end_check(const qn_world *world, qn_module *module, qn_error_handler handler,
                             qn_status status) {
    world->core_->errors.handler = handler;
    qn_module *guest = guest_of(module);
    if (status != QN_OK && guest != NULL && !guest->failed) {
        guest->is_unheard = true;
        world->core_->schedule.scheduler->any_unheard = true;
    }
    return qn_module_contain(module, status, qn_error_of(world));
}

static qn_module *find_unheard(const qn_scheduler *scheduler) {
    for (uint32_t i = 0; i < scheduler->modules.count; i++) {
        if (scheduler->modules.items[i]->is_unheard) {
            return scheduler->modules.items[i];
        }
    }
    return NULL;
}

void qn_guests_hear(qn_scheduler *scheduler) {
    scheduler->any_unheard = false;
    // Each may define or remove modules, so the search begins anew.
    for (qn_module *guest = find_unheard(scheduler); guest != NULL;
         guest = find_unheard(scheduler)) {
        guest->is_unheard = false;
        qn_module_hold(guest);
        guest->hear(guest->desc.context);
        qn_module_let_go(scheduler->core, guest);
    }
}
