#include "schedule/listing.h"

#include "schedule/run/gate.h"

static qn_skip why_skipped(const qn_system *system) {
    qn_skip lasting = qn_gate_lasting_reason(system);
    if (lasting != QN_SKIP_NONE) {
        return lasting;
    }
    // The members of a fixed set that makes no pass have had no turn in which to note that.
    if (system->set != NULL && why_skipped(system->set) != QN_SKIP_NONE) {
        return QN_SKIP_SET;
    }
    if (system->skip == QN_SKIP_NONE && system->matchers[0] != NULL && system->matchers[0]->idle) {
        return QN_SKIP_RESOURCE;
    }
    return system->skip;
}

qn_system_info qn_system_describe(const qn_system *system) {
    const qn_module *module = system->ownership.module;
    return (qn_system_info){.name = system->desc.name,
                            .schedule = system->schedule->name,
                            .enabled = system->enabled,
                            .runs = system->runs,
                            .last_seconds = system->last_seconds,
                            .total_seconds = system->total_seconds,
                            .is_set = system->is_set,
                            .set = system->desc.set,
                            .module = module != NULL ? module->desc.name : NULL,
                            .during = system->desc.during,
                            .on_enter = system->desc.on_enter,
                            .on_exit = system->desc.on_exit,
                            .every = system->fixed ? 0 : system->period,
                            .fixed = system->fixed ? system->period : 0,
                            .dropped_passes = system->dropped_passes,
                            .skipped = why_skipped(system)};
}

static bool describe_at(const qn_world *world, bool of_sets, size_t index, qn_system_info *info) {
    const qn_scheduler *scheduler = world->core_->schedule.scheduler;
    if (scheduler == NULL) {
        return false;
    }
    for (uint32_t i = 0; i < scheduler->systems.count; i++) {
        const qn_system *system = scheduler->systems.items[i];
        if (qn_system_is_present(system) && system->is_set == of_sets && index-- == 0) {
            *info = qn_system_describe(system);
            return true;
        }
    }
    return false;
}

bool qn_system_at(const qn_world *world, size_t index, qn_system_info *info) {
    return describe_at(world, false, index, info);
}

bool qn_system_set_at(const qn_world *world, size_t index, qn_system_info *info) {
    return describe_at(world, true, index, info);
}

const char *qn_skip_text(qn_skip skip) {
    static const char *const texts[] = {
        [QN_SKIP_DISABLED] = "it is switched off",
        [QN_SKIP_MODULE] = "its module is switched off",
        [QN_SKIP_NO_SET] = "its set has been removed",
        [QN_SKIP_BROKEN] = "its queries cannot run",
        [QN_SKIP_SET] = "its set did not run",
        [QN_SKIP_TRANSITION] = "its state was not entered or left",
        [QN_SKIP_STATE] = "a state has another value",
        [QN_SKIP_TIMER] = "its time has not come",
        [QN_SKIP_WHEN] = "`when` has no match",
        [QN_SKIP_RESOURCE] = "a resource that its query needs is absent or does not match",
    };
    return (size_t)skip < QN_COUNT_OF(texts) ? texts[skip] : NULL;
}
