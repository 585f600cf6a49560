// What modules own, and how a definition replaces that all or nothing.
//
// Definitions nest, and are numbered by their depth from one. While one is open nothing is removed:
// it is set aside, marked with that depth, as is all that gets added. A definition that fails
// undoes both. One that succeeds hands its marks to the definition around it, and only when the
// outermost succeeds does what was set aside end.
#ifndef QUOIN_WORLD_MODULE_OWNERSHIP_H
#define QUOIN_WORLD_MODULE_OWNERSHIP_H

#include "world/core/core.h"

// A member of each system, set, observer, possession and module.
typedef struct qn_ownership {
    struct qn_module *module; // null if it is the program's own
    uint32_t added_in;        // the depth of an open definition, or zero
    uint32_t aside_in;        // likewise
} qn_ownership;

// One definition of a module. Its name follows it in the same block.
typedef struct qn_module {
    qn_module_desc desc;
    qn_ownership ownership;
    size_t holders; // what it owns, the scheduler's list, and calls that are queued or under way
    bool enabled;
    bool retired;
    bool failed;
    // Of a contained one, unless it sees to that itself; see schedule/module/reactions.h.
    void (*contain_reactions)(qn_core *core, struct qn_module *module, void *start);
    void (*hear)(void *context); // of a guest, and null for any other; see schedule/module/guests.h
    bool is_unheard;             // it has failed, and `hear` is yet to be called
    char failure[QN_MAX_ERROR_TEXT];
} qn_module;

// Where the old definition stood in the order, for the new one to stand there.
typedef struct qn_old_place {
    const struct qn_system *first_system; // or null
    QN_VECTOR(uint64_t) observer_orders;  // rising
    uint32_t orders_taken;
} qn_old_place;

typedef struct qn_definition {
    struct qn_definition *outer;
    qn_module *module;
    uint32_t depth;
    qn_old_place *place; // the outer definition's if this one replaces nothing
} qn_definition;

QN_INLINE uint32_t qn_definition_depth(const qn_core *core) {
    return core->modules.definition != NULL ? core->modules.definition->depth : 0;
}

QN_INLINE qn_module *qn_module_in_charge(const qn_core *core) {
    const qn_charge *charge = &core->modules.charge;
    return charge->deliveries == core->observers.deliveries ? charge->module : NULL;
}

// Puts a module, or none, in charge. The caller holds it meanwhile, and puts back what is returned.
QN_INLINE qn_charge qn_module_take_charge(qn_core *core, qn_module *module) {
    qn_charge outer = core->modules.charge;
    core->modules.charge = (qn_charge){module, core->observers.deliveries};
    return outer;
}

// Both ignore null. The last to let go frees the module, and releases its context.
qn_module *qn_module_hold(qn_module *module);
void qn_module_let_go(qn_core *core, qn_module *module);

// Whether `module` is `outer` or lies within it.
bool qn_module_is_within(const qn_module *module, const qn_module *outer);

// The module, or the one around it, that is switched off. Null if all are on, and for none.
const qn_module *qn_module_switched_off(const qn_module *module);

// The nearest of them that is `contained`, or null.
qn_module *qn_module_container(qn_module *module);

void qn_module_note_failure(qn_module *module, const char *message);

// For a failure of something that `module` owns, which has been reported: returns the status for
// the step, which is QN_OK if a module is switched off instead.
qn_status qn_module_contain(qn_module *module, qn_status status, const qn_error *error);

// Refuses, and reports, while the module that is in charge has been removed or replaced.
qn_status qn_ownership_check(const qn_world *world);

// For something that is being added now. Let go of its module when it is freed.
qn_ownership qn_ownership_claim(qn_core *core);

typedef enum qn_sweep_kind {
    QN_SWEEP_REMOVE, // all that a module owns
    QN_SWEEP_COMMIT,
    QN_SWEEP_UNDO,
} qn_sweep_kind;

// A pass over all that modules may own.
typedef struct qn_sweep {
    qn_sweep_kind kind;
    uint32_t depth;
    const qn_module *module; // that is removed
} qn_sweep;

typedef enum qn_sweep_action {
    QN_LEAVE_ALONE,
    QN_SET_ASIDE,
    QN_BRING_BACK,
    QN_END_FOR_GOOD,
} qn_sweep_action;

// Each brings the marks up to date, and says what must be done with their bearer.
qn_sweep_action qn_ownership_remove(qn_ownership *ownership, uint32_t depth);
qn_sweep_action qn_ownership_sweep(qn_ownership *ownership, const qn_sweep *sweep);

#endif
