#include "schedule/roster.h"

static qn_system **system_chain(const qn_scheduler *scheduler, uint64_t id) {
    return &scheduler->by_name.items[qn_map_hash(id) % scheduler->by_name.count];
}

qn_system *qn_systems_find(const qn_scheduler *scheduler, const char *name) {
    if (scheduler == NULL || name == NULL || scheduler->by_name.count == 0) {
        return NULL;
    }
    qn_system *system = *system_chain(scheduler, qn_hash_text(name, strlen(name)));
    for (; system != NULL; system = system->next_named) {
        if (qn_system_is_present(system) && strcmp(system->desc.name, name) == 0) {
            return system;
        }
    }
    return NULL;
}

qn_system *qn_systems_find_set(const qn_scheduler *scheduler, const char *name) {
    qn_system *found = qn_systems_find(scheduler, name);
    return found != NULL && found->is_set ? found : NULL;
}

void qn_systems_unknown(const qn_scheduler *scheduler, qn_error *error, const char *name,
                        bool sets_only) {
    name = name != NULL ? name : "";
    qn_suggestion suggestion = {.wanted = name, .length = strlen(name)};
    // A world has no scheduler until it needs one.
    uint32_t count = scheduler != NULL ? scheduler->systems.count : 0;
    for (uint32_t i = 0; i < count; i++) {
        const qn_system *system = scheduler->systems.items[i];
        if (qn_system_is_present(system) && (system->is_set || !sets_only)) {
            qn_suggestion_offer(&suggestion, system->desc.name);
        }
    }
    qn_error_unknown(error, sets_only ? "set" : "system", &suggestion);
}

static void measure_set_depth(qn_system *system) {
    const qn_system *outermost = system;
    system->depth = 0;
    while (outermost->set != NULL) {
        outermost = outermost->set;
        system->depth++;
    }
    system->stranded = outermost->desc.set != NULL;
}

static void link_all_systems(const qn_scheduler *scheduler) {
    for (uint32_t i = 0; i < scheduler->systems.count; i++) {
        qn_system *system = scheduler->systems.items[i];
        system->set = qn_systems_find_set(scheduler, system->desc.set);
    }
    for (uint32_t i = 0; i < scheduler->systems.count; i++) {
        measure_set_depth(scheduler->systems.items[i]);
    }
}

void qn_systems_link(qn_scheduler *scheduler, qn_system *changed) {
    if (changed->is_set) {
        link_all_systems(scheduler);
    } else {
        changed->set = qn_systems_find_set(scheduler, changed->desc.set);
        measure_set_depth(changed);
    }
}

static void count_mentions(qn_scheduler *scheduler, const qn_system *system, bool comes) {
    for (uint32_t i = 0; i < system->edges.count; i++) {
        uint64_t id = system->edges.items[i].id;
        uint32_t count = qn_map_get(&scheduler->mentions, id);
        if (comes) {
            qn_map_put(&scheduler->mentions, id, count == QN_NO_INDEX ? 1 : count + 1);
        } else if (count > 1) {
            qn_map_put(&scheduler->mentions, id, count - 1);
        } else {
            qn_map_remove(&scheduler->mentions, id);
        }
    }
}

static void chain_system(const qn_scheduler *scheduler, qn_system *system) {
    qn_system **chain = system_chain(scheduler, system->id);
    system->next_named = *chain;
    *chain = system;
}

bool qn_systems_reserve(qn_scheduler *scheduler, const qn_system *system) {
    const qn_heap *heap = &scheduler->core->store.heap;
    size_t needed = (size_t)scheduler->systems.count + 1;
    size_t mentions = (size_t)scheduler->mentions.count + system->edges.count;
    if (!qn_reserve(heap, &scheduler->systems, needed) ||
        (mentions > 0 && !qn_map_reserve(heap, &scheduler->mentions, mentions))) {
        return false;
    }
    if (needed <= scheduler->by_name.count) {
        return true;
    }
    if (!qn_reserve(heap, &scheduler->by_name, needed)) {
        return false;
    }
    scheduler->by_name.count = scheduler->by_name.capacity;
    memset((void *)scheduler->by_name.items, 0, scheduler->by_name.count * sizeof(void *));
    for (uint32_t i = 0; i < scheduler->systems.count; i++) {
        chain_system(scheduler, scheduler->systems.items[i]);
    }
    return true;
}

void qn_systems_insert(qn_scheduler *scheduler, qn_system *system, const qn_system *next) {
    assert(scheduler->systems.count < scheduler->systems.capacity);
    qn_system **systems = scheduler->systems.items;
    uint32_t place = scheduler->systems.count++;
    bool passed = next == NULL;
    while (!passed) {
        assert(place > 0);
        passed = systems[place - 1] == next;
        systems[place] = systems[place - 1];
        place--;
    }
    systems[place] = system;
    chain_system(scheduler, system);
    count_mentions(scheduler, system, true);
    scheduler->timers.outdated |= system->period > 0;
}

static void take_out_at(qn_scheduler *scheduler, uint32_t place) {
    const qn_system *system = scheduler->systems.items[place];
    qn_erase(&scheduler->systems, place);
    qn_system **link = system_chain(scheduler, system->id);
    while (*link != system) {
        link = &(*link)->next_named;
    }
    *link = system->next_named;
    count_mentions(scheduler, system, false);
}

void qn_systems_take_out(qn_scheduler *scheduler, const qn_system *system) {
    uint32_t place = scheduler->systems.count - 1;
    while (scheduler->systems.items[place] != system) {
        place--;
    }
    take_out_at(scheduler, place);
}

static void act_on_system(qn_scheduler *scheduler, qn_system *system, qn_sweep_action action) {
    if (action == QN_LEAVE_ALONE) {
        return;
    }
    system->guarded = true;
    system->schedule->ordered = false;
    if (action == QN_END_FOR_GOOD) {
        system->retired = true;
        scheduler->any_retired = true;
        scheduler->timers.outdated |= system->period > 0;
    }
}

void qn_systems_remove(qn_scheduler *scheduler, qn_system *system) {
    uint32_t depth = qn_definition_depth(scheduler->core);
    act_on_system(scheduler, system, qn_ownership_remove(&system->ownership, depth));
    qn_systems_link(scheduler, system);
}

void qn_systems_sweep(qn_scheduler *scheduler, const qn_sweep *sweep) {
    for (uint32_t i = 0; i < scheduler->systems.count; i++) {
        qn_system *system = scheduler->systems.items[i];
        if (!system->retired) {
            act_on_system(scheduler, system, qn_ownership_sweep(&system->ownership, sweep));
        }
    }
    link_all_systems(scheduler);
}

const qn_system *qn_systems_first_of(const qn_scheduler *scheduler, const qn_module *module) {
    for (uint32_t i = 0; i < scheduler->systems.count; i++) {
        const qn_system *system = scheduler->systems.items[i];
        if (qn_system_is_present(system) && qn_module_is_within(system->ownership.module, module)) {
            return system;
        }
    }
    return NULL;
}

void qn_scheduler_tidy(qn_scheduler *scheduler) {
    if (!scheduler->any_retired || scheduler->core->schedule.steps > 0) {
        return;
    }
    scheduler->any_retired = false;
    for (uint32_t i = 0; i < scheduler->systems.count;) {
        qn_system *system = scheduler->systems.items[i];
        if (system->retired) {
            take_out_at(scheduler, i);
            qn_system_destroy(scheduler->core, system);
        } else {
            i++;
        }
    }
}
