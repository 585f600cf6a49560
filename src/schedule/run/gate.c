#include "schedule/run/gate.h"

qn_skip qn_gate_lasting_reason(const qn_system *system) {
    if (!system->enabled || !qn_system_is_present(system)) {
        return QN_SKIP_DISABLED;
    }
    if (qn_module_switched_off(system->ownership.module) != NULL) {
        return QN_SKIP_MODULE;
    }
    if (system->stranded) {
        return QN_SKIP_NO_SET;
    }
    return system->cannot_run ? QN_SKIP_BROKEN : QN_SKIP_NONE;
}

static bool names_state_value(const qn_system *system, qn_state_value wanted) {
    for (uint32_t i = 0; i < system->state_values.count; i++) {
        const qn_state_value *named = &system->state_values.items[i];
        if (named->use == wanted.use && named->state == wanted.state &&
            named->value == wanted.value) {
            return true;
        }
    }
    return false;
}

// Each state that `during` names must have one of the values that it names.
static bool is_in_its_states(const qn_system *system) {
    for (uint32_t i = 0; i < system->state_values.count; i++) {
        qn_state_value now = system->state_values.items[i];
        const qn_game_state *state = &system->states->items[now.state];
        now.value = state->leaving ? 0 : state->entered;
        if (now.use == QN_DURING && !names_state_value(system, now)) {
            return false;
        }
    }
    return true;
}

static qn_skip test_surroundings(const qn_system *system) {
    if (system->runs_alone) {
        return QN_SKIP_NONE;
    }
    if (system->set != NULL && !system->set->open) {
        return QN_SKIP_SET;
    }
    bool awaits = system->desc.on_enter != NULL || system->desc.on_exit != NULL;
    if (awaits && !names_state_value(system, system->states->transition)) {
        return QN_SKIP_TRANSITION;
    }
    return QN_SKIP_NONE;
}

qn_gate qn_gate_test(const qn_core *core, const qn_system *system, double dt) {
    qn_gate gate = {.skip = qn_gate_lasting_reason(system), .dt = dt};
    if (gate.skip == QN_SKIP_NONE) {
        gate.skip = test_surroundings(system);
    }
    if (gate.skip == QN_SKIP_NONE && !is_in_its_states(system)) {
        gate.skip = QN_SKIP_STATE;
    }
    if (gate.skip != QN_SKIP_NONE || system->runs_alone) {
        return gate;
    }
    if (system->set != NULL) {
        gate.dt = system->set->members_dt;
    }
    if (system->period > 0) {
        gate.timer = qn_timer_read(core, system, gate.dt);
        gate.skip = gate.timer.periods > 0 ? QN_SKIP_NONE : QN_SKIP_TIMER;
        gate.dt = system->fixed ? system->period : system->period * (double)gate.timer.periods;
    }
    return gate;
}

void qn_gate_pass(qn_system *system, const qn_gate *gate) {
    system->skip = gate->skip;
    system->open = gate->skip == QN_SKIP_NONE;
    system->members_dt = gate->dt;
    system->passes = 0;
    // A timer that is due waits for `when`, so nothing piles up meanwhile.
    if (system->period == 0 || system->runs_alone ||
        (!system->open && gate->skip != QN_SKIP_TIMER)) {
        return;
    }
    system->timer_moved = true;
    system->timer_left = gate->timer.left;
    if (system->fixed) {
        system->passes = (uint32_t)QN_MIN(gate->timer.periods, system->max_passes);
        system->dropped_passes += gate->timer.periods - system->passes;
    }
}
